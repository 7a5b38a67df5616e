//! The methods.

/// How the denoiser works out its gain.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Method {
    /// A tiny recurrent network says how much of each bin is speech. It sounds best, and also removes
    /// sudden noise.
    #[default]
    Network,
    /// A mixture of clean speech shapes the gain, and the cepstrum keeps the harmonics. It removes
    /// steady noise only, and leaves applause and other sudden sounds alone.
    Model,
    /// Spectral subtraction with fixed factors: the cheapest, but it leaves musical noise.
    Subtraction,
    /// Spectral subtraction controlled by the masking threshold (Drygajlo and El-Maliki).
    Masking,
    /// Subspace filtering with a model of the eigenspectrum (Bhunjun, Brookes and Naylor).
    Klt,
    /// Subspace filtering tuned for sound and speed. It needs no model.
    Subspace,
}

impl Method {
    /// Every method.
    pub const ALL: &[Self] =
        &[Self::Network, Self::Model, Self::Subtraction, Self::Masking, Self::Klt, Self::Subspace];

    /// The method's name on the command line.
    #[must_use]
    pub fn name(self) -> &'static str {
        match self {
            Self::Network => "network",
            Self::Model => "model",
            Self::Subtraction => "subtraction",
            Self::Masking => "masking",
            Self::Klt => "klt",
            Self::Subspace => "subspace",
        }
    }
}
