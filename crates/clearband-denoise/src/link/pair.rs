//! Whether two channels carry the same voice.
//!
//! If they do, the difference between their phases stays put in each bin, whatever the voice's pan,
//! delay or polarity. Between two talkers, or a talker and a noise, it is random. With u that
//! difference as a unit phasor, and w the greater of the two [`Voice`]s' weights, the locking is
//!
//! ρ = Σ w w′ Re(u ū′) / Σ w w′,
//!
//! summed over the bins, and over each frame with each recent one before it (′). This is a weighted
//! pairwise phase consistency: 1 for one voice, and near 0 for two, however few the frames. The
//! channels are linked while ρ is clearly over a threshold, by its standard error. The squares of the
//! numerator's terms give that.

use clearband_core::lanewise;
use clearband_core::simd::{Aligned, dot, sum};

use super::TRACE;
use super::voice::Voice;

/// How long a phase difference is remembered, and how long the sums of ρ are. Pauses do not count.
const PHASE_SECONDS: f32 = 0.5;
const LOCKING_SECONDS: f32 = 1.0;
/// Channels link when ρ is over the first, and stay so while it is over the second.
const LINKING: f32 = 0.12;
const STAYING: f32 = 0.06;
/// By how many standard errors to link, and by how many fewer to stay.
const LINKING_ERRORS: f32 = 2.05;
const STAYING_ERRORS_LESS: f32 = 1.0;
/// One false link joins two whole groups, so this times the log of the number of pairs is added.
const ERRORS_PER_LOG_PAIRS: f32 = 0.15;
/// The most that a frame adds to Σ w w′, so that a bang on one microphone does not outweigh a sentence.
const MOST_EVIDENCE: f32 = 5.0;

#[derive(Debug)]
pub(super) struct Pair {
    pub(super) channels: [usize; 2],
    pub(super) is_linked: bool,
    /// Σ w′ u′ and Σ w′ in each bin, and the share of them that a comparison keeps.
    past_re: Aligned,
    past_im: Aligned,
    past_weight: Aligned,
    phase_kept: f32,
    /// The numerator of ρ, its denominator and the numerator's variance, and the share that is kept.
    agreement: f32,
    evidence: f32,
    variance: f32,
    locking_kept: f32,
    standard_errors: f32,
}

impl Pair {
    /// One of so many `pairs`, which compares `bins` once in each interval.
    pub(super) fn new(
        channels: [usize; 2],
        pairs: usize,
        bins: usize,
        interval_seconds: f32,
    ) -> Self {
        let [past_re, past_im, past_weight] = [bins; 3].map(Aligned::zeros);
        let kept = |seconds: f32| (-interval_seconds / seconds).exp();
        Self {
            channels,
            is_linked: false,
            past_re,
            past_im,
            past_weight,
            phase_kept: kept(PHASE_SECONDS),
            agreement: 0.0,
            evidence: 0.0,
            variance: 0.0,
            locking_kept: kept(LOCKING_SECONDS),
            standard_errors: LINKING_ERRORS + ERRORS_PER_LOG_PAIRS * (pairs as f32).ln(),
        }
    }

    pub(super) fn update(&mut self, voices: &[Voice], scratch: &mut [Aligned; 2]) {
        let [a, b] = self.channels.map(|channel| &voices[channel]);
        if a.is_pause && b.is_pause {
            return;
        }
        let [agreement, evidence, variance] = self.compare(a, b, scratch);
        let scale = MOST_EVIDENCE / evidence.max(MOST_EVIDENCE);
        self.agreement = self.agreement * self.locking_kept + agreement * scale;
        self.evidence = self.evidence * self.locking_kept + evidence * scale;
        self.variance = self.variance * self.locking_kept.powi(2) + variance * scale.powi(2);
        let (locking, errors) = if self.is_linked {
            (STAYING, self.standard_errors - STAYING_ERRORS_LESS)
        } else {
            (LINKING, self.standard_errors)
        };
        self.is_linked = self.agreement > locking * self.evidence + errors * self.variance.sqrt();
    }

    /// This frame's terms of the three sums. The frame then joins the past.
    fn compare(&mut self, a: &Voice, b: &Voice, scratch: &mut [Aligned; 2]) -> [f32; 3] {
        let [agreement, evidence] = scratch.each_mut().map(|room| &mut room[..a.re.len()]);
        let kept = self.phase_kept;
        let Self { past_re, past_im, past_weight, .. } = self;
        lanewise!(
            (a_re = a.re, a_im = a.im, a_weight = a.weight, b_re = b.re, b_im = b.im, b_weight = b.weight)
            -> (past_re, past_im, past_weight, agreement, evidence) {
                let weight = a_weight.max(b_weight);
                let re = a_re.mul_add(b_re, a_im * b_im).mul_add(weight, TRACE);
                let im = a_im.mul_add(b_re, -a_re * b_im).mul_add(weight, TRACE);
                agreement = re.mul_add(past_re, im * past_im);
                evidence = weight * past_weight;
                past_re = past_re.mul_add(kept, re);
                past_im = past_im.mul_add(kept, im);
                past_weight = past_weight.mul_add(kept, weight);
            }
        );
        [sum(agreement), sum(evidence), dot(agreement, agreement)]
    }

    pub(super) fn reset(&mut self) {
        for past in [&mut self.past_re, &mut self.past_im, &mut self.past_weight] {
            past.fill(0.0);
        }
        (self.is_linked, self.agreement, self.evidence, self.variance) = (false, 0.0, 0.0, 0.0);
    }
}
