//! The least gain of a frame.

use clearband_core::simd::sum;
use clearband_core::{Framing, LEAST_POWER, Result, check_range, power_ratio};

use crate::peak::{Ballistics, PeakLevel};

/// Noise is not pushed further than this under the peaks of the speech: nobody would hear the
/// difference, but the quiet sounds of clean speech would suffer.
const HARMLESS_NOISE_DB: f32 = -50.0;
/// Those peaks last through a pause between sentences, and then give way to a quieter talker.
const SPEECH_PEAKS: Ballistics = Ballistics {
    attack_seconds: 0.045,
    fastest_rise: 90.0,
    decay: 0.25,
    hold_range: 3.5,
    hold_seconds: 1.5,
    release: 3.0,
};

/// The least gain: the user's limit, or the gain that makes the noise harmless if that is more.
#[derive(Clone, Debug)]
pub(crate) struct Floor {
    limit: f32,
    peak: PeakLevel,
    pub(crate) spares_faint_noise: bool,
}

impl Floor {
    pub(crate) fn new(framing: Framing, limit_db: f32, spares_faint_noise: bool) -> Result<Self> {
        let peak = PeakLevel::new(framing, SPEECH_PEAKS);
        Ok(Self { limit: limit_gain(limit_db)?, peak, spares_faint_noise })
    }

    pub(crate) fn set_limit_db(&mut self, limit_db: f32) -> Result<()> {
        self.limit = limit_gain(limit_db)?;
        Ok(())
    }

    /// The least gain for the next frame.
    pub(crate) fn update(&mut self, power: &[f32], noise: &[f32]) -> f32 {
        if !self.spares_faint_noise {
            return self.limit;
        }
        let total = sum(power);
        if total <= LEAST_POWER {
            return 1.0;
        }
        let harmless = self.peak.update(total).exp() * power_ratio(HARMLESS_NOISE_DB);
        (harmless / sum(noise)).sqrt().min(1.0).max(self.limit)
    }

    pub(crate) fn reset(&mut self) {
        self.peak.reset();
    }
}

/// The amplitude gain of a limit in dB.
pub(crate) fn limit_gain(limit_db: f32) -> Result<f32> {
    check_range("the limit in dB", limit_db, 0.0..=f32::INFINITY)?;
    Ok(power_ratio(-limit_db / 2.0))
}
