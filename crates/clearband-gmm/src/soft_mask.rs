//! How one Gaussian of clean log energies looks in noise, in one band.

use std::f32::consts::FRAC_PI_8;

use clearband_core::simd::prelude::*;

/// y = ln(eˣ + eⁿ), made linear about a Gaussian's mean.
#[derive(Clone, Copy)]
pub(crate) struct SoftMask<V> {
    /// J: 1 where the speech stands clear of the noise, and 0 where the band is missing.
    pub(crate) mask: V,
    /// How far the noisy mean lies over the noise's, in units of the softness.
    pub(crate) rise: V,
}

impl<V> SoftMask<V> {
    /// Both speech and noise vary, which softens the mask. This is by how much, for the sum of their
    /// variances.
    #[inline(always)]
    pub(crate) fn softness<S: Simd>(variance: V) -> V
    where
        V: VectorMath<S>,
    {
        variance.mul_add(FRAC_PI_8, 1.0).sqrt()
    }

    /// For speech whose mean is `clearance` over the noise's, in units of the softness.
    #[inline(always)]
    pub(crate) fn new<S: Simd>(clearance: V) -> Self
    where
        V: VectorMath<S>,
    {
        let (mask, rise) = clearance.sigmoid_and_softplus();
        Self { mask, rise }
    }

    /// The noisy variance: J² s + (1 - J)² sₙ + J (1 - J) s₀, and some `slack` for what the
    /// linearisation misses.
    #[inline(always)]
    pub(crate) fn variance<S: Simd>(self, speech: V, noise: V, cross: V, slack: f32) -> V
    where
        V: VectorMath<S>,
    {
        let missing = -self.mask + 1.0;
        self.mask.mul_add(
            self.mask.mul_add(speech, missing * cross),
            (missing * missing).mul_add(noise, slack),
        )
    }
}
