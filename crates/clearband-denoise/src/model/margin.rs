//! Each bin's over-estimation of the noise.

use clearband_core::simd::Aligned;
use clearband_core::{Framing, lanewise};

/// γ₀: the mean a posteriori SNR that the noise is to have. Under 1, the noise is over-estimated.
const TARGET_SNR: f32 = 0.72;
/// The cap on γ, so that one outlier moves the margin little.
const SNR_CAP: f32 = 5.0;
/// k: a gain of 1/√k halves the step, so that the margin learns from noise and not from speech.
const SPEECH_GATE: f32 = 40.0;
/// μ and λ: the rate of learning, and that of the leak back to 1, a second.
const LEARNING_RATE: f32 = 2.1;
const LEAK_RATE: f32 = 1.5;
/// The margin stays within 10 dB of 1.
const LEAST: f32 = 0.1;
const GREATEST: f32 = 10.0;

/// A factor m on each bin's noise, which grows where noise keeps standing over its estimate.
///
/// d(ln m)/dt = μ (min(γ, cap) - γ₀) / (1 + k G²) + λ (1 - m) / m
#[derive(Clone, Debug)]
pub(super) struct NoiseMargin {
    hop_seconds: f32,
    factors: Aligned,
}

impl NoiseMargin {
    pub(super) fn new(framing: Framing, bins: usize) -> Self {
        Self { hop_seconds: framing.hop_seconds(), factors: Aligned::filled(bins, 1.0) }
    }

    pub(super) fn factors(&self) -> &[f32] {
        &self.factors
    }

    /// Takes a frame's γ, which has the margin in it, and its gain G.
    pub(super) fn update(&mut self, posterior_snr: &[f32], gain: &[f32]) {
        let (step, leak) = (LEARNING_RATE * self.hop_seconds, LEAK_RATE * self.hop_seconds);
        lanewise!((posterior_snr, gain) -> (margin = self.factors) {
            let error = (posterior_snr.min(SNR_CAP) - TARGET_SNR) / (gain * gain).mul_add(SPEECH_GATE, 1.0);
            let leaked = margin.toward(margin.constant(1.0), leak);
            margin = (leaked * error.mul_add(step, 1.0)).max(LEAST).min(GREATEST);
        });
    }

    pub(super) fn reset(&mut self) {
        self.factors.fill(1.0);
    }
}
