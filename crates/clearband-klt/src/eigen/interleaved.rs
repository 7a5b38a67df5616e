//! How several small matrices share the vector lanes.

use clearband_core::simd::prelude::*;

/// Rows of several matrices, interleaved: entry j of half h is at j × halves + h.
///
/// A `WIDE` layout has a half in each lane, so a vector is one entry of them all. The other holds
/// the two halves of one matrix, so a vector is a run of entries. Either way a *scalar* is a vector
/// in which each lane has its half's value, and so one algorithm serves both.
#[derive(Clone, Copy)]
pub(super) struct Interleaved<S: Simd, const WIDE: bool> {
    pub(super) simd: S,
    /// The rows of a half.
    pub(super) size: usize,
}

impl<S: Simd, const WIDE: bool> Interleaved<S, WIDE> {
    #[inline(always)]
    pub(super) fn new(simd: S, size: usize) -> Self {
        Self { simd, size }
    }

    #[inline(always)]
    pub(super) fn halves(self) -> usize {
        if WIDE { S::f32s::LEN } else { 2 }
    }

    /// The values, in whole vectors, that hold the first `entries` of a row.
    #[inline(always)]
    pub(super) fn span(self, entries: usize) -> usize {
        (entries * self.halves()).next_multiple_of(S::f32s::LEN)
    }

    /// From one row to the next. A spare vector keeps the rows from all falling in one cache set.
    #[inline(always)]
    pub(super) fn stride(self) -> usize {
        self.span(self.size + usize::from(WIDE))
    }

    #[inline(always)]
    pub(super) fn constant(self, value: f32) -> S::f32s {
        S::f32s::splat(self.simd, value)
    }

    /// The vector that starts `at` some value.
    #[inline(always)]
    pub(super) fn load(self, values: &[f32], at: usize) -> S::f32s {
        S::f32s::from_slice(self.simd, &values[at..at + S::f32s::LEN])
    }

    /// Entry `j` of a row, as a scalar.
    #[inline(always)]
    pub(super) fn entry(self, row: &[f32], j: usize) -> S::f32s {
        let lanes = &row[j * self.halves()..(j + 1) * self.halves()];
        if WIDE {
            return S::f32s::from_slice(self.simd, lanes);
        }
        // The pair is repeated by passing it off as one 64-bit value.
        let pair = [lanes[0].to_ne_bytes(), lanes[1].to_ne_bytes()];
        let bits = u64::from_ne_bytes(pair.as_flattened().try_into().unwrap_or_default());
        S::u64s::splat(self.simd, bits).bitcast()
    }

    #[inline(always)]
    pub(super) fn set_entry(self, row: &mut [f32], j: usize, scalar: S::f32s) {
        row[j * self.halves()..][..self.halves()]
            .copy_from_slice(&scalar.as_slice()[..self.halves()]);
    }

    /// The first vector's worth of entries of a `row`, as one vector for each half.
    #[inline(always)]
    pub(super) fn runs(self, row: &[f32]) -> [S::f32s; BLOCK] {
        let (mut runs, pairs) = ([self.constant(0.0); BLOCK], self.halves() / 2);
        for (i, run) in runs[..self.halves()].iter_mut().enumerate() {
            *run = self.load(row, i * S::f32s::LEN);
        }
        for _ in 0..self.halves().ilog2() {
            let mixed = runs;
            for i in 0..pairs {
                (runs[i], runs[i + pairs]) = mixed[2 * i].deinterleave(mixed[2 * i + 1]);
            }
        }
        runs
    }

    /// The sum of the products of the first `entries` of two rows. The order of the sum is the same
    /// in both layouts, which is what makes their results agree to the bit.
    #[inline(always)]
    pub(super) fn dot(self, left: &[f32], right: &[f32], entries: usize) -> S::f32s {
        let (left, right) = (&left[..entries * self.halves()], &right[..entries * self.halves()]);
        let mut sums = (self.constant(0.0), self.constant(0.0));
        for j in 0..entries {
            sums = (sums.1, self.entry(left, j).mul_add(self.entry(right, j), sums.0));
        }
        sums.0 + sums.1
    }
}
