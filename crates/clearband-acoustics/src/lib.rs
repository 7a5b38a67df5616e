#![doc = include_str!("../README.md")]

mod band_augmentation;
mod cache;
mod condition;
mod corpus;
mod dynamics;
mod impacts;
mod level;
mod mixture;
mod music;
mod noise;
mod nonverbal;
mod response;
mod room;
mod simulator;
mod source;
mod stage;
mod tones;
mod vowels;
mod wave;
mod whisper;

pub use band_augmentation::BandAugmenter;
pub use cache::SourceCache;
pub use clearband_core::Random;
pub use condition::{
    AudioProcessor, AugmentationProcessors, Bandwidth, StageSelection, simulate_condition,
};
pub use corpus::{Corpus, Split, TrainingAudio};
pub use dynamics::{clip, compress, gate, mu_law};
pub use level::{add_at_snr, add_scaled, amplitude, estimate_snr_db, mean_square, normalize};
pub use mixture::TrainingMixture;
pub use noise::babble;
pub use response::Response;
pub use room::{ImpulseResponse, Room};
pub use simulator::Simulator;
pub use source::{Source, SourceKind};

/// The sample rate of everything here, in Hz.
pub const RATE: usize = 16_000;

/// The whole samples in `seconds`.
#[must_use]
pub fn samples_in(seconds: f32) -> usize {
    (seconds * RATE as f32) as usize
}
