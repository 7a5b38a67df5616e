//! The Fourier transform of a real, even sequence, which is its own inverse.

use std::f64::consts::PI;
use std::fmt;
use std::sync::Arc;

use clearband_core::simd::Aligned;
use clearband_core::{Result, check_len, vectorized};
use rustfft::{Fft, FftPlanner};

use crate::Complex32;

/// An unscaled DCT-I. A real FFT would also work out the imaginary parts, which are all zero, and
/// take nearly twice as long.
#[derive(Clone)]
pub struct CosineTransform {
    fft: Arc<dyn Fft<f32>>,
    /// Half of the cosine and of the sine of each bin's twiddle.
    twiddles: Arc<[Aligned; 2]>,
    packed: Vec<Complex32>,
    scratch: Vec<Complex32>,
}

impl CosineTransform {
    /// A transform of `2 * half + 1` values, from 0 to `last` = `2 * half`. A `half` of 0 counts as 1.
    #[must_use]
    pub fn new(half: usize) -> Self {
        let last = 2 * half.max(1);
        let fft = FftPlanner::new().plan_fft_forward(last);
        let half = |wave: fn(f64) -> f64| {
            (0..=last).map(|k| wave(PI * k as f64 / last as f64) as f32 / 2.0).collect()
        };
        Self {
            twiddles: Arc::new([half(f64::cos), half(f64::sin)]),
            packed: vec![Complex32::ZERO; last + 1],
            scratch: vec![Complex32::ZERO; fft.get_inplace_scratch_len()],
            fft,
        }
    }

    /// Transforms `values` in place. Doing so twice multiplies them by `2 * last`.
    ///
    /// # Errors
    /// If there are not `last + 1` of them.
    pub fn apply(&mut self, values: &mut [f32]) -> Result<()> {
        let last = self.fft.len();
        check_len("the values", values, last + 1)?;
        let (values, packed) = (&mut values[..=last], &mut self.packed[..=last]);
        // The sequence and its mirror image, two values to a complex number.
        vectorized!(_ => {
            let (rising, falling) = packed[..last].split_at_mut(last / 2);
            for (place, &[even, odd]) in rising.iter_mut().zip(values.as_chunks().0) {
                *place = Complex32::new(even, odd);
            }
            for (place, &[odd, even]) in falling.iter_mut().zip(values[1..].as_chunks().0.iter().rev()) {
                *place = Complex32::new(even, odd);
            }
        });
        self.fft.process_with_scratch(&mut packed[..last], &mut self.scratch);
        packed[last] = packed[0];
        let [cos, sin] = self.twiddles.each_ref().map(|half| &half[..=last]);
        vectorized!(_ => untangle(packed, cos, sin, values));
        Ok(())
    }
}

/// Joins the spectra of the even and the odd values.
#[inline(always)]
fn untangle(packed: &[Complex32], cos: &[f32], sin: &[f32], values: &mut [f32]) {
    let bins = packed.iter().zip(packed.iter().rev()).zip(cos.iter().zip(sin));
    for (value, ((bin, mirror), (cos, sin))) in values.iter_mut().zip(bins) {
        *value =
            0.5 * (bin.re + mirror.re) + cos * (bin.im + mirror.im) - sin * (bin.re - mirror.re);
    }
}

impl fmt::Debug for CosineTransform {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("CosineTransform").field("last", &self.fft.len()).finish()
    }
}

#[cfg(test)]
mod tests {
    use clearband_core::simd::at_every_level;

    use super::*;

    #[test]
    fn it_matches_a_plain_sum_of_cosines() {
        for last in [16, 80, 256, 288] {
            let input: Vec<f32> = (0..=last).map(|n| (n * n % 7) as f32 - 3.0).collect();
            at_every_level(|| {
                let mut output = input.clone();
                CosineTransform::new(last / 2).apply(&mut output).unwrap();
                for (k, &value) in output.iter().enumerate() {
                    let term = |n: usize| {
                        f64::from(input[n.min(2 * last - n)])
                            * (PI * (k * n) as f64 / last as f64).cos()
                    };
                    assert!((f64::from(value) - (0..2 * last).map(term).sum::<f64>()).abs() < 1e-3);
                }
            });
        }
    }
}
