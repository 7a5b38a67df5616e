#![doc = include_str!("../README.md")]

mod control;
mod factors;
mod log_spectral;
mod subtraction;

pub use clearband_core::{
    Bands, Error, Framing, GainRule, MaskingModel, MissingFeatureDetector, Result,
};
pub use control::{ControlConfig, Mapping, MaskingControl};
pub use factors::Factors;
pub use log_spectral::log_spectral_gain;
pub use subtraction::{Control, Subtraction};
