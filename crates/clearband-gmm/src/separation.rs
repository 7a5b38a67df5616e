//! Speech and noise told apart, a frame at a time, by a diagonal mixture of clean log band energies.

use clearband_core::simd::prelude::*;
use clearband_core::simd::{Aligned, Matrix};
use clearband_core::{Result, check_all, check_len, check_range, lanewise, vectorized};

use crate::DiagonalGmm;
use crate::components::NEVER;
use crate::posterior::{exponentiate, greatest};
use crate::soft_mask::SoftMask;

/// Components less probable than this are left out of the expectations.
const NEGLIGIBLE: f32 = 0.001;
/// The share of the variances that softens a mask. Less than all does best for single frames.
const SOFTENING: f32 = 0.36;
/// Added to every variance, for what the linearisation misses.
const SLACK: f32 = 0.02;
/// The estimates of speech and noise are unsure, which flattens the share as a function of them.
const SHARE_SLOPE: f32 = 0.68;

/// One frame of log band energies, and what is believed of its noise and channel.
#[derive(Clone, Copy, Debug)]
pub struct NoisyFrame<'a> {
    /// y: the log energy of speech and noise together.
    pub energies: &'a [f32],
    /// n: the mean log energy of the noise.
    pub noise: &'a [f32],
    /// h: what the level and the channel add to the mixture's means.
    pub channel: &'a [f32],
    /// 1 for a band that the channel carries, and 0 for one that is missing and so is marginalised.
    pub carried: &'a [f32],
}

/// The posterior expectations of one frame, a value a band.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Separated<'a> {
    /// The speech's share of the energy, from 0 to 1.
    pub speech_share: &'a [f32],
    /// The slope of the log likelihood in the channel h.
    pub channel_slope: &'a [f32],
    /// Its slope in the noise n.
    pub noise_slope: &'a [f32],
}

/// Splits each noisy frame's energy between speech and noise. It is the frame-by-frame, diagonal
/// twin of [`FullGmm::compensate`](crate::FullGmm::compensate). No call allocates.
#[derive(Clone, Debug)]
pub struct Separator {
    /// A row a component.
    means: Matrix,
    variances: Matrix,
    softness: Matrix,
    hardness: Matrix,
    masks: Matrix,
    slopes: Matrix,
    costs: Matrix,
    /// The rows are the noise's variance and the cross term's.
    spreads: Matrix,
    /// The frame's rows, as in `NoisyFrame`; and the result's, as in `Separated`.
    frame: Matrix,
    expected: Matrix,
    joint: Aligned,
}

impl Separator {
    /// A separator for a `gmm` of up to 128 bands. In each band, the noise's log energy has the
    /// `noise_variance`, and white noise's would have the `cross_variance`.
    ///
    /// # Errors
    /// If there are more bands, a slice has not a value for each, or a variance, the mixture's
    /// included, is not from 0 to 1,000.
    pub fn new(gmm: &DiagonalGmm, noise_variance: &[f32], cross_variance: &[f32]) -> Result<Self> {
        let (count, bands) = (gmm.components(), gmm.dimensions());
        check_range("the number of bands", bands, 1..=128)?;
        for variances in [noise_variance, cross_variance] {
            check_len("the noise's variances", variances, bands)?;
            check_all("a variance of the noise", variances, 0.0..=1e3)?;
        }
        check_all("a variance", gmm.variances(), 0.0..=1e3)?;
        let table = |values: &[f32]| Matrix::from_fn(count, bands, |i, j| values[i * bands + j]);
        let variances = table(gmm.variances());
        let mut softness = Matrix::from_fn(count, bands, |i, j| {
            (variances.row(i)[j] + noise_variance[j]) * SOFTENING
        });
        let mut hardness = softness.clone();
        lanewise!(() -> (softness = softness.padded_mut(), hardness = hardness.padded_mut()) {
            softness = SoftMask::softness(softness);
            hardness = softness.recip();
        });
        Ok(Self {
            means: table(gmm.means()),
            variances,
            softness,
            hardness,
            masks: Matrix::zeros(count, bands),
            slopes: Matrix::zeros(count, bands),
            costs: Matrix::zeros(count, BLOCK),
            spreads: Matrix::from_fn(2, bands, |row, j| [noise_variance, cross_variance][row][j]),
            frame: Matrix::zeros(4, bands),
            expected: Matrix::zeros(3, bands),
            joint: Aligned::zeros(count.next_multiple_of(BLOCK)),
        })
    }

    /// Turns the components' prior `probabilities` into their posteriors, given one `frame`.
    ///
    /// The frame's log likelihood is multiplied by `trust`. Neighbouring bands are far from
    /// independent, so a value well under 1 works best.
    ///
    /// # Errors
    /// If there is not a probability for each component, or a part of the frame has not a value for
    /// each band.
    pub fn separate(
        &mut self,
        frame: NoisyFrame<'_>,
        trust: f32,
        probabilities: &mut [f32],
    ) -> Result<Separated<'_>> {
        check_len("the probabilities", probabilities, self.means.rows())?;
        for (row, values) in
            [frame.energies, frame.noise, frame.channel, frame.carried].into_iter().enumerate()
        {
            check_len("the frame's bands", values, self.means.columns())?;
            self.frame.row_mut(row).copy_from_slice(values);
        }
        vectorized!(simd => self.weigh(simd));
        lanewise!((prior = probabilities) -> (joint = self.joint[..probabilities.len()]) { joint = joint.mul_add(-0.5 * trust, prior.ln()) });
        self.joint[probabilities.len()..].fill(NEVER);
        vectorized!(simd => {
            let best = greatest(simd, self.joint.as_chunks().0);
            exponentiate::<_, true>(simd, self.joint.as_chunks_mut().0, best);
            self.expect(simd);
        });
        probabilities.copy_from_slice(&self.joint[..probabilities.len()]);
        let [speech_share, channel_slope, noise_slope] =
            [0, 1, 2].map(|row| self.expected.row(row));
        Ok(Separated { speech_share, channel_slope, noise_slope })
    }

    /// Writes each component's cost, which is minus twice its log likelihood, to `joint`; and in
    /// each band its mask J, and (y - m) / v for its noisy mean m and variance v.
    #[inline(always)]
    fn weigh<S: Simd>(&mut self, simd: S) {
        // One loop would be a chain too long for the processor to overlap its turns.
        let (count, stride) = (self.means.rows(), self.means.stride());
        self.costs.padded_mut().fill(0.0);
        for band in (0..stride).step_by(BLOCK) {
            let [energy, noise, channel, carried] = column(simd, &self.frame, band);
            let [noise_variance, cross_variance] = column(simd, &self.spreads, band);
            let (excess, lift) = (energy - noise, channel - noise);
            let places = (0..count).map(|i| i * stride + band);
            for at in places.clone() {
                let soft = SoftMask::new(
                    (load(simd, &self.means, at) + lift) * load(simd, &self.hardness, at),
                );
                store(soft.mask, &mut self.masks, at);
                store(soft.rise, &mut self.slopes, at);
            }
            for (i, at) in places.enumerate() {
                let soft = SoftMask {
                    mask: load(simd, &self.masks, at),
                    rise: load(simd, &self.slopes, at),
                };
                let variance = soft.variance(
                    load(simd, &self.variances, at),
                    noise_variance,
                    cross_variance,
                    SLACK,
                );
                let error = soft.rise.mul_add(-load(simd, &self.softness, at), excess);
                let slope = error / variance;
                let cost = error
                    .mul_add(slope, variance.ln())
                    .mul_add(carried, load(simd, &self.costs, i * BLOCK));
                store(cost, &mut self.costs, i * BLOCK);
                store(slope, &mut self.slopes, at);
            }
        }
        for (i, cost) in self.joint[..count].iter_mut().enumerate() {
            *cost = load(simd, &self.costs, i * BLOCK).reduce_sum();
        }
    }

    #[inline(always)]
    fn expect<S: Simd>(&mut self, simd: S) {
        let (count, stride) = (self.means.rows(), self.means.stride());
        for band in (0..stride).step_by(BLOCK) {
            let [_, noise, channel, _] = column(simd, &self.frame, band);
            let [noise_variance] = column(simd, &self.spreads, band);
            let mut sums = [f32x16::splat(simd, 0.0); 3];
            for (i, &posterior) in self.joint[..count].iter().enumerate() {
                if posterior < NEGLIGIBLE {
                    continue;
                }
                let at = i * stride + band;
                let (mask, slope) = (load(simd, &self.masks, at), load(simd, &self.slopes, at));
                let (for_speech, for_noise) = (mask * slope, slope - mask * slope);
                // Each of speech and noise takes its part of the error, by its variance.
                let speech = for_speech.mul_add(
                    load(simd, &self.variances, at),
                    load(simd, &self.means, at) + channel,
                );
                let share = ((speech - for_noise.mul_add(noise_variance, noise)) * SHARE_SLOPE)
                    .max(-30.0)
                    .sigmoid();
                for (sum, value) in sums.iter_mut().zip([share, for_speech, for_noise]) {
                    *sum = value.mul_add(posterior, *sum);
                }
            }
            for (row, sum) in sums.iter().enumerate() {
                store(*sum, &mut self.expected, row * stride + band);
            }
        }
    }
}

#[inline(always)]
fn load<S: Simd>(simd: S, matrix: &Matrix, at: usize) -> f32x16<S> {
    f32x16::from_slice(simd, &matrix.padded()[at..at + BLOCK])
}

#[inline(always)]
fn store<S: Simd>(values: f32x16<S>, matrix: &mut Matrix, at: usize) {
    values.store_slice(&mut matrix.padded_mut()[at..at + BLOCK]);
}

/// One block of bands from each of the first rows.
#[inline(always)]
fn column<S: Simd, const ROWS: usize>(simd: S, matrix: &Matrix, band: usize) -> [f32x16<S>; ROWS] {
    let mut blocks = [f32x16::splat(simd, 0.0); ROWS];
    for (row, block) in blocks.iter_mut().enumerate() {
        *block = load(simd, matrix, row * matrix.stride() + band);
    }
    blocks
}
