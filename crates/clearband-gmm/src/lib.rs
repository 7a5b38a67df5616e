#![doc = include_str!("../README.md")]

mod accumulator;
mod compensation;
mod components;
mod diagonal;
mod fit;
mod full;
mod posterior;
mod seeding;
mod separation;
mod soft_mask;

pub use accumulator::{Accumulator, Regularization};
pub use clearband_core::{Error, Evidence, FrameScorer, Result};
pub use compensation::{Compensated, Corruption};
pub use diagonal::{DiagonalGmm, DiagonalScorer};
pub use fit::{FitConfig, FitReport};
pub use full::{FullGmm, FullScorer};
pub use separation::{NoisyFrame, Separated, Separator};
