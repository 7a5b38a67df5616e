//! Eigenvalues and eigenvectors of symmetric Toeplitz matrices.
//!
//! Such a matrix of even size is [[A, B], [Bᵀ, A]], and splits exactly into the two *halves* A + BJ
//! and A - BJ, where J reverses. Their eigenvectors u give the whole's as (u, ±Ju) / √2. Each half
//! is made tridiagonal, and then diagonal, with several halves side by side in the vector lanes.
//!
//! At an odd size the middle row joins A + BJ, scaled by 1/√2 (Cantoni and Butler, 1976), and A - BJ
//! is padded with a row of zeros, whose eigenvector is dropped.

mod householder;
mod interleaved;
mod ql;

use std::f32::consts::{FRAC_1_SQRT_2, SQRT_2};

use clearband_core::simd::Aligned;
use clearband_core::simd::fearless_simd::u32x16;
use clearband_core::simd::prelude::*;
use clearband_core::{Result, check_all, check_len, check_range, vectorized};

use interleaved::Interleaved;

const GREATEST_ORDER: usize = 256;

/// How a matrix's eigenvalues and eigenvectors are listed.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Listing {
    LargestFirst,
    /// The symmetric vectors and then the antisymmetric ones, each in no order.
    BySymmetry,
}

/// An eigensolver for symmetric Toeplitz matrices of one size. It never allocates after
/// construction, and its iterations are capped.
///
/// Residuals and the loss of orthogonality stay under 1e-5 of the matrix's norm, at any scale.
#[derive(Clone, Debug)]
pub struct ToeplitzEigen {
    order: usize,
    /// Room for the widest layout of: the halves, which become their eigenvectors, and some rows more.
    scratch: Aligned,
}

impl ToeplitzEigen {
    /// This many matrices fill the widest vectors, a half in each lane. Solved together, each takes
    /// a fraction of the time that it would alone.
    pub const BATCH: usize = BLOCK / 2;

    /// A solver for matrices of `order` rows.
    ///
    /// # Errors
    /// If the order is not from 1 to 256.
    pub fn new(order: usize) -> Result<Self> {
        check_range("the order of the matrix", order, 1..=GREATEST_ORDER)?;
        let size = order.div_ceil(2);
        Ok(Self { order, scratch: Aligned::zeros((size + 8) * (size + 1) * BLOCK) })
    }

    /// The number of rows of a matrix.
    #[must_use]
    pub fn order(&self) -> usize {
        self.order
    }

    /// Decomposes any number of matrices, whose first `rows` follow one another.
    ///
    /// For each matrix, it writes its eigenvalues to `values`, the largest first, and their unit
    /// eigenvectors, one after another, to `vectors`. A matrix gets the same result, bit for bit, alone
    /// or among others.
    ///
    /// # Errors
    /// If the lengths disagree with the order, or an entry is not finite.
    pub fn solve(&mut self, rows: &[f32], values: &mut [f32], vectors: &mut [f32]) -> Result<()> {
        self.solve_listed(Listing::LargestFirst, rows, values, vectors)
    }

    pub(crate) fn solve_listed(
        &mut self,
        listing: Listing,
        rows: &[f32],
        values: &mut [f32],
        vectors: &mut [f32],
    ) -> Result<()> {
        check_len("a run of whole first rows", rows, rows.len().next_multiple_of(self.order))?;
        check_len("the eigenvalues", values, rows.len())?;
        check_len("the eigenvectors", vectors, rows.len() * self.order)?;
        check_all("an entry of the matrix", rows, f32::MIN..=f32::MAX)?;
        vectorized!(simd => self.solve_with(simd, listing, rows, values, vectors));
        Ok(())
    }

    #[inline(always)]
    fn solve_with<S: Simd>(
        &mut self,
        simd: S,
        listing: Listing,
        rows: &[f32],
        values: &mut [f32],
        vectors: &mut [f32],
    ) {
        let mut done = 0;
        while done < rows.len() {
            let (rows, values, vectors) =
                (&rows[done..], &mut values[done..], &mut vectors[done * self.order..]);
            // With half of the lanes idle or more, it is quicker to take the matrices singly.
            done += if 4 * rows.len() > S::f32s::LEN * self.order {
                self.solve_lanes(
                    Interleaved::<S, true>::new(simd, self.order.div_ceil(2)),
                    listing,
                    rows,
                    values,
                    vectors,
                )
            } else {
                self.solve_lanes(
                    Interleaved::<S, false>::new(simd, self.order.div_ceil(2)),
                    listing,
                    rows,
                    values,
                    vectors,
                )
            };
        }
    }

    /// Solves as many matrices as the layout holds, and returns how much of `rows` that used.
    #[inline(always)]
    fn solve_lanes<S: Simd, const WIDE: bool>(
        &mut self,
        layout: Interleaved<S, WIDE>,
        listing: Listing,
        rows: &[f32],
        values: &mut [f32],
        vectors: &mut [f32],
    ) -> usize {
        let (order, size, stride, halves) =
            (self.order, layout.size, layout.stride(), layout.halves());
        let rows = &rows[..rows.len().min(halves / 2 * order)];
        let (matrix, rest) = self.scratch.split_at_mut(size * stride);
        let (diagonal, rest) = rest.split_at_mut(size * S::f32s::LEN);
        let (off_diagonal, rest) = rest.split_at_mut(size * S::f32s::LEN);

        let scales = split(layout, order, rows, matrix, rest);
        householder::tridiagonalize(layout, matrix, diagonal, off_diagonal, rest);
        householder::accumulate(layout, matrix, rest);
        let basis = matrix;
        ql::diagonalize(layout, diagonal, off_diagonal, basis);

        let mut places = [[0; GREATEST_ORDER]; BLOCK / 2];
        let mut unsorted = [f32::NEG_INFINITY; GREATEST_ORDER];
        for (index, values) in values[..rows.len()].chunks_exact_mut(order).enumerate() {
            for (half, values) in unsorted[..order].chunks_mut(size).enumerate() {
                for (value, row) in values.iter_mut().zip(diagonal.chunks_exact(S::f32s::LEN)) {
                    *value = row[2 * index + half];
                }
            }
            let places = &mut places[index][..order];
            match listing {
                Listing::LargestFirst => rank(layout.simd, &unsorted, places),
                Listing::BySymmetry => {
                    places.iter_mut().zip(0..=u8::MAX).for_each(|(place, i)| *place = i);
                }
            }
            for (&place, value) in places.iter().zip(&unsorted) {
                values[usize::from(place)] = value * scales[index];
            }
        }
        join(layout, order, basis, &places, &mut vectors[..rows.len() * order]);
        rows.len()
    }
}

/// Writes each value's place in falling order: how many are greater, or equal and before it. The
/// `values` are padded with minus infinity.
#[inline(always)]
fn rank<S: Simd>(simd: S, values: &[f32; GREATEST_ORDER], places: &mut [u8]) {
    let (count, mut is_taken) = (places.len(), [false; GREATEST_ORDER]);
    for (block, places) in values.as_chunks().0.iter().zip(places.chunks_mut(BLOCK)) {
        let (block, mut counts) =
            (f32x16::load_array_ref(simd, block), [u32x16::splat(simd, 0); 4]);
        for others in &values.as_chunks::<4>().0[..count.div_ceil(4)] {
            for (count, &other) in counts.iter_mut().zip(others) {
                *count = block.simd_lt(other).select(*count + 1, *count);
            }
        }
        let greater = (counts[0] + counts[1]) + (counts[2] + counts[3]);
        for (place, &greater) in places.iter_mut().zip(greater.as_slice()) {
            *place = greater as u8;
            while std::mem::replace(&mut is_taken[usize::from(*place)], true) {
                *place += 1;
            }
        }
    }
}

/// Writes the halves, r(|i - j|) ± r(K - 1 - i - j), of each matrix scaled to a largest entry of 1.
/// Returns the scales.
#[inline(always)]
fn split<S: Simd, const WIDE: bool>(
    layout: Interleaved<S, WIDE>,
    order: usize,
    rows: &[f32],
    matrix: &mut [f32],
    scratch: &mut [f32],
) -> [f32; BLOCK / 2] {
    let (size, halves, lanes) = (layout.size, layout.halves(), S::f32s::LEN);
    // Both terms are windows that slide, row by row, over a list of lags.
    let list = 2 * size * halves + lanes;
    let (direct, mirrored) = scratch[..2 * list].split_at_mut(list);
    direct.fill(0.0);
    mirrored.fill(0.0);
    let (mut scales, mut scaled) = ([0.0; BLOCK / 2], [0.0; GREATEST_ORDER]);
    for (index, (row, scale)) in rows.chunks_exact(order).zip(&mut scales).enumerate() {
        // Magnitudes are in the order of their bits, whose maximum the compiler can vectorise.
        let largest = row.iter().map(|entry| entry.abs().to_bits()).max().unwrap_or(0);
        *scale = f32::from_bits(largest).max(f32::MIN_POSITIVE);
        scaled.iter_mut().zip(row).for_each(|(scaled, entry)| *scaled = entry / *scale);
        for place in 0..2 * size - 1 {
            let at = place * halves + 2 * index;
            let (near, far) = (scaled[place.abs_diff(size - 1)], scaled[order - 1 - place]);
            direct[at..at + 2].fill(near);
            mirrored[at..at + 2].copy_from_slice(&[far, -far]);
        }
    }
    for (i, row) in matrix.chunks_exact_mut(layout.stride()).enumerate() {
        let (direct, mirrored) = (&direct[(size - 1 - i) * halves..], &mirrored[i * halves..]);
        for at in (0..layout.span(size)).step_by(lanes) {
            (layout.load(direct, at) + layout.load(mirrored, at))
                .store_slice(&mut row[at..at + lanes]);
        }
    }
    if !order.is_multiple_of(2) {
        scale_the_middle(layout, matrix, FRAC_1_SQRT_2);
        let middle_row = &mut matrix[(size - 1) * layout.stride()..][..size * halves];
        middle_row.iter_mut().for_each(|entry| *entry *= FRAC_1_SQRT_2);
    }
    scales
}

/// Scales the last entry of each of the `rows`, which at an odd order is the whole's middle one.
#[inline(always)]
fn scale_the_middle<S: Simd, const WIDE: bool>(
    layout: Interleaved<S, WIDE>,
    rows: &mut [f32],
    scale: f32,
) {
    for row in rows.chunks_exact_mut(layout.stride()) {
        layout.set_entry(row, layout.size - 1, layout.entry(row, layout.size - 1) * scale);
    }
}

/// Takes the halves' eigenvectors u out of their lanes, and writes each in its place as (u, ±Ju).
#[inline(always)]
fn join<S: Simd, const WIDE: bool>(
    layout: Interleaved<S, WIDE>,
    order: usize,
    basis: &mut [f32],
    places: &[[u8; GREATEST_ORDER]],
    vectors: &mut [f32],
) {
    let (size, halves, lanes) = (layout.size, layout.halves(), S::f32s::LEN);
    if !order.is_multiple_of(2) {
        scale_the_middle(layout, basis, SQRT_2);
    }
    let whole = size - size % lanes;
    for (i, row) in basis.chunks_exact(layout.stride()).enumerate() {
        let signs = &[1.0, -1.0][..if size + i < order { 2 } else { 1 }];
        let start = |places: &[u8; GREATEST_ORDER], half: usize| {
            usize::from(places[half * size + i]) * order
        };
        for j in (0..whole).step_by(lanes) {
            let runs = layout.runs(&row[j * halves..]);
            for ((runs, places), vectors) in
                runs.chunks_exact(2).zip(places).zip(vectors.chunks_exact_mut(order * order))
            {
                for (half, (run, &sign)) in runs.iter().zip(signs).enumerate() {
                    let vector = &mut vectors[start(places, half)..][..order];
                    run.store_slice(&mut vector[j..j + lanes]);
                    (run.reverse() * sign).store_slice(&mut vector[order - j - lanes..order - j]);
                }
            }
        }
        if whole == size {
            continue;
        }
        for (index, (places, vectors)) in
            places.iter().zip(vectors.chunks_exact_mut(order * order)).enumerate()
        {
            for (half, sign) in signs.iter().enumerate() {
                let vector = &mut vectors[start(places, half)..][..order];
                for j in whole..size {
                    vector[j] = row[j * halves + 2 * index + half];
                    vector[order - 1 - j] = sign * vector[j];
                }
            }
        }
    }
}
