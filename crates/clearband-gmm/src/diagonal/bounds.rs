//! Bounded marginalisation: a missing value is an upper bound on the speech.

use clearband_core::simd::Matrix;
use clearband_core::simd::prelude::*;
use clearband_core::vectorized;

use super::kernel::{Dimension, GROUP, Terms};

/// This many bounds can be multiplied before the product may underflow.
const BOUNDS_PER_LOG: usize = 12;

impl Terms {
    /// Adds ln Φ(z) to `joint` for each value of `centred` that is not `present`, and so is an
    /// upper bound. `missing` is scratch space, a place for each dimension.
    pub(super) fn add_bounds(
        &self,
        centred: &[f32],
        present: &[bool],
        missing: &mut [usize],
        joint: &mut Matrix,
    ) {
        let frames =
            centred.chunks_exact(self.dimensions).zip(present.chunks_exact(self.dimensions));
        vectorized!(simd => {
            for ((frame, present), row) in frames.zip(joint.padded_mut().chunks_exact_mut(self.columns())) {
                let count = list_missing(present, missing);
                for (terms, row) in self.groups().zip(row.as_chunks_mut().0) {
                    add_group_bounds(simd, terms, frame, &missing[..count], row);
                }
            }
        });
    }
}

/// Φ(z) is an exponential times a gentle factor. Multiplying the factors saves a log for each.
#[inline(always)]
fn add_group_bounds<S: Simd>(
    simd: S,
    terms: &[Dimension],
    frame: &[f32],
    missing: &[usize],
    row: &mut [f32; GROUP],
) {
    let lanes = S::f32s::LEN;
    for lane in (0..GROUP).step_by(2 * lanes) {
        for missing in missing.chunks(BOUNDS_PER_LOG) {
            let mut halves = [(S::f32s::splat(simd, 0.0), S::f32s::splat(simd, 1.0)); 2];
            for &j in missing {
                for (half, (cost, product)) in halves.iter_mut().enumerate() {
                    let [scale, offset, _] = &terms[j];
                    let scale = S::f32s::from_slice(simd, &scale[lane + half * lanes..][..lanes]);
                    let offset = S::f32s::from_slice(simd, &offset[lane + half * lanes..][..lanes]);
                    let z = scale.mul_add(frame[j], offset);
                    let (below, factor) = z.split_normal_cdf();
                    (*cost, *product) = (below.mul_add(below, *cost), *product * factor);
                }
            }
            for (half, (cost, product)) in halves.into_iter().enumerate() {
                let row = &mut row[lane + half * lanes..][..lanes];
                (S::f32s::from_slice(simd, row) + cost.mul_add(-0.5, product.ln()))
                    .store_slice(row);
            }
        }
    }
}

/// Lists the `places` that are not `present`, with no branch, and returns their number.
#[inline(always)]
fn list_missing(present: &[bool], places: &mut [usize]) -> usize {
    let mut count = 0;
    for (place, &flag) in present.iter().enumerate() {
        places[count] = place;
        count += usize::from(!flag);
    }
    count
}
