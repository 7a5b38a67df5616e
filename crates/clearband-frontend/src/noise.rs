//! Noise estimators. None needs a lead-in without speech, and none has an absolute threshold.

mod fallback;
mod pauses;
mod plateau;
mod presence;
mod profile;
mod rise;
mod steps;
mod stretches;
mod survey;

use std::ops::Range;

use clearband_core::simd::maximum;
use clearband_core::{Framing, LEAST_POWER, Result, check_len, lanewise, vectorized};

pub use fallback::ProfileOrTracker;
pub use pauses::PauseAverage;
pub use presence::{PresenceConfig, PresenceTracker};
pub use profile::NoiseProfile;
pub use survey::NoiseSurvey;

/// The band that every channel carries.
const SPEECH_BAND_HZ: Range<f32> = 300.0..3_400.0;

/// A stream may start inside a word, so a new estimate is faded in over this time.
const FADE_SECONDS: f32 = 0.3;
/// Its peaks may be a voice's harmonics, so they are cut down to the valleys within this reach.
const VALLEY_HZ: f32 = 125.0;
/// How far over those valleys it may stand at first, and the time in which that grows e-fold.
const PEAK_ALLOWANCE: f32 = 1.5;
const ALLOWANCE_SECONDS: f32 = 0.3;
/// After this time the estimate is trusted as it is.
const WARMUP_SECONDS: f32 = 1.5;

/// Which frames an adaptive estimator may learn from, and how far it may be trusted yet.
#[derive(Clone, Debug)]
struct Warmup {
    framing: Framing,
    /// Frames still to come that begin in digital silence, and so understate the noise.
    partial: usize,
    learnt: usize,
}

impl Warmup {
    fn new(framing: Framing) -> Self {
        Self { framing, partial: framing.partial_frames(), learnt: 0 }
    }

    /// Whether `power` says anything of the noise. Digital silence is a gap, not quiet noise.
    fn admit(&mut self, power: &[f32], noise: &[f32]) -> Result<bool> {
        check_len("the power spectrum", power, self.framing.bins())?;
        check_len("the noise spectrum", noise, self.framing.bins())?;
        if is_silent(power) {
            self.partial = self.framing.partial_frames();
        } else if self.partial > 0 {
            self.partial -= 1;
        } else {
            self.learnt = self.learnt.saturating_add(1);
            return Ok(true);
        }
        Ok(false)
    }

    /// Takes `seed` as the `estimate`, and trusts it from the first frame.
    fn seed(&mut self, seed: &[f32], estimate: &mut [f32]) -> Result<()> {
        check_len("the noise spectrum", seed, self.framing.bins())?;
        lanewise!((seed) -> (estimate) { estimate = seed.max(LEAST_POWER) });
        self.learnt = self.framing.hops_in(WARMUP_SECONDS);
        Ok(())
    }

    fn is_over(&self) -> bool {
        self.learnt >= self.framing.hops_in(WARMUP_SECONDS)
    }

    /// Writes as much of the `estimate` as can be trusted to `noise`.
    fn publish(&self, estimate: &[f32], noise: &mut [f32]) {
        noise.copy_from_slice(estimate);
        if self.is_over() {
            return;
        }
        let seconds = self.learnt as f32 * self.framing.hop_seconds();
        let allowance = PEAK_ALLOWANCE * (seconds / ALLOWANCE_SECONDS).exp();
        for shift in 1..=(VALLEY_HZ / self.framing.bin_hz()).round() as usize {
            let len = noise.len() - shift;
            for (from, to) in [(shift, 0), (0, shift)] {
                lanewise!((neighbour = estimate[from..][..len]) -> (noise = noise[to..][..len]) {
                    noise = noise.min(neighbour * allowance);
                });
            }
        }
        let trust = (seconds / FADE_SECONDS).min(1.0);
        lanewise!(() -> (noise) { noise = (noise * trust).max(LEAST_POWER) });
    }

    fn reset(&mut self) {
        *self = Self::new(self.framing);
    }
}

/// The bins in a range of frequencies, as far as there are any.
fn bins_in(framing: Framing, hz: Range<f32>) -> Range<usize> {
    let bin = |hz: f32| ((hz / framing.bin_hz()).ceil() as usize).min(framing.bins());
    bin(hz.start)..bin(hz.end)
}

/// The share of some `bins` in which `power` is over `factor` times `noise`; NaN if there are none.
fn share_over(power: &[f32], noise: &[f32], factor: f32, bins: &Range<usize>) -> f32 {
    let pairs = power[bins.clone()].iter().zip(&noise[bins.clone()]);
    let over = vectorized!(_ => pairs.fold(0_u32, |over, (&power, &noise)| over.wrapping_add(u32::from(power > factor * noise))));
    over as f32 / bins.len() as f32
}

fn is_silent(power: &[f32]) -> bool {
    maximum(power) <= LEAST_POWER
}
