//! Back-propagation through time: the forward pass, last step first.

use clearband_core::simd::prelude::*;
use clearband_core::{lanewise, vectorized};

use super::frame::Frame;
use crate::forward::{LEAST_GAIN, Layers, Scratch, State, quarters};
use crate::grid::Bins;
use crate::kernels::{BANDS, Dense, Row, add_band_product, load};
use crate::weights::*;

/// The weights' gradients are summed over this many frames at once, which stay in the cache.
const CHUNK: usize = 16;

/// The matrices that carry slopes from a layer's outputs to its inputs.
pub(super) struct Transposed {
    input: Dense,
    recurrent: Dense,
    context: Dense,
    hidden_to_context: [[f32; CONTEXT]; BAND_UNITS],
    band_input: [[f32; BAND_UNITS]; 3 * BAND_UNITS],
    band_recurrent: [[f32; BAND_UNITS]; 3 * BAND_UNITS],
    to_hidden: [[f32; BAND_UNITS]; COEFFICIENTS],
    to_state: [[f32; BAND_UNITS]; COEFFICIENTS],
}

impl Transposed {
    pub(super) fn new(weights: &Weights) -> Self {
        fn dense<const I: usize, const O: usize>(weights: &[[f32; O]; I]) -> Dense {
            Dense::new(O, I, |output, input| weights[input][output])
        }
        /// For the first `I` inputs.
        fn band<const I: usize, const O: usize>(weights: &[[f32; O]]) -> [[f32; I]; O] {
            std::array::from_fn(|output| std::array::from_fn(|input| weights[input][output]))
        }
        Self {
            input: dense(weights.get(SPECTRUM_INPUT)),
            recurrent: dense(weights.get(SPECTRUM_RECURRENT)),
            context: dense(weights.get(CONTEXT_WEIGHTS)),
            hidden_to_context: band(weights.get(HIDDEN)),
            band_input: band(weights.get(BAND_INPUT)),
            band_recurrent: band(weights.get(BAND_RECURRENT)),
            to_hidden: band(weights.get(FROM_HIDDEN)),
            to_state: band(weights.get(FROM_STATE)),
        }
    }
}

/// The loss's slope in the sums of each layer, for one frame.
#[derive(Clone)]
#[repr(C, align(64))]
struct Deltas {
    embedding: [f32; SPECTRUM_UNITS],
    spectrum_gates: [[f32; SPECTRUM_UNITS]; 4],
    context: [Row; CONTEXT],
    hidden: [Row; BAND_UNITS],
    band_gates: [Row; 4 * BAND_UNITS],
    coefficients: [Row; COEFFICIENTS],
    speech: f32,
}

pub(super) struct Backward {
    chunk: Vec<Deltas>,
    scratch: Scratch,
}

impl Backward {
    pub(super) fn new() -> Self {
        let zero = Deltas {
            embedding: [0.0; SPECTRUM_UNITS],
            spectrum_gates: [[0.0; SPECTRUM_UNITS]; 4],
            context: [[0.0; BANDS]; CONTEXT],
            hidden: [[0.0; BANDS]; BAND_UNITS],
            band_gates: [[0.0; BANDS]; 4 * BAND_UNITS],
            coefficients: [[0.0; BANDS]; COEFFICIENTS],
            speech: 0.0,
        };
        Self { chunk: vec![zero; CHUNK], scratch: Scratch::ZERO }
    }

    /// The gradient over `frames`. For each, `slopes` writes the loss's slope in its gains
    /// and returns that in its log odds of speech.
    pub(super) fn run(
        &mut self,
        layers: &Layers,
        transposed: &Transposed,
        frames: &[Frame],
        first_state: &State,
        slopes: impl Fn(&Frame, &mut Bins) -> f32,
    ) -> Weights {
        let (mut gradient, mut carried) = (Weights::zeros(), State::ZERO);
        let before = |index: usize| {
            index.checked_sub(1).map_or(first_state, |last| &frames[last].activations.state)
        };
        for (start, chunk) in (0..frames.len()).step_by(CHUNK).zip(frames.chunks(CHUNK)).rev() {
            for (offset, (frame, deltas)) in chunk.iter().zip(&mut self.chunk).enumerate().rev() {
                deltas.speech = slopes(frame, &mut self.scratch.0[0]);
                each_bin(layers, frame, &mut self.scratch, deltas);
                each_band(transposed, frame, before(start + offset), &mut carried, deltas);
                whole_spectrum(
                    layers,
                    transposed,
                    frame,
                    before(start + offset),
                    &mut carried,
                    deltas,
                );
                add_to_biases(&mut gradient, frame, deltas);
            }
            let steps = (start..)
                .zip(chunk)
                .zip(&self.chunk)
                .map(|((index, frame), deltas)| (frame, before(index), deltas));
            add_to_matrices(&mut gradient, &Vec::from_iter(steps));
        }
        gradient
    }
}

/// The first of `scratch` comes in as the slope in each gain.
fn each_bin(layers: &Layers, frame: &Frame, Scratch(scratch): &mut Scratch, deltas: &mut Deltas) {
    let ([a, w1, w2, w3, w4], [r, rs, f, h]) = (scratch, &frame.features.bins);
    lanewise!((gain = frame.activations.gain, r, rs, f, h) -> (a, w1, w2, w3, w4) {
        a *= (gain - LEAST_GAIN) * (-gain + 1.0) * (2.0 / (1.0 - LEAST_GAIN));
        (w1, w2, w3, w4) = (a * r, a * rs, a * f, a * h);
    });
    deltas.coefficients = layers.triangles.sum([a, w1, w2, w3, w4]);
}

/// `carried` is the slope in the state: after this frame when it comes in, and before it afterwards.
fn each_band(
    transposed: &Transposed,
    frame: &Frame,
    before: &State,
    carried: &mut State,
    deltas: &mut Deltas,
) {
    let now = &frame.activations;
    add_band_product(&transposed.to_state, &deltas.coefficients, &mut carried.bands);
    gru(
        now.band_gates.as_flattened(),
        before.bands.as_flattened(),
        carried.bands.as_flattened_mut(),
        deltas.band_gates.as_flattened_mut(),
    );
    add_band_product(
        &transposed.band_recurrent,
        from_state(&deltas.band_gates),
        &mut carried.bands,
    );

    deltas.hidden = [[0.0; BANDS]; BAND_UNITS];
    add_band_product(&transposed.to_hidden, &deltas.coefficients, &mut deltas.hidden);
    add_band_product(&transposed.band_input, from_input(&deltas.band_gates), &mut deltas.hidden);
    lanewise!((hidden = now.hidden.as_flattened()) -> (delta = deltas.hidden.as_flattened_mut()) {
        delta = hidden.simd_gt(0.0).select(delta, hidden);
    });
    deltas.context = [[0.0; BANDS]; CONTEXT];
    add_band_product(&transposed.hidden_to_context, &deltas.hidden, &mut deltas.context);
}

fn whole_spectrum(
    layers: &Layers,
    transposed: &Transposed,
    frame: &Frame,
    before: &State,
    carried: &mut State,
    deltas: &mut Deltas,
) {
    let (now, speech) = (&frame.activations, deltas.speech);
    transposed.context.add_product(deltas.context.as_flattened(), &mut carried.spectrum);
    lanewise!((weight = layers.weights.get(SPEECH)[0]) -> (carried = carried.spectrum) { carried += weight * speech });
    gru(
        now.spectrum_gates.as_flattened(),
        &before.spectrum,
        &mut carried.spectrum,
        deltas.spectrum_gates.as_flattened_mut(),
    );
    transposed
        .recurrent
        .add_product(deltas.spectrum_gates[1..].as_flattened(), &mut carried.spectrum);

    deltas.embedding = [0.0; SPECTRUM_UNITS];
    transposed.input.add_product(deltas.spectrum_gates[..3].as_flattened(), &mut deltas.embedding);
    lanewise!((embedding = now.embedding) -> (delta = deltas.embedding) { delta *= embedding.mul_add(-embedding, 1.0) });
}

fn from_input(gates: &[Row; 4 * BAND_UNITS]) -> &[Row; 3 * BAND_UNITS] {
    gates.first_chunk().expect("three parts of four")
}

fn from_state(gates: &[Row; 4 * BAND_UNITS]) -> &[Row; 3 * BAND_UNITS] {
    gates.last_chunk().expect("three parts of four")
}

/// From the slope in a GRU's new state to that in the sums of its `gates`. What passes straight to the
/// old state stays in `carried`.
fn gru(gates: &[f32], before: &[f32], carried: &mut [f32], deltas: &mut [f32]) {
    let [candidate, reset, update, recalled] =
        std::array::from_fn(|part| &gates[part * before.len()..][..before.len()]);
    let [d_candidate, d_reset, d_update, d_recalled] = quarters(deltas);
    lanewise!((candidate, reset, update, recalled, before) -> (carried, d_candidate, d_reset, d_update, d_recalled) {
        let taken = carried * update;
        d_update = taken * (candidate - before) * update.mul_add(-2.0, 2.0);
        d_candidate = taken * candidate.mul_add(-candidate, 1.0);
        d_recalled = d_candidate * reset;
        d_reset = d_recalled * recalled * reset.mul_add(-2.0, 2.0);
        carried -= taken;
    });
}

fn add_to_biases(gradient: &mut Weights, frame: &Frame, deltas: &Deltas) {
    let add = |sum: &mut [f32], values: &[f32], scale: f32| lanewise!((values) -> (sum) { sum = values.mul_add(scale, sum) });
    add(gradient.get_mut(EMBEDDING_BIAS).as_flattened_mut(), &deltas.embedding, 1.0);
    add(
        gradient.get_mut(SPECTRUM_BIAS).as_flattened_mut(),
        deltas.spectrum_gates.as_flattened(),
        1.0,
    );
    add(gradient.get_mut(HIDDEN_BIAS).as_flattened_mut(), deltas.hidden.as_flattened(), 1.0);
    add(gradient.get_mut(BAND_BIAS).as_flattened_mut(), deltas.band_gates.as_flattened(), 1.0);
    add(
        gradient.get_mut(COEFFICIENT_BIAS).as_flattened_mut(),
        deltas.coefficients.as_flattened(),
        1.0,
    );
    add(
        gradient.get_mut(SPEECH).as_flattened_mut(),
        &frame.activations.state.spectrum,
        deltas.speech,
    );
    gradient.get_mut(SPEECH_BIAS)[0][0] += deltas.speech;
}

/// Each step is a frame, the state before it, and its deltas.
fn add_to_matrices(gradient: &mut Weights, steps: &[(&Frame, &State, &Deltas)]) {
    macro_rules! add {
        ($kernel:expr, $tensor:ident, |$frame:pat, $before:pat, $deltas:ident| $pair:expr) => {
            $kernel(
                gradient.get_mut($tensor),
                &Vec::from_iter(steps.iter().map(|&($frame, $before, $deltas)| $pair)),
            )
        };
    }
    fn flat<const N: usize>(values: &[f32]) -> &[f32; N] {
        values.try_into().expect("the tensor's width")
    }
    add!(add_outer_products, EMBEDDING, |frame, _, deltas| (
        &frame.features.spectrum,
        &deltas.embedding
    ));
    add!(add_outer_products, SPECTRUM_INPUT, |frame, _, deltas| (
        &frame.activations.embedding,
        flat(deltas.spectrum_gates[..3].as_flattened())
    ));
    add!(add_outer_products, SPECTRUM_RECURRENT, |_, before, deltas| (
        &before.spectrum,
        flat(deltas.spectrum_gates[1..].as_flattened())
    ));
    add!(add_outer_products, CONTEXT_WEIGHTS, |frame, _, deltas| (
        &frame.activations.state.spectrum,
        flat(deltas.context.as_flattened())
    ));
    add!(add_band_sums::<_, _, 4>, HIDDEN, |frame, _, deltas| (
        &frame.activations.band_inputs,
        &deltas.hidden
    ));
    add!(add_band_sums::<_, _, 4>, BAND_INPUT, |frame, _, deltas| (
        &frame.activations.hidden,
        from_input(&deltas.band_gates)
    ));
    add!(add_band_sums::<_, _, 4>, BAND_RECURRENT, |_, before, deltas| (
        &before.bands,
        from_state(&deltas.band_gates)
    ));
    add!(add_band_sums::<_, _, COEFFICIENTS>, FROM_HIDDEN, |frame, _, deltas| (
        &frame.activations.hidden,
        &deltas.coefficients
    ));
    add!(add_band_sums::<_, _, COEFFICIENTS>, FROM_STATE, |frame, _, deltas| (
        &frame.activations.state.bands,
        &deltas.coefficients
    ));
}

/// Adds Σ xᵢ δₒ over the `pairs` of inputs x and deltas δ, four inputs by four blocks at a time.
fn add_outer_products<const I: usize, const O: usize>(
    sums: &mut [[f32; O]; I],
    pairs: &[(&[f32; I], &[f32; O])],
) {
    vectorized!(simd => {
        for column in 0..O / (4 * BLOCK) {
            for (row, sums) in sums.as_chunks_mut::<4>().0.iter_mut().enumerate() {
                let mut tile = [[f32x16::splat(simd, 0.0); 4]; 4];
                for (inputs, deltas) in pairs {
                    for (j, delta) in deltas.as_chunks().0[4 * column..][..4].iter().enumerate() {
                        for i in 0..4 {
                            tile[i][j] = load(simd, delta).mul_add(inputs[4 * row + i], tile[i][j]);
                        }
                    }
                }
                for (sums, tile) in sums.iter_mut().zip(tile) {
                    for (place, sum) in sums.as_chunks_mut().0[4 * column..].iter_mut().zip(tile) {
                        (load(simd, place) + sum).store_array(place);
                    }
                }
            }
        }
    });
}

/// The same for a band layer, which also sums over the bands: four inputs by `WIDTH` outputs at a time.
fn add_band_sums<const I: usize, const O: usize, const WIDTH: usize>(
    sums: &mut [[f32; O]; I],
    pairs: &[(&[Row; I], &[Row; O])],
) {
    vectorized!(simd => {
        for (row, sums) in sums.as_chunks_mut::<4>().0.iter_mut().enumerate() {
            for column in 0..O / WIDTH {
                let mut tile = [[f32x16::splat(simd, 0.0); WIDTH]; 4];
                for (inputs, deltas) in pairs {
                    let (inputs, deltas) = (&inputs.as_chunks::<4>().0[row], &deltas.as_chunks::<WIDTH>().0[column]);
                    for half in 0..BANDS / BLOCK {
                        for j in 0..WIDTH {
                            let delta = load(simd, &deltas[j].as_chunks().0[half]);
                            for i in 0..4 {
                                tile[i][j] = load(simd, &inputs[i].as_chunks().0[half]).mul_add(delta, tile[i][j]);
                            }
                        }
                    }
                }
                for i in 0..4 {
                    for j in 0..WIDTH {
                        sums[i][WIDTH * column + j] += tile[i][j].reduce_sum();
                    }
                }
            }
        }
    });
}
