//! Sudden changes of the noise, which a recursive average would take seconds to follow.
//!
//! The shares were chosen to clean gated speech in seven noises, and to cost clean speech nothing.

use std::ops::Range;

use clearband_core::simd::{Aligned, sum};
use clearband_core::{Framing, LEAST_POWER, lanewise};

use super::rise::Rise;
use super::{SPEECH_BAND_HZ, bins_in, share_over};

/// The least rise that counts as a step.
const RISE_DB: f32 = 10.0;

/// A bin *reaches* a noise if it has this share of its power. In the noise itself, 86% of bins do.
const REACH: f32 = 0.2;
/// A frame is a gap if fewer of the speech band's bins reach the noise: a fall of 12 dB.
const GAP_SHARE: f32 = 0.1;
/// A fall counts once it has lasted this long. A rumble can dip as far for one frame, by chance.
const FALL_SECONDS: f32 = 0.045;
/// The noise is back if more of the bins reach it, in the speech band and the wide band, and if few
/// stand 6 dB above it. Speech alone seldom has a noise's very spectrum.
const BACK_SHARE: f32 = 0.68;
const ABOVE: f32 = 4.0;
const ABOVE_SHARE: f32 = 0.3;
const WIDE_BAND_HZ: Range<f32> = 100.0..8_000.0;
/// A frame that is louder than the noise, though fewer bins reach it, is speech without that noise.
const ABSENT_SHARE: f32 = 0.5;
/// After this much of such speech, the noise has stopped.
const DOUBT_SECONDS: f32 = 0.05;
/// Loud speech can pass for the noise coming back. For this long, such a frame takes that back.
const PROBATION_SECONDS: f32 = 0.5;

/// What the spare estimate holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Spare {
    Nothing,
    /// The noise before the last rise, with the frames of probation that are left.
    Quieter {
        probation: usize,
    },
    /// The noise before the present gap, with the frames of speech that have lacked it.
    Louder {
        doubts: usize,
    },
}

/// Switches a tracker's estimate between two noises, as a gate, a mute or a fan does the audio.
///
/// - On a [`Rise`], the estimate jumps to the new floor.
/// - On a broadband fall, it is put aside, and the tracker follows what is left.
/// - The first frame in which that noise is back restores it, unless speech has come without it.
#[derive(Clone, Debug)]
pub(super) struct Steps {
    rise: Rise,
    speech_band: Range<usize>,
    wide_band: Range<usize>,
    fall_frames: usize,
    doubt_frames: usize,
    probation_frames: usize,
    /// How many frames in a row have been gaps under the estimate.
    gaps: usize,
    holds: Spare,
    spare: Aligned,
}

impl Steps {
    pub(super) fn new(framing: Framing) -> Self {
        Self {
            rise: Rise::new(framing, RISE_DB),
            speech_band: bins_in(framing, SPEECH_BAND_HZ),
            wide_band: bins_in(framing, WIDE_BAND_HZ),
            fall_frames: framing.hops_in(FALL_SECONDS),
            doubt_frames: framing.hops_in(DOUBT_SECONDS),
            probation_frames: framing.hops_in(PROBATION_SECONDS),
            gaps: 0,
            holds: Spare::Nothing,
            spare: Aligned::zeros(framing.bins()),
        }
    }

    /// Takes the next frame's `power`, and returns whether it has replaced the `estimate`. One that
    /// is not yet `trusted` may be a word, and is never put aside.
    pub(super) fn update(&mut self, power: &[f32], estimate: &mut Aligned, trusted: bool) -> bool {
        self.gaps = if self.is_gap(power, estimate) { self.gaps.saturating_add(1) } else { 0 };
        let switches;
        (self.holds, switches) = if let Some(risen) = self.rise.update(power, estimate) {
            lanewise!((risen, estimate) -> (spare = self.spare) { spare = estimate.max(risen) });
            (Spare::Quieter { probation: 0 }, true)
        } else if self.holds == Spare::Nothing && trusted && self.has_fallen() {
            self.guess_quieter(power, estimate);
            (Spare::Louder { doubts: 0 }, true)
        } else {
            self.choose(power, estimate)
        };
        if switches {
            std::mem::swap(estimate, &mut self.spare);
        }
        switches
    }

    /// What the spare is to hold after this frame, and whether it is to change places with the
    /// `estimate`.
    fn choose(&self, power: &[f32], estimate: &[f32]) -> (Spare, bool) {
        match self.holds {
            Spare::Nothing => (Spare::Nothing, false),
            Spare::Quieter { probation } => {
                if self.has_fallen() || probation > 0 && self.lacks(power, estimate) {
                    (Spare::Louder { doubts: 0 }, true)
                } else {
                    (Spare::Quieter { probation: probation.saturating_sub(1) }, false)
                }
            }
            Spare::Louder { .. } if self.is_back(power) => {
                (Spare::Quieter { probation: self.probation_frames }, true)
            }
            Spare::Louder { doubts } => {
                let doubts = doubts + usize::from(self.lacks(power, &self.spare));
                (
                    if doubts < self.doubt_frames {
                        Spare::Louder { doubts }
                    } else {
                        Spare::Nothing
                    },
                    false,
                )
            }
        }
    }

    fn has_fallen(&self) -> bool {
        self.gaps >= self.fall_frames
    }

    fn is_gap(&self, power: &[f32], noise: &[f32]) -> bool {
        share_over(power, noise, REACH, &self.speech_band) < GAP_SHARE
    }

    fn is_back(&self, power: &[f32]) -> bool {
        let over = |factor, bins| share_over(power, &self.spare, factor, bins);
        over(REACH, &self.speech_band) > BACK_SHARE
            && over(REACH, &self.wide_band) > BACK_SHARE
            && over(ABOVE, &self.wide_band) < ABOVE_SHARE
    }

    /// Whether `power` is of speech without this `noise`.
    fn lacks(&self, power: &[f32], noise: &[f32]) -> bool {
        let is_unfilled = |bins| share_over(power, noise, REACH, bins) < ABSENT_SHARE;
        (is_unfilled(&self.speech_band) || is_unfilled(&self.wide_band))
            && sum(&power[self.wide_band.clone()]) > sum(&noise[self.wide_band.clone()])
    }

    /// Writes the `estimate` to the spare, lowered by as much as the `power` has fallen.
    fn guess_quieter(&mut self, power: &[f32], estimate: &[f32]) {
        lanewise!((power, estimate) -> (ratio = self.spare) { ratio = (power / estimate).min(1.0) });
        let fall = sum(&self.spare[self.speech_band.clone()]) / self.speech_band.len() as f32;
        lanewise!((estimate) -> (spare = self.spare) { spare = (estimate * fall).max(LEAST_POWER) });
    }

    pub(super) fn reset(&mut self) {
        self.rise.reset();
        self.gaps = 0;
        self.holds = Spare::Nothing;
    }
}
