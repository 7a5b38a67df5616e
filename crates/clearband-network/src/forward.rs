//! The forward pass, for the detector and the trainer alike.
//!
//! 1. The whole spectrum: a dense layer and a GRU, which give the speech probability and a context
//!    for each band.
//! 2. Each band, with shared weights: a dense layer and a GRU, which give five coefficients.
//! 3. Each bin: the gain is σ(2 (a + w₁ R + w₂ Rs + w₃ F + w₄ H)), with the coefficients
//!    interpolated.

use std::sync::Arc;

use clearband_core::lanewise;
use clearband_core::simd::dot;

use crate::bands::Triangles;
use crate::features::{Features, SHARED_FEATURES};
use crate::grid::{BINS, Bins};
use crate::kernels::{BANDS, Dense, Row, add_band_product, band_layer, gate, tanh};
use crate::weights::*;

/// -40 dB.
pub(crate) const LEAST_GAIN: f32 = 0.01;

/// The weights, laid out for the forward pass.
#[derive(Debug)]
pub(crate) struct Layers {
    pub(crate) weights: Weights,
    pub(crate) triangles: Arc<Triangles<BANDS>>,
    embedding: Dense,
    input: Dense,
    recurrent: Dense,
    context: Dense,
}

/// What the two GRUs remember.
#[derive(Clone, Copy, Debug)]
#[repr(C, align(64))]
pub(crate) struct State {
    pub(crate) spectrum: [f32; SPECTRUM_UNITS],
    pub(crate) bands: [Row; BAND_UNITS],
}

impl State {
    pub(crate) const ZERO: Self =
        Self { spectrum: [0.0; SPECTRUM_UNITS], bands: [[0.0; BANDS]; BAND_UNITS] };
}

/// Every layer's output for one frame.
#[derive(Clone, Debug)]
#[repr(C, align(64))]
pub(crate) struct Activations {
    pub(crate) embedding: [f32; SPECTRUM_UNITS],
    pub(crate) spectrum_gates: [[f32; SPECTRUM_UNITS]; 4],
    pub(crate) band_inputs: [Row; BAND_INPUTS],
    pub(crate) hidden: [Row; BAND_UNITS],
    pub(crate) band_gates: [Row; 4 * BAND_UNITS],
    pub(crate) state: State,
    pub(crate) gain: Bins,
    pub(crate) speech_probability: f32,
}

impl Activations {
    pub(crate) const ZERO: Self = Self {
        embedding: [0.0; SPECTRUM_UNITS],
        spectrum_gates: [[0.0; SPECTRUM_UNITS]; 4],
        band_inputs: [[0.0; BANDS]; BAND_INPUTS],
        hidden: [[0.0; BANDS]; BAND_UNITS],
        band_gates: [[0.0; BANDS]; 4 * BAND_UNITS],
        state: State::ZERO,
        gain: [0.0; BINS],
        speech_probability: 0.0,
    };
}

/// Room for the coefficients of each bin.
#[derive(Clone, Debug)]
#[repr(C, align(64))]
pub(crate) struct Scratch(pub(crate) [Bins; COEFFICIENTS]);

impl Scratch {
    pub(crate) const ZERO: Self = Self([[0.0; BINS]; COEFFICIENTS]);
}

impl Layers {
    pub(crate) fn new(weights: Weights, triangles: Arc<Triangles<BANDS>>) -> Self {
        Self {
            embedding: Dense::of(weights.get(EMBEDDING)),
            input: Dense::of(weights.get(SPECTRUM_INPUT)),
            recurrent: Dense::of(weights.get(SPECTRUM_RECURRENT)),
            context: Dense::of(weights.get(CONTEXT_WEIGHTS)),
            weights,
            triangles,
        }
    }

    /// Takes a frame's `features` and the state `before` it, and works out the rest.
    pub(crate) fn forward(
        &self,
        features: &Features,
        before: &State,
        now: &mut Activations,
        scratch: &mut Scratch,
    ) {
        self.whole_spectrum(features, before, now);
        self.each_band(features, before, now);
        self.each_bin(features, now, scratch);
    }

    /// Step 1.
    pub(crate) fn whole_spectrum(
        &self,
        features: &Features,
        before: &State,
        now: &mut Activations,
    ) {
        let weights = &self.weights;
        now.embedding = weights.get(EMBEDDING_BIAS)[0];
        self.embedding.add_product(&features.spectrum, &mut now.embedding);
        lanewise!(() -> (embedding = now.embedding) { embedding = tanh(embedding) });

        now.spectrum_gates = *weights.get(SPECTRUM_BIAS);
        self.input.add_product(&now.embedding, now.spectrum_gates[..3].as_flattened_mut());
        self.recurrent.add_product(&before.spectrum, now.spectrum_gates[1..].as_flattened_mut());
        gru(now.spectrum_gates.as_flattened_mut(), &before.spectrum, &mut now.state.spectrum);

        let log_odds =
            dot(&weights.get(SPEECH)[0], &now.state.spectrum) + weights.get(SPEECH_BIAS)[0][0];
        now.speech_probability = (1.0 + (-log_odds).min(30.0).exp()).recip();
    }

    /// Step 2, up to the GRU.
    fn each_band(&self, features: &Features, before: &State, now: &mut Activations) {
        let weights = &self.weights;
        let (context, rest) = now.band_inputs.split_at_mut(CONTEXT);
        let (shared, own) = rest.split_at_mut(3 * SHARED_FEATURES);
        context.fill([0.0; BANDS]);
        self.context.add_product(&now.state.spectrum, context.as_flattened_mut());
        for ([below, at, above], row) in shared.as_chunks_mut().0.iter_mut().zip(&features.shared) {
            // The outermost bands lack a neighbour, and keep a 0 in its place.
            below[1..].copy_from_slice(&row[..BANDS - 1]);
            above[..BANDS - 1].copy_from_slice(&row[1..]);
            *at = *row;
        }
        own.copy_from_slice(&features.own);

        band_layer(
            weights.get(HIDDEN),
            weights.get(HIDDEN_BIAS),
            &now.band_inputs,
            &mut now.hidden,
        );
        lanewise!(() -> (hidden = now.hidden.as_flattened_mut()) { hidden = hidden.max(0.0) });

        let (biases, last_biases) =
            weights.get(BAND_BIAS).split_first_chunk().expect("three parts of four");
        let (from_input, recalled) =
            now.band_gates.split_first_chunk_mut().expect("three parts of four");
        band_layer(weights.get(BAND_INPUT), biases, &now.hidden, from_input);
        recalled.copy_from_slice(last_biases);
        let from_state = now.band_gates.last_chunk_mut().expect("three parts of four");
        add_band_product(weights.get(BAND_RECURRENT), &before.bands, from_state);
        gru(
            now.band_gates.as_flattened_mut(),
            before.bands.as_flattened(),
            now.state.bands.as_flattened_mut(),
        );
    }

    /// The coefficients, and step 3.
    fn each_bin(&self, features: &Features, now: &mut Activations, Scratch(spread): &mut Scratch) {
        let mut coefficients = *self.weights.get(COEFFICIENT_BIAS);
        add_band_product(self.weights.get(FROM_HIDDEN), &now.hidden, &mut coefficients);
        add_band_product(self.weights.get(FROM_STATE), &now.state.bands, &mut coefficients);
        self.triangles.spread(&coefficients, spread);
        let ([a, w1, w2, w3, w4], [r, rs, f, h]) = (spread, &features.bins);
        lanewise!((a, w1, w2, w3, w4, r, rs, f, h) -> (gain = now.gain) {
            let log_odds = w1.mul_add(r, w2.mul_add(rs, w3.mul_add(f, w4.mul_add(h, a))));
            gain = gate(log_odds).mul_add(1.0 - LEAST_GAIN, LEAST_GAIN);
        });
    }
}

/// The four equal parts of a GRU's gates.
pub(crate) fn quarters(gates: &mut [f32]) -> [&mut [f32]; 4] {
    let mut parts = gates.chunks_exact_mut(gates.len() / 4);
    std::array::from_fn(|_| parts.next().expect("there are four"))
}

/// A gated recurrent unit (Cho and others, 2014): n = tanh(Wₙ x + r Uₙ h), and h moves z of the way
/// to n. The `gates` come in as the sums for Wₙ x, r, z and Uₙ h, and leave as n, r, z and Uₙ h.
fn gru(gates: &mut [f32], before: &[f32], state: &mut [f32]) {
    let [candidate, reset, update, recalled] = quarters(gates);
    // Short loops, as the processor overlaps the turns of those only.
    lanewise!(() -> (reset, update) { (reset, update) = (gate(reset), gate(update)) });
    lanewise!((reset, update, recalled, before) -> (candidate, state) {
        candidate = tanh(reset.mul_add(recalled, candidate));
        state = before.toward(candidate, update);
    });
}

#[cfg(test)]
mod tests {
    use clearband_core::Random;
    use clearband_core::simd::at_every_level;

    use super::*;
    use crate::Network;

    /// The weights of a tensor for the `inputs`, added to the `biases`.
    fn dense<const O: usize>(
        weights: &[[f32; O]],
        inputs: &[f64],
        biases: impl Fn(usize) -> f32,
    ) -> Vec<f64> {
        let term = |i: usize, o: usize| f64::from(weights[i][o]) * inputs[i];
        (0..O)
            .map(|o| f64::from(biases(o)) + (0..inputs.len()).map(|i| term(i, o)).sum::<f64>())
            .collect()
    }

    fn sigmoid(x: f64) -> f64 {
        1.0 / (1.0 + (-x).exp())
    }

    /// From the sums for n, r and z of the input, and those for r, z and n of the state.
    fn plain_gru(
        input: &[f64],
        recurrent: &[f64],
        last_bias: impl Fn(usize) -> f32,
        state: &[f64],
    ) -> Vec<f64> {
        let units = state.len();
        let unit = |u: usize| {
            let [r, z] = [1, 2].map(|part| {
                sigmoid(2.0 * (input[part * units + u] + recurrent[(part - 1) * units + u]))
            });
            let n = (input[u]
                + r * (recurrent[2 * units + u] + f64::from(last_bias(3 * units + u))))
            .tanh();
            (1.0 - z) * state[u] + z * n
        };
        (0..units).map(unit).collect()
    }

    /// The speech probability and the gains.
    fn reference(weights: &Weights, features: &Features, before: &State) -> (f64, Vec<f64>) {
        let wide = |values: &[f32]| Vec::from_iter(values.iter().copied().map(f64::from));
        let embedding = dense(weights.get(EMBEDDING), &wide(&features.spectrum), |o| {
            weights.get(EMBEDDING_BIAS)[0][o]
        });
        let (bias, state) =
            (|o: usize| weights.get(SPECTRUM_BIAS).as_flattened()[o], wide(&before.spectrum));
        let input = dense(
            weights.get(SPECTRUM_INPUT),
            &Vec::from_iter(embedding.iter().map(|x| x.tanh())),
            bias,
        );
        let state = plain_gru(
            &input,
            &dense(weights.get(SPECTRUM_RECURRENT), &state, |_| 0.0),
            bias,
            &state,
        );
        let speech = dense(&weights.get(SPEECH)[0].map(|weight| [weight]), &state, |_| {
            weights.get(SPEECH_BIAS)[0][0]
        });
        let context = dense(weights.get(CONTEXT_WEIGHTS), &state, |_| 0.0);

        let coefficients = |band: usize| {
            let mut inputs = Vec::from_iter(context.iter().skip(band).step_by(BANDS).copied());
            for row in &features.shared {
                inputs.extend(
                    [band.wrapping_sub(1), band, band + 1]
                        .map(|at| f64::from(*row.get(at).unwrap_or(&0.0))),
                );
            }
            inputs.extend(features.own.map(|row| f64::from(row[band])));
            let hidden = dense(weights.get(HIDDEN), &inputs, |o| weights.get(HIDDEN_BIAS)[o][band]);
            let hidden = Vec::from_iter(hidden.iter().map(|x| x.max(0.0)));
            let (bias, state) = (
                |o: usize| weights.get(BAND_BIAS)[o][band],
                wide(&before.bands.map(|row| row[band])),
            );
            let input = dense(weights.get(BAND_INPUT), &hidden, bias);
            let state = plain_gru(
                &input,
                &dense(weights.get(BAND_RECURRENT), &state, |_| 0.0),
                bias,
                &state,
            );
            let both = [*weights.get(FROM_HIDDEN), *weights.get(FROM_STATE)].concat();
            dense(&both, &[hidden, state].concat(), |o| weights.get(COEFFICIENT_BIAS)[o][band])
        };
        let gain = |bin: usize| {
            let place = 31.0 * (bin as f64 * 31.25 / 700.0).ln_1p() / (8_000.0_f64 / 700.0).ln_1p();
            let [below, above] = [0, 1].map(|step| coefficients(place as usize + step));
            let value = |k: usize| if k == 0 { 1.0 } else { f64::from(features.bins[k - 1][bin]) };
            let sum: f64 = (0..COEFFICIENTS)
                .map(|k| value(k) * (below[k] + place.fract() * (above[k] - below[k])))
                .sum();
            0.01 + 0.99 * sigmoid(2.0 * sum)
        };
        (sigmoid(speech[0]), (0..BINS).map(gain).collect())
    }

    #[test]
    fn the_forward_pass_matches_a_plain_one_in_f64() {
        let mut weights = Network::default().0.weights.clone();
        weights
            .0
            .iter_mut()
            .for_each(|weight| *weight = f32::from_bits(weight.to_bits() & 0xffff_0000));
        let (mut features, mut before, mut random) = (Features::ZERO, State::ZERO, Random::new(1));
        let Features { bins, shared, own, spectrum } = &mut features;
        let rows =
            [shared.as_flattened_mut(), own.as_flattened_mut(), before.bands.as_flattened_mut()];
        for values in
            rows.into_iter().chain([bins.as_flattened_mut(), spectrum, &mut before.spectrum])
        {
            values.fill_with(|| random.between(-0.5, 0.5));
        }
        let (speech, gains) = reference(&weights, &features, &before);
        assert!(gains.iter().filter(|gain| (0.05..0.95).contains(*gain)).count() > 10);
        at_every_level(|| {
            let (layers, mut now) =
                (Layers::new(weights.clone(), Arc::new(Triangles::new())), Activations::ZERO);
            layers.forward(&features, &before, &mut now, &mut { Scratch::ZERO });
            assert!((f64::from(now.speech_probability) - speech).abs() < 1e-3);
            assert!(
                now.gain
                    .iter()
                    .zip(&gains)
                    .all(|(&gain, plain)| (f64::from(gain) - plain).abs() < 1e-3)
            );
        });
    }
}
