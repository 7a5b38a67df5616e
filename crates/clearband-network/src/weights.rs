//! The network's sizes, and where each tensor lies among its weights.

use clearband_core::simd::{Aligned, BLOCK};
use clearband_nn::{Role, Tensor};

use crate::features::{BIN_FEATURES, OWN_FEATURES, SHARED_FEATURES, SPECTRUM_FEATURES};
use crate::kernels::BANDS;

/// The sizes of the two recurrent layers.
pub(crate) const SPECTRUM_UNITS: usize = 64;
pub(crate) const BAND_UNITS: usize = 16;
/// What the whole spectrum tells each band.
pub(crate) const CONTEXT: usize = 4;
pub(crate) const BAND_INPUTS: usize = CONTEXT + 3 * SHARED_FEATURES + OWN_FEATURES;
/// A band gives its bins an offset, and a weight for each of their features.
pub(crate) const COEFFICIENTS: usize = 1 + BIN_FEATURES;

/// A matrix with a row for each input and a column for each output. A band layer's bias has a row
/// for each output and a column for each band.
#[derive(Clone, Copy)]
pub(crate) struct SizedTensor<const ROWS: usize, const COLUMNS: usize> {
    start: usize,
}

macro_rules! tensors {
    ($($tensor:ident = $name:literal $role:ident [$rows:expr, $columns:expr],)+) => {
        tensors!(@layout 0; $($tensor [$rows, $columns])+);
        pub(crate) const TENSORS: &[Tensor] = &[$(Tensor {
            name: $name,
            shape: [$rows, $columns],
            role: Role::$role,
            start: $tensor.start,
        }),+];
    };
    (@layout $start:expr; $tensor:ident [$rows:expr, $columns:expr] $($rest:tt)*) => {
        pub(crate) const $tensor: SizedTensor<{ $rows }, { $columns }> = SizedTensor { start: $start };
        tensors!(@layout $tensor.start + usize::next_multiple_of($rows * $columns, BLOCK); $($rest)*);
    };
    (@layout $end:expr;) => {
        #[cfg(any(test, feature = "train"))]
        const LEN: usize = $end;
    };
}

tensors! {
    EMBEDDING = "spectrum.embedding" Hidden [SPECTRUM_FEATURES, SPECTRUM_UNITS],
    EMBEDDING_BIAS = "spectrum.embedding.bias" Bias [1, SPECTRUM_UNITS],
    SPECTRUM_INPUT = "spectrum.gru.input" Hidden [SPECTRUM_UNITS, 3 * SPECTRUM_UNITS],
    SPECTRUM_RECURRENT = "spectrum.gru.recurrent" Hidden [SPECTRUM_UNITS, 3 * SPECTRUM_UNITS],
    SPECTRUM_BIAS = "spectrum.gru.bias" Bias [4, SPECTRUM_UNITS],
    SPEECH = "speech" Elementwise [1, SPECTRUM_UNITS],
    SPEECH_BIAS = "speech.bias" Bias [1, 1],
    CONTEXT_WEIGHTS = "context" Hidden [SPECTRUM_UNITS, CONTEXT * BANDS],
    HIDDEN = "band.hidden" Hidden [BAND_INPUTS, BAND_UNITS],
    HIDDEN_BIAS = "band.hidden.bias" Bias [BAND_UNITS, BANDS],
    BAND_INPUT = "band.gru.input" Hidden [BAND_UNITS, 3 * BAND_UNITS],
    BAND_RECURRENT = "band.gru.recurrent" Hidden [BAND_UNITS, 3 * BAND_UNITS],
    BAND_BIAS = "band.gru.bias" Bias [4 * BAND_UNITS, BANDS],
    FROM_HIDDEN = "coefficients.hidden" Elementwise [BAND_UNITS, COEFFICIENTS],
    FROM_STATE = "coefficients.state" Elementwise [BAND_UNITS, COEFFICIENTS],
    COEFFICIENT_BIAS = "coefficients.bias" Bias [COEFFICIENTS, BANDS],
}

/// A value for every weight: the weights themselves, or a gradient.
#[derive(Clone, Debug)]
pub(crate) struct Weights(pub(crate) Aligned);

impl Weights {
    #[cfg(any(test, feature = "train"))]
    pub(crate) fn zeros() -> Self {
        Self(Aligned::zeros(LEN))
    }

    #[inline(always)]
    pub(crate) fn get<const R: usize, const C: usize>(
        &self,
        tensor: SizedTensor<R, C>,
    ) -> &[[f32; C]; R] {
        self.0[tensor.start..].as_chunks().0.first_chunk().expect("the tensor lies inside")
    }

    #[cfg(feature = "train")]
    #[inline(always)]
    pub(crate) fn get_mut<const R: usize, const C: usize>(
        &mut self,
        tensor: SizedTensor<R, C>,
    ) -> &mut [[f32; C]; R] {
        self.0[tensor.start..].as_chunks_mut().0.first_chunk_mut().expect("the tensor lies inside")
    }
}

/// Small random matrices, and a gain that starts out rising with the SNR.
#[cfg(feature = "train")]
pub(crate) fn initialize_weights(random: &mut clearband_core::Random) -> Weights {
    let mut weights = Weights::zeros();
    for tensor in TENSORS {
        let limit = match tensor.role {
            Role::Hidden => (tensor.shape[0] as f32).sqrt().recip(),
            Role::Elementwise => 0.1,
            Role::Bias => continue,
        };
        weights.0[tensor.range()].fill_with(|| random.between(-limit, limit));
    }
    for (row, value) in weights.get_mut(COEFFICIENT_BIAS).iter_mut().zip([-0.5, 0.5, 0.5]) {
        row.fill(value);
    }
    weights
}
