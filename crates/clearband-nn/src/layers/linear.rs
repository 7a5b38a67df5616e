//! y = x W + b.

use clearband_core::simd::Product;

use crate::Tensor;

/// A linear layer, or with overlapping input rows a strided convolution over time.
#[derive(Clone, Copy, Debug)]
pub struct Linear {
    /// W: a row for each input.
    pub weight: Tensor,
    /// b: one row.
    pub bias: Tensor,
    /// The distance between the starts of two input rows.
    pub input_stride: usize,
}

impl Linear {
    /// Writes as many rows as `output` has.
    pub fn forward(&self, parameters: &[f32], input: &[f32], output: &mut [f32]) {
        output.fill(0.0);
        self.add_forward(parameters, input, output);
    }

    /// Adds the layer's result to `output`, as a residual connection does.
    pub fn add_forward(&self, parameters: &[f32], input: &[f32], output: &mut [f32]) {
        let ([depth, column_count], bias) = (self.weight.shape, &parameters[self.bias.range()]);
        clearband_core::vectorized!(_ => {
            for row in output.chunks_exact_mut(column_count) {
                row.iter_mut().zip(bias).for_each(|(value, bias)| *value += bias);
            }
        });
        let right = &parameters[self.weight.range()];
        Product { left: input, left_stride: self.input_stride, right, depth, column_count }
            .add_to(output);
    }
}

#[cfg(feature = "train")]
impl Linear {
    /// Writes Wᵀ to this layer's range of `transposed`, which is as long as the parameters.
    pub fn transpose_weight(&self, parameters: &[f32], transposed: &mut [f32]) {
        let [input_count, output_count] = self.weight.shape;
        let transposed = &mut transposed[self.weight.range()];
        for (i, row) in parameters[self.weight.range()].chunks_exact(output_count).enumerate() {
            row.iter().enumerate().for_each(|(j, &value)| transposed[j * input_count + i] = value);
        }
    }

    /// Adds xᵀ δ and Σ δ to the `gradient` of W and b.
    pub fn backward_parameters(&self, input: &[f32], delta: &[f32], gradient: &mut [f32]) {
        let (column_count, bias) = (self.weight.shape[1], &mut gradient[self.bias.range()]);
        clearband_core::vectorized!(_ => {
            for row in delta.chunks_exact(column_count) {
                bias.iter_mut().zip(row).for_each(|(sum, delta)| *sum += delta);
            }
        });
        let depth = delta.len() / column_count;
        Product { left: input, left_stride: self.input_stride, right: delta, depth, column_count }
            .add_transposed_to(&mut gradient[self.weight.range()]);
    }

    /// Writes δ Wᵀ, for input rows that do not overlap. [`transpose_weight`](Self::transpose_weight)
    /// must have filled `transposed`.
    pub fn backward_input(&self, transposed: &[f32], delta: &[f32], input_delta: &mut [f32]) {
        let ([column_count, depth], right) = (self.weight.shape, &transposed[self.weight.range()]);
        Product { left: delta, left_stride: depth, right, depth, column_count }
            .write_to(input_delta);
    }
}
