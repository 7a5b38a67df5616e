//! A real Fourier transform that owns its scratch space.
//!
//! N real samples are taken as M = N / 2 complex ones, whose transform Z comes from `rustfft`. With
//! C = conj Z(M - k) and A = (1 - i exp(-2πik / N)) / 2, the real transform is X(k) = C + A (Z(k) - C).
//! The way back is the same with conj A. `realfft` does this step too, but not on the widest vectors.

use std::f64::consts::TAU;
use std::fmt;
use std::sync::Arc;

use bytemuck::{cast_slice, cast_slice_mut};
use clearband_core::simd::Aligned;
use clearband_core::simd::prelude::*;
use clearband_core::{Framing, Result, check_len, vectorized};
use num_complex::Complex32;
use rustfft::{Fft, FftPlanner};

/// An unscaled real Fourier transform and its inverse. Neither allocates; clones share the plans.
#[derive(Clone)]
pub(crate) struct RealFft {
    forward: Arc<dyn Fft<f32>>,
    inverse: Arc<dyn Fft<f32>>,
    /// The real and the imaginary parts of A.
    twiddles: Arc<[Aligned; 2]>,
    /// Z(0) to Z(M).
    packed: Aligned,
    scratch: Aligned,
}

impl RealFft {
    /// Plans transforms between the padded frames and the spectra of `framing`.
    pub(crate) fn new(framing: Framing) -> Self {
        let (mut planner, half) = (FftPlanner::new(), framing.fft_len() / 2);
        let (forward, inverse) = (planner.plan_fft_forward(half), planner.plan_fft_inverse(half));
        let scratch_len =
            forward.get_outofplace_scratch_len().max(inverse.get_outofplace_scratch_len());
        let angles = (0..=half).map(|k| TAU * k as f64 / framing.fft_len() as f64);
        Self {
            forward,
            inverse,
            twiddles: Arc::new([
                angles.clone().map(|angle| (0.5 - 0.5 * angle.sin()) as f32).collect(),
                angles.map(|angle| (-0.5 * angle.cos()) as f32).collect(),
            ]),
            packed: Aligned::zeros(2 * (half + 1)),
            scratch: Aligned::zeros(2 * scratch_len),
        }
    }

    /// Writes the `spectrum` of `samples`, which are used up.
    pub(crate) fn forward(
        &mut self,
        samples: &mut [f32],
        spectrum: &mut [Complex32],
    ) -> Result<()> {
        self.check(samples, spectrum)?;
        let (packed, half) = (cast_slice_mut(&mut self.packed), self.forward.len());
        self.forward.process_outofplace_with_scratch(
            cast_slice_mut(samples),
            &mut packed[..half],
            cast_slice_mut(&mut self.scratch),
        );
        packed[half] = packed[0];
        untangle::<false>(&self.twiddles, &self.packed, cast_slice_mut(spectrum));
        (spectrum[0].im, spectrum[half].im) = (0.0, 0.0);
        Ok(())
    }

    /// Writes the `samples` of `spectrum`, which is used up. They are too large by their number.
    pub(crate) fn inverse(
        &mut self,
        spectrum: &mut [Complex32],
        samples: &mut [f32],
    ) -> Result<()> {
        self.check(samples, spectrum)?;
        let half = self.forward.len();
        (spectrum[0].im, spectrum[half].im) = (0.0, 0.0);
        untangle::<true>(&self.twiddles, cast_slice(spectrum), &mut self.packed);
        self.inverse.process_outofplace_with_scratch(
            cast_slice_mut(&mut self.packed[..2 * half]),
            cast_slice_mut(samples),
            cast_slice_mut(&mut self.scratch),
        );
        Ok(())
    }

    fn check(&self, samples: &[f32], spectrum: &[Complex32]) -> Result<()> {
        check_len("the samples", samples, 2 * self.forward.len())?;
        check_len("the spectrum", spectrum, self.forward.len() + 1)
    }
}

/// From Z to X, or if `BACK` from X to 2 Z. Both are M + 1 pairs of a real and an imaginary part.
fn untangle<const BACK: bool>(twiddles: &[Aligned; 2], from: &[f32], to: &mut [f32]) {
    vectorized!(simd => untangle_with::<_, BACK>(simd, twiddles, from, to));
}

#[inline(always)]
fn untangle_with<S: Simd, const BACK: bool>(
    simd: S,
    [a_re, a_im]: &[Aligned; 2],
    from: &[f32],
    to: &mut [f32],
) {
    let (lanes, bins) = (S::f32s::LEN, from.len() / 2);
    // The last vector overlaps the one before it.
    for block in 0..bins.div_ceil(lanes) {
        let k = (block * lanes).min(bins - lanes);
        let (re, im) = parts(simd, &from[2 * k..]);
        let (mirror_re, mirror_im) = parts(simd, &from[2 * (bins - lanes - k)..]);
        let (c_re, c_im) = (mirror_re.reverse(), -mirror_im.reverse());
        let (a_re, a_im) = (
            S::f32s::from_slice(simd, &a_re[k..k + lanes]),
            S::f32s::from_slice(simd, &a_im[k..k + lanes]),
        );
        let (a_im, scale) = if BACK { (-a_im, 2.0) } else { (a_im, 1.0) };
        let (d_re, d_im) = (re - c_re, im - c_im);
        let re = a_re.mul_add(d_re, (-a_im).mul_add(d_im, c_re)) * scale;
        let im = a_re.mul_add(d_im, a_im.mul_add(d_re, c_im)) * scale;
        let ((low, high), (to_low, to_high)) =
            (re.interleave(im), to[2 * k..][..2 * lanes].split_at_mut(lanes));
        low.store_slice(to_low);
        high.store_slice(to_high);
    }
}

/// The real and the imaginary parts of the first vector's worth of `pairs`.
#[inline(always)]
fn parts<S: Simd>(simd: S, pairs: &[f32]) -> (S::f32s, S::f32s) {
    let (low, high) = pairs[..2 * S::f32s::LEN].split_at(S::f32s::LEN);
    S::f32s::from_slice(simd, low).deinterleave(S::f32s::from_slice(simd, high))
}

impl fmt::Debug for RealFft {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("RealFft").field("len", &(2 * self.forward.len())).finish()
    }
}
