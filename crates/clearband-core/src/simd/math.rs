//! Elementary functions of `f32` vectors.

use std::f32::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

use fearless_simd::prelude::*;

/// Adding this to a float under 2²² leaves the nearest integer in the lowest bits.
const ROUNDER: f32 = 12_582_912.0;
const MANTISSA_BITS: u32 = 23;
const EXPONENT_BIAS: u32 = 127;

/// Elementary functions for any `f32` vector. The stated bounds are tested at every level.
pub trait VectorMath<S: Simd>: SimdFloat<S, Element = f32> {
    /// `value` in every lane.
    #[inline(always)]
    #[must_use]
    fn constant(self, value: f32) -> Self {
        Self::splat(self.token(), value)
    }

    /// The polynomial with these `coefficients`, the constant one first.
    #[inline(always)]
    #[must_use]
    fn polynomial<const N: usize>(self, coefficients: [f32; N]) -> Self {
        let mut value = self.constant(coefficients[N - 1]);
        for i in (0..N - 1).rev() {
            value = value.mul_add(self, coefficients[i]);
        }
        value
    }

    /// eˣ, with a relative error under 4e-7 from -87 to 88. Outside that range it stays at the
    /// value of the nearer end, so it is never zero, denormal or infinite.
    #[inline(always)]
    #[must_use]
    fn exp(self) -> Self {
        let (near_one, power_of_two) = self.max(-87.0).min(88.0).split_exp();
        near_one * power_of_two
    }

    /// [eˣ](Self::exp) as a factor near 1 and a power of two, only for x from -87 to 88.
    #[inline(always)]
    #[must_use]
    fn split_exp(self) -> (Self, Self) {
        // ln 2 in two parts, the first short enough for its multiples to be exact.
        const LN_2_HEAD: f32 = 355.0 / 512.0;
        const LN_2_TAIL: f32 = (std::f64::consts::LN_2 - 355.0 / 512.0) as f32;
        // Interpolates (eʳ - 1) / r at the Chebyshev points of |r| ≤ ln 2 / 2.
        const SERIES: [f32; 6] =
            [1.0, 1.0, 0.499_993_7, 0.166_665_77, 0.041_875_646, 0.008_363_173];

        let rounded = self.mul_add(LOG2_E, ROUNDER + EXPONENT_BIAS as f32);
        let octaves = rounded - (ROUNDER + EXPONENT_BIAS as f32);
        let rest = octaves.mul_add(-LN_2_TAIL, octaves.mul_add(-LN_2_HEAD, self));
        (rest.polynomial(SERIES), Self::from_bits(rounded.to_bits() << MANTISSA_BITS))
    }

    /// The natural logarithm of a positive normal number, with an error under 3e-7 of the result
    /// or of 1, whichever is greater. Zero and denormals give about -88.
    #[inline(always)]
    #[must_use]
    fn ln(self) -> Self {
        // x = 2ⁿ m with m from √½ to √2, and ln m = 2 atanh((m - 1) / (m + 1)).
        let lowest = FRAC_1_SQRT_2.to_bits();
        let shifted = self.to_bits() + (1f32.to_bits() - lowest);
        let biased = Self::from_bits((shifted >> MANTISSA_BITS) | ROUNDER.to_bits());
        let octaves = biased - (ROUNDER + EXPONENT_BIAS as f32);
        let mantissa = Self::from_bits((shifted & ((1 << MANTISSA_BITS) - 1)) + lowest);
        let ratio = (mantissa - 1.0) / (mantissa + 1.0);
        let series = (ratio * ratio).polynomial([2.0, 2.0 / 3.0, 2.0 / 5.0, 2.0 / 7.0]);
        ratio.mul_add(series, octaves * LN_2)
    }

    /// 1 / (1 + e⁻ˣ), with a relative error under 6e-7 from -80 up.
    #[inline(always)]
    #[must_use]
    fn sigmoid(self) -> Self {
        ((-self).min(80.0).exp() + 1.0).recip()
    }

    /// The [sigmoid](Self::sigmoid) and its integral ln(1 + eˣ), which share an exponential. The
    /// second has an error under 4e-7 of itself or of 1.
    #[inline(always)]
    #[must_use]
    fn sigmoid_and_softplus(self) -> (Self, Self) {
        // Clamped so that even a product of two such sigmoids is no denormal.
        let small = (-self.abs()).max(-30.0).exp();
        let above = self.simd_ge(0.0).select(self.constant(1.0), small);
        (above / (small + 1.0), self.max(0.0) + (small + 1.0).ln())
    }

    /// The standard normal distribution function as Φ(z) = exp(-b² / 2) f. Returns b = min(z, 0) and
    /// the factor f, which is over 7e-4 and so can be multiplied up before a log is taken.
    #[inline(always)]
    #[must_use]
    fn split_normal_cdf(self) -> (Self, Self) {
        // Our minimax fit of Φ(-|z|) exp(z² / 2) / t in t = 1 / (1 + 0.3 |z|).
        const BELOW: [f32; 7] = [
            0.119_684_1,
            0.119_541_3,
            0.111_014_3,
            0.076_870_75,
            0.076_804_06,
            0.026_578_72,
            -0.030_499_44,
        ];
        // And of the eighth root of Φ(-z), from 0 to 5.5. It costs half of what an exponential does.
        const ABOVE: [f32; 6] = [
            0.917_004_35,
            -0.091_473_45,
            -0.031_806_678,
            -0.000_991_429_9,
            0.001_879_127_3,
            -0.000_180_546_38,
        ];
        // Further out than 500, the factor is lost beside the exponential.
        let t = self.abs().min(500.0).mul_add(0.3, 1.0).recip();
        let eighth_root = self.abs().min(5.5).polynomial(ABOVE);
        let fourth_root = eighth_root * eighth_root;
        let root = fourth_root * fourth_root;
        let factor = self.simd_gt(0.0).select(root.mul_add(-root, 1.0), t * t.polynomial(BELOW));
        (self.min(0.0), factor)
    }

    /// ln Φ(z), with an error under 2e-5 of itself or of 1.
    #[inline(always)]
    #[must_use]
    fn ln_normal_cdf(self) -> Self {
        let (below, factor) = self.split_normal_cdf();
        (below * below).mul_add(-0.5, factor.ln())
    }

    /// Moves `share` of the way to `target`: one step of a recursive average.
    #[inline(always)]
    #[must_use]
    fn toward(self, target: Self, share: impl SimdInto<Self, S>) -> Self {
        (target - self).mul_add(share, self)
    }
}

impl<S: Simd, V: SimdFloat<S, Element = f32>> VectorMath<S> for V {}

#[cfg(test)]
mod tests {
    use crate::lanewise;
    use crate::simd::at_every_level;

    fn sweep(from: f64, to: f64) -> impl Iterator<Item = f64> {
        (0..=200_000).map(move |i| from + (to - from) * f64::from(i) / 200_000.0)
    }

    /// The worst error of `$method` over `$inputs`, relative to the truth or to `$scale`.
    macro_rules! worst_error {
        ($method:ident, $inputs:expr, $truth:expr, $scale:expr) => {{
            let x: Vec<f32> = $inputs.map(|x| x as f32).collect();
            let mut y = x.clone();
            lanewise!(() -> (y) { y = y.$method() });
            assert!(y.iter().all(|y| y.is_finite()));
            let errors = x.iter().zip(&y).map(|(&x, &y)| {
                let truth: f64 = $truth(f64::from(x));
                (f64::from(y) - truth).abs() / truth.abs().max($scale)
            });
            errors.fold(0.0, f64::max)
        }};
    }

    #[test]
    fn exp_keeps_its_bound() {
        at_every_level(|| assert!(worst_error!(exp, sweep(-87.0, 88.0), f64::exp, 0.0) < 4e-7));
    }

    #[test]
    fn ln_keeps_its_bound() {
        let inputs = || sweep(-87.0, 88.0).map(f64::exp).chain(sweep(0.5, 2.0));
        at_every_level(|| assert!(worst_error!(ln, inputs(), f64::ln, 1.0) < 3e-7));
    }

    #[test]
    fn sigmoid_keeps_its_bound() {
        let truth = |x: f64| 1.0 / (1.0 + (-x).exp());
        at_every_level(|| assert!(worst_error!(sigmoid, sweep(-80.0, 200.0), truth, 0.0) < 6e-7));
    }

    #[test]
    fn softplus_keeps_its_bound() {
        let x: Vec<f32> = sweep(-50.0, 50.0).map(|x| x as f32).collect();
        at_every_level(|| {
            let (mut slope, mut value) = (x.clone(), x.clone());
            lanewise!((x) -> (slope, value) { (slope, value) = x.sigmoid_and_softplus() });
            for ((&x, slope), value) in x.iter().zip(slope).zip(value) {
                let truth = f64::from(x).exp().ln_1p();
                assert!((f64::from(value) - truth).abs() < 4e-7 * truth.max(1.0));
                assert!((f64::from(slope) - 1.0 / (1.0 + f64::from(-x).exp())).abs() < 3e-7);
            }
        });
    }

    #[test]
    fn ln_normal_cdf_keeps_its_bound() {
        // Φ(-|z|) is the density at z times the integral of exp(-|z| u - u² / 2) over u > 0.
        let truth = |z: f64| {
            let step = 1e-3 / z.abs().max(1.0);
            let points = (0..30_000).map(|i| (f64::from(i) + 0.5) * step);
            let integral = points.map(|u| (-z.abs() * u - u * u / 2.0).exp()).sum::<f64>() * step;
            let ln_tail = integral.ln() - z * z / 2.0 - std::f64::consts::TAU.ln() / 2.0;
            if z > 0.0 { (-ln_tail.exp()).ln_1p() } else { ln_tail }
        };
        let inputs = || sweep(-10.0, 10.0).step_by(1_000).chain([-1e4, -800.0, -100.0, 100.0]);
        at_every_level(|| assert!(worst_error!(ln_normal_cdf, inputs(), truth, 1.0) < 2e-5));
    }

    #[test]
    fn exp_saturates_at_normal_numbers() {
        at_every_level(|| {
            let mut x = [f32::NEG_INFINITY, -1e9, -88.0, 89.0, f32::INFINITY];
            lanewise!(() -> (x) { x = x.exp() });
            assert!(x.iter().all(|x| x.is_normal()), "{x:?}");
        });
    }
}
