//! Attentive statistics pooling (Okabe, Koshinaka and Shinoda, 2018) of rectified features
//! f = max(x, 0) over a sequence: μ = Σ α f and σ = √(Σ α f² - μ² + ε), with α a softmax over time.
//!
//! A row is the features followed by one logit for each head. Feature c belongs to head c mod 16, so
//! that the heads are the lanes of a vector. The output is every μ, then every σ.

use clearband_core::simd::prelude::*;
use clearband_core::vectorized;

/// The number of attention heads.
pub const HEAD_COUNT: usize = BLOCK;
const EPSILON: f32 = 1e-3;

/// Pools the `rows` of one sequence. Their logits are replaced by α.
pub fn forward(rows: &mut [f32], output: &mut [f32]) {
    output.fill(0.0);
    let (means, squares) = output.split_at_mut(output.len() / 2);
    let (means, squares) = (means.as_chunks_mut().0, squares.as_chunks_mut().0);
    let (rows, logits) = (rows.as_chunks_mut().0, means.len());
    vectorized!(simd => {
        let mut maximum = f32x16::splat(simd, f32::MIN);
        for row in rows.chunks_exact(logits + 1) {
            maximum = maximum.max(f32x16::load_array_ref(simd, &row[logits]));
        }
        let mut total = f32x16::splat(simd, 0.0);
        for row in rows.chunks_exact_mut(logits + 1) {
            // The clamp keeps products with α clear of denormals.
            let weight = (f32x16::load_array_ref(simd, &row[logits]) - maximum).max(-30.0).exp();
            weight.store_array(&mut row[logits]);
            total += weight;
        }
        for row in rows.chunks_exact_mut(logits + 1) {
            let weight = f32x16::load_array_ref(simd, &row[logits]) / total;
            weight.store_array(&mut row[logits]);
            for ((feature, mean), square) in row.iter().zip(&mut *means).zip(&mut *squares) {
                let feature = f32x16::load_array_ref(simd, feature).max(0.0);
                let weighted = feature * weight;
                (weighted + f32x16::load_array_ref(simd, mean)).store_array(mean);
                weighted.mul_add(feature, f32x16::load_array_ref(simd, square)).store_array(square);
            }
        }
        for (mean, square) in means.iter().zip(squares) {
            let mean = f32x16::load_array_ref(simd, mean);
            let variance = (f32x16::load_array_ref(simd, square) - mean * mean).max(0.0);
            (variance + EPSILON).sqrt().store_array(square);
        }
    });
}

/// Replaces `rows`, as [`forward`] left them, by the gradient in its input. `delta` is overwritten.
#[cfg(feature = "train")]
pub fn backward(rows: &mut [f32], output: &[f32], delta: &mut [f32]) {
    let (mean, deviation) = output.split_at(output.len() / 2);
    let (mean_delta, square_delta) = delta.split_at_mut(mean.len());
    clearband_core::lanewise!((mean, deviation) -> (mean_delta, square_delta) {
        square_delta /= deviation * 2.0;
        mean_delta -= mean * square_delta * 2.0;
    });
    let [mean, deviation, mean_delta, square_delta] =
        [mean, deviation, mean_delta, square_delta].map(|values| values.as_chunks().0);
    let logits = mean.len();
    vectorized!(simd => {
        let zero = f32x16::splat(simd, 0.0);
        // Σ α ∂L/∂α, which the softmax subtracts, follows from the pooled moments.
        let mut expected = zero;
        for block in 0..logits {
            let mean = f32x16::load_array_ref(simd, &mean[block]);
            let deviation = f32x16::load_array_ref(simd, &deviation[block]);
            let square = deviation * deviation + mean * mean - EPSILON;
            expected += mean * f32x16::load_array_ref(simd, &mean_delta[block])
                + square * f32x16::load_array_ref(simd, &square_delta[block]);
        }
        for row in rows.as_chunks_mut().0.chunks_exact_mut(logits + 1) {
            let (weight, mut weight_delta) = (f32x16::load_array_ref(simd, &row[logits]), zero);
            for ((value, mean_delta), square_delta) in row.iter_mut().zip(mean_delta).zip(square_delta) {
                let feature = f32x16::load_array_ref(simd, value).max(0.0);
                let quadratic = feature * f32x16::load_array_ref(simd, square_delta);
                let linear = quadratic + f32x16::load_array_ref(simd, mean_delta);
                weight_delta = feature.mul_add(linear, weight_delta);
                feature.simd_gt(0.0).select(weight * (linear + quadratic), zero).store_array(value);
            }
            (weight * (weight_delta - expected)).store_array(&mut row[logits]);
        }
    });
}
