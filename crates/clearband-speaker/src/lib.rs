#![doc = include_str!("../README.md")]
#![warn(clippy::missing_errors_doc)]

mod analysis;
mod embedding;
mod enrollment;
mod gmm;
mod model;
pub mod paper;
mod scoring;
#[cfg(feature = "train")]
pub mod train;
mod vector;
mod verifier;
mod whitening;

pub use analysis::channel::Channel;
pub use analysis::listener::Listener;
pub use analysis::utterance::Utterance;
pub use clearband_core::{Error, Result};
pub use embedding::model::EmbeddingModel;
pub use gmm::background::{Background, BackgroundConfig};
pub use model::SpeakerModel;
pub use scoring::probe::Probe;
pub use scoring::score::RawScores;
pub use scoring::session::Session;
pub use scoring::trials::{ErrorRates, Trials};
pub use scoring::verdict::{Identification, Verdict};
pub use verifier::Verifier;
#[cfg(feature = "train")]
pub use {clearband_acoustics::AugmentationProcessors, train::cohort::OffsetConfig};
