//! Sums of precision matrices, which both the steps and the adaptation solve with.

use clearband_core::simd::Aligned;
use clearband_core::simd::prelude::*;

use crate::full::triangular::{TILE, Value, load, triangle};

/// Given W, J and c, adds c M P M to the lower triangle `sums`, for M = `offset` + `slope` J.
#[inline(always)]
pub(super) fn add_masked_precision<S: Simd>(
    simd: S,
    (lower, masks, counts): (&[Value], &[Value], &Value),
    (offset, slope): (f32, f32),
    sums: &mut [Value],
) {
    // P is the sum of the outer products of W's rows. They are taken a tile at a time, and each
    // overwrites a shorter one, so zeros remain past its end.
    let dimensions = masks.len();
    let mut scratch = Aligned::zeros(dimensions * TILE * BLOCK);
    let columns: &mut [[Value; TILE]] = scratch.as_chunks_mut().0.as_chunks_mut().0;
    for i in 0..dimensions {
        let rows_left = dimensions - 1 - i;
        for ((column, weight), mask) in
            columns.iter_mut().zip(&lower[triangle(i)..][..=i]).zip(masks)
        {
            let masked = load(simd, weight) * load(simd, mask).mul_add(slope, offset);
            masked.store_array(&mut column[rows_left % TILE]);
        }
        if rows_left.is_multiple_of(TILE) {
            add_outer_products(simd, &columns[..=i], load(simd, counts), sums);
        }
    }
}

/// Adds `scale` times the outer product of each row of a tile with itself to `sums`.
#[inline(always)]
fn add_outer_products<S: Simd>(
    simd: S,
    columns: &[[Value; TILE]],
    scale: f32x16<S>,
    sums: &mut [Value],
) {
    for (j, column) in columns.iter().enumerate() {
        let mut scales = [scale; TILE];
        for (scale, value) in scales.iter_mut().zip(column) {
            *scale *= load(simd, value);
        }
        for (place, other) in sums[triangle(j)..].iter_mut().zip(&columns[..=j]) {
            let mut sum = load(simd, place);
            for (scale, value) in scales.iter().zip(other) {
                sum = load(simd, value).mul_add(*scale, sum);
            }
            sum.store_array(place);
        }
    }
}
