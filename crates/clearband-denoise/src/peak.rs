//! A peak meter.

use clearband_core::Framing;

/// How a [`PeakLevel`] moves. Levels are natural logs of power, so 1 is 4.3 dB, and rates are
/// levels a second.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Ballistics {
    /// The time constant of the rise.
    pub(crate) attack_seconds: f32,
    /// The slew limit, which keeps a click from counting as loud speech.
    pub(crate) fastest_rise: f32,
    /// The rate of the fall while the peak is held.
    pub(crate) decay: f32,
    /// A frame within this range of the peak holds it for this long.
    pub(crate) hold_range: f32,
    pub(crate) hold_seconds: f32,
    /// The rate of the fall after that.
    pub(crate) release: f32,
}

/// A level that rises with speech and hardly falls in its pauses.
#[derive(Clone, Debug)]
pub(crate) struct PeakLevel {
    ballistics: Ballistics,
    attack: f32,
    hop_seconds: f32,
    log_peak: Option<f32>,
    held_seconds: f32,
}

impl PeakLevel {
    pub(crate) fn new(framing: Framing, ballistics: Ballistics) -> Self {
        Self {
            ballistics,
            attack: framing.step(ballistics.attack_seconds),
            hop_seconds: framing.hop_seconds(),
            log_peak: None,
            held_seconds: 0.0,
        }
    }

    /// Takes the next frame's `power`, and returns the natural log of the peaks'.
    pub(crate) fn update(&mut self, power: f32) -> f32 {
        let Ballistics { fastest_rise, decay, hold_range, hold_seconds, release, .. } =
            self.ballistics;
        let level = power.ln();
        let log_peak = self.log_peak.get_or_insert(level);
        let rise = self.attack * (level - *log_peak);
        self.held_seconds =
            if level > *log_peak - hold_range { 0.0 } else { self.held_seconds + self.hop_seconds };
        let fall = if self.held_seconds > hold_seconds { release } else { decay };
        *log_peak += rise.clamp(-fall * self.hop_seconds, fastest_rise * self.hop_seconds);
        *log_peak
    }

    pub(crate) fn reset(&mut self) {
        self.log_peak = None;
    }
}
