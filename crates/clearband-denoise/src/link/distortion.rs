//! Keeps a group's gain from distorting a channel that is much cleaner than the others.
//!
//! With the channel's own gain g, its power P and the group's gain G, the power that its own gain
//! removes is R = Σ (1 - g)² P, and the distortion that sharing adds is D = Σ max(g - G, 0)² P. Both
//! are summed over the bins and recent frames. Where G < g the channel gets G + (1 - λ)(g - G), with
//! λ = min(1, √(k R / D)). Between channels of similar SNR, D is far under k R, so λ is exactly 1.

use clearband_core::simd::sum;
use clearband_core::{Framing, LEAST_POWER, lanewise};

use crate::frames::Spectra;

/// k. A clean channel's error then grows by at most (1 + √k)², which is 2.4 dB.
const MAX_DISTORTION_RATIO: f32 = 0.1;
/// The time constant of the sums: a few syllables and their pauses.
const AVERAGING_SECONDS: f32 = 1.0;

/// R and D of one channel.
#[derive(Clone, Debug)]
pub(super) struct DistortionLimiter {
    removed_power: f32,
    added_distortion: f32,
    decay: f32,
}

impl DistortionLimiter {
    pub(super) fn new(framing: Framing) -> Self {
        let decay = 1.0 - framing.step(AVERAGING_SECONDS);
        Self { removed_power: 0.0, added_distortion: 0.0, decay }
    }

    /// Takes every `frame`, linked or not, while it has the channel's own gain.
    pub(super) fn update(&mut self, frame: &Spectra<'_>, scratch: &mut [f32]) {
        lanewise!((gain = frame.gain, power = frame.power) -> (removed = scratch) {
            removed = (gain - 1.0) * (gain - 1.0) * power;
        });
        // `LEAST_POWER` avoids denormals in digital silence.
        self.removed_power = self.decay * self.removed_power + sum(scratch) + LEAST_POWER;
        self.added_distortion = self.decay * self.added_distortion + LEAST_POWER;
    }

    /// Replaces the gain of the latest `frame` by `shared_gain`, within the limit.
    pub(super) fn apply_gain(
        &mut self,
        frame: Spectra<'_>,
        shared_gain: &[f32],
        scratch: &mut [f32],
    ) {
        lanewise!((gain = frame.gain, power = frame.power, shared_gain) -> (distortion = scratch) {
            let excess = (gain - shared_gain).max(0.0);
            distortion = excess * excess * power;
        });
        self.added_distortion += sum(scratch);
        let lambda = (MAX_DISTORTION_RATIO * self.removed_power / self.added_distortion).sqrt();
        let own_weight = 1.0 - lambda.min(1.0);
        lanewise!((shared_gain) -> (gain = frame.gain) {
            gain = (gain - shared_gain).max(0.0).mul_add(own_weight, shared_gain);
        });
    }

    pub(super) fn reset(&mut self) {
        (self.removed_power, self.added_distortion) = (0.0, 0.0);
    }
}
