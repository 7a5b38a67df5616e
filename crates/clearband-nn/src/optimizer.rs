//! Muon (Jordan and others, 2024) for the hidden matrices, and Adam (Kingma and Ba, 2015) for the
//! other tensors, both with Nesterov momentum.

use clearband_core::model_file::{self, Reader, Writer};
use clearband_core::simd::{Aligned, Matrix, Product, dot};
use clearband_core::{Result, check_all, check_range, lanewise};

use crate::{Role, Tensor};

const MOMENTUM: f32 = 0.9;
const SECOND_MOMENT_MOMENTUM: f32 = 0.98;
/// The root mean square of Muon's update, which is about that of Adam's.
const MUON_RMS: f32 = 0.2;
/// Muon's quintic Newton-Schulz iteration.
const NEWTON_SCHULZ_COEFFICIENTS: [f32; 3] = [3.4445, -4.775, 2.0315];
const NEWTON_SCHULZ_ITERATION_COUNT: usize = 5;
const FIRST_MOMENT_NAME: &str = "optimizer.first_moment";
const SECOND_MOMENT_NAME: &str = "optimizer.second_moment";

/// The settings of an [`Optimizer`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct OptimizerConfig {
    /// A gradient with a greater norm is scaled down to this.
    pub max_gradient_norm: f32,
    /// Decoupled weight decay, per unit of the learning rate.
    pub weight_decay: f32,
    /// Adam's learning rate over Muon's.
    pub adam_rate_ratio: f32,
}

/// The moments of the gradient of every parameter.
#[derive(Clone, Debug)]
pub struct Optimizer {
    config: OptimizerConfig,
    tensors: Vec<Tensor>,
    first_moment: Aligned,
    second_moment: Aligned,
    step_count: usize,
}

impl Optimizer {
    /// An optimizer for parameters that are laid out as `tensors`.
    #[must_use]
    pub fn new(tensors: &[Tensor], config: OptimizerConfig) -> Self {
        let zeros = Aligned::zeros(tensors.iter().map(Tensor::end).max().unwrap_or(0));
        let (first_moment, second_moment) = (zeros.clone(), zeros);
        Self { config, tensors: tensors.into(), first_moment, second_moment, step_count: 0 }
    }

    /// The number of updates so far.
    #[must_use]
    pub fn step_count(&self) -> usize {
        self.step_count
    }

    /// Moves `parameters` one step against `gradient`, which is overwritten.
    ///
    /// # Errors
    /// If the gradient is not finite. Nothing has changed then.
    ///
    /// # Panics
    /// If a slice does not end with the last tensor's padding.
    pub fn update(
        &mut self,
        parameters: &mut [f32],
        gradient: &mut [f32],
        learning_rate: f32,
    ) -> Result<()> {
        let norm = dot(gradient, gradient).sqrt();
        check_range("the gradient's norm", norm, 0.0..=f32::MAX)?;
        let clip_factor = (self.config.max_gradient_norm / norm).min(1.0);
        self.step_count += 1;
        let bias_correction = (1.0 - SECOND_MOMENT_MOMENTUM.powf(self.step_count as f32)).recip();
        lanewise!(() -> (update = gradient, first = self.first_moment, second = self.second_moment) {
            update *= clip_factor;
            first = first.toward(update, 1.0 - MOMENTUM);
            second = second.toward(update * update + 1e-20, 1.0 - SECOND_MOMENT_MOMENTUM);
            update = update.toward(first, MOMENTUM);
        });
        for tensor in &self.tensors {
            let update = &mut gradient[tensor.range()];
            let rate = if tensor.role == Role::Hidden {
                orthogonalize_matrix(update, tensor.shape);
                learning_rate
            } else {
                lanewise!((second = self.second_moment[tensor.range()]) -> (update) {
                    update /= (second * bias_correction).sqrt();
                });
                learning_rate * self.config.adam_rate_ratio
            };
            let decay = if tensor.role == Role::Bias { 0.0 } else { self.config.weight_decay };
            lanewise!((update) -> (value = parameters[tensor.range()]) {
                value = value * (1.0 - rate * decay) - update * rate;
            });
        }
        Ok(())
    }

    /// Adds the moments to a checkpoint, and returns the entry for its metadata.
    #[must_use]
    pub fn write_state(&self, file: &mut Writer) -> (&'static str, u64) {
        file.floats(FIRST_MOMENT_NAME, &[self.first_moment.len()], &self.first_moment);
        file.floats(SECOND_MOMENT_NAME, &[self.second_moment.len()], &self.second_moment);
        ("step_count", self.step_count as u64)
    }

    /// Restores what [`write_state`](Self::write_state) wrote.
    ///
    /// # Errors
    /// If the state is missing, or is of other tensors. Nothing has changed then.
    pub fn read_state(&mut self, file: &Reader<'_>) -> Result<(), model_file::Error> {
        let shape = [self.first_moment.len()];
        let first_moment = file.floats(FIRST_MOMENT_NAME, &shape)?;
        let second_moment = file.floats(SECOND_MOMENT_NAME, &shape)?;
        check_all("a second moment", &second_moment, 0.0..=f32::MAX)?;
        self.step_count = file.identity("step_count")? as usize;
        self.first_moment.copy_from_slice(&first_moment);
        self.second_moment.copy_from_slice(&second_moment);
        Ok(())
    }
}

/// Takes all singular values of a matrix to about one size: X ← X (a + b G + c G²), G = Xᵀ X.
fn orthogonalize_matrix(values: &mut [f32], [row_count, column_count]: [usize; 2]) {
    // The long side is taken as the rows, so that G is small.
    let (long, short) = (row_count.max(column_count), row_count.min(column_count));
    let compute_index = |i: usize, j: usize| {
        if row_count >= column_count { i * column_count + j } else { j * column_count + i }
    };
    let scale = dot(values, values).sqrt().max(1e-20).recip();
    let mut x = Matrix::from_fn(long, short, |i, j| scale * values[compute_index(i, j)]);
    let multiply = |left: &Matrix, right: &Matrix| {
        let mut product = Matrix::zeros(left.rows(), right.columns());
        right.multiply(left.padded(), left.stride(), product.padded_mut());
        product
    };
    let [a, b, c] = NEWTON_SCHULZ_COEFFICIENTS;
    for _ in 0..NEWTON_SCHULZ_ITERATION_COUNT {
        let (mut gram, left, stride) = (Matrix::zeros(short, short), x.padded(), x.stride());
        Product { left, left_stride: stride, right: left, depth: long, column_count: stride }
            .add_transposed_to(gram.padded_mut());
        let mut polynomial = multiply(&gram, &gram);
        lanewise!((gram = gram.padded()) -> (sum = polynomial.padded_mut()) { sum = sum * c + gram * b });
        (0..short).for_each(|i| polynomial.row_mut(i)[i] += a);
        x = multiply(&x, &polynomial);
    }
    let scale = MUON_RMS * (long as f32).sqrt();
    for i in 0..long {
        for (j, value) in x.row(i).iter().enumerate() {
            values[compute_index(i, j)] = scale * value;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const CONFIG: OptimizerConfig =
        OptimizerConfig { max_gradient_norm: 1.0, weight_decay: 0.0, adam_rate_ratio: 0.5 };

    #[test]
    fn muon_equalizes_singular_values_that_differ_thirtyfold() {
        let mut diagonal = [0.0; 3 * 20];
        (diagonal[0], diagonal[21], diagonal[42]) = (30.0, -5.0, 1.0);
        let signs = diagonal.map(|value: f32| if value == 0.0 { 0.0 } else { value.signum() });
        orthogonalize_matrix(&mut diagonal, [3, 20]);
        for (value, sign) in diagonal.iter().zip(signs) {
            assert!((value / (MUON_RMS * 20_f32.sqrt()) - sign).abs() < 0.35, "{diagonal:?}");
        }
    }

    #[test]
    fn adams_first_step_is_independent_of_the_gradients_scale() {
        let tensors = [Tensor::first("bias", [1, 16], Role::Bias)];
        for magnitude in [1e-4, 50.0] {
            let mut parameters = [1.0; 16];
            let mut optimizer = Optimizer::new(&tensors, CONFIG);
            optimizer.update(&mut parameters, &mut [magnitude; 16], 0.1).unwrap();
            // Nesterov's first update is 1 - 0.9² of the gradient.
            assert!((parameters[3] - (1.0 - 0.1 * 0.5 * 0.19)).abs() < 1e-6);
            assert!(optimizer.update(&mut parameters, &mut [f32::NAN; 16], 0.1).is_err());
            assert_eq!(optimizer.step_count(), 1);
        }
    }
}
