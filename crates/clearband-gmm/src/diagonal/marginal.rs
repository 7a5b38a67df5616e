//! Equation 4: only the values that are present count.
//!
//! A term takes three loads of the mixture and three operations, so the loads set the pace. Frames
//! go in pairs, which share the loads of the dimensions that both have.

use clearband_core::simd::Matrix;
use clearband_core::simd::prelude::*;
use clearband_core::vectorized;

use super::kernel::{Dimension, GROUP, Terms};

/// A set of dimensions has a bit for each.
const WORD: usize = u64::BITS as usize;

/// The room that [`Terms::marginal`] needs for the masks of some `frames`.
pub(super) fn mask_words(frames: usize, dimensions: usize) -> Vec<u64> {
    vec![0; frames * dimensions.div_ceil(WORD)]
}

impl Terms {
    /// Writes a row of `joint` for each frame of `centred`. `masks` is scratch space.
    pub(super) fn marginal(
        &self,
        centred: &[f32],
        present: &[bool],
        masks: &mut [u64],
        joint: &mut Matrix,
    ) {
        let (dimensions, words) = (self.dimensions, self.dimensions.div_ceil(WORD));
        for (present, mask) in present.chunks_exact(dimensions).zip(masks.chunks_exact_mut(words)) {
            present.chunks(WORD).zip(mask).for_each(|(flags, word)| *word = pack(flags));
        }
        vectorized!(simd => {
            // Each strip stays in the cache while the frames go by.
            let mut first = 0;
            macro_rules! strips {
                ($($width:literal),+) => {$(
                    while let Some(strip) = Strip::<_, $width>::new(simd, self, first) {
                        strip.score(centred, masks, joint.padded_mut());
                        first = strip.columns().end;
                    }
                )+};
            }
            strips!(8, 4, 2);
        });
    }
}

/// Up to a word's worth of `flags`, the first in the lowest bit.
fn pack(flags: &[bool]) -> u64 {
    /// Carries the lowest bit of each of eight bytes into the highest byte.
    const GATHER: u64 = 0x0102_0408_1020_4080;
    let (eights, rest) = flags.as_chunks::<8>();
    let rest = rest.iter().rfold(0, |word, &flag| word << 1 | u64::from(flag));
    eights.iter().rfold(rest, |word, eight| {
        word << 8 | u64::from_le_bytes(eight.map(u8::from)).wrapping_mul(GATHER) >> 56
    })
}

/// `WIDTH` vectors of components.
struct Strip<'a, S: Simd, const WIDTH: usize> {
    simd: S,
    terms: &'a Terms,
    first: usize,
    /// For each vector, its group's dimensions.
    groups: [&'a [Dimension]; WIDTH],
}

impl<'a, S: Simd, const WIDTH: usize> Strip<'a, S, WIDTH> {
    /// The one from the `first` component on, if it fits the mixture and the registers.
    #[inline(always)]
    fn new(simd: S, terms: &'a Terms, first: usize) -> Option<Self> {
        let lanes = S::f32s::LEN;
        if (WIDTH > 4 && lanes < BLOCK) || first + WIDTH * lanes > terms.columns() {
            return None;
        }
        let mut groups = [terms.group(0); WIDTH];
        for (i, group) in groups.iter_mut().enumerate() {
            *group = terms.group(first / GROUP + i * lanes / GROUP);
        }
        Some(Self { simd, terms, first, groups })
    }

    #[inline(always)]
    fn columns(&self) -> std::ops::Range<usize> {
        self.first..self.first + WIDTH * S::f32s::LEN
    }

    /// The terms of one `vector` in dimension `j`.
    #[inline(always)]
    fn load(&self, vector: usize, j: usize) -> [S::f32s; 3] {
        let (lanes, [scale, offset, normaliser]) = (S::f32s::LEN, &self.groups[vector][j]);
        let lane = (self.first / (WIDTH * lanes) * WIDTH + vector) * lanes % GROUP;
        [
            S::f32s::from_slice(self.simd, &scale[lane..lane + lanes]),
            S::f32s::from_slice(self.simd, &offset[lane..lane + lanes]),
            S::f32s::from_slice(self.simd, &normaliser[lane..lane + lanes]),
        ]
    }

    /// Writes the strip's part of each frame's row of `joint`.
    #[inline(always)]
    fn score(&self, centred: &[f32], masks: &[u64], joint: &mut [f32]) {
        let (dimensions, columns) = (self.terms.dimensions, self.terms.columns());
        let masks = masks.chunks_exact(dimensions.div_ceil(WORD));
        let mut frames =
            centred.chunks_exact(dimensions).zip(masks).zip(joint.chunks_exact_mut(columns));
        while let Some(((one, ones_mask), ones_row)) = frames.next() {
            let mut ones_costs = [S::f32s::splat(self.simd, 0.0); WIDTH];
            if let Some(((other, others_mask), others_row)) = frames.next() {
                let mut others_costs = ones_costs;
                for (word, (&ones, &others)) in ones_mask.iter().zip(others_mask).enumerate() {
                    self.add(
                        word,
                        ones & others,
                        [(one, &mut ones_costs), (other, &mut others_costs)],
                    );
                    self.add(word, ones & !others, [(one, &mut ones_costs)]);
                    self.add(word, others & !ones, [(other, &mut others_costs)]);
                }
                self.finish(others_costs, others_row);
            } else {
                for (word, &ones) in ones_mask.iter().enumerate() {
                    self.add(word, ones, [(one, &mut ones_costs)]);
                }
            }
            self.finish(ones_costs, ones_row);
        }
    }

    /// Adds to each of the `frames`' costs those of a `set` of the dimensions in one `word`.
    #[inline(always)]
    fn add<const FRAMES: usize>(
        &self,
        word: usize,
        mut set: u64,
        mut frames: [(&[f32], &mut [S::f32s; WIDTH]); FRAMES],
    ) {
        while set != 0 {
            let j = word * WORD + set.trailing_zeros() as usize;
            set &= set - 1;
            for vector in 0..WIDTH {
                let [scale, offset, normaliser] = self.load(vector, j);
                for (values, costs) in &mut frames {
                    let z = scale.mul_add(values[j], offset);
                    costs[vector] += z.mul_add(z, normaliser);
                }
            }
        }
    }

    /// Turns a frame's `costs` into its part of a `row` of log joint probabilities.
    #[inline(always)]
    fn finish(&self, costs: [S::f32s; WIDTH], row: &mut [f32]) {
        let (lanes, log_weights) = (S::f32s::LEN, &self.terms.log_weights[self.columns()]);
        let row = &mut row[self.columns()];
        for (i, cost) in costs.iter().enumerate() {
            let log_weight = S::f32s::from_slice(self.simd, &log_weights[i * lanes..][..lanes]);
            cost.mul_add(-0.5, log_weight).store_slice(&mut row[i * lanes..][..lanes]);
        }
    }
}
