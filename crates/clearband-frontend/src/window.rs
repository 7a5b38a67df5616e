//! Window shapes.

use std::f64::consts::PI;

/// The taper of a frame. Windows are sampled at the middle of each sample, so none is ever zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Window {
    /// sin(πt): the usual choice when the spectrum is changed and turned back into sound.
    #[default]
    SqrtHann,
    /// sin²(πt): less leakage, for analysis.
    Hann,
    /// No taper.
    Rectangular,
}

impl Window {
    pub(crate) fn samples(self, len: usize) -> Vec<f64> {
        let exponent = match self {
            Self::Rectangular => 0,
            Self::SqrtHann => 1,
            Self::Hann => 2,
        };
        (0..len).map(|n| (PI * (n as f64 + 0.5) / len as f64).sin().powi(exponent)).collect()
    }
}
