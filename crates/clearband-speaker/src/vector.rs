//! Vector operations that the scores share.

use clearband_core::simd::prelude::*;
use clearband_core::simd::{Matrix, dot};
use clearband_core::{lanewise, vectorized};

/// Returns the former length. Zeros stay zeros.
pub(crate) fn scale_to_unit_length(vector: &mut [f32]) -> f32 {
    let length = dot(vector, vector).sqrt();
    let scale = length.max(1e-20).recip();
    lanewise!(() -> (vector) { vector *= scale });
    length
}

/// Adds `matrix` × `weights` to `vector`, for a matrix of 32 columns.
pub(crate) fn add_weighted_columns(
    vector: &mut [f32],
    matrix: &Matrix,
    weights: &[f32; 2 * BLOCK],
) {
    let rows = matrix.padded().as_chunks::<BLOCK>().0.as_chunks::<2>().0;
    vectorized!(simd => {
        let low_weights = f32x16::from_slice(simd, &weights[..BLOCK]);
        let high_weights = f32x16::from_slice(simd, &weights[BLOCK..]);
        for (value, [low, high]) in vector.iter_mut().zip(rows) {
            let products = f32x16::load_array_ref(simd, low) * low_weights;
            *value += f32x16::load_array_ref(simd, high).mul_add(high_weights, products).reduce_sum();
        }
    });
}
