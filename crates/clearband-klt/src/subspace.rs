//! A subspace enhancer tuned for sound and speed, which is not in the paper.

use clearband_core::simd::Aligned;
use clearband_core::{Framing, GainRule, LEAST_POWER, Result, lanewise};

use crate::filter::{batches, runs};
use crate::{Klt, ToeplitzEigen};
use clearband_frontend::UpperBand;

/// More eigenvectors measured no better.
const ORDER: usize = 16;
/// The whitened power is held to this, so that the noise's eigenvalues survive rounding.
const GREATEST_RATIO: f32 = 1e5;

// These were tuned together, for PESQ, STOI and SI-SDR in many noises from -5 to 25 dB.
/// The time constants of the covariance, and of the speech's energy along the eigenvectors.
const COVARIANCE_SECONDS: f32 = 0.01;
const SPEECH_SECONDS: f32 = 0.0064;
/// The speech along an eigenvector is z less this, and its gain y / (y + the weight).
const OVER_SUBTRACTION: f32 = 1.6;
const ENVELOPE_NOISE_WEIGHT: f32 = 0.27;
const LEAST_ENVELOPE: f32 = 0.036;
/// The gain in a bin is e / (e + the weight), for the energy e that the envelope leaves there plus a
/// share of the last frame's speech.
const DETAIL_NOISE_WEIGHT: f32 = 9.0;
const LAST_SPEECH_SHARE: f32 = 0.83;
const LEAST_DETAIL: f32 = 0.115;
/// The powers to which the two gains are raised before they are multiplied.
const ENVELOPE_POWER: f32 = 0.28;
const DETAIL_POWER: f32 = 0.8;

/// A gain rule that finds the speech's envelope in a small subspace, and its harmonics in the bins.
/// It is meant for square-root Hann frames of about 48 ms, one every 16 ms.
///
/// 1. Dividing the power by the noise whitens the noise, so that its energy along any vector is 1.
/// 2. Along the eigenvectors of that spectrum's covariance, the speech is a blend of z less the noise and the
///    last frame's clean estimate. Its Wiener gains make a smooth filter, the envelope.
/// 3. A second Wiener gain, in each bin, follows the harmonics of what the envelope leaves.
///
/// Like [`KltFilter`](crate::KltFilter), it takes several frames at once too.
#[derive(Clone, Debug)]
pub struct SubspaceFilter {
    klt: Klt,
    upper_band: UpperBand,
    covariance_step: f32,
    speech_step: f32,
    /// For a batch of frames: the whitened power, and the smoothed covariance.
    ratios: Aligned,
    lags: Aligned,
    smoothed_lags: Aligned,
    speech_lags: Aligned,
    gains: Aligned,
    last_speech: Aligned,
}

impl SubspaceFilter {
    /// A filter for the spectra of `framing`.
    ///
    /// # Errors
    /// If the spectra have fewer than 17 bins up to 8 kHz.
    pub fn new(framing: Framing) -> Result<Self> {
        let klt = Klt::new(framing, ORDER)?;
        Ok(Self {
            upper_band: UpperBand::new(framing, klt.covered_bins())?,
            last_speech: Aligned::zeros(klt.covered_bins()),
            klt,
            covariance_step: framing.step(COVARIANCE_SECONDS),
            speech_step: framing.step(SPEECH_SECONDS),
            ratios: Aligned::zeros(ToeplitzEigen::BATCH * framing.bins()),
            lags: Aligned::zeros(ToeplitzEigen::BATCH * ORDER),
            smoothed_lags: Aligned::zeros(ORDER),
            speech_lags: Aligned::zeros(ORDER),
            gains: Aligned::zeros(ORDER),
        })
    }

    /// Step 1, and the eigenvectors, which do not wait for the last frame's result.
    fn decompose(&mut self, power: &[f32], noise: &[f32]) -> Result<()> {
        let (bins, step) = (self.klt.bins(), self.covariance_step);
        lanewise!((power, noise) -> (ratio = self.ratios[..power.len()]) {
            ratio = (power / noise.max(LEAST_POWER)).min(GREATEST_RATIO).max(GREATEST_RATIO.recip());
        });
        let lags = &mut self.lags[..power.len() / bins * ORDER];
        for (ratio, lags) in self.ratios.chunks(bins).zip(lags.chunks_mut(ORDER)) {
            self.klt.autocorrelation(ratio, lags)?;
            lanewise!(() -> (lags, smoothed = self.smoothed_lags) {
                smoothed = smoothed.toward(lags, step);
                lags = smoothed;
            });
        }
        self.klt.decompose(lags).map(|_| ())
    }

    /// Steps 2 and 3 for one `frame` of the batch.
    fn filter(&mut self, frame: usize, gain: &mut [f32]) -> Result<()> {
        let (bins, step) = (self.klt.bins(), self.speech_step);
        let covered = self.klt.covered_bins();
        let gain = &mut gain[..covered];
        let mut directions = self.klt.directions(frame)?;
        directions.energies(&self.speech_lags, &mut self.gains)?;
        lanewise!((noisy = directions.eigenvalues()) -> (gain = self.gains) {
            let speech = gain.max(0.0).toward((noisy - OVER_SUBTRACTION).max(0.0), step);
            gain = (speech / (speech + ENVELOPE_NOISE_WEIGHT)).max(LEAST_ENVELOPE);
        });
        directions.filter(&self.gains, gain)?;

        let ratio = &mut self.ratios[frame * bins..][..bins];
        lanewise!(() -> (gain, ratio = ratio[..covered], last_speech = self.last_speech) {
            let envelope = gain;
            ratio *= envelope * envelope;
            let energy = last_speech.mul_add(LAST_SPEECH_SHARE, ratio);
            let detail = (energy / (energy + DETAIL_NOISE_WEIGHT)).max(LEAST_DETAIL);
            gain = (detail.ln() * DETAIL_POWER + envelope.ln() * ENVELOPE_POWER).exp();
            last_speech = ratio * detail;
        });
        self.klt.autocorrelation(ratio, &mut self.speech_lags)
    }
}

impl GainRule for SubspaceFilter {
    fn gain(&mut self, power: &[f32], noise: &[f32], gain: &mut [f32]) -> Result<()> {
        for (power, noise, gain) in batches(self.klt.bins(), power, noise, gain)? {
            self.decompose(power, noise)?;
            for (frame, (power, noise, gain)) in
                runs(self.klt.bins(), power, noise, gain).enumerate()
            {
                self.filter(frame, gain)?;
                self.upper_band.gain(power, noise, gain)?;
            }
        }
        Ok(())
    }

    fn batch(&self) -> usize {
        ToeplitzEigen::BATCH
    }

    fn reset(&mut self) {
        self.upper_band.reset();
        self.smoothed_lags.fill(0.0);
        self.speech_lags.fill(0.0);
        self.last_speech.fill(0.0);
    }
}
