//! y[t, c] = Σₖ w[k, c] x[t + (k - K / 2) d, c], with zeros outside the sequence.

use std::ops::Range;

use clearband_core::vectorized;

use crate::Tensor;

/// A dilated convolution over time, of each channel alone.
#[derive(Clone, Copy, Debug)]
pub struct DepthwiseConvolution {
    /// w: a row for each of an odd number of taps.
    pub weight: Tensor,
    /// d: the distance between taps, in frames.
    pub dilation: usize,
}

impl DepthwiseConvolution {
    /// For each tap: its weights' indices, and the ranges of a sequence's input and output that it joins.
    fn list_taps(&self, sequence_len: usize) -> impl Iterator<Item = [Range<usize>; 3]> {
        let (Tensor { shape: [tap_count, width], start, .. }, dilation) =
            (self.weight, self.dilation);
        (0..tap_count).map(move |tap| {
            let shift = (tap.abs_diff(tap_count / 2) * dilation * width).min(sequence_len);
            let (early, late) = (0..sequence_len - shift, shift..sequence_len);
            let weights = start + tap * width..start + (tap + 1) * width;
            if tap < tap_count / 2 { [weights, early, late] } else { [weights, late, early] }
        })
    }

    /// Convolves one sequence.
    pub fn forward(&self, parameters: &[f32], input: &[f32], output: &mut [f32]) {
        output.fill(0.0);
        for [weights, source, target] in self.list_taps(input.len()) {
            add_weighted_rows(&parameters[weights], &input[source], &mut output[target]);
        }
    }

    /// For one sequence. It adds to `input_delta`, as a residual connection needs.
    #[cfg(feature = "train")]
    pub fn backward(
        &self,
        parameters: &[f32],
        input: &[f32],
        delta: &[f32],
        input_delta: &mut [f32],
        gradient: &mut [f32],
    ) {
        for [weights, source, target] in self.list_taps(input.len()) {
            let (delta, sums) = (&delta[target], &mut gradient[weights.clone()]);
            let rows = input[source.clone()].chunks(sums.len()).zip(delta.chunks(sums.len()));
            vectorized!(_ => {
                for (input, delta) in rows {
                    for ((sum, input), delta) in sums.iter_mut().zip(input).zip(delta) {
                        *sum += input * delta;
                    }
                }
            });
            add_weighted_rows(&parameters[weights], delta, &mut input_delta[source]);
        }
    }
}

fn add_weighted_rows(weights: &[f32], source: &[f32], target: &mut [f32]) {
    vectorized!(_ => {
        for (target, source) in target.chunks_mut(weights.len()).zip(source.chunks(weights.len())) {
            for ((target, source), weight) in target.iter_mut().zip(source).zip(weights) {
                *target += weight * source;
            }
        }
    });
}
