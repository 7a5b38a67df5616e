//! The types that samples come in.

use dasp_sample::{Sample as _, ToSample};

/// A type of sample that a [`Stream`](crate::Stream) takes: `f32`, `i16`, `u16` or `i32`, scaled as
/// in [`dasp_sample`]. The work is done in `f32`, which keeps 24 bits of an `i32`.
pub trait Sample: dasp_sample::Sample + ToSample<f32> {
    /// The sample nearest to `value`, whose full scale is 1. Integers saturate.
    fn nearest(value: f32) -> Self;
}

impl Sample for f32 {
    #[inline]
    fn nearest(value: f32) -> Self {
        value
    }
}

impl Sample for i16 {
    /// `dasp_sample` would truncate, which distorts quiet sounds, with a cast that does not vectorise.
    #[inline]
    fn nearest(value: f32) -> Self {
        // Floats near this lie 2⁻¹⁵ apart, so adding it leaves the rounded sample in the low bits.
        const ROUNDER: f32 = 384.0;
        (value.clamp(-1.0, Self::MAX.to_sample()) + ROUNDER).to_bits() as Self
    }
}

impl Sample for u16 {
    #[inline]
    fn nearest(value: f32) -> Self {
        i16::nearest(value).to_sample()
    }
}

impl Sample for i32 {
    #[inline]
    fn nearest(value: f32) -> Self {
        (value * -(Self::MIN as f32)).round_ties_even() as Self
    }
}

/// Converts as many samples as both slices hold.
#[inline]
pub(crate) fn convert<S: Sample, T: Sample>(from: &[S], to: &mut [T]) {
    for (from, to) in from.iter().zip(to) {
        *to = T::nearest(from.to_sample());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_16_bit_sample_survives_a_round_trip() {
        assert!((i16::MIN..=i16::MAX).all(|sample| i16::nearest(sample.to_sample()) == sample));
        assert!((0..=u16::MAX).all(|sample| u16::nearest(sample.to_sample()) == sample));
    }

    #[test]
    fn integers_round_and_saturate() {
        let steps = [-1e12, -32_768.6, -0.6, -0.4, 0.4, 0.6, 32_767.6, 1e12];
        let samples = steps.map(|steps: f32| i16::nearest(steps / 32_768.0));
        assert_eq!(samples, [i16::MIN, i16::MIN, -1, 0, 0, 1, i16::MAX, i16::MAX]);
        assert_eq!([-2.0, 0.0, 2.0].map(u16::nearest), [0, 32_768, u16::MAX]);
        assert_eq!([-2.0, 0.5, 2.0].map(i32::nearest), [i32::MIN, 1 << 30, i32::MAX]);
    }
}
