//! Layers on row-major activations: a row for each frame, and a multiple of 16 columns.
//!
//! A `backward` function takes the gradient of the loss in the layer's output. It adds to the
//! gradient of the parameters, and writes the gradient in the input.
//!
//! # Panics
//! Every function here panics if its slices are too short for its shapes.

#[cfg(feature = "train")]
pub mod batch_norm;
mod depthwise;
mod linear;
pub mod pooling;
pub mod rms_norm;

pub use depthwise::DepthwiseConvolution;
pub use linear::Linear;
