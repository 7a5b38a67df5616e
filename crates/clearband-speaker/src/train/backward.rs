//! The loss of one shard of a batch, and its gradient by back-propagation.

use clearband_core::lanewise;
use clearband_core::simd::Aligned;
use clearband_nn::layers::{batch_norm, pooling, rms_norm};

use super::classifier::{Errors, SampledClasses};
use crate::embedding::DIMENSION;
use crate::embedding::features::MelFrame;
use crate::embedding::network::{
    Activations, BLOCKS, CHANNEL_COUNT, HIDDEN_COUNT, OUTPUT, POOLED_COUNT, PROJECTED_COUNT,
    PROJECTION, STEM, list_linear_layers,
};

/// Crops pass through the layers this many at a time, so that their activations stay in the cache.
const GROUP_CROP_COUNT: usize = 4;

/// The parameters of one step.
pub(super) struct StepParameters<'a> {
    values: &'a [f32],
    transposed: Aligned,
}

impl<'a> StepParameters<'a> {
    pub(super) fn new(values: &'a [f32]) -> Self {
        let mut transposed = Aligned::zeros(values.len());
        list_linear_layers().for_each(|layer| layer.transpose_weight(values, &mut transposed));
        Self { values, transposed }
    }
}

/// The sums over one shard's crops.
pub(super) struct ShardResult {
    pub(super) loss: f32,
    pub(super) gradient: Aligned,
    pub(super) errors: Errors,
    pub(super) pooled_statistics: batch_norm::Statistics,
}

/// The buffers for one shard. Batch norm takes its statistics within a shard, so shards are
/// independent, and the result does not depend on the number of threads.
pub(super) struct Workspace {
    groups: Vec<Activations>,
    residual_delta: Aligned,
    normalized_delta: Aligned,
    hidden_delta: Aligned,
}

impl Workspace {
    /// For a `crop_count` that is a multiple of `GROUP_CROP_COUNT`.
    pub(super) fn new(crop_count: usize, frame_count: usize) -> Self {
        let create_group = |_| Activations::new(GROUP_CROP_COUNT, frame_count, BLOCKS.len());
        let groups = Vec::from_iter((0..crop_count / GROUP_CROP_COUNT).map(create_group));
        let [residual_delta, normalized_delta, hidden_delta] =
            [CHANNEL_COUNT, CHANNEL_COUNT, HIDDEN_COUNT]
                .map(|width| Aligned::zeros(groups[0].scales.len() * width));
        Self { groups, residual_delta, normalized_delta, hidden_delta }
    }

    pub(super) fn compute_gradient(
        &mut self,
        parameters: &StepParameters<'_>,
        classes: &SampledClasses,
        features: &[MelFrame],
        labels: &[usize],
    ) -> ShardResult {
        const GROUP_POOLED_LEN: usize = GROUP_CROP_COUNT * POOLED_COUNT;
        let features = features.chunks(features.len() / self.groups.len());
        let mut pooled = vec![0.0; labels.len() * POOLED_COUNT];
        let outputs = pooled.chunks_mut(GROUP_POOLED_LEN);
        for ((group, features), pooled) in self.groups.iter_mut().zip(features.clone()).zip(outputs)
        {
            group.run_forward_pass(parameters.values, features, pooled);
        }
        let (mut standardized, mut embeddings) =
            (pooled.clone(), vec![[0.0; DIMENSION]; labels.len()]);
        let pooled_statistics = batch_norm::forward(&mut standardized, POOLED_COUNT);
        OUTPUT.forward(parameters.values, &standardized, embeddings.as_flattened_mut());
        let statistics = batch_norm::forward(embeddings.as_flattened_mut(), DIMENSION);

        let (mut delta, mut gradient) =
            (embeddings.clone(), Aligned::zeros(parameters.values.len()));
        let (loss, errors) = classes.compute_loss(&mut delta, labels);
        let (delta, mut pooled_delta) = (delta.as_flattened_mut(), vec![0.0; pooled.len()]);
        batch_norm::backward(embeddings.as_flattened(), &statistics, delta);
        OUTPUT.backward_parameters(&standardized, delta, &mut gradient);
        OUTPUT.backward_input(&parameters.transposed, delta, &mut pooled_delta);
        batch_norm::backward(&standardized, &pooled_statistics, &mut pooled_delta);
        let outputs =
            pooled.chunks(GROUP_POOLED_LEN).zip(pooled_delta.chunks_mut(GROUP_POOLED_LEN));
        for (index, (features, (pooled, delta))) in features.zip(outputs).enumerate().rev() {
            self.run_backward_pass(index, parameters, features, pooled, delta, &mut gradient);
        }
        ShardResult { loss, gradient, errors, pooled_statistics }
    }

    /// [`Activations::run_forward_pass`] of one group, last layer first.
    fn run_backward_pass(
        &mut self,
        group_index: usize,
        StepParameters { values, transposed }: &StepParameters<'_>,
        features: &[MelFrame],
        pooled: &[f32],
        pooled_delta: &mut [f32],
        gradient: &mut [f32],
    ) {
        let Self { groups, residual_delta, normalized_delta, hidden_delta } = self;
        let Activations { sequence_row_count, blocks, residual, scales, projected } =
            &mut groups[group_index];
        let outputs = pooled.chunks(POOLED_COUNT).zip(pooled_delta.chunks_mut(POOLED_COUNT));
        let sequences = projected.chunks_mut(*sequence_row_count * PROJECTED_COUNT);
        for (rows, (pooled, delta)) in sequences.zip(outputs) {
            pooling::backward(rows, pooled, delta);
        }
        PROJECTION.backward_parameters(residual, projected, gradient);
        PROJECTION.backward_input(transposed, projected, residual_delta);
        rms_norm::backward(residual, scales, residual_delta);

        let sequence_len = *sequence_row_count * CHANNEL_COUNT;
        for (block, kept) in BLOCKS.iter().zip(&*blocks).rev() {
            block.contraction.backward_parameters(&kept.hidden, residual_delta, gradient);
            block.contraction.backward_input(transposed, residual_delta, hidden_delta);
            lanewise!((hidden = kept.hidden) -> (delta = hidden_delta) {
                delta = hidden.simd_gt(0.0).select(delta, hidden);
            });
            block.expansion.backward_parameters(&kept.normalized, hidden_delta, gradient);
            block.expansion.backward_input(transposed, hidden_delta, normalized_delta);
            rms_norm::backward(&kept.normalized, &kept.scales, normalized_delta);
            let deltas =
                normalized_delta.chunks(sequence_len).zip(residual_delta.chunks_mut(sequence_len));
            for (input, (delta, input_delta)) in kept.input.chunks(sequence_len).zip(deltas) {
                block.depthwise.backward(values, input, delta, input_delta, gradient);
            }
        }
        let sequences = features.chunks(features.len() / GROUP_CROP_COUNT);
        for (sequence, delta) in sequences.zip(residual_delta.chunks(sequence_len)) {
            STEM.backward_parameters(sequence.as_flattened(), delta, gradient);
        }
    }
}

#[cfg(test)]
mod tests {
    use clearband_core::Random;
    use clearband_core::simd::{at_every_level, dot};
    use clearband_nn::Role;

    use super::*;
    use crate::embedding::network::{
        POOLED_MEAN, POOLED_SCALE, initialize_parameters, list_tensors,
    };

    #[test]
    fn every_tensors_gradient_matches_finite_differences() {
        const FRAME_COUNT: usize = 19;
        let mut random = Random::new(1);
        let mut parameters = initialize_parameters(&mut random);
        for tensor in list_tensors().iter().filter(|tensor| tensor.role == Role::Bias) {
            parameters[tensor.range()].fill_with(|| 0.1 * random.normal());
        }
        let labels = [0, 1, 2, 3, 4, 0, 1, 2];
        let features = Vec::from_iter(
            (0..labels.len() * FRAME_COUNT).map(|_| std::array::from_fn(|_| random.normal())),
        );
        let centres = [(); 5].map(|()| std::array::from_fn(|_| 0.08 * random.normal()));
        let classes = SampledClasses::draw(&centres, &labels, 0.1, &mut random);
        let mut workspace = Workspace::new(labels.len(), FRAME_COUNT);
        at_every_level(|| {
            let mut evaluate = |parameters: &[f32]| {
                workspace.compute_gradient(
                    &StepParameters::new(parameters),
                    &classes,
                    &features,
                    &labels,
                )
            };
            let gradient = evaluate(&parameters).gradient;
            for tensor in list_tensors() {
                let direction = &gradient[tensor.range()];
                let norm = dot(direction, direction).sqrt();
                // Batch norm cancels the output's bias, and running statistics are not in the loss.
                if [OUTPUT.bias, POOLED_MEAN, POOLED_SCALE].contains(&tensor) {
                    assert!(norm < 1e-3, "{}: {norm}", tensor.name);
                    continue;
                }
                // A step along the gradient that should change the loss by 0.02 each way.
                let [lower, higher] = [-0.02, 0.02].map(|change| {
                    let mut moved = parameters.clone();
                    for (value, slope) in moved[tensor.range()].iter_mut().zip(direction) {
                        *value += change * slope / (norm * norm);
                    }
                    evaluate(&moved).loss
                });
                let ratio = (higher - lower) / 0.04;
                assert!((ratio - 1.0).abs() < 0.02, "{}: {ratio} times the gradient", tensor.name);
            }
        });
    }
}
