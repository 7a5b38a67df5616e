//! Householder's reduction of a symmetric matrix to a tridiagonal one.

use std::f32::consts::FRAC_1_SQRT_2;

use clearband_core::simd::prelude::*;

use super::interleaved::Interleaved;

/// A row whose squares sum to less than this is zero already. The matrix has a norm of 1 or more.
const NEGLIGIBLE_SQUARE: f32 = 1e-18;
/// Stands for zero among the eigenvectors' entries, where true zeros would breed denormals.
const NEARLY_ZERO: f32 = 1e-12;

/// Reflects `matrix` from its last row up. Writes the result as scalars: `off_diagonal[i]` joins
/// `diagonal[i]` and `diagonal[i + 1]`. The mirrors' normals stay in `matrix`, and their weights in `scratch`.
#[inline(always)]
pub(super) fn tridiagonalize<S: Simd, const WIDE: bool>(
    layout: Interleaved<S, WIDE>,
    matrix: &mut [f32],
    diagonal: &mut [f32],
    off_diagonal: &mut [f32],
    scratch: &mut [f32],
) {
    let (lanes, stride) = (S::f32s::LEN, layout.stride());
    let (weights, product) = scratch.split_at_mut(layout.size * lanes);
    off_diagonal.fill(0.0);
    for k in (0..layout.size).rev() {
        let (above, row) = matrix[..(k + 1) * stride].split_at_mut(k * stride);
        layout.entry(row, k).store_slice(&mut diagonal[k * lanes..][..lanes]);
        if k == 0 {
            break;
        }
        let (joining, weight) = reflector(layout, row, k);
        joining.store_slice(&mut off_diagonal[(k - 1) * lanes..][..lanes]);
        weight.store_slice(&mut weights[k * lanes..][..lanes]);

        // The reflection is I - w v vᵀ. It takes A to A + v qᵀ + q vᵀ, where p = -w A v and
        // q = p - (w vᵀp / 2) v.
        let (normal, pull) = (&row[..layout.span(k)], &mut product[..layout.span(k)]);
        combine(layout, above, normal, -weight, pull);
        let along = layout.dot(normal, pull, k) * weight * -0.5;
        for at in (0..pull.len()).step_by(lanes) {
            layout
                .load(normal, at)
                .mul_add(along, layout.load(pull, at))
                .store_slice(&mut pull[at..at + lanes]);
        }
        add_outer(layout, above, [(normal, pull), (pull, normal)]);
    }
}

/// Replaces the reflections that [`tridiagonalize`] left by their product, as rows of length 1/√2.
#[inline(always)]
pub(super) fn accumulate<S: Simd, const WIDE: bool>(
    layout: Interleaved<S, WIDE>,
    basis: &mut [f32],
    scratch: &mut [f32],
) {
    let (lanes, stride, halves) = (S::f32s::LEN, layout.stride(), layout.halves());
    let (weights, product) = scratch.split_at_mut(layout.size * lanes);
    // From the smallest up, each reflection meets only its own corner. That gives the transpose.
    for k in 0..layout.size {
        let (corner, row) = basis[..(k + 1) * stride].split_at_mut(k * stride);
        if k > 0 {
            let product = &mut product[..layout.span(k)];
            combine(layout, corner, row, -layout.load(weights, k * lanes), product);
            product[k * halves..].fill(0.0);
            add_outer(layout, corner, [(row, product)]);
        }
        row.fill(NEARLY_ZERO);
        layout.set_entry(row, k, layout.constant(FRAC_1_SQRT_2));
    }
    for i in 1..layout.size {
        let (above, row) = basis.split_at_mut(i * stride);
        for (j, other) in above.chunks_exact_mut(stride).enumerate() {
            let (lower, upper) = (layout.entry(row, j), layout.entry(other, i));
            layout.set_entry(row, j, upper);
            layout.set_entry(other, i, lower);
        }
    }
}

/// Turns the first `k` entries of `row` into the normal v of the mirror that takes them onto the last
/// of them. Returns that entry's new value, and the weight 2 / |v|².
#[inline(always)]
fn reflector<S: Simd, const WIDE: bool>(
    layout: Interleaved<S, WIDE>,
    row: &mut [f32],
    k: usize,
) -> (S::f32s, S::f32s) {
    let (last, square) = (layout.entry(row, k - 1), layout.dot(row, row, k));
    let length = square.sqrt().copysign(last);
    // Entries past the k-th are never weights, and only ever spoil columns that are finished.
    layout.set_entry(row, k - 1, last + length);
    let weight = last.mul_add(length, square).recip();
    (-length, square.simd_gt(NEGLIGIBLE_SQUARE).select(weight, layout.constant(0.0)))
}

/// Writes the sum of the `rows`, each times its entry of `weights`, and all times `scale`.
#[inline(always)]
fn combine<S: Simd, const WIDE: bool>(
    layout: Interleaved<S, WIDE>,
    rows: &[f32],
    weights: &[f32],
    scale: S::f32s,
    sums: &mut [f32],
) {
    let lanes = S::f32s::LEN;
    let mut at = 0;
    macro_rules! tiles {
        ($($width:literal),+) => {$(
            while at + $width * lanes <= sums.len() {
                let mut tile = [layout.constant(0.0); $width];
                let (mut start, mut j) = (at, 0);
                while start < rows.len() {
                    let (row, weight) = (&rows[start..start + $width * lanes], layout.entry(weights, j));
                    (start, j) = (start + layout.stride(), j + 1);
                    for (i, sum) in tile.iter_mut().enumerate() {
                        *sum = layout.load(row, i * lanes).mul_add(weight, *sum);
                    }
                }
                for sum in tile {
                    (sum * scale).store_slice(&mut sums[at..at + lanes]);
                    at += lanes;
                }
            }
        )+};
    }
    tiles!(8, 6, 5, 4, 3, 2, 1);
}

/// Adds to `rows` the outer product of each pair of a column and a row.
#[inline(always)]
fn add_outer<S: Simd, const WIDE: bool, const PAIRS: usize>(
    layout: Interleaved<S, WIDE>,
    rows: &mut [f32],
    pairs: [(&[f32], &[f32]); PAIRS],
) {
    let lanes = S::f32s::LEN;
    let mut at = 0;
    macro_rules! tiles {
        ($($width:literal),+) => {$(
            while at + $width * lanes <= pairs[0].1.len() {
                let mut tile = [[layout.constant(0.0); $width]; PAIRS];
                for (tile, (_, across)) in tile.iter_mut().zip(pairs) {
                    for (i, vector) in tile.iter_mut().enumerate() {
                        *vector = layout.load(across, at + i * lanes);
                    }
                }
                let (mut start, mut j) = (at, 0);
                while start < rows.len() {
                    let row = &mut rows[start..start + $width * lanes];
                    let mut down = [layout.constant(0.0); PAIRS];
                    for (down, (column, _)) in down.iter_mut().zip(pairs) {
                        *down = layout.entry(column, j);
                    }
                    (start, j) = (start + layout.stride(), j + 1);
                    for i in 0..$width {
                        let mut sum = layout.load(row, i * lanes);
                        for (tile, down) in tile.iter().zip(down) {
                            sum = tile[i].mul_add(down, sum);
                        }
                        sum.store_slice(&mut row[i * lanes..][..lanes]);
                    }
                }
                at += $width * lanes;
            }
        )+};
    }
    tiles!(4, 3, 2, 1);
}
