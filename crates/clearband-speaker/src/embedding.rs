//! The learnt speaker embedding: its features, its network, and the model that holds both.

pub(crate) mod enrolled;
pub(crate) mod features;
pub(crate) mod model;
pub(crate) mod network;

/// The number of values in an embedding.
pub(crate) const DIMENSION: usize = 128;
pub(crate) type Vector = [f32; DIMENSION];
