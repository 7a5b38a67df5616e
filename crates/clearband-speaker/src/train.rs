//! Trains or adapts an [`EmbeddingModel`](crate::EmbeddingModel). Needs the `train` feature.
//!
//! Each step draws 256 crops of 1.8 s, augments them, and learns to tell their speakers apart.
//!
//! ```no_run
//! use clearband_speaker::train::{EmbeddingConfig, EmbeddingTrainer, TrainingSpeaker};
//! use clearband_speaker::{EmbeddingModel, Result};
//!
//! /// Each speaker is a list of recordings at 16 kHz.
//! fn adapt_embedding(speakers: &[Vec<Vec<f32>>]) -> Result<EmbeddingModel> {
//!     let speakers = speakers.iter().map(TrainingSpeaker::from_recordings).collect::<Result<_>>()?;
//!     let config = EmbeddingConfig::adapting(EmbeddingModel::default());
//!     let mut trainer = EmbeddingTrainer::new(speakers, Vec::new(), &config)?;
//!     while !trainer.is_finished() {
//!         trainer.step()?;
//!     }
//!     trainer.build_model()
//! }
//! ```

mod backward;
mod classifier;
pub(crate) mod cohort;
mod corpus;
mod recordings;
mod trainer;
mod whitening;

pub use recordings::{SAMPLE_RATE, TrainingNoise, TrainingSpeaker};
pub use trainer::{EmbeddingConfig, EmbeddingTrainer};
