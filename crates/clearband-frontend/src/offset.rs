//! The constant that a cheap converter adds to every sample.

use clearband_core::Framing;
use clearband_core::simd::sum;

const MEMORY_SECONDS: f32 = 1.0;
/// A hop's error is clipped to this many mean absolute deviations, so that a click is not taken for
/// an offset.
const FURTHEST: f32 = 4.0;
/// Until this many hops have been seen, the deviation is unknown and nothing is clipped.
const FIRST_HOPS: usize = 4;

/// A running mean of the samples, made robust by Huber's clipping.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Offset {
    least_step: f32,
    hops: usize,
    mean: f32,
    deviation: f32,
}

impl Offset {
    pub(crate) fn new(framing: Framing) -> Self {
        Self { least_step: framing.step(MEMORY_SECONDS), hops: 0, mean: 0.0, deviation: 0.0 }
    }

    /// Takes the next `hop`, and returns the offset.
    pub(crate) fn update(&mut self, hop: &[f32]) -> f32 {
        let mean = sum(hop) / hop.len() as f32;
        // Digital silence is a gap.
        if mean != 0.0 {
            self.hops = self.hops.saturating_add(1);
            let furthest = if self.hops > FIRST_HOPS {
                FURTHEST * self.deviation + 1e-4 * self.mean.abs()
            } else {
                f32::MAX
            };
            let (change, step) = (
                (mean - self.mean).clamp(-furthest, furthest),
                self.least_step.max(1.0 / self.hops as f32),
            );
            self.mean += step * change;
            self.deviation += step * (change.abs() - self.deviation) + 1e-30;
        }
        self.mean
    }

    pub(crate) fn reset(&mut self) {
        *self = Self { hops: 0, mean: 0.0, deviation: 0.0, ..*self };
    }
}
