//! Keeps the stereo image: channels that carry the same voice get the same gain.
//!
//! A gain of its own would turn a voice down further in the channel where it is fainter, and so move
//! it. One gain for all would let each side of a call open the other's noise. So the channels are
//! compared in [`Pair`]s, and those that are joined by a chain of linked pairs form a group.
//!
//! The constants of [`Pair`] and [`Voice`] were tuned together, on read speech in seven noises from 0
//! to 20 dB: to link a panned voice within its first syllable, and not to link two talkers.

mod distortion;
mod pair;
mod voice;

use std::ops::Range;

use clearband_core::simd::Aligned;
use clearband_core::{Framing, LEAST_POWER, lanewise};

use crate::Frames;
use distortion::DistortionLimiter;
use pair::Pair;
use voice::Voice;

/// Channels are compared where speech is strongest. Every rate has these bins.
const VOICE_HZ: Range<f32> = 100.0..4_000.0;
/// Frames that are closer than this, or overlap by over a half, are alike even for two talkers.
const INTERVAL_SECONDS: f32 = 0.015;
/// A channel is paired with this many after it, so that memory grows linearly with their number.
const REACH: usize = 63;
/// So does time: pairs take turns, this many for each channel. Up to five channels need no turns.
const PAIRS_PER_CHANNEL: usize = 2;
/// Added to what decays or may be 0, to keep it a normal number.
const TRACE: f32 = 1e-9;

#[derive(Debug)]
pub(crate) struct Link {
    /// The first frames reach back before the stream, and share its abrupt start.
    partial_frames: usize,
    /// The hops between comparisons, and those left before the next.
    interval: usize,
    wait: usize,
    voices: Vec<Voice>,
    limiters: Vec<DistortionLimiter>,
    pairs: Vec<Pair>,
    next_pair: usize,
    /// For each channel, the first one of its group.
    leaders: Vec<usize>,
    /// Room for two sums over a spectrum.
    scratch: [Aligned; 2],
}

impl Link {
    pub(crate) fn new(framing: Framing, channels: usize) -> Self {
        let bin = |hz: f32| (hz / framing.bin_hz()).round() as usize;
        let voice_bins = bin(VOICE_HZ.start)..bin(VOICE_HZ.end);
        let interval = ((INTERVAL_SECONDS / framing.hop_seconds()).ceil() as usize)
            .max(framing.frame_len().div_ceil(2 * framing.hop_len()));
        let apart = |gap| (gap..channels).map(move |second| [second - gap, second]);
        let seconds = interval as f32 * framing.hop_seconds();
        let pairs = (1..=REACH).flat_map(apart);
        let count = pairs.clone().count();
        let pair = |channels| Pair::new(channels, count, voice_bins.len(), seconds);
        Self {
            partial_frames: framing.partial_frames(),
            interval,
            wait: framing.partial_frames(),
            pairs: pairs.map(pair).collect(),
            voices: vec![Voice::new(voice_bins, seconds); channels],
            limiters: vec![DistortionLimiter::new(framing); channels],
            next_pair: 0,
            leaders: (0..channels).collect(),
            scratch: [framing.bins(); 2].map(Aligned::zeros),
        }
    }

    /// Updates the groups from a `hop` of the batch. Its gains must still be the rule's own, so that
    /// the limit has no say in them.
    pub(crate) fn listen(&mut self, channels: &mut [Frames], hop: usize) {
        if self.wait > 0 {
            self.wait -= 1;
            return;
        }
        self.wait = self.interval - 1;
        for (voice, frames) in self.voices.iter_mut().zip(&mut *channels) {
            voice.update(&frames.spectra(hop));
        }
        let mut changed = false;
        for _ in 0..self.pairs.len().min(PAIRS_PER_CHANNEL * channels.len()) {
            let pair = &mut self.pairs[self.next_pair];
            let was_linked = pair.is_linked;
            pair.update(&self.voices, &mut self.scratch);
            changed |= pair.is_linked != was_linked;
            self.next_pair = (self.next_pair + 1) % self.pairs.len();
        }
        if changed {
            self.regroup();
        }
    }

    fn regroup(&mut self) {
        self.leaders.iter_mut().enumerate().for_each(|(channel, leader)| *leader = channel);
        for pair in self.pairs.iter().filter(|pair| pair.is_linked) {
            let [one, other] = pair.channels.map(|channel| self.leaders[channel]);
            if one != other {
                let merged = self.leaders.iter_mut().filter(|leader| **leader == one.max(other));
                merged.for_each(|leader| *leader = one.min(other));
            }
        }
    }

    /// Gives each group the gain G = Σ g S / Σ S over its channels, for their own gains g and cleaned
    /// powers S = g² P. Weighted by P, the gain would fall wherever the faint channel's noise adds to its
    /// voice, and so move that voice even though it is shared. A [`DistortionLimiter`] protects a channel that
    /// is much cleaner than the others.
    pub(crate) fn share_gain(&mut self, channels: &mut [Frames], hop: usize) {
        let [shared, total] = &mut self.scratch;
        for (limiter, frames) in self.limiters.iter_mut().zip(&mut *channels) {
            limiter.update(&frames.spectra(hop), total);
        }
        for leader in (0..channels.len()).filter(|&channel| self.leaders[channel] == channel) {
            let members = (leader..channels.len()).filter(|&other| self.leaders[other] == leader);
            if members.clone().nth(1).is_none() {
                continue;
            }
            // The sum is of the change g - 1, so that gains of 1 stay exactly 1.
            shared.fill(0.0);
            total.fill(LEAST_POWER);
            for member in members.clone() {
                let own = channels[member].spectra(hop);
                lanewise!((gain = own.gain, power = own.power) -> (change = shared, total) {
                    let cleaned = gain.mul_add(gain, TRACE) * power;
                    change = (gain - 1.0).mul_add(cleaned, change);
                    total += cleaned;
                });
            }
            lanewise!((total) -> (shared) { shared = shared / total + 1.0 });
            for member in members {
                self.limiters[member].apply_gain(channels[member].spectra(hop), shared, total);
            }
        }
    }

    pub(crate) fn reset(&mut self) {
        (self.wait, self.next_pair) = (self.partial_frames, 0);
        self.voices.iter_mut().for_each(Voice::reset);
        self.limiters.iter_mut().for_each(DistortionLimiter::reset);
        self.pairs.iter_mut().for_each(Pair::reset);
        self.regroup();
    }
}
