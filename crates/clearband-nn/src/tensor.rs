//! Where each tensor lies among a network's parameters, and in its file.

use std::ops::Range;

use clearband_core::check_all;
use clearband_core::model_file::{Error, Reader, Writer};
use clearband_core::simd::{Aligned, BLOCK};

/// No training comes near this magnitude, and under it no sum overflows.
const MAX_PARAMETER: f32 = 1e3;

/// How the optimizer updates a tensor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// A matrix between two hidden layers: Muon, with weight decay.
    Hidden,
    /// Any other weights: Adam, with weight decay.
    Elementwise,
    /// Adam, without weight decay.
    Bias,
}

/// A row-major matrix within a flat slice of parameters, or of their gradients.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tensor {
    /// Its name in a model file.
    pub name: &'static str,
    /// Rows and columns. A layer's weights have a row for each input.
    pub shape: [usize; 2],
    /// How it is trained.
    pub role: Role,
    /// The index of its first value.
    pub start: usize,
}

impl Tensor {
    /// The tensor at the start of the parameters.
    #[must_use]
    pub const fn first(name: &'static str, shape: [usize; 2], role: Role) -> Self {
        Self { name, shape, role, start: 0 }
    }

    /// The tensor after this one. It starts on a cache line.
    #[must_use]
    pub const fn then(&self, name: &'static str, shape: [usize; 2], role: Role) -> Self {
        Self { name, shape, role, start: self.end() }
    }

    /// The number of parameters up to and including this tensor and its padding.
    #[must_use]
    pub const fn end(&self) -> usize {
        self.range().end.next_multiple_of(BLOCK)
    }

    /// The indices of its values.
    #[must_use]
    pub const fn range(&self) -> Range<usize> {
        self.start..self.start + self.shape[0] * self.shape[1]
    }
}

/// Adds each of the `tensors` of `parameters` to `file`, under its name.
pub fn write_parameters(file: &mut Writer, tensors: &[Tensor], parameters: &[f32]) {
    for tensor in tensors {
        file.floats(tensor.name, &tensor.shape, &parameters[tensor.range()]);
    }
}

/// Reads what [`write_parameters`] wrote.
///
/// # Errors
/// If a tensor is missing, has another shape, or has a value beyond ±1000.
pub fn read_parameters(file: &Reader<'_>, tensors: &[Tensor]) -> Result<Aligned, Error> {
    let mut parameters = Aligned::zeros(tensors.iter().map(Tensor::end).max().unwrap_or(0));
    for tensor in tensors {
        parameters[tensor.range()].copy_from_slice(&file.floats(tensor.name, &tensor.shape)?);
    }
    check_all("a network parameter", &parameters, -MAX_PARAMETER..=MAX_PARAMETER)?;
    Ok(parameters)
}
