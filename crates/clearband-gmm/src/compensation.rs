//! A clean-speech mixture of log band energies, bent to fit speech in noise.
//!
//! Noisy speech is y = ln(eˣ⁺ʰ + eⁿ), for speech x, channel h and noise n. Each Gaussian sees each
//! band through a soft mask J: 1 where its speech stands clear of the noise, and 0 where the band is
//! missing. In the noise, the Gaussian has the covariance J S J + (1 - J) Sₙ (1 - J) + J (1 - J) S₀.

mod adaptation;
mod precision;
mod steps;

use clearband_core::simd::Aligned;
use clearband_core::simd::prelude::*;
use clearband_core::{Result, check_all, check_len, check_range, vectorized};
use nalgebra::DVector;

use crate::accumulator::Moments;
use crate::components::LARGEST;
use crate::full::triangular::{Value, add_scaled, apply, apply_transposed, load, triangle};
use crate::full::{Whitened, Whitening};
use crate::soft_mask::SoftMask;
use crate::{Accumulator, FullGmm};
use steps::{Steps, matrix};

/// Added to every compensated variance, for what the linearisation misses.
const SLACK_VARIANCE: f32 = 0.01;

/// What is known of the noise and the channel that some frames went through. All of it is in the
/// frames' own terms: natural logs of band energies.
#[derive(Clone, Copy, Debug)]
pub struct Corruption<'a> {
    /// n: the mean of frames of noise alone.
    pub noise_mean: &'a [f32],
    /// Sₙ: their covariance matrix.
    pub noise_covariance: &'a [f32],
    /// S₀: each band's variance in white noise, which is what the cross term of speech and noise adds.
    pub cross_variance: &'a [f32],
    /// The shapes that the channel h is a sum of, one after another: all ones for a gain, a slope for
    /// a tilt. Each is expected with a weight of about 1 or less.
    pub channel_shapes: &'a [f32],
    /// How many times the channel, and perhaps the noise, are estimated again from the frames.
    pub refinements: usize,
    /// Whether that includes the noise mean.
    pub refine_noise: bool,
}

/// A mixture compensated for some frames, and what those frames say of its clean means.
#[derive(Debug)]
pub struct Compensated {
    clean: FullGmm,
    channel: DVector<f64>,
    noise_mean: DVector<f64>,
    whitening: Whitening,
    /// J, by block of components and then by dimension.
    masks: Aligned,
    /// Each component's number of frames c, padded with zeros.
    counts: Aligned,
    /// g = P Σ γ (y - m), for posteriors γ and the compensated mean m and precision P. As `masks`.
    pulls: Aligned,
    log_likelihood: f64,
}

impl FullGmm {
    /// Fits this clean mixture of log band energies to noisy `frames`.
    ///
    /// # Errors
    /// If `frames` is not whole frames of finite values, a part of the `corruption` has the wrong
    /// length or is out of range, or a compensated covariance is not positive definite.
    pub fn compensate(&self, frames: &[f32], corruption: &Corruption<'_>) -> Result<Compensated> {
        let dimensions = self.dimensions();
        corruption.check(dimensions)?;
        let noise_mean = matrix(corruption.noise_mean, dimensions).column(0).into();
        let mut fitted =
            Compensated::new(self, frames, corruption, DVector::zeros(dimensions), noise_mean)?;
        let steps = Steps::new(corruption)?;
        for _ in 0..corruption.refinements {
            let (channel, noise_mean) = steps.take(&fitted)?;
            fitted = Compensated::new(self, frames, corruption, channel, noise_mean)?;
        }
        Ok(fitted)
    }
}

impl Corruption<'_> {
    fn check(&self, dimensions: usize) -> Result<()> {
        check_len("the noise mean", self.noise_mean, dimensions)?;
        check_len("the noise covariance", self.noise_covariance, dimensions * dimensions)?;
        check_len("the cross variance", self.cross_variance, dimensions)?;
        let shapes = crate::components::check_frames(self.channel_shapes, dimensions)?;
        check_range("the number of channel shapes", shapes, 0..=dimensions)?;
        check_range("the number of refinements", self.refinements, 0..=100)?;
        check_all("the noise mean", self.noise_mean, -LARGEST..=LARGEST)
    }
}

impl Compensated {
    fn new(
        clean: &FullGmm,
        frames: &[f32],
        corruption: &Corruption<'_>,
        channel: DVector<f64>,
        noise_mean: DVector<f64>,
    ) -> Result<Self> {
        let (components, dimensions) = (&clean.0.components, clean.dimensions());
        let mut lanes = clean.0.lanes.clone();
        let mut masks = Aligned::zeros(lanes.blocks().len() * dimensions * BLOCK);
        vectorized!(simd => {
            for ((means, lower), masks) in lanes.blocks_mut().zip(masks.as_chunks_mut().0.chunks_mut(dimensions)) {
                for i in 0..dimensions {
                    let noise_row = &corruption.noise_covariance[i * dimensions..][..=i];
                    let row = &mut lower[triangle(i)..][..=i];
                    let speech_variance = load(simd, &row[i]);
                    let softness = SoftMask::softness(speech_variance + noise_row[i]);
                    let noise = noise_mean[i] as f32 - components.centre[i];
                    let soft = SoftMask::new((load(simd, &means[i]) + (channel[i] as f32 - noise)) / softness);
                    soft.rise.mul_add(softness, noise).store_array(&mut means[i]);
                    soft.mask.store_array(&mut masks[i]);
                    for ((value, other), &noise) in row[..i].iter_mut().zip(&*masks).zip(noise_row) {
                        let other = load(simd, other);
                        let from_noise = (-soft.mask + 1.0) * (-other + 1.0) * noise;
                        (soft.mask * other).mul_add(load(simd, value), from_noise).store_array(value);
                    }
                    let [noise, cross] = [f32x16::splat(simd, noise_row[i]), f32x16::splat(simd, corruption.cross_variance[i])];
                    soft.variance(speech_variance, noise, cross, SLACK_VARIANCE).store_array(&mut row[i]);
                }
            }
        });
        let whitening = Whitening::new(components, lanes)?;
        let seen = Accumulator::gather(
            &Whitened { components, whitening: &whitening },
            Moments::Values,
            frames,
        )?;
        let (counts, pulls) = pulls(&whitening, &seen, dimensions);
        let log_likelihood = seen.mean_log_likelihood();
        Ok(Self {
            clean: clean.clone(),
            channel,
            noise_mean,
            whitening,
            masks,
            counts,
            pulls,
            log_likelihood,
        })
    }

    /// For each block of components: W, J and c.
    #[inline(always)]
    fn blocks(&self) -> impl Iterator<Item = (&[Value], &[Value], &Value)> {
        let masks = self.masks.as_chunks().0.chunks(self.channel.len());
        let blocks = self.whitening.lanes.blocks().zip(masks).zip(self.counts.as_chunks().0);
        blocks.map(|(((_, lower), masks), counts)| (lower, masks, counts))
    }

    /// How many frames fell to each component.
    #[must_use]
    pub fn counts(&self) -> &[f32] {
        &self.counts[..self.clean.components()]
    }

    /// The estimated channel h in each band.
    pub fn channel(&self) -> impl Iterator<Item = f32> {
        self.channel.iter().map(|&value| value as f32)
    }

    /// The estimated noise mean n in each band.
    pub fn noise_mean(&self) -> impl Iterator<Item = f32> {
        self.noise_mean.iter().map(|&value| value as f32)
    }

    /// The frames' mean log likelihood under the compensated mixture.
    #[must_use]
    pub fn mean_log_likelihood(&self) -> f64 {
        self.log_likelihood
    }
}

/// Each component's count c, and g = Wᵀ (W Σ γ y - c W m).
fn pulls(whitening: &Whitening, seen: &Accumulator, dimensions: usize) -> (Aligned, Aligned) {
    let padded = |row: &[f64], block: usize| -> Value {
        std::array::from_fn(|lane| row.get(block * BLOCK + lane).map_or(0.0, |&sum| sum as f32))
    };
    let blocks = whitening.lanes.blocks();
    let counts: Aligned =
        (0..blocks.len()).flat_map(|block| padded(seen.counts(), block)).collect();
    let mut pulls = Aligned::zeros(counts.len() * dimensions);
    let mut white = vec![[0.0; BLOCK]; dimensions];
    for (block, ((mean, lower), pulls)) in
        blocks.zip(pulls.as_chunks_mut().0.chunks_mut(dimensions)).enumerate()
    {
        pulls.iter_mut().enumerate().for_each(|(j, sums)| *sums = padded(seen.values(j), block));
        vectorized!(simd => {
            apply(simd, lower, pulls, &mut white);
            add_scaled(simd, mean, -load(simd, &counts.as_chunks().0[block]), &mut white);
            apply_transposed(simd, lower, &white, pulls);
        });
    }
    (counts, pulls)
}
