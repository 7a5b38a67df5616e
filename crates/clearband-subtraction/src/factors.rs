//! α and β.

use clearband_core::{Result, check_range};

/// The two factors of equations 5 and 6. The default is that of the paper's systems B and C.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Factors {
    /// α, from 1 to 1000: how many times the noise is subtracted.
    pub over_subtraction: f32,
    /// β, from 10⁻¹² to 1: the share of the noise that is left as a floor.
    pub spectral_floor: f32,
}

impl Default for Factors {
    fn default() -> Self {
        Self { over_subtraction: 3.0, spectral_floor: 0.001 }
    }
}

impl Factors {
    pub(crate) const LEAST: Self = Self { over_subtraction: 1.0, spectral_floor: 1e-12 };

    pub(crate) fn check_at_least(&self, least: &Self) -> Result<()> {
        let (alpha, beta) = (self.over_subtraction, self.spectral_floor);
        check_range("the over-subtraction alpha", alpha, least.over_subtraction..=1_000.0)?;
        check_range("the spectral floor beta", beta, least.spectral_floor..=1.0)
    }
}
