//! Mixtures with diagonal covariances.

mod bounds;
mod kernel;
mod marginal;
mod scorer;

use std::sync::Arc;

use clearband_core::simd::Matrix;
use clearband_core::{Result, check_all, check_len};

pub use scorer::DiagonalScorer;

use crate::accumulator::{Estimate, Moments};
use crate::components::{Components, Density, mixture_methods};
use crate::{Accumulator, Regularization};
use kernel::Terms;

/// A mixture of Gaussians with diagonal covariances: p(x) = Σ wᵢ Πⱼ N(xⱼ; μᵢⱼ, σ²ᵢⱼ).
///
/// It is immutable, and clones are cheap.
#[derive(Clone, Debug)]
pub struct DiagonalGmm(Arc<Diagonal>);

#[derive(Debug)]
pub(crate) struct Diagonal {
    components: Components,
    variances: Vec<f32>,
    terms: Terms,
}

impl DiagonalGmm {
    /// A mixture from its parts. `means` and `variances` hold one component after another, and the
    /// `weights` are scaled to sum to 1.
    ///
    /// # Errors
    /// If the lengths disagree, a value is NaN or huge, a weight is negative, all are 0, or a
    /// variance is under 10⁻³⁰. There may be up to 65,536 components and 4,096 dimensions.
    pub fn new(weights: &[f32], means: &[f32], variances: &[f32]) -> Result<Self> {
        let components = Components::new(weights, means)?;
        check_len("the variances", variances, means.len())?;
        check_all("a variance", variances, 1e-30..=1e32)?;
        let terms = Terms::new(&components, variances);
        Ok(Self(Arc::new(Diagonal { components, variances: variances.to_vec(), terms })))
    }

    mixture_methods!(Moments::Squares, variances);

    /// The variances of each component, one after another.
    #[must_use]
    pub fn variances(&self) -> &[f32] {
        &self.0.variances
    }

    /// The scratch space for scoring. After this call, scoring allocates nothing.
    #[must_use]
    pub fn scorer(&self) -> DiagonalScorer {
        DiagonalScorer::new(self.clone())
    }

    /// The expectation step of EM: what `frames` say about each component.
    ///
    /// # Errors
    /// If `frames` is not whole frames, or a value is NaN or beyond ±10¹⁵.
    pub fn accumulate(&self, frames: &[f32]) -> Result<Accumulator> {
        Accumulator::gather(&*self.0, Moments::Squares, frames)
    }

    fn fitted_to(&self, estimate: &Estimate, regularization: &Regularization) -> Result<Self> {
        let floors = estimate.floors.iter().cycle();
        let added = f64::from(regularization.added_variance);
        let variances: Vec<f32> = estimate
            .spreads
            .iter()
            .zip(floors)
            .map(|(spread, floor)| (spread.max(*floor) + added) as f32)
            .collect();
        Self::new(&estimate.weights, &estimate.means, &variances)
    }
}

impl PartialEq for DiagonalGmm {
    fn eq(&self, other: &Self) -> bool {
        self.0.components == other.0.components && self.variances() == other.variances()
    }
}

impl Density for Diagonal {
    fn components(&self) -> &Components {
        &self.components
    }

    fn columns(&self) -> usize {
        self.terms.columns()
    }

    fn log_joint(&self, centred: &[f32], joint: &mut Matrix) {
        self.terms.complete(centred, joint);
    }
}
