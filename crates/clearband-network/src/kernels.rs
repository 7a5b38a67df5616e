//! The two matrix products of the network, and its activation.

use clearband_core::simd::prelude::*;
use clearband_core::vectorized;

pub(crate) const BANDS: usize = 32;
/// One value for each band. The bands share their weights, so they are the lanes of the vectors.
pub(crate) type Row = [f32; BANDS];

/// A cache line of values.
#[derive(Clone, Copy, Debug)]
#[repr(C, align(64))]
pub(crate) struct Line<T = f32>(pub(crate) [T; BLOCK]);

#[inline(always)]
pub(crate) fn load<S: Simd>(simd: S, block: &[f32; BLOCK]) -> f32x16<S> {
    f32x16::load_array_ref(simd, block)
}

/// tanh x within 2e-4, by its [7/6] Padé approximant: one division, and no exponential.
#[inline(always)]
pub(crate) fn tanh<S: Simd, V: VectorMath<S>>(x: V) -> V {
    let x = x.max(-4.8).min(4.8);
    let square = x * x;
    x * square.polynomial([135_135.0, 17_325.0, 378.0, 1.0])
        / square.polynomial([135_135.0, 62_370.0, 3_150.0, 28.0])
}

/// σ(2x), from 0 to 1.
#[inline(always)]
pub(crate) fn gate<S: Simd, V: VectorMath<S>>(x: V) -> V {
    tanh(x).mul_add(0.5, 0.5)
}

/// Adds Σᵢ `weights[i][o]` `inputs[i]` to each row o of `outputs`.
pub(crate) fn add_band_product<const I: usize, const O: usize>(
    weights: &[[f32; O]; I],
    inputs: &[Row; I],
    outputs: &mut [Row; O],
) {
    vectorized!(simd => add_band_tiles(simd, weights, inputs, None, outputs));
}

/// Writes that sum plus the `biases`, which is quicker than adding it to a copy of them.
pub(crate) fn band_layer<const I: usize, const O: usize>(
    weights: &[[f32; O]; I],
    biases: &[Row; O],
    inputs: &[Row; I],
    outputs: &mut [Row; O],
) {
    vectorized!(simd => add_band_tiles(simd, weights, inputs, Some(biases), outputs));
}

/// As many outputs at once as the registers hold sums for.
#[inline(always)]
fn add_band_tiles<S: Simd, const I: usize, const O: usize>(
    simd: S,
    weights: &[[f32; O]; I],
    inputs: &[Row; I],
    biases: Option<&[Row; O]>,
    outputs: &mut [Row; O],
) {
    if const { O.is_multiple_of(8) && S::f32s::LEN == BLOCK } {
        add_tiles::<S, I, O, 8>(simd, weights, inputs, biases, outputs);
    } else if const { O.is_multiple_of(4) } {
        add_tiles::<S, I, O, 4>(simd, weights, inputs, biases, outputs);
    } else {
        add_tiles::<S, I, O, O>(simd, weights, inputs, biases, outputs);
    }
}

#[inline(always)]
fn add_tiles<S: Simd, const I: usize, const O: usize, const HEIGHT: usize>(
    simd: S,
    weights: &[[f32; O]; I],
    inputs: &[Row; I],
    biases: Option<&[Row; O]>,
    outputs: &mut [Row; O],
) {
    let lanes = S::f32s::LEN;
    for (tile, outputs) in outputs.as_chunks_mut::<HEIGHT>().0.iter_mut().enumerate() {
        for pair in 0..BANDS / (2 * lanes) {
            let place = |half: usize| (2 * pair + half) * lanes..(2 * pair + half + 1) * lanes;
            let mut sums = [[S::f32s::splat(simd, 0.0); 2]; HEIGHT];
            let starts = biases.map_or(&*outputs, |biases| &biases.as_chunks::<HEIGHT>().0[tile]);
            for o in 0..HEIGHT {
                for half in 0..2 {
                    sums[o][half] = S::f32s::from_slice(simd, &starts[o][place(half)]);
                }
            }
            for (weights, input) in weights.iter().zip(inputs) {
                let weights = &weights.as_chunks::<HEIGHT>().0[tile];
                let low = S::f32s::from_slice(simd, &input[place(0)]);
                let high = S::f32s::from_slice(simd, &input[place(1)]);
                for o in 0..HEIGHT {
                    sums[o] =
                        [low.mul_add(weights[o], sums[o][0]), high.mul_add(weights[o], sums[o][1])];
                }
            }
            for o in 0..HEIGHT {
                for half in 0..2 {
                    sums[o][half].store_slice(&mut outputs[o][place(half)]);
                }
            }
        }
    }
}

/// The outputs that lie together in a [`Dense`].
const PANEL: usize = 4 * BLOCK;

/// A matrix in bfloat16. Each weight is used once a frame, so the time goes into fetching them, and
/// half the bytes take half the time.
#[derive(Clone, Debug)]
pub(crate) struct Dense {
    /// By panel, then by pair of inputs. A word has the even input's weight in its lower half.
    words: Vec<[Line<u32>; PANEL / BLOCK]>,
}

impl Dense {
    /// For an even number of `inputs`, and whole panels of `outputs`.
    pub(crate) fn new(inputs: usize, outputs: usize, weight: impl Fn(usize, usize) -> f32) -> Self {
        let rounded = |input, output| (weight(input, output).to_bits() + 0x8000) >> 16;
        let pairs =
            (0..outputs / PANEL).flat_map(|panel| (0..inputs / 2).map(move |pair| (panel, pair)));
        let words = pairs.map(|(panel, pair)| {
            std::array::from_fn(|line| {
                Line(std::array::from_fn(|lane| {
                    let output = panel * PANEL + line * BLOCK + lane;
                    rounded(2 * pair, output) | rounded(2 * pair + 1, output) << 16
                }))
            })
        });
        Self { words: words.collect() }
    }

    pub(crate) fn of<const I: usize, const O: usize>(weights: &[[f32; O]; I]) -> Self {
        Self::new(I, O, |input, output| weights[input][output])
    }

    /// Adds the product of `inputs` and this matrix to `outputs`.
    pub(crate) fn add_product(&self, inputs: &[f32], outputs: &mut [f32]) {
        let (pairs, _) = inputs.as_chunks::<2>();
        let panels = self.words.chunks_exact(pairs.len()).zip(outputs.as_chunks_mut().0);
        vectorized!(simd => {
            for (words, outputs) in panels {
                add_panel(simd, words, pairs, outputs);
            }
        });
    }
}

#[inline(always)]
fn add_panel<S: Simd>(
    simd: S,
    words: &[[Line<u32>; PANEL / BLOCK]],
    pairs: &[[f32; 2]],
    outputs: &mut [f32; PANEL],
) {
    let (lanes, zero) = (S::f32s::LEN, S::f32s::splat(simd, 0.0));
    for pass in 0..PANEL / (4 * lanes) {
        let start = |column: usize| (4 * pass + column) * lanes;
        let (mut even, mut odd) = ([zero; 4], [zero; 4]);
        for (words, &[even_input, odd_input]) in words.iter().zip(pairs) {
            for column in 0..4 {
                let (line, lane) = (start(column) / BLOCK, start(column) % BLOCK);
                let both = S::u32s::from_slice(simd, &words[line].0[lane..lane + lanes]);
                let (low, high): (S::f32s, S::f32s) =
                    ((both << 16).bitcast(), (both & 0xffff_0000).bitcast());
                even[column] = low.mul_add(even_input, even[column]);
                odd[column] = high.mul_add(odd_input, odd[column]);
            }
        }
        for column in 0..4 {
            let place = &mut outputs[start(column)..][..lanes];
            (S::f32s::from_slice(simd, place) + even[column] + odd[column]).store_slice(place);
        }
    }
}
