//! A padded matrix, behind spreading functions, cosine transforms and mixture scores.

use super::prelude::*;
use super::{Aligned, Product};
use crate::vectorized;

/// A row-major matrix whose rows are padded with zeros to whole [`BLOCK`]s.
#[derive(Clone, Debug)]
pub struct Matrix {
    values: Aligned,
    rows: usize,
    columns: usize,
}

impl Matrix {
    /// A matrix of zeros.
    #[must_use]
    pub fn zeros(rows: usize, columns: usize) -> Self {
        Self { values: Aligned::zeros(rows * columns.next_multiple_of(BLOCK)), rows, columns }
    }

    /// The matrix with `value(row, column)` in each place.
    pub fn from_fn(
        rows: usize,
        columns: usize,
        mut value: impl FnMut(usize, usize) -> f32,
    ) -> Self {
        let mut matrix = Self::zeros(rows, columns);
        for row in 0..rows {
            for (column, place) in matrix.row_mut(row).iter_mut().enumerate() {
                *place = value(row, column);
            }
        }
        matrix
    }

    /// The number of rows.
    #[inline(always)]
    #[must_use]
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The number of columns, without the padding.
    #[inline(always)]
    #[must_use]
    pub fn columns(&self) -> usize {
        self.columns
    }

    /// The length of a row with its padding.
    #[inline(always)]
    #[must_use]
    pub fn stride(&self) -> usize {
        self.columns.next_multiple_of(BLOCK)
    }

    /// One row, without its padding.
    #[inline(always)]
    #[must_use]
    pub fn row(&self, row: usize) -> &[f32] {
        &self.values[row * self.stride()..][..self.columns]
    }

    /// One row to change, without its padding.
    #[inline(always)]
    pub fn row_mut(&mut self, row: usize) -> &mut [f32] {
        let start = row * self.stride();
        &mut self.values[start..][..self.columns]
    }

    /// All rows with their padding, one after another.
    #[inline(always)]
    #[must_use]
    pub fn padded(&self) -> &[f32] {
        &self.values
    }

    /// All rows with their padding, to change.
    #[inline(always)]
    pub fn padded_mut(&mut self) -> &mut [f32] {
        &mut self.values
    }

    /// Multiplies row vectors by this matrix: `products = vectors × self`.
    ///
    /// A vector has [`rows`](Self::rows) values, and one starts every `spacing` values of `vectors`.
    /// `products` has [`stride`](Self::stride) values for each, and so decides their number.
    ///
    /// # Panics
    /// If `vectors` is too short for that many.
    pub fn multiply(&self, vectors: &[f32], spacing: usize, products: &mut [f32]) {
        vectorized!(simd => self.multiply_with(simd, vectors, spacing, products));
    }

    /// [`multiply`](Self::multiply), from inside a kernel.
    #[inline(always)]
    pub fn multiply_with<S: Simd>(
        &self,
        simd: S,
        vectors: &[f32],
        spacing: usize,
        products: &mut [f32],
    ) {
        let (depth, column_count) = (self.rows, self.stride());
        Product { left: vectors, left_stride: spacing, right: &self.values, depth, column_count }
            .compute::<S, false, false>(simd, products);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::simd::at_every_level;

    #[test]
    fn products_of_small_integers_are_exact_at_every_shape() {
        at_every_level(|| {
            for (count, rows, columns) in [(1, 1, 1), (3, 7, 22), (9, 5, 120), (6, 33, 250)] {
                let matrix = Matrix::from_fn(rows, columns, |i, j| ((3 * i + j) % 7) as f32);
                let vectors: Vec<f32> = (0..count * (rows + 2)).map(|i| (i % 5) as f32).collect();
                let mut products = vec![f32::NAN; count * matrix.stride()];
                matrix.multiply(&vectors, rows + 2, &mut products);
                for (vector, product) in
                    vectors.chunks(rows + 2).zip(products.chunks(matrix.stride()))
                {
                    for (j, &product) in product[..columns].iter().enumerate() {
                        assert_eq!(
                            product,
                            (0..rows).map(|i| vector[i] * matrix.row(i)[j]).sum::<f32>()
                        );
                    }
                }
            }
        });
    }
}
