//! Equation 16, with the whole of the noise's covariance.

use nalgebra::{Cholesky, DMatrix, DVector};

use crate::{EigenspectrumModel, Fit};

/// The noise's energies are independent along the eigenvectors, so their DCT has the covariance
/// Σw = D diag(k w²) Dᵀ, which is diagonal only in white noise. With it,
///
/// ŷ = c μ + c² Σy (c² Σy + Σw)⁻¹ (d - c μ), for d = D (z - w).
///
/// The variances span the square of the eigenvalues' range, which takes `f64`.
#[derive(Clone, Debug)]
pub(crate) struct MostProbable {
    dct: DMatrix<f64>,
    covariance: DMatrix<f64>,
    residual: DVector<f64>,
}

impl MostProbable {
    pub(crate) fn new(model: &EigenspectrumModel) -> Self {
        let order = model.order();
        Self {
            dct: DMatrix::from_fn(order, order, |j, i| model.dct.inverse.row(j)[i].into()),
            covariance: DMatrix::zeros(order, order),
            residual: DVector::zeros(order),
        }
    }

    /// Takes d as the `excess`, and k w² along each vector as the `noise_variance`. Adds the second
    /// term to the `estimate`, which holds c μ.
    pub(crate) fn correct(
        &mut self,
        model: &EigenspectrumModel,
        Fit { class, scale }: Fit,
        excess: &[f32],
        noise_variance: &[f32],
        estimate: &mut [f32],
    ) {
        let speech_variance =
            |j: usize| f64::from(scale).powi(2) * f64::from(model.moments(class, j).1);
        self.covariance.fill(0.0);
        for (column, &variance) in self.dct.column_iter().zip(noise_variance) {
            self.covariance.syger(variance.into(), &column, &column, 1.0);
        }
        for (j, (excess, mean)) in excess.iter().zip(&*estimate).enumerate() {
            self.covariance[(j, j)] += speech_variance(j);
            self.residual[j] = (excess - mean).into();
        }
        // The factors take the matrix's place, so that a frame allocates nothing.
        let factors = Cholesky::new_unchecked(std::mem::take(&mut self.covariance));
        factors.solve_mut(&mut self.residual);
        self.covariance = factors.unpack_dirty();
        for (j, (estimate, pull)) in estimate.iter_mut().zip(&self.residual).enumerate() {
            *estimate += (speech_variance(j) * pull) as f32;
        }
    }
}
