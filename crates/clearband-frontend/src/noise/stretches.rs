//! The last few seconds of power spectra, as short averages.

use std::ops::Range;

use clearband_core::simd::Aligned;
use clearband_core::{Framing, lanewise};

use super::bins_in;
use super::plateau::{BANDS, EDGES_HZ, Levels};

/// The power is averaged over stretches this long.
const STRETCH_SECONDS: f32 = 0.096;
/// How many are kept: three seconds.
pub(super) const KEPT: usize = 31;

/// In each bin, this share of the stretches is taken to hold noise alone.
const QUIET_SHARE: f32 = 0.1;
/// That quantile of such averages is about half the mean of a steady noise.
const BIAS: f32 = 2.0;

/// The mean of a few frames.
#[derive(Clone, Debug)]
pub(super) struct Stretch {
    /// Times [`BIAS`].
    spectrum: Aligned,
    pub(super) levels: Levels,
}

/// A ring of the latest stretches, and the one that is being summed.
#[derive(Clone, Debug)]
pub(super) struct Stretches {
    bands: [Range<usize>; BANDS],
    stretch_frames: usize,
    frames: usize,
    ring: Vec<Stretch>,
}

impl Stretches {
    pub(super) fn new(framing: Framing) -> Self {
        let band = |band: usize| bins_in(framing, EDGES_HZ[band].into()..EDGES_HZ[band + 1].into());
        let stretch = Stretch { spectrum: Aligned::zeros(framing.bins()), levels: [0.0; BANDS] };
        Self {
            bands: std::array::from_fn(band),
            stretch_frames: framing.hops_in(STRETCH_SECONDS),
            frames: 0,
            ring: vec![stretch; KEPT + 1],
        }
    }

    /// Takes the next frame's `power`. Returns whether that completes a stretch.
    pub(super) fn add(&mut self, power: &[f32]) -> bool {
        let (place, share) = (self.completed() % (KEPT + 1), BIAS / self.stretch_frames as f32);
        let kept = f32::from(!self.frames.is_multiple_of(self.stretch_frames));
        lanewise!((power) -> (total = self.ring[place].spectrum) { total = power.mul_add(share, total * kept) });
        self.frames += 1;
        let is_complete = self.frames.is_multiple_of(self.stretch_frames);
        if is_complete {
            self.ring[place].levels = self.levels(&self.ring[place].spectrum).map(|x| x / BIAS);
        }
        is_complete
    }

    /// The power of `spectrum` in each band.
    pub(super) fn levels(&self, spectrum: &[f32]) -> Levels {
        self.bands.each_ref().map(|bins| spectrum[bins.clone()].iter().sum())
    }

    pub(super) fn newest_first(&self) -> impl ExactSizeIterator<Item = &Stretch> + Clone {
        (0..self.completed()).rev().take(KEPT).map(|number| &self.ring[number % (KEPT + 1)])
    }

    pub(super) fn clear(&mut self) {
        self.frames = 0;
    }

    fn completed(&self) -> usize {
        self.frames / self.stretch_frames
    }
}

/// Finds the noise under some stretches, as a low quantile of each bin.
#[derive(Clone, Debug)]
pub(super) struct Quantile {
    /// Each bin's quietest stretches, in rising order.
    ranks: [Aligned; rank(KEPT) + 1],
    incoming: Aligned,
}

impl Quantile {
    pub(super) fn new(framing: Framing) -> Self {
        let incoming = Aligned::zeros(framing.bins());
        Self { ranks: std::array::from_fn(|_| incoming.clone()), incoming }
    }

    /// The noise under one or more `stretches`.
    pub(super) fn noise<'a>(&mut self, stretches: impl Iterator<Item = &'a Stretch>) -> &[f32] {
        self.ranks.iter_mut().for_each(|rank| rank.fill(f32::MAX));
        let mut count = 0;
        for stretch in stretches {
            self.incoming.copy_from_slice(&stretch.spectrum);
            for rank in &mut self.ranks {
                lanewise!(() -> (rank, incoming = self.incoming) {
                    (rank, incoming) = (rank.min(incoming), rank.max(incoming));
                });
            }
            count += 1;
        }
        &self.ranks[rank(count)]
    }
}

/// The quantile's place among `count` stretches, from 0.
const fn rank(count: usize) -> usize {
    (count.saturating_sub(1) as f32 * QUIET_SHARE) as usize
}
