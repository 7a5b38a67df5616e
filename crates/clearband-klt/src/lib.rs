#![doc = include_str!("../README.md")]

mod classify;
mod eigen;
mod estimate;
mod filter;
mod model;
mod most_probable;
mod subspace;
mod training;
mod transform;

pub use classify::{ClassRule, Fit};
pub use clearband_core::{EigenspectrumEstimator, Error, Framing, GainRule, Result};
pub use eigen::ToeplitzEigen;
pub use estimate::{EstimatorConfig, Form, ModelEstimator, NoiseSubtraction, normalized_error};
pub use filter::{DirectionGain, KltFilter, WienerGain};
pub use model::EigenspectrumModel;
pub use subspace::SubspaceFilter;
pub use training::{Shapes, TrainingConfig};
pub use transform::{Directions, Klt};
