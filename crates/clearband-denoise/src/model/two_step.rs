//! From the a priori SNR and the prior's envelope to the gain.

use clearband_core::lanewise;
use clearband_core::simd::{Aligned, sum};
use clearband_subtraction::log_spectral_gain;

/// The floor of both a priori SNRs: -25 dB.
const LEAST_PRIOR_SNR: f32 = 0.003;

/// Two-step noise reduction: the speech that a first gain leaves is the a priori SNR of a second.
///
/// LSA(ξ, γ) is the log-spectral amplitude gain of Ephraim and Malah (1985). In each step's
/// equation, a and b are its constants, in their order. Each step is a loop of its own, as the
/// processor overlaps the turns of short loops only.
#[derive(Clone, Debug)]
pub(super) struct TwoStepGain {
    /// G² γ: the cleaned power over the noise. Within a frame, it holds ξ₂ for a while.
    speech_snr: Aligned,
}

impl TwoStepGain {
    pub(super) fn new(bins: usize) -> Self {
        Self { speech_snr: Aligned::zeros(bins) }
    }

    /// Takes γ and ln W. `values` come in as the log of the smoothed a priori SNR, and leave as G.
    pub(super) fn update(&mut self, posterior_snr: &[f32], log_share: &[f32], values: &mut [f32]) {
        first_prior_snr(values);
        first_gain(posterior_snr, log_share, values);
        second_prior_snr(posterior_snr, values, &mut self.speech_snr);
        both_gains(posterior_snr, &self.speech_snr, values);
        expand(posterior_snr, values, &mut self.speech_snr);
    }

    /// The mean over the bins of the last frame's G² γ.
    pub(super) fn mean_speech_snr(&self) -> f32 {
        sum(&self.speech_snr) / self.speech_snr.len() as f32
    }

    pub(super) fn reset(&mut self) {
        self.speech_snr.fill(0.0);
    }
}

/// ξ₁ = exp(a ln ξ + b), in place of ln ξ. The cepstrum averages logs, and a mean of logs lies under
/// the log of the mean.
fn first_prior_snr(snr: &mut [f32]) {
    const SLOPE: f32 = 0.94;
    const BIAS: f32 = 0.72;
    lanewise!(() -> (snr) { snr = snr.mul_add(SLOPE, BIAS).min(20.0).exp().max(LEAST_PRIOR_SNR) });
}

/// G₁ = LSA(ξ₁, γ)^a W^b: the harmonics under the prior's envelope. Writes ln G₁ in place of ξ₁.
fn first_gain(posterior_snr: &[f32], log_share: &[f32], values: &mut [f32]) {
    const HARMONICS_EXPONENT: f32 = 0.84;
    const ENVELOPE_EXPONENT: f32 = 0.31;
    lanewise!((posterior_snr, log_share) -> (values) {
        let harmonics = log_spectral_gain(values, posterior_snr);
        values = harmonics.mul_add(HARMONICS_EXPONENT, log_share * ENVELOPE_EXPONENT);
    });
}

/// ξ₂ = a G₁² γ + b (G² γ of the last frame), in place of the latter: a decision-directed estimate
/// that does not lag.
fn second_prior_snr(posterior_snr: &[f32], log_first_gain: &[f32], snr: &mut [f32]) {
    const THIS_FRAME: f32 = 1.6;
    const LAST_FRAME: f32 = 1.6;
    lanewise!((posterior_snr, log_gain = log_first_gain) -> (snr) {
        snr = (log_gain + log_gain).exp().mul_add(posterior_snr * THIS_FRAME, snr * LAST_FRAME);
    });
}

/// G₂ = G₁^a LSA(ξ₂, γ)^b. Writes ln G₂ in place of ln G₁.
fn both_gains(posterior_snr: &[f32], prior_snr: &[f32], log_gain: &mut [f32]) {
    const FIRST_EXPONENT: f32 = 0.69;
    const SECOND_EXPONENT: f32 = 0.6;
    lanewise!((posterior_snr, prior_snr) -> (log_gain) {
        let second = log_spectral_gain(prior_snr.max(LEAST_PRIOR_SNR).min(1e9), posterior_snr);
        log_gain = second.mul_add(SECOND_EXPONENT, log_gain * FIRST_EXPONENT);
    });
}

/// ln G = ln G₂ - a (ln G₂)²: a downward expander, which lowers low gains further. Writes G in place
/// of ln G₂, and G² γ to `speech_snr`.
fn expand(posterior_snr: &[f32], gain: &mut [f32], speech_snr: &mut [f32]) {
    const EXPANSION: f32 = 0.026;
    lanewise!((posterior_snr) -> (gain, speech_snr) {
        gain = (gain * gain.mul_add(-EXPANSION, 1.0)).max(-12.0).exp();
        speech_snr = (gain * gain * posterior_snr).max(1e-9);
    });
}

/// G = max(G, a, 1 - b / γ). A bin whose γ is well over b is not the noise, whatever the prior
/// says, and to shape it would smear it.
pub(super) fn raise_to_floor(posterior_snr: &[f32], gain: &mut [f32]) {
    const LEAST_GAIN: f32 = 0.015;
    const SURE_SNR: f32 = 60.0;
    lanewise!((posterior_snr) -> (gain) {
        gain = gain.max(LEAST_GAIN).max(-posterior_snr.recip() * SURE_SNR + 1.0);
    });
}
