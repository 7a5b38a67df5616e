#![doc = include_str!("../README.md")]

mod hearing;
mod threshold;

pub use clearband_core::{
    Bands, CRITICAL_BAND_EDGES_HZ, Error, Framing, MaskingModel, Result, critical_bands,
};
pub use hearing::{spreading_db, threshold_in_quiet_db};
pub use threshold::{MaskingConfig, MaskingThreshold, Offsets};
