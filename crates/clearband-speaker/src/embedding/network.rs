//! The layers from features to pooled statistics, for inference and training alike.
//!
//! 1. A convolution over 5 frames with a stride of 2, to 128 channels.
//! 2. Three residual blocks: x + W₂ max(0, W₁ norm(depthwise(x))).
//! 3. A norm, a projection to 384 features and 16 attention logits, and statistics pooling.
//!
//! The pooled statistics are then standardized and projected to the embedding.

use clearband_core::lanewise;
use clearband_core::simd::Aligned;
use clearband_nn::layers::{DepthwiseConvolution, Linear, pooling, rms_norm};
use clearband_nn::{Role, Tensor};

use super::DIMENSION;
use super::features::{BAND_COUNT, MelFrame};

pub(crate) const STEM_FRAME_COUNT: usize = 5;
const STEM_STRIDE: usize = 2;
pub(crate) const CHANNEL_COUNT: usize = 128;
pub(crate) const HIDDEN_COUNT: usize = 256;
const FEATURE_COUNT: usize = 384;
pub(crate) const PROJECTED_COUNT: usize = FEATURE_COUNT + pooling::HEAD_COUNT;
pub(crate) const POOLED_COUNT: usize = 2 * FEATURE_COUNT;

#[derive(Clone, Copy)]
pub(crate) struct Block {
    pub(crate) depthwise: DepthwiseConvolution,
    pub(crate) expansion: Linear,
    pub(crate) contraction: Linear,
}

macro_rules! linear_after {
    ($previous:expr, $name:expr, $input_count:expr, $output_count:expr) => {{
        let weight = $previous.then($name, [$input_count, $output_count], Role::Hidden);
        let bias = weight.then(concat!($name, ".bias"), [1, $output_count], Role::Bias);
        Linear { weight, bias, input_stride: $input_count }
    }};
}

macro_rules! block_after {
    ($previous:expr, $dilation:literal) => {{
        let name = concat!("block", $dilation, ".depthwise");
        let weight = $previous.then(name, [3, CHANNEL_COUNT], Role::Elementwise);
        let expansion = linear_after!(
            weight,
            concat!("block", $dilation, ".expansion"),
            CHANNEL_COUNT,
            HIDDEN_COUNT
        );
        let contraction = linear_after!(
            expansion.bias,
            concat!("block", $dilation, ".contraction"),
            HIDDEN_COUNT,
            CHANNEL_COUNT
        );
        let depthwise = DepthwiseConvolution { weight, dilation: $dilation };
        Block { depthwise, expansion, contraction }
    }};
}

pub(crate) const STEM: Linear = {
    let weight =
        Tensor::first("stem", [STEM_FRAME_COUNT * BAND_COUNT, CHANNEL_COUNT], Role::Hidden);
    let bias = weight.then("stem.bias", [1, CHANNEL_COUNT], Role::Bias);
    Linear { weight, bias, input_stride: STEM_STRIDE * BAND_COUNT }
};
pub(crate) const BLOCKS: [Block; 3] = {
    let first = block_after!(STEM.bias, 1);
    let second = block_after!(first.contraction.bias, 2);
    [first, second, block_after!(second.contraction.bias, 3)]
};
pub(crate) const PROJECTION: Linear =
    linear_after!(BLOCKS[2].contraction.bias, "projection", CHANNEL_COUNT, PROJECTED_COUNT);
pub(crate) const OUTPUT: Linear = linear_after!(PROJECTION.bias, "output", POOLED_COUNT, DIMENSION);
/// The batch norm's running statistics. They get no gradient.
pub(crate) const POOLED_MEAN: Tensor =
    OUTPUT.bias.then("pooled.mean", [1, POOLED_COUNT], Role::Bias);
pub(crate) const POOLED_SCALE: Tensor =
    POOLED_MEAN.then("pooled.scale", [1, POOLED_COUNT], Role::Bias);

pub(crate) fn list_linear_layers() -> impl Iterator<Item = Linear> {
    let in_blocks = BLOCKS.into_iter().flat_map(|block| [block.expansion, block.contraction]);
    [STEM, PROJECTION, OUTPUT].into_iter().chain(in_blocks)
}

pub(crate) fn list_tensors() -> Vec<Tensor> {
    let linear = list_linear_layers().flat_map(|layer| [layer.weight, layer.bias]);
    let depthwise = BLOCKS.map(|block| block.depthwise.weight);
    linear.chain(depthwise).chain([POOLED_MEAN, POOLED_SCALE]).collect()
}

/// The values that one block's gradient needs.
pub(crate) struct BlockActivations {
    pub(crate) input: Aligned,
    pub(crate) normalized: Aligned,
    pub(crate) scales: Vec<f32>,
    pub(crate) hidden: Aligned,
}

/// The layers' outputs for some sequences of one length.
pub(crate) struct Activations {
    /// The rows of one sequence, after the stem's stride.
    pub(crate) sequence_row_count: usize,
    /// One for each block, or else one that they all overwrite.
    pub(crate) blocks: Vec<BlockActivations>,
    /// The residual stream, and in the end its norm.
    pub(crate) residual: Aligned,
    pub(crate) scales: Vec<f32>,
    pub(crate) projected: Aligned,
}

impl Activations {
    /// For a `frame_count` of at least [`STEM_FRAME_COUNT`].
    pub(crate) fn new(sequence_count: usize, frame_count: usize, kept_block_count: usize) -> Self {
        let sequence_row_count = (frame_count - STEM_FRAME_COUNT) / STEM_STRIDE + 1;
        let row_count = sequence_count * sequence_row_count;
        let allocate = |width: usize| Aligned::zeros(row_count * width);
        let blocks = (0..kept_block_count).map(|_| BlockActivations {
            input: allocate(CHANNEL_COUNT),
            normalized: allocate(CHANNEL_COUNT),
            scales: vec![0.0; row_count],
            hidden: allocate(HIDDEN_COUNT),
        });
        Self {
            sequence_row_count,
            blocks: blocks.collect(),
            residual: allocate(CHANNEL_COUNT),
            scales: vec![0.0; row_count],
            projected: allocate(PROJECTED_COUNT),
        }
    }

    /// Takes the sequences' `features`, one after another, and writes a row of `pooled` for each.
    pub(crate) fn run_forward_pass(
        &mut self,
        parameters: &[f32],
        features: &[MelFrame],
        pooled: &mut [f32],
    ) {
        let Self { sequence_row_count, blocks, residual, scales, projected } = self;
        let sequence_len = *sequence_row_count * CHANNEL_COUNT;
        let sequences = features.chunks(features.len() * POOLED_COUNT / pooled.len());
        for (sequence, output) in sequences.zip(residual.chunks_mut(sequence_len)) {
            STEM.forward(parameters, sequence.as_flattened(), output);
        }
        for (index, block) in BLOCKS.iter().enumerate() {
            let index = index % blocks.len();
            let BlockActivations { input, normalized, scales, hidden } = &mut blocks[index];
            input.copy_from_slice(residual);
            for (input, output) in
                input.chunks(sequence_len).zip(normalized.chunks_mut(sequence_len))
            {
                block.depthwise.forward(parameters, input, output);
            }
            rms_norm::forward(normalized, scales);
            block.expansion.forward(parameters, normalized, hidden);
            lanewise!(() -> (hidden) { hidden = hidden.max(0.0) });
            block.contraction.add_forward(parameters, hidden, residual);
        }
        rms_norm::forward(residual, scales);
        PROJECTION.forward(parameters, residual, projected);
        let sequences = projected.chunks_mut(*sequence_row_count * PROJECTED_COUNT);
        for (rows, pooled) in sequences.zip(pooled.chunks_mut(POOLED_COUNT)) {
            pooling::forward(rows, pooled);
        }
    }
}

/// The embedding of one sequence of at least [`STEM_FRAME_COUNT`] frames of features.
pub(crate) fn run_inference(parameters: &[f32], features: &[MelFrame]) -> super::Vector {
    let (mut pooled, mut embedding) = ([0.0; POOLED_COUNT], [0.0; DIMENSION]);
    Activations::new(1, features.len(), 1).run_forward_pass(parameters, features, &mut pooled);
    let [mean, scale] = [POOLED_MEAN, POOLED_SCALE].map(|tensor| &parameters[tensor.range()]);
    lanewise!((mean, scale) -> (pooled) { pooled = (pooled - mean) * scale });
    OUTPUT.forward(parameters, &pooled, &mut embedding);
    embedding
}

/// Random matrices that keep the activations' variance.
#[cfg(feature = "train")]
pub(crate) fn initialize_parameters(random: &mut clearband_core::Random) -> Aligned {
    let mut parameters = Aligned::zeros(POOLED_SCALE.end());
    for tensor in list_tensors().iter().filter(|tensor| tensor.role != Role::Bias) {
        let deviation = (tensor.shape[0] as f32).sqrt().recip();
        parameters[tensor.range()].fill_with(|| deviation * random.normal());
    }
    parameters[POOLED_SCALE.range()].fill(1.0);
    parameters
}

#[cfg(test)]
mod tests {
    use clearband_core::Random;
    use clearband_core::simd::at_every_level;

    use super::*;
    use crate::EmbeddingModel;

    type Rows = Vec<Vec<f64>>;

    fn run_reference(parameters: &[f32], features: &[MelFrame]) -> Vec<f64> {
        let get = |tensor: Tensor, i: usize, j: usize| {
            f64::from(parameters[tensor.start + i * tensor.shape[1] + j])
        };
        let apply_linear = |layer: Linear, input: &[f64]| -> Vec<f64> {
            let sum =
                |j| input.iter().enumerate().map(|(i, x)| x * get(layer.weight, i, j)).sum::<f64>();
            (0..layer.weight.shape[1]).map(|j| sum(j) + get(layer.bias, 0, j)).collect()
        };
        let normalize = |row: &[f64]| -> Vec<f64> {
            let mean_square = row.iter().map(|x| x * x).sum::<f64>() / row.len() as f64;
            row.iter().map(|x| x / (mean_square + 1e-4).sqrt()).collect()
        };
        let windows = features.windows(5).step_by(2);
        let mut rows: Rows = windows
            .map(|window| {
                apply_linear(STEM, &Vec::from_iter(window.as_flattened().iter().map(|&x| x.into())))
            })
            .collect();
        for (Block { depthwise, expansion, contraction }, dilation) in BLOCKS.into_iter().zip(1..) {
            let input = rows.clone();
            for (t, row) in rows.iter_mut().enumerate() {
                let tap = |k: usize, c: usize| {
                    let source = input.get((t + k * dilation).wrapping_sub(dilation));
                    source.map_or(0.0, |source| source[c] * get(depthwise.weight, k, c))
                };
                let mixed =
                    Vec::from_iter((0..CHANNEL_COUNT).map(|c| tap(0, c) + tap(1, c) + tap(2, c)));
                let hidden = Vec::from_iter(
                    apply_linear(expansion, &normalize(&mixed)).iter().map(|x| x.max(0.0)),
                );
                row.iter_mut()
                    .zip(apply_linear(contraction, &hidden))
                    .for_each(|(x, change)| *x += change);
            }
        }
        let rows: Rows = rows.iter().map(|row| apply_linear(PROJECTION, &normalize(row))).collect();
        let compute_moment = |c: usize, power: i32| {
            let weigh = |row: &Vec<f64>| row[FEATURE_COUNT + c % 16].exp();
            rows.iter().map(|row| weigh(row) * row[c].max(0.0).powi(power)).sum::<f64>()
                / rows.iter().map(weigh).sum::<f64>()
        };
        let means = (0..FEATURE_COUNT).map(|c| compute_moment(c, 1));
        let deviations = (0..FEATURE_COUNT)
            .map(|c| (compute_moment(c, 2) - compute_moment(c, 1).powi(2) + 1e-3).sqrt());
        let pooled = means.chain(deviations).enumerate();
        apply_linear(
            OUTPUT,
            &Vec::from_iter(
                pooled.map(|(c, x)| (x - get(POOLED_MEAN, 0, c)) * get(POOLED_SCALE, 0, c)),
            ),
        )
    }

    #[test]
    fn inference_matches_a_plain_implementation_in_f64() {
        let (model, mut random) = (EmbeddingModel::default(), Random::new(1));
        for frame_count in [STEM_FRAME_COUNT, 8, 37] {
            let features =
                Vec::from_iter((0..frame_count).map(|_| std::array::from_fn(|_| random.normal())));
            let expected = run_reference(&model.parameters, &features);
            let tolerance = 1e-3 * expected.iter().fold(0.0, |peak, x| x.abs().max(peak));
            at_every_level(|| {
                for (value, expected) in
                    run_inference(&model.parameters, &features).iter().zip(&expected)
                {
                    assert!(
                        (f64::from(*value) - expected).abs() < tolerance,
                        "{value}, not {expected}"
                    );
                }
            });
        }
    }
}
