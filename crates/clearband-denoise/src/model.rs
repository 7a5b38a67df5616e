//! The `model` method: the second paper's idea, a mixture of clean speech that constrains the
//! estimate, on the first paper's features, band energies of which some are missing.
//!
//! Each step has a module, which holds its constants. They were tuned together, for PESQ, STOI and
//! SI-SDR in 18 noises from -5 to 25 dB, and on clean speech. Those of [`features`] alone are fixed,
//! as saved priors rest on them.
//!
//! In each bin, P is the noisy power, N the tracker's noise, γ the a posteriori SNR and ξ an a priori
//! SNR.

mod adaptation;
mod channel;
mod envelope;
mod features;
mod margin;
mod prior;
mod probability;
mod two_step;

use clearband_core::simd::Aligned;
use clearband_core::{Framing, GainDetails, GainRule, LEAST_POWER, Result, check_len, lanewise};
use clearband_frontend::{CepstralSmoother, UpperBand};

use envelope::Envelope;
pub(crate) use features::FRAME_SECONDS;
use margin::NoiseMargin;
pub use prior::{Prior, PriorClip, PriorConfig};
use probability::SpeechProbability;
use two_step::TwoStepGain;

/// The gain rule of [`Method::Model`](crate::Method::Model).
///
/// 1. [`Envelope`]: the prior gives the speech's share W of the power, and a correction c of N.
/// 2. γ = P / (c m N), where m is the [`NoiseMargin`].
/// 3. [`CepstralSmoother`]: γ gives an a priori SNR that keeps the harmonics.
/// 4. [`TwoStepGain`]: that SNR and W give the gain.
/// 5. The gain updates m and the [`SpeechProbability`].
///
/// Steps 2 to 5 cover the bins up to 8 kHz, and an [`UpperBand`] the rest.
#[derive(Clone, Debug)]
pub(crate) struct ModelGain {
    envelope: Envelope,
    margin: NoiseMargin,
    smoother: CepstralSmoother,
    two_step: TwoStepGain,
    probability: SpeechProbability,
    upper_band: UpperBand,
    /// ln W and c, in every bin.
    log_share: Aligned,
    correction: Aligned,
    /// γ, in the covered bins.
    posterior_snr: Aligned,
}

impl ModelGain {
    pub(crate) fn new(framing: Framing, prior: Prior) -> Result<Self> {
        let smoother = CepstralSmoother::new(framing);
        let covered = smoother.covered_bins();
        Ok(Self {
            envelope: Envelope::new(features::bands(framing)?, prior)?,
            margin: NoiseMargin::new(framing, covered),
            smoother,
            two_step: TwoStepGain::new(covered),
            probability: SpeechProbability::new(framing),
            upper_band: UpperBand::new(framing, covered)?,
            log_share: Aligned::zeros(framing.bins()),
            correction: Aligned::zeros(framing.bins()),
            posterior_snr: Aligned::zeros(covered),
        })
    }

    /// Steps 2 to 5, on the covered bins.
    fn combine(&mut self, power: &[f32], noise: &[f32], gain: &mut [f32]) -> Result<()> {
        let (correction, log_share) =
            (&self.correction[..gain.len()], &self.log_share[..gain.len()]);
        lanewise!((power, noise, correction, margin = self.margin.factors()) -> (snr = self.posterior_snr) {
            snr = (power / (noise * (correction * margin)).max(LEAST_POWER)).min(1e9).max(1e-9);
        });
        let posterior_snr = &self.posterior_snr;
        // `gain` holds the log of the a priori SNR until the next step.
        self.smoother.update(posterior_snr, gain)?;
        self.two_step.update(posterior_snr, log_share, gain);
        self.margin.update(posterior_snr, gain);
        self.probability.update(self.two_step.mean_speech_snr());
        two_step::raise_to_floor(posterior_snr, gain);
        Ok(())
    }
}

impl GainRule for ModelGain {
    fn gain(&mut self, power: &[f32], noise: &[f32], gain: &mut [f32]) -> Result<()> {
        check_len("the gain", gain, self.log_share.len())?;
        if !self.envelope.update(power, noise, &mut self.correction, &mut self.log_share)? {
            // Digital silence is a gap, and teaches nothing.
            gain.fill(1.0);
            self.probability.update(0.0);
            return Ok(());
        }
        self.upper_band.gain(power, noise, gain)?;
        let covered = ..self.posterior_snr.len();
        self.combine(&power[covered], &noise[covered], &mut gain[covered])
    }

    fn details(&self) -> GainDetails<'_> {
        GainDetails { speech_probability: Some(self.probability.value()), ..GainDetails::default() }
    }

    fn reset(&mut self) {
        self.envelope.reset();
        self.margin.reset();
        self.smoother.reset();
        self.two_step.reset();
        self.probability.reset();
        self.upper_band.reset();
    }
}
