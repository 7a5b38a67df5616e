//! An estimate of each bin's SNR that keeps harmonics and loses musical noise.

use std::ops::Range;

use clearband_core::simd::Aligned;
use clearband_core::{Framing, Result, check_len, lanewise};

use crate::cosine::CosineTransform;

/// The spectrum is covered to about here: speech has no harmonics above.
const TOP_HZ: f32 = 8_000.0;

// Step 1: α, ξ₀ and s.
const OVER_SUBTRACTION: f32 = 1.9;
const LEAST_SNR: f32 = 0.038;
const FLOOR_SLOPE: f32 = 0.4;

// Step 2.
const PITCH_HZ: Range<f32> = 60.0..400.0;
/// A peak's height is its cepstral coefficient plus this share of either neighbour.
const PITCH_SPREAD: f32 = 0.7;
/// The voicing is 0 at this height, and reaches 1 this much higher.
const PITCH_HEIGHT: f32 = 0.18;
const PITCH_RANGE: f32 = 0.13;
/// The time constant with which the voicing falls.
const PITCH_HOLD_SECONDS: f32 = 0.043;

// Step 3.
/// The time constants of the envelope, and of the fine structure.
const ENVELOPE_SECONDS: f32 = 0.013;
const DETAIL_SECONDS: f32 = 0.47;
/// The envelope's quefrencies end about here, in seconds.
const ENVELOPE_QUEFRENCY: f32 = 0.0015;

// Step 4: b.
const PITCH_BOOST: f32 = 0.73;

/// Smooths each bin's SNR over time in the cepstrum (Breithaupt, Gerkmann and Martin, 2008).
///
/// Speech lives in a few quefrencies, the envelope's and the pitch's, and those follow each frame
/// quickly. All others hold the noise's chance peaks, and are averaged away.
///
/// 1. From the a posteriori SNR γ, take ξ = max(γ - α, ξ₀ (1 + s γ)), and the cepstrum of that.
/// 2. Give each quefrency in the range of pitch a voicing v from 0 to 1, by the height of its peak.
///    The authors pick one pitch instead.
/// 3. Average each quefrency over time: fast in the envelope, slowly above it, and not at all where
///    v is 1.
/// 4. Multiply by 1 + b v, as noise has filled the gaps between the harmonics, and transform back.
#[derive(Clone, Debug)]
pub struct CepstralSmoother {
    transform: CosineTransform,
    pitch: Range<usize>,
    pitch_decay: f32,
    peak_scale: f32,
    /// For each quefrency: the step of its average where v is 0, its v, and its average.
    steps: Aligned,
    voicing: Aligned,
    average: Aligned,
}

impl CepstralSmoother {
    /// A smoother for the spectra of `framing`.
    #[must_use]
    pub fn new(framing: Framing) -> Self {
        let last = framing.fast_bin_near(TOP_HZ);
        let rate = 2.0 * last as f32 * framing.bin_hz();
        let step = |index: usize| {
            let [envelope, detail] =
                [ENVELOPE_SECONDS, DETAIL_SECONDS].map(|seconds| framing.step(seconds));
            detail
                + (envelope - detail) / (1.0 + (index as f32 / rate / ENVELOPE_QUEFRENCY).powi(5))
        };
        let period = |hz: f32| ((rate / hz) as usize).clamp(1, last - 1);
        Self {
            transform: CosineTransform::new(last / 2),
            pitch: period(PITCH_HZ.end)..period(PITCH_HZ.start),
            pitch_decay: 1.0 - framing.step(PITCH_HOLD_SECONDS),
            // Chance peaks are higher in the cepstrum of fewer bins.
            peak_scale: (rate / (2.0 * TOP_HZ)).sqrt() / (2 * last) as f32,
            steps: (0..=last).map(step).collect(),
            voicing: Aligned::zeros(last + 1),
            average: Aligned::zeros(last + 1),
        }
    }

    /// The number of bins, from the first, that are smoothed.
    #[must_use]
    pub fn covered_bins(&self) -> usize {
        self.average.len()
    }

    /// Takes the next frame's `ratio` of power to noise in each covered bin, and writes the natural
    /// log of the smoothed ratio of speech to noise.
    ///
    /// # Errors
    /// Unless both slices have a value for each [covered bin](Self::covered_bins).
    pub fn update(&mut self, ratio: &[f32], log_snr: &mut [f32]) -> Result<()> {
        let bins = self.covered_bins();
        check_len("the ratios", ratio, bins)?;
        check_len("the log SNRs", log_snr, bins)?;
        // ξ is divided by ξ₀ until the end, so that an average of zeros stands for no speech.
        lanewise!((ratio) -> (log_snr) {
            log_snr = ((ratio - OVER_SUBTRACTION) * LEAST_SNR.recip()).max(ratio.mul_add(FLOOR_SLOPE, 1.0)).ln();
        });
        self.transform.apply(log_snr)?;
        self.find_pitch(log_snr);
        let scale = (2.0 * (bins - 1) as f32).recip();
        lanewise!((steps = self.steps, voicing = self.voicing) -> (cepstrum = log_snr, average = self.average) {
            average = average.toward(cepstrum + 1e-9, steps.toward(steps.constant(1.0), voicing));
            cepstrum = average * voicing.mul_add(PITCH_BOOST * scale, scale);
        });
        log_snr[0] += LEAST_SNR.ln();
        self.transform.apply(log_snr)?;
        Ok(())
    }

    fn find_pitch(&mut self, cepstrum: &[f32]) {
        let around = |offset: usize| &cepstrum[self.pitch.start + offset - 1..][..self.pitch.len()];
        let (scale, decay) = (self.peak_scale / PITCH_RANGE, self.pitch_decay);
        lanewise!((before = around(0), at = around(1), after = around(2)) -> (voicing = self.voicing[self.pitch.clone()]) {
            let now = (before + after).mul_add(PITCH_SPREAD, at).mul_add(scale, -PITCH_HEIGHT / PITCH_RANGE);
            voicing = now.min(1.0).max(voicing * decay).max(1e-6);
        });
    }

    /// Forgets all frames so far.
    pub fn reset(&mut self) {
        self.voicing.fill(0.0);
        self.average.fill(0.0);
    }
}
