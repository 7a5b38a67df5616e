#![doc = include_str!("../README.md")]

pub mod layers;
#[cfg(feature = "train")]
mod optimizer;
#[cfg(feature = "train")]
mod schedule;
mod tensor;

#[cfg(feature = "train")]
pub use optimizer::{Optimizer, OptimizerConfig};
#[cfg(feature = "train")]
pub use schedule::Schedule;
pub use tensor::{Role, Tensor, read_parameters, write_parameters};
