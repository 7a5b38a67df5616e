//! Tells a noise floor from speech, which does not come back to one level in many bands.

use std::ops::Range;

use clearband_core::{Framing, power_ratio};

use super::bins_in;
use super::stretches::KEPT;

/// Bands wide enough for a steady noise's power in a stretch to vary by under 1 dB.
pub(super) const BANDS: usize = 16;
pub(super) const EDGES_HZ: [u16; BANDS + 1] = [
    100, 350, 600, 850, 1_100, 1_350, 1_650, 2_000, 2_400, 2_850, 3_350, 3_900, 4_700, 5_600,
    6_500, 7_200, 8_000,
];
/// The power in each band, which is 0 where the sample rate has no room for it.
pub(super) type Levels = [f32; BANDS];

/// A band is steady if its lowest levels, a third of them and at least three, lie within this range.
/// The index is the rank of the highest. Half of the bands of clean read speech are as steady in
/// under one window in a thousand.
const STEADY_DB: [f32; RANKS] = [0.0, 0.0, 1.5, 2.8, 4.4, 5.0, 5.6, 6.0, 6.4, 6.8, 7.0];
/// The same for short frames, whose leakage makes all bands of speech move together, and less far.
const STEADY_DB_IF_SHORT: [f32; RANKS] = [0.0, 0.0, 1.1, 1.6, 1.8, 2.2, 2.4, 2.8, 3.0, 3.2, 3.2];
/// In short frames, a band this far under the strongest may hold only its leakage: 20 dB.
const LEAKAGE_IF_SHORT: f32 = 0.01;
const RANKS: usize = KEPT / 3 + 1;
/// Fewer stretches than this show nothing.
const LEAST_STRETCHES: usize = 4;

/// Each band's quietest levels among some stretches, in rising order.
#[derive(Clone, Debug)]
pub(super) struct Plateau {
    ranks: [Levels; RANKS],
    count: usize,
    steady_db: &'static [f32; RANKS],
    leakage: f32,
}

impl Plateau {
    pub(super) fn new(framing: Framing) -> Self {
        let (steady_db, leakage) = if is_short(framing) {
            (&STEADY_DB_IF_SHORT, LEAKAGE_IF_SHORT)
        } else {
            (&STEADY_DB, 0.0)
        };
        Self { ranks: [[f32::MAX; BANDS]; RANKS], count: 0, steady_db, leakage }
    }

    pub(super) fn add(&mut self, mut levels: Levels) {
        self.count += 1;
        for rank in self.ranks.iter_mut().take(self.count) {
            for (rank, level) in rank.iter_mut().zip(&mut levels) {
                (*rank, *level) = if *level < *rank { (*level, *rank) } else { (*rank, *level) };
            }
        }
    }

    pub(super) fn lowest(&self) -> &Levels {
        &self.ranks[0]
    }

    /// Whether the lowest levels [stand over](stands_over) `bar`, and are steady in half of the
    /// bands in which they do.
    pub(super) fn is_steady_over(&self, bar: &Levels) -> bool {
        let rank = (self.count / 3).max(2);
        let leaked = self.leakage * self.lowest().iter().copied().fold(0.0, f32::max);
        let bar = &bar.map(|level| level.max(leaked));
        self.count >= LEAST_STRETCHES
            && stands_over(self.lowest(), bar)
            && self.is_within(rank, self.steady_db[rank], bar)
    }

    /// A laxer test, for a second of sound or less: whether it is steadier than nearly every word.
    pub(super) fn may_be_noise(&self) -> bool {
        const SPACING_DB: f32 = 1.75;
        let rank = self.count.saturating_sub(1).min(2);
        rank > 0 && self.is_within(rank, SPACING_DB * rank as f32, &[0.0; BANDS])
    }

    /// Whether the level of this `rank` is within `db` of the lowest, in half of the bands over `bar`.
    fn is_within(&self, rank: usize, db: f32, bar: &Levels) -> bool {
        let (lowest, range) = (self.lowest(), power_ratio(db));
        let over = (0..BANDS).filter(|&band| lowest[band] > bar[band]);
        let steady = over.clone().filter(|&band| self.ranks[rank][band] < range * lowest[band]);
        2 * steady.count() >= over.count()
    }
}

/// Whether the frames are too short to resolve a low voice's harmonics.
fn is_short(framing: Framing) -> bool {
    (framing.frame_len() as f32) < 0.024 * framing.sample_rate() as f32
}

/// Whether `levels` are over `bar` in half of the bands that there are.
pub(super) fn stands_over(levels: &Levels, bar: &Levels) -> bool {
    let over = levels.iter().zip(bar).filter(|(level, bar)| level > bar).count();
    over > 0 && 2 * over >= levels.iter().filter(|&&level| level > 0.0).count()
}

/// Whether a `spectrum` is a comb of peaks. A held vowel is as steady as a fan, but has harmonics.
///
/// Each bin's valley ratio is the geometric mean of the bins 62 Hz to either side over its own power,
/// capped at 1. Their mean is weighted by amplitude, so that an engine's few tones count little.
pub(super) fn is_harmonic(framing: Framing, spectrum: &[f32]) -> bool {
    const HARMONICS_HZ: Range<f32> = 100.0..4_000.0;
    const VALLEY_HZ: f32 = 62.0;
    // These lie between vowels of 100 Hz or more and the noise of engines and cars. A short frame
    // blurs the valleys of both.
    let greatest_ratio = if is_short(framing) { 0.71 } else { 0.58 };

    let reach = ((VALLEY_HZ / framing.bin_hz()).round() as usize).max(1);
    let amplitude = |bin: usize| spectrum[bin.min(spectrum.len() - 1)].sqrt();
    let (mut weights, mut ratios) = (0.0, 0.0);
    for bin in bins_in(framing, HARMONICS_HZ) {
        let valley = amplitude(bin.saturating_sub(reach)) * amplitude(bin + reach);
        weights += amplitude(bin);
        ratios += amplitude(bin).min(valley / amplitude(bin));
    }
    ratios < greatest_ratio * weights
}
