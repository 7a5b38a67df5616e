//! The speech-presence noise tracker.

use clearband_core::simd::Aligned;
use clearband_core::{
    Framing, LEAST_POWER, NoiseEstimator, Result, check_range, lanewise, power_ratio,
};

use super::Warmup;
use super::steps::Steps;

/// The first estimate is the plain mean of this much sound.
const FIRST_SECONDS: f32 = 0.03;
/// The time constant of the smoothed power that bounds the estimate.
const SMOOTHING_SECONDS: f32 = 0.025;
/// The estimate is at most this many times the smoothed power; fewer while it may be a word.
const CEILING: f32 = 12.0;
const WARMUP_CEILING: f32 = 4.0;
/// The estimate is at least this many times the least smoothed power of the last one to two spans.
/// Even speech with no pause dips that far, and from there the tracker finds the rest of the way.
const FLOOR: f32 = 1.3;
const SPAN_SECONDS: f32 = 1.5;

/// The settings of a [`PresenceTracker`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PresenceConfig {
    /// ξ: how far above the noise a bin with speech is expected to stand, in dB.
    pub speech_snr_db: f32,
    /// The time constant of the estimate where there is no speech.
    pub memory_seconds: f32,
}

impl Default for PresenceConfig {
    fn default() -> Self {
        Self { speech_snr_db: 15.0, memory_seconds: 0.5 }
    }
}

/// Follows the noise in each bin, as fast as speech is unlikely there (Gerkmann and Hendriks, 2012).
///
/// With power P and noise N, speech is present with probability
/// p = 1 / (1 + (1 + ξ) exp(-(P/N) ξ / (1 + ξ))), and N moves toward p N + (1 - p) P. It
/// settles about 1.4 dB under a steady noise, as it takes the noise's own peaks for speech.
///
/// On its own, that rule takes a loud new noise for speech, and is slow to forget a word that it
/// started in. So N is also held between the recent minimum of the smoothed power and a few times
/// its present value. The minimum does the work of the authors' cap on p, in about three seconds.
///
/// Sudden changes do not wait for that. N jumps to a steady, broadband floor that stands 10 dB or more
/// over it, in half a second. And through a sudden broadband fall, such as a gate or a mute makes, the
/// noise is remembered, and restored in the frame in which it is back.
#[derive(Clone, Debug)]
pub struct PresenceTracker {
    warmup: Warmup,
    steps: Steps,
    speech_snr: f32,
    step: f32,
    smoothing_step: f32,
    first_frames: usize,
    span_frames: usize,
    estimate: Aligned,
    smoothed: Aligned,
    least_now: Aligned,
    least_before: Aligned,
}

impl PresenceTracker {
    /// A tracker with the default settings.
    #[must_use]
    pub fn new(framing: Framing) -> Self {
        Self::with_config(framing, &PresenceConfig::default()).expect("the defaults are in range")
    }

    /// A tracker with settings of your own.
    ///
    /// # Errors
    /// Unless the SNR is from 0 to 40 dB, and the memory from 0.01 to 60 s.
    pub fn with_config(framing: Framing, config: &PresenceConfig) -> Result<Self> {
        check_range("the speech SNR in dB", config.speech_snr_db, 0.0..=40.0)?;
        check_range("the noise memory in seconds", config.memory_seconds, 0.01..=60.0)?;
        let spectrum = Aligned::zeros(framing.bins());
        Ok(Self {
            warmup: Warmup::new(framing),
            steps: Steps::new(framing),
            speech_snr: power_ratio(config.speech_snr_db),
            step: framing.step(config.memory_seconds),
            smoothing_step: framing.step(SMOOTHING_SECONDS),
            first_frames: framing.hops_in(FIRST_SECONDS),
            span_frames: framing.hops_in(SPAN_SECONDS),
            estimate: spectrum.clone(),
            smoothed: spectrum.clone(),
            least_now: Aligned::filled(framing.bins(), f32::MAX),
            least_before: spectrum,
        })
    }

    fn average(&mut self, power: &[f32]) {
        let step = 1.0 / self.warmup.learnt as f32;
        lanewise!((power) -> (estimate = self.estimate) {
            estimate = estimate.toward(power, step).max(LEAST_POWER);
        });
        self.smoothed.copy_from_slice(&self.estimate);
    }

    fn track(&mut self, power: &[f32]) {
        if self.steps.update(power, &mut self.estimate, self.warmup.is_over()) {
            self.smoothed.copy_from_slice(&self.estimate);
        }
        if self.warmup.learnt.is_multiple_of(self.span_frames) {
            std::mem::swap(&mut self.least_now, &mut self.least_before);
            self.least_now.fill(f32::MAX);
        }
        let step = self.step.max(1.0 / self.warmup.learnt as f32);
        let ceiling = if self.warmup.is_over() { CEILING } else { WARMUP_CEILING };
        let smoothing_step = self.smoothing_step;
        let (slope, bias) = (self.speech_snr / (1.0 + self.speech_snr), self.speech_snr.ln_1p());
        lanewise!(
            (power, least_before = self.least_before)
            -> (noise = self.estimate, smoothed = self.smoothed, least_now = self.least_now) {
                let absence = (power / noise).min(30.0).mul_add(-slope, bias).sigmoid();
                smoothed = smoothed.toward(power, smoothing_step).max(LEAST_POWER);
                least_now = least_now.min(smoothed);
                noise = noise.toward(power, absence * step).min(smoothed * ceiling);
                noise = noise.max(least_now.min(least_before) * FLOOR).max(LEAST_POWER);
            }
        );
    }
}

impl NoiseEstimator for PresenceTracker {
    fn update(&mut self, power: &[f32], noise: &mut [f32]) -> Result<()> {
        if self.warmup.admit(power, noise)? {
            if self.warmup.learnt <= self.first_frames {
                self.average(power);
            } else {
                self.track(power);
            }
        }
        self.warmup.publish(&self.estimate, noise);
        Ok(())
    }

    fn seed(&mut self, noise: &[f32]) -> Result<()> {
        self.warmup.seed(noise, &mut self.estimate)?;
        self.smoothed.copy_from_slice(&self.estimate);
        Ok(())
    }

    fn reset(&mut self) {
        self.warmup.reset();
        self.steps.reset();
        self.estimate.fill(0.0);
        self.least_now.fill(f32::MAX);
        self.least_before.fill(0.0);
    }
}
