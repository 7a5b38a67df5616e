//! What the forward pass keeps of each frame for the loss and the gradient.

use crate::features::Features;
use crate::forward::Activations;

/// One run of the network.
#[derive(Clone)]
pub(super) struct Frame {
    pub(super) features: Features,
    pub(super) activations: Activations,
    /// Its index among the network's input spectra.
    pub(super) input_index: usize,
    /// The index of the loss's frame that ends nearest to it.
    pub(super) loss_index: usize,
}

impl Frame {
    pub(super) const ZERO: Self = Self {
        features: Features::ZERO,
        activations: Activations::ZERO,
        input_index: 0,
        loss_index: 0,
    };
}
