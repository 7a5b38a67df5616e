//! Fits the prior to the voice and the noise at hand, by stochastic gradient ascent on each frame's
//! log likelihood L. Both offsets are natural logs, a value a band, and rates are a second.

use clearband_core::simd::sum;
use clearband_core::{Framing, lanewise};
use clearband_gmm::Separated;

use super::features::{BANDS, PerBand};

/// Gradients are clipped to this, so that a frame that the prior cannot explain moves it little.
const STEEPEST: f32 = 1.6;
/// Keeps a leaking offset clear of denormals.
const DRIFT: f32 = 1e-6;

#[derive(Clone, Debug)]
pub(super) struct Adaptation {
    hop_seconds: f32,
    /// h: what this voice and microphone add to the prior's means.
    pub(super) colour: PerBand,
    /// b: what is added to the tracker's log noise. It follows a swelling noise long before the
    /// tracker does, as the prior can tell that noise from speech.
    pub(super) noise_offset: PerBand,
}

impl Adaptation {
    pub(super) fn new(framing: Framing) -> Self {
        Self {
            hop_seconds: framing.hop_seconds(),
            colour: [0.0; BANDS],
            noise_offset: [0.0; BANDS],
        }
    }

    /// Takes a frame's gradients. Each band's counts as far as the band is `carried`.
    pub(super) fn update(&mut self, frame: &Separated<'_>, carried: &[f32]) {
        self.adapt_colour(frame.channel_slope, carried);
        self.adapt_noise(frame.noise_slope, carried);
    }

    /// dh/dt = μ ∂L/∂h - λ h
    fn adapt_colour(&mut self, slope: &[f32], carried: &[f32]) {
        const LEARNING_RATE: f32 = 6.0;
        const LEAK_RATE: f32 = 0.1;
        const LIMIT: f32 = 8.0;
        let hop_seconds = self.hop_seconds;
        lanewise!((slope, carried) -> (colour = self.colour) {
            let ascent = slope.max(-STEEPEST).min(STEEPEST) * carried * LEARNING_RATE;
            let rate = colour.mul_add(-LEAK_RATE, ascent + DRIFT);
            colour = rate.mul_add(hop_seconds, colour).max(-LIMIT).min(LIMIT);
        });
    }

    /// db/dt = μ ∂L/∂b + ν mean(∂L/∂b) - λ b. The mean over the bands follows the noise's level, which
    /// changes faster than its spectrum.
    fn adapt_noise(&mut self, slope: &[f32], carried: &[f32]) {
        const LEARNING_RATE: f32 = 1.6;
        const SHARED_LEARNING_RATE: f32 = 7.8;
        const LEAK_RATE: f32 = 0.28;
        const LIMIT: f32 = 4.0;
        let (hop_seconds, mut clipped) = (self.hop_seconds, [0.0; BANDS]);
        lanewise!((slope, carried) -> (clipped) { clipped = slope.max(-STEEPEST).min(STEEPEST) * carried });
        let shared = SHARED_LEARNING_RATE * sum(&clipped) / sum(carried).max(1.0) + DRIFT;
        lanewise!((clipped) -> (offset = self.noise_offset) {
            let rate = offset.mul_add(-LEAK_RATE, clipped.mul_add(LEARNING_RATE, shared));
            offset = rate.mul_add(hop_seconds, offset).max(-LIMIT).min(LIMIT);
        });
    }

    pub(super) fn reset(&mut self) {
        self.colour.fill(0.0);
        self.noise_offset.fill(0.0);
    }
}
