//! Fitting a mixture by expectation-maximisation.

use clearband_core::simd::Matrix;
use clearband_core::{Result, check_range};
use nalgebra::{DMatrix, DVector};

use crate::components::{check_frames, check_shape};
use crate::seeding::first_mixture;
use crate::{Accumulator, DiagonalGmm, FullGmm, Regularization};

/// A full mixture starts from a diagonal one, fitted with this many passes.
const DIAGONAL_PASSES: usize = 12;

/// The settings of a fit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FitConfig {
    /// The number of Gaussians.
    pub components: usize,
    /// One seed gives one model, on one kind of processor.
    pub seed: u64,
    /// The most passes of EM.
    pub max_passes: usize,
    /// EM stops once a pass changes the mean log likelihood by less than this.
    pub tolerance: f32,
    /// What keeps the variances from collapsing.
    pub regularization: Regularization,
}

impl Default for FitConfig {
    fn default() -> Self {
        Self {
            components: 32,
            seed: 0,
            max_passes: 100,
            tolerance: 1e-3,
            regularization: Regularization::default(),
        }
    }
}

/// How a fit went.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct FitReport {
    /// The mean log likelihood of a frame at the start of each pass. It rises, unless the
    /// regularization pulls against it.
    pub log_likelihoods: Vec<f64>,
    /// Whether EM reached the tolerance. A mixture that ran out of passes is still usable.
    pub converged: bool,
}

impl DiagonalGmm {
    /// Fits a mixture to `frames` of `dimensions` values each, by k-means++ and EM. There must be
    /// a frame or more for each component.
    ///
    /// # Errors
    /// If `frames` is not whole frames, or has fewer of them than there are components, a value is
    /// NaN or beyond ±10¹⁵, or a setting is out of range.
    pub fn fit(frames: &[f32], dimensions: usize, config: &FitConfig) -> Result<(Self, FitReport)> {
        config.check(frames, dimensions)?;
        let first = first_mixture(frames, dimensions, config)?;
        config.iterate(first, |gmm| gmm.accumulate(frames), Self::maximize)
    }
}

impl FullGmm {
    /// Fits a mixture to `frames` of `dimensions` values each, by EM. It starts from a diagonal
    /// mixture along the data's principal axes, whose passes cost a fraction of the full ones.
    ///
    /// # Errors
    /// As [`DiagonalGmm::fit`], and if there are over 512 dimensions or a covariance is not
    /// positive definite.
    pub fn fit(frames: &[f32], dimensions: usize, config: &FitConfig) -> Result<(Self, FitReport)> {
        config.check(frames, dimensions)?;
        let first = along_principal_axes(frames, dimensions, config)?;
        config.iterate(first, |gmm| gmm.accumulate(frames), Self::maximize)
    }
}

impl FitConfig {
    fn check(&self, frames: &[f32], dimensions: usize) -> Result<()> {
        check_shape(self.components, dimensions)?;
        check_range("the tolerance", self.tolerance, 0.0..=f32::MAX)?;
        self.regularization.check()?;
        check_range(
            "the number of frames",
            check_frames(frames, dimensions)?,
            self.components..=usize::MAX,
        )
    }

    fn iterate<M>(
        &self,
        mut mixture: M,
        expect: impl Fn(&M) -> Result<Accumulator>,
        maximize: impl Fn(&M, &Accumulator, &Regularization) -> Result<M>,
    ) -> Result<(M, FitReport)> {
        let mut report = FitReport::default();
        while report.log_likelihoods.len() < self.max_passes && !report.converged {
            let accumulated = expect(&mixture)?;
            let now = accumulated.mean_log_likelihood();
            let settled = |before: &f64| (now - before).abs() < self.tolerance.into();
            report.converged = report.log_likelihoods.last().is_some_and(settled);
            report.log_likelihoods.push(now);
            mixture = maximize(&mixture, &accumulated, &self.regularization)?;
        }
        Ok((mixture, report))
    }
}

fn along_principal_axes(frames: &[f32], dimensions: usize, config: &FitConfig) -> Result<FullGmm> {
    let identity = DMatrix::identity(dimensions, dimensions);
    let mut whole = FullGmm::new(&[1.0], &frames[..dimensions], identity.as_slice())?;
    // The first pass finds the mean, and the second an accurate covariance about it.
    for _ in 0..2 {
        whole = whole.maximize(&whole.accumulate(frames)?, &config.regularization)?;
    }
    let axes = whole.covariance(0).symmetric_eigen().eigenvectors.cast::<f32>();
    let rotation = Matrix::from_fn(dimensions, dimensions, |j, axis| axes[(j, axis)]);

    let mut rotated = Vec::with_capacity(frames.len());
    let (mut centred, mut turned) = (vec![0.0; dimensions], vec![0.0; rotation.stride()]);
    for frame in frames.chunks(dimensions) {
        centred
            .iter_mut()
            .zip(frame.iter().zip(whole.means()))
            .for_each(|(c, (x, mean))| *c = x - mean);
        rotation.multiply(&centred, 0, &mut turned);
        rotated.extend_from_slice(&turned[..dimensions]);
    }
    let regularization = Regularization { added_variance: 0.0, ..config.regularization };
    let config = FitConfig { max_passes: DIAGONAL_PASSES, regularization, ..*config };
    let (diagonal, _) = DiagonalGmm::fit(&rotated, dimensions, &config)?;

    let (mut means, mut covariances) = (Vec::new(), Vec::new());
    for (mean, variances) in
        diagonal.means().chunks(dimensions).zip(diagonal.variances().chunks(dimensions))
    {
        means.extend(
            &(&axes * DVector::from_row_slice(mean) + DVector::from_row_slice(whole.means())),
        );
        let mut covariance =
            &axes * DMatrix::from_diagonal(&DVector::from_row_slice(variances)) * axes.transpose();
        // A flat direction must survive the rounding of the turn.
        covariance.set_diagonal(&(covariance.diagonal() * 1.001));
        covariances.extend(&covariance);
    }
    FullGmm::new(diagonal.weights(), &means, &covariances)
}
