//! Mixtures with full covariances.

mod bounded;
mod missing;
pub(crate) mod triangular;
mod whitening;

use std::sync::Arc;

use clearband_core::simd::Matrix;
use clearband_core::{Error, Result, check_all, check_len, check_range};
use nalgebra::DMatrix;

pub use missing::FullScorer;
pub(crate) use whitening::{Lanes, Whitening};

use crate::accumulator::{Estimate, Moments};
use crate::components::{Components, Density, mixture_methods};
use crate::{Accumulator, Regularization};
use triangular::triangle;

/// A mixture of Gaussians with full covariances: p(x) = Σ wᵢ N(x; μᵢ, Σᵢ).
///
/// It is immutable, and clones are cheap.
#[derive(Clone, Debug)]
pub struct FullGmm(pub(crate) Arc<Full>);

#[derive(Debug)]
pub(crate) struct Full {
    pub(crate) components: Components,
    covariances: Vec<f32>,
    /// The centred means and the covariances again, a component a lane.
    pub(crate) lanes: Lanes,
    whitening: Whitening,
}

impl FullGmm {
    /// A mixture from its parts. `means` and `covariances` hold one component after another, and
    /// the `weights` are scaled to sum to 1. A covariance is a square matrix, row by row; only its
    /// lower triangle is read.
    ///
    /// # Errors
    /// If the lengths disagree, a value is NaN or huge, a weight is negative, all are 0, or a
    /// covariance is not positive definite. There may be up to 65,536 components and 512
    /// dimensions.
    pub fn new(weights: &[f32], means: &[f32], covariances: &[f32]) -> Result<Self> {
        let components = Components::new(weights, means)?;
        let dimensions = components.dimensions();
        check_range("the number of dimensions", dimensions, 1..=512)?;
        check_len("the covariances", covariances, means.len() * dimensions)?;
        check_all("a covariance", covariances, -1e32..=1e32)?;
        let mut covariances = covariances.to_vec();
        for matrix in covariances.chunks_mut(dimensions * dimensions) {
            for (i, j) in Moments::Products.pairs(dimensions) {
                matrix[j * dimensions + i] = matrix[i * dimensions + j];
            }
        }
        let lanes = Lanes::new(&components, &covariances);
        let whitening = Whitening::new(&components, lanes.clone())?;
        Ok(Self(Arc::new(Full { components, covariances, lanes, whitening })))
    }

    mixture_methods!(Moments::Products, covariances);

    /// The covariance matrix of each component, one after another.
    #[must_use]
    pub fn covariances(&self) -> &[f32] {
        &self.0.covariances
    }

    /// The scratch space for scoring.
    #[must_use]
    pub fn scorer(&self) -> FullScorer {
        FullScorer::new(self.clone())
    }

    /// The expectation step of EM: what `frames` say about each component.
    ///
    /// # Errors
    /// If `frames` is not whole frames, or a value is NaN or beyond ±10¹⁵.
    pub fn accumulate(&self, frames: &[f32]) -> Result<Accumulator> {
        Accumulator::gather(&self.density(), Moments::Products, frames)
    }

    fn fitted_to(&self, estimate: &Estimate, regularization: &Regularization) -> Result<Self> {
        let dimensions = self.dimensions();
        let mut covariances = vec![0.0; self.covariances().len()];
        let matrices = covariances.chunks_mut(dimensions * dimensions);
        for (matrix, spreads) in matrices.zip(estimate.spreads.chunks(triangle(dimensions))) {
            for ((i, j), spread) in Moments::Products.pairs(dimensions).zip(spreads) {
                // The last term outweighs the rounding of the sums and of the factorisation.
                let floor =
                    estimate.floors[i] + f64::from(regularization.added_variance) + 1e-5 * spread;
                matrix[i * dimensions + j] = (spread + if i == j { floor } else { 0.0 }) as f32;
            }
        }
        Self::new(&estimate.weights, &estimate.means, &covariances)
    }

    pub(crate) fn covariance(&self, component: usize) -> DMatrix<f64> {
        let dimensions = self.dimensions();
        let values = &self.covariances()[component * dimensions * dimensions..];
        DMatrix::from_iterator(dimensions, dimensions, values.iter().map(|&value| value.into()))
    }

    pub(crate) fn density(&self) -> Whitened<'_> {
        Whitened { components: &self.0.components, whitening: &self.0.whitening }
    }
}

impl PartialEq for FullGmm {
    fn eq(&self, other: &Self) -> bool {
        self.0.components == other.0.components && self.covariances() == other.covariances()
    }
}

/// A mixture's components with some whitening: their own, or one compensated for noise.
pub(crate) struct Whitened<'a> {
    pub(crate) components: &'a Components,
    pub(crate) whitening: &'a Whitening,
}

impl Density for Whitened<'_> {
    fn components(&self) -> &Components {
        self.components
    }

    fn columns(&self) -> usize {
        self.whitening.columns()
    }

    fn log_joint(&self, centred: &[f32], joint: &mut Matrix) {
        self.whitening.log_joint(centred, joint);
    }
}

/// Solves `matrix` x = `right`, for a matrix that stems from the covariance of `component`.
pub(crate) fn solve(
    matrix: DMatrix<f64>,
    right: &DMatrix<f64>,
    component: usize,
) -> Result<DMatrix<f64>> {
    Ok(matrix.cholesky().ok_or(Error::NotPositiveDefinite { component })?.solve(right))
}
