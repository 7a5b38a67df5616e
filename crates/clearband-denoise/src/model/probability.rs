//! Voice activity, from how much the gain keeps.

use clearband_core::Framing;

/// s₀: the SNR at which speech is as likely as not, -13 dB.
const EVEN_ODDS_SNR: f32 = 0.05;
/// The time constant with which the probability falls.
const HANGOVER_SECONDS: f32 = 0.05;

/// p = s / (s + s₀) with a hangover, where s is the mean over the bins of the cleaned power over the
/// noise.
#[derive(Clone, Debug)]
pub(super) struct SpeechProbability {
    decay: f32,
    value: f32,
}

impl SpeechProbability {
    pub(super) fn new(framing: Framing) -> Self {
        Self { decay: 1.0 - framing.step(HANGOVER_SECONDS), value: 0.0 }
    }

    pub(super) fn value(&self) -> f32 {
        self.value
    }

    /// Takes the next frame's s.
    pub(super) fn update(&mut self, snr: f32) {
        self.value = (snr / (snr + EVEN_ODDS_SNR)).max(self.value * self.decay).max(1e-6);
    }

    pub(super) fn reset(&mut self) {
        self.value = 0.0;
    }
}
