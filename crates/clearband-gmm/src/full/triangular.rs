//! Products with lower triangular matrices, one in each lane, stored row after row with no zeros.

use clearband_core::simd::prelude::*;

/// Rows that share each load of the vector, and hide each other's latency.
pub(crate) const TILE: usize = 4;

/// One value for each component of a block.
pub(crate) type Value = [f32; BLOCK];

#[inline(always)]
pub(crate) fn load<S: Simd>(simd: S, value: &Value) -> f32x16<S> {
    f32x16::load_array_ref(simd, value)
}

/// The number of values in a lower triangle, which is also where row `rows` starts.
#[inline(always)]
pub(crate) fn triangle(rows: usize) -> usize {
    rows * (rows + 1) / 2
}

/// Calls `$kernel` on each tile of `$rows` rows, with the first row's number as a last argument. The
/// odd rows go first, where they are shortest.
macro_rules! in_tiles {
    ($rows:expr, $kernel:ident($($argument:expr),+)) => {
        let odd = $rows % TILE;
        for first in 0..odd {
            $kernel::<_, 1>($($argument),+, first);
        }
        for first in (odd..$rows).step_by(TILE) {
            $kernel::<_, TILE>($($argument),+, first);
        }
    };
}

/// Writes `lower` times `vector`, for as many rows as `product` has room for.
#[inline(always)]
pub(crate) fn apply<S: Simd>(simd: S, lower: &[Value], vector: &[Value], product: &mut [Value]) {
    in_tiles!(product.len(), apply_rows(simd, lower, vector, product));
}

/// Writes the transpose of `lower` times `vector`, for as many rows as `vector` has values.
#[inline(always)]
pub(crate) fn apply_transposed<S: Simd>(
    simd: S,
    lower: &[Value],
    vector: &[Value],
    product: &mut [Value],
) {
    in_tiles!(vector.len(), add_rows(simd, lower, vector, product));
}

/// Adds `scale` times `values` to `sums`.
#[inline(always)]
pub(crate) fn add_scaled<S: Simd>(simd: S, values: &[Value], scale: f32x16<S>, sums: &mut [Value]) {
    for (sum, value) in sums.iter_mut().zip(values) {
        load(simd, value).mul_add(scale, load(simd, sum)).store_array(sum);
    }
}

/// `ROWS` rows from `first` on, each split at the column `first`.
#[inline(always)]
fn split_rows<const ROWS: usize>(lower: &[Value], first: usize) -> [(&[Value], &[Value]); ROWS] {
    let mut rows = [(lower, lower); ROWS];
    for (i, row) in rows.iter_mut().enumerate() {
        let (left, corner) = lower[triangle(first + i)..].split_at(first);
        *row = (left, &corner[..=i]);
    }
    rows
}

#[inline(always)]
fn apply_rows<S: Simd, const ROWS: usize>(
    simd: S,
    lower: &[Value],
    vector: &[Value],
    product: &mut [Value],
    first: usize,
) {
    let rows = split_rows::<ROWS>(lower, first);
    let mut sums = [f32x16::splat(simd, 0.0); ROWS];
    for (j, value) in vector[..first].iter().enumerate() {
        for (sum, (left, _)) in sums.iter_mut().zip(rows) {
            *sum = load(simd, &left[j]).mul_add(load(simd, value), *sum);
        }
    }
    let (vector, product) = (&vector[first..][..ROWS], &mut product[first..][..ROWS]);
    for i in 0..ROWS {
        for (weight, value) in rows[i].1.iter().zip(vector) {
            sums[i] = load(simd, weight).mul_add(load(simd, value), sums[i]);
        }
        sums[i].store_array(&mut product[i]);
    }
}

/// Adds the rows, each times its value of `vector`, to `product`, which so far has `first` values.
#[inline(always)]
fn add_rows<S: Simd, const ROWS: usize>(
    simd: S,
    lower: &[Value],
    vector: &[Value],
    product: &mut [Value],
    first: usize,
) {
    let rows = split_rows::<ROWS>(lower, first);
    let mut scales = [f32x16::splat(simd, 0.0); ROWS];
    for (scale, value) in scales.iter_mut().zip(&vector[first..][..ROWS]) {
        *scale = load(simd, value);
    }
    for (j, place) in product[..first].iter_mut().enumerate() {
        let mut sum = load(simd, place);
        for (scale, (left, _)) in scales.iter().zip(rows) {
            sum = load(simd, &left[j]).mul_add(*scale, sum);
        }
        sum.store_array(place);
    }
    let mut sums = [[0.0; BLOCK]; ROWS];
    for i in 0..ROWS {
        add_scaled(simd, rows[i].1, scales[i], &mut sums);
    }
    product[first..][..ROWS].copy_from_slice(&sums);
}
