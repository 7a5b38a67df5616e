//! y = x s for each row, with s = 1 / √(mean x² + ε) (Zhang and Sennrich, 2019). It has no gain of
//! its own, as a linear layer follows.

use clearband_core::simd::prelude::*;
use clearband_core::vectorized;

const EPSILON: f32 = 1e-4;

#[inline(always)]
fn compute_mean_product<S: Simd>(simd: S, left: &[f32], right: &[f32]) -> f32 {
    let mut sum = f32x16::splat(simd, 0.0);
    for (left, right) in left.as_chunks().0.iter().zip(right.as_chunks().0) {
        sum = f32x16::load_array_ref(simd, left).mul_add(f32x16::load_array_ref(simd, right), sum);
    }
    sum.reduce_sum() / left.len() as f32
}

/// Normalizes `rows` in place, and writes s to `scales`, which has a value for each row.
pub fn forward(rows: &mut [f32], scales: &mut [f32]) {
    vectorized!(simd => {
        for (row, scale) in rows.chunks_exact_mut(rows.len() / scales.len()).zip(scales) {
            let factor = (compute_mean_product(simd, row, row) + EPSILON).sqrt().recip();
            row.iter_mut().for_each(|value| *value *= factor);
            *scale = factor;
        }
    });
}

/// Replaces `delta` by s (δ - y mean(δ y)).
#[cfg(feature = "train")]
pub fn backward(output: &[f32], scales: &[f32], delta: &mut [f32]) {
    let width = output.len() / scales.len();
    vectorized!(simd => {
        for ((delta, output), &scale) in delta.chunks_mut(width).zip(output.chunks(width)).zip(scales) {
            let projection = compute_mean_product(simd, delta, output);
            for (delta, output) in delta.iter_mut().zip(output) {
                *delta = scale * (*delta - output * projection);
            }
        }
    });
}
