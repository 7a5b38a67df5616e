//! The one matrix product, on row-major slices whose output rows are whole [`BLOCK`]s.

use super::prelude::*;
use crate::vectorized;

const TRANSPOSED_RUN_ROW_COUNT: usize = 72;

/// `output = left × right`, where `right` is `depth` rows of `column_count` values.
///
/// The number of output rows follows from the length of the output.
#[derive(Clone, Copy, Debug)]
pub struct Product<'a> {
    /// One row starts every `left_stride` values. Rows may overlap, which makes a convolution.
    pub left: &'a [f32],
    /// The distance between rows of `left`.
    pub left_stride: usize,
    /// The right operand, with no gaps between its rows.
    pub right: &'a [f32],
    /// The number of rows of `right`.
    pub depth: usize,
    /// The row length of `right` and of the output: a multiple of [`BLOCK`].
    pub column_count: usize,
}

impl Product<'_> {
    /// Writes `left × right` to `output`.
    ///
    /// # Panics
    /// If an operand is too short.
    pub fn write_to(self, output: &mut [f32]) {
        vectorized!(simd => self.compute::<_, false, false>(simd, output));
    }

    /// Adds `left × right` to `output`.
    ///
    /// # Panics
    /// If an operand is too short.
    pub fn add_to(self, output: &mut [f32]) {
        vectorized!(simd => self.compute::<_, false, true>(simd, output));
    }

    /// Adds `leftᵀ × right` to `output`. Here `left` has `depth` rows.
    ///
    /// # Panics
    /// If an operand is too short.
    pub fn add_transposed_to(self, output: &mut [f32]) {
        // Each tile strides through both operands, so their rows are taken in runs that fit in L1.
        for start in (0..self.depth).step_by(TRANSPOSED_RUN_ROW_COUNT) {
            let run = Self {
                left: &self.left[start * self.left_stride..],
                right: &self.right[start * self.column_count..],
                depth: TRANSPOSED_RUN_ROW_COUNT.min(self.depth - start),
                ..self
            };
            vectorized!(simd => run.compute::<_, true, true>(simd, output));
        }
    }

    #[inline(always)]
    pub(super) fn compute<S: Simd, const TRANSPOSED: bool, const ADD: bool>(
        self,
        simd: S,
        output: &mut [f32],
    ) {
        // Eight or more accumulators hide the latency of a multiply-add, and the rows of a tile
        // share each load of `right`. Six by two fills the 16 registers of AVX2.
        let (column_count, lanes) = (self.column_count, S::f32s::LEN);
        let row_count = output.len().checked_div(column_count).unwrap_or(0);
        let mut row = 0;
        while row < row_count {
            let mut column = 0;
            macro_rules! tiles {
                ($height:literal by $($width:literal),+) => {{
                    $(while column + $width * lanes <= column_count {
                        self.compute_tile::<S, $height, $width, TRANSPOSED, ADD>(
                            simd, row, column, output,
                        );
                        column += $width * lanes;
                    })+
                    $height
                }};
            }
            row += match row_count - row {
                5 if lanes == BLOCK => tiles!(5 by 4, 2, 1),
                4.. if lanes == BLOCK => tiles!(4 by 4, 2, 1),
                6 | 7 | 10.. if lanes == BLOCK / 2 => tiles!(6 by 2),
                4.. => tiles!(4 by 2),
                _ => tiles!(1 by 8, 4, 2, 1),
            };
        }
    }

    /// `HEIGHT` rows by `WIDTH` vectors of the output, from `row` and `column` on.
    #[inline(always)]
    fn compute_tile<
        S: Simd,
        const HEIGHT: usize,
        const WIDTH: usize,
        const TRANSPOSED: bool,
        const ADD: bool,
    >(
        self,
        simd: S,
        row: usize,
        column: usize,
        output: &mut [f32],
    ) {
        let (lanes, zero) = (S::f32s::LEN, S::f32s::splat(simd, 0.0));
        let mut left_rows = [&self.left[..if TRANSPOSED { 0 } else { self.depth }]; HEIGHT];
        if !TRANSPOSED {
            for (i, left_row) in left_rows.iter_mut().enumerate() {
                *left_row = &self.left[(row + i) * self.left_stride..][..self.depth];
            }
        }
        let mut sums = [[zero; WIDTH]; HEIGHT];
        let right_rows =
            self.right[..self.depth * self.column_count].chunks_exact(self.column_count);
        for (inner, right_row) in (0..self.depth).zip(right_rows) {
            let right_row = &right_row[column..column + WIDTH * lanes];
            let mut loaded = [zero; WIDTH];
            for j in 0..WIDTH {
                loaded[j] = S::f32s::from_slice(simd, &right_row[j * lanes..][..lanes]);
            }
            let left_column = if TRANSPOSED {
                &self.left[inner * self.left_stride + row..][..HEIGHT]
            } else {
                &[]
            };
            for i in 0..HEIGHT {
                let factor = if TRANSPOSED { left_column[i] } else { left_rows[i][inner] };
                let factor = S::f32s::splat(simd, factor);
                for j in 0..WIDTH {
                    sums[i][j] = loaded[j].mul_add(factor, sums[i][j]);
                }
            }
        }
        for (i, sums) in sums.iter().enumerate() {
            let output = &mut output[(row + i) * self.column_count + column..][..WIDTH * lanes];
            for (j, &sum) in sums.iter().enumerate() {
                let output = &mut output[j * lanes..][..lanes];
                let sum = if ADD { sum + S::f32s::from_slice(simd, output) } else { sum };
                sum.store_slice(output);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::simd::at_every_level;

    #[test]
    fn accumulated_products_of_small_integers_are_exact_with_overlapping_rows() {
        let left = Vec::from_iter((0..700).map(|i| (i % 5) as f32));
        let right = Vec::from_iter((0..80 * 112).map(|i| (i % 11) as f32));
        let product =
            Product { left: &left, left_stride: 7, right: &right, depth: 80, column_count: 112 };
        at_every_level(|| {
            for row_count in 1..18 {
                let (mut direct, mut transposed) = (vec![1.0; row_count * 112], Vec::new());
                transposed.clone_from(&direct);
                product.add_to(&mut direct);
                product.add_transposed_to(&mut transposed);
                for index in 0..direct.len() {
                    let (i, j) = (index / 112, index % 112);
                    let sum = |left: &dyn Fn(usize) -> f32| -> f32 {
                        (0..80).map(|k| left(k) * right[k * 112 + j]).sum()
                    };
                    assert_eq!(direct[index], 1.0 + sum(&|k| left[7 * i + k]));
                    assert_eq!(transposed[index], 1.0 + sum(&|k| left[7 * k + i]));
                }
            }
        });
    }
}
