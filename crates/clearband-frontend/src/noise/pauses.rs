//! The noise as the average over pauses.

use std::ops::Range;

use clearband_core::simd::{Aligned, sum};
use clearband_core::{Framing, LEAST_POWER, NoiseEstimator, Result, lanewise};

use super::Warmup;

/// Where speech shows, fricatives included.
const SPEECH_HZ: Range<f32> = 300.0..7_500.0;
/// A pause is at most this far above the quietest recent frame: 2.6 dB, as a natural log.
const PAUSE_MARGIN: f32 = 0.6;
/// The quietest frame is that of the last one to two such spans.
const SPAN_SECONDS: f32 = 2.0;
/// The time constant of the average, counted in pauses alone.
const MEMORY_SECONDS: f32 = 0.4;

/// The mean power over the pauses in the speech, as in Drygajlo and El-Maliki.
///
/// The paper does not say how it finds pauses. Here a frame is one if its level from 300
/// to 7500 Hz is within 2.6 dB of the lowest in the last few seconds.
#[derive(Clone, Debug)]
pub struct PauseAverage {
    warmup: Warmup,
    speech_bins: Range<usize>,
    log_power: Aligned,
    /// The lowest level of this span, and of the one before.
    quietest: [f32; 2],
    /// The mean level of the pauses in the estimate, and their number.
    pause_level: f32,
    pauses: usize,
    estimate: Aligned,
}

impl PauseAverage {
    /// An estimator that has heard nothing yet.
    #[must_use]
    pub fn new(framing: Framing) -> Self {
        let bin = |hz: f32| ((hz / framing.bin_hz()).ceil() as usize).min(framing.bins());
        let speech_bins = bin(SPEECH_HZ.start)..bin(SPEECH_HZ.end).max(bin(SPEECH_HZ.start) + 1);
        Self {
            warmup: Warmup::new(framing),
            log_power: Aligned::zeros(speech_bins.len()),
            speech_bins,
            quietest: [f32::INFINITY; 2],
            pause_level: f32::NEG_INFINITY,
            pauses: 0,
            estimate: Aligned::zeros(framing.bins()),
        }
    }

    /// The arithmetic mean shows a vowel's few strong harmonics; the geometric mean shows broad,
    /// weak sounds. The level is halfway between their logs.
    fn level(&mut self, power: &[f32]) -> f32 {
        lanewise!((power = power[self.speech_bins.clone()]) -> (log_power = self.log_power) {
            log_power = power.max(LEAST_POWER).ln();
        });
        let bins = self.log_power.len() as f32;
        let mean = (sum(&power[self.speech_bins.clone()]) / bins).max(LEAST_POWER);
        (sum(&self.log_power) / bins + mean.ln()) / 2.0
    }

    fn learn(&mut self, power: &[f32]) {
        let framing = self.warmup.framing;
        if self.warmup.learnt.is_multiple_of(framing.hops_in(SPAN_SECONDS)) {
            self.quietest = [f32::INFINITY, self.quietest[0]];
        }
        let level = self.level(power);
        self.quietest[0] = self.quietest[0].min(level);
        if level > self.quietest[0].min(self.quietest[1]) + PAUSE_MARGIN {
            return;
        }
        // A pause unlike those before shows that they were speech, or another noise.
        let alike = (level - self.pause_level).abs() < PAUSE_MARGIN;
        self.pauses =
            if alike { (self.pauses + 1).min(framing.hops_in(MEMORY_SECONDS)) } else { 1 };
        let step = 1.0 / self.pauses as f32;
        self.pause_level =
            if alike { self.pause_level + step * (level - self.pause_level) } else { level };
        lanewise!((power) -> (estimate = self.estimate) {
            estimate = (estimate * (1.0 - step) + power * step).max(LEAST_POWER);
        });
    }
}

impl NoiseEstimator for PauseAverage {
    fn update(&mut self, power: &[f32], noise: &mut [f32]) -> Result<()> {
        if self.warmup.admit(power, noise)? {
            self.learn(power);
        }
        self.warmup.publish(&self.estimate, noise);
        Ok(())
    }

    fn seed(&mut self, noise: &[f32]) -> Result<()> {
        // The mean log of a noisy bin's power lies under the log of its mean by Euler's constant.
        const EULER: f32 = 0.577;
        self.warmup.seed(noise, &mut self.estimate)?;
        self.pause_level = self.level(noise) - EULER / 2.0;
        self.quietest = [self.pause_level; 2];
        self.pauses = self.warmup.learnt;
        Ok(())
    }

    fn reset(&mut self) {
        self.warmup.reset();
        self.quietest = [f32::INFINITY; 2];
        self.pause_level = f32::NEG_INFINITY;
        self.estimate.fill(0.0);
    }
}
