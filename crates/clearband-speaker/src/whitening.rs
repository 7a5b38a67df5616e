//! Centres a vector on a cohort's mean, whitens it by the cohort's covariance, and scales it to a
//! length of 1, so that a cosine counts every direction alike.

use clearband_core::model_file::{self, Reader, Writer};
use clearband_core::simd::Matrix;
use clearband_core::{Error, Result, lanewise};
use nalgebra::DMatrix;

use crate::vector::scale_to_unit_length;

/// This fraction of the mean eigenvalue is added to each, so that weak directions are not inflated.
/// Chosen for the fewest false rejects at one false-accept rate.
const RIDGE_FRACTION: f32 = 0.4;

/// For vectors of `N` values, a multiple of 16.
#[derive(Clone, Debug)]
pub(crate) struct Whitening<const N: usize> {
    mean: Vec<f32>,
    covariance: Vec<f32>,
    /// L⁻ᵀ, for the Cholesky factor L of the covariance with its ridge.
    transform: Matrix,
}

impl<const N: usize> Whitening<N> {
    fn new(mean: Vec<f32>, covariance: Vec<f32>) -> Result<Self> {
        let (mut matrix, identity) =
            (DMatrix::from_column_slice(N, N, &covariance), DMatrix::identity(N, N));
        matrix += &identity * (RIDGE_FRACTION * matrix.trace() / N as f32 + 1e-9);
        let factor = matrix.cholesky().ok_or(Error::NotPositiveDefinite { component: 0 })?;
        let inverse = factor.l().solve_lower_triangular_unchecked(&identity);
        Ok(Self { mean, covariance, transform: Matrix::from_fn(N, N, |i, j| inverse[(j, i)]) })
    }

    pub(crate) fn estimate(vectors: &[[f32; N]]) -> Result<Self> {
        let mut columns = DMatrix::from_column_slice(N, vectors.len(), vectors.as_flattened());
        let mean = columns.column_mean();
        columns.column_iter_mut().for_each(|mut column| column -= &mean);
        let covariance = &columns * columns.transpose() / vectors.len() as f32;
        Self::new(mean.data.into(), covariance.data.into())
    }

    /// The statistics that lie `fraction` of the way to those of `other`.
    #[cfg(feature = "train")]
    pub(crate) fn interpolate(mut self, other: &Self, fraction: f32) -> Result<Self> {
        for (values, target) in
            [(&mut self.mean, &other.mean), (&mut self.covariance, &other.covariance)]
        {
            lanewise!((target) -> (values) { values = values.toward(target, fraction) });
        }
        Self::new(self.mean, self.covariance)
    }

    pub(crate) fn whiten(&self, vector: &[f32; N]) -> [f32; N] {
        let (mut centred, mut whitened) = (*vector, [0.0; N]);
        lanewise!((mean = self.mean) -> (centred) { centred -= mean });
        self.transform.multiply(&centred, 0, &mut whitened);
        scale_to_unit_length(&mut whitened);
        whitened
    }

    pub(crate) fn write(&self, file: &mut Writer, prefix: &str) {
        file.floats(&format!("{prefix}.mean"), &[N], &self.mean);
        file.floats(&format!("{prefix}.covariance"), &[N, N], &self.covariance);
    }

    pub(crate) fn read(file: &Reader<'_>, prefix: &str) -> Result<Self, model_file::Error> {
        let mean = file.floats(&format!("{prefix}.mean"), &[N])?;
        Ok(Self::new(mean, file.floats(&format!("{prefix}.covariance"), &[N, N])?)?)
    }
}
