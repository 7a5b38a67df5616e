#![doc = include_str!("../README.md")]

mod bands;
mod detector;
mod features;
mod forward;
mod grid;
mod kernels;
mod network;
mod top;
#[cfg(feature = "train")]
pub mod train;
mod weights;

pub use clearband_core::{Error, Framing, GainRule, MissingFeatureDetector, Result};
pub use detector::Detector;
pub use network::Network;
