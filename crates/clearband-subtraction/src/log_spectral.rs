//! A gain for when the speech's SNR is known from elsewhere.

use clearband_core::simd::prelude::*;

/// The natural log of Ephraim and Malah's log-spectral amplitude gain (1985), capped at 0. It takes
/// vectors of the a-priori `snr` ξ and of the `ratio` γ of power to noise, both from 1e-9 to 1e9.
///
/// The gain is W exp(E₁(W γ) / 2) with W = ξ / (1 + ξ), here within one percent.
#[inline(always)]
pub fn log_spectral_gain<S: Simd, V: VectorMath<S>>(snr: V, ratio: V) -> V {
    // exp(E₁(v)) tends to exp(-Euler's constant) / v at 0, and to 1 at infinity.
    const AT_ZERO: f32 = 0.561_459_5;
    let wiener = snr / (snr + 1.0);
    let bend = ratio * (wiener * ratio).min(1e3).polynomial([1.0, 0.78, 0.34, 0.17]);
    (wiener * (wiener + bend.constant(AT_ZERO) / bend)).min(1.0).ln() * 0.5
}
