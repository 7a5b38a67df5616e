//! The model of clean speech's eigenspectra: equations 4 to 6.

use std::f64::consts::PI;
use std::sync::Arc;

use clearband_core::simd::{Matrix, sum};
use clearband_core::{Evidence, LEAST_POWER, Result, check_all, check_len, check_range};
use clearband_gmm::DiagonalGmm;

use crate::{Fit, ToeplitzEigen};

/// A mixture over the shapes of clean speech's eigenspectra. Clones are cheap.
///
/// A shape is a frame's eigenvalues in falling order, divided by their sum, and put through an
/// orthonormal DCT (equation 4). Its first coefficient is always 1/√K, so the mixture leaves it out.
#[derive(Clone, Debug)]
pub struct EigenspectrumModel {
    mixture: DiagonalGmm,
    frame_seconds: f32,
    pub(crate) dct: Arc<Dct>,
}

impl EigenspectrumModel {
    /// A model from a `mixture` of K - 1 dimensions, trained on frames of `frame_seconds`.
    ///
    /// # Errors
    /// If K is odd or over 256, there are over 1,024 classes, the frame is not from 8 to 128 ms, or
    /// a mean or a variance is beyond 1 in size.
    pub fn new(mixture: DiagonalGmm, frame_seconds: f32) -> Result<Self> {
        let order = ToeplitzEigen::new(mixture.dimensions() + 1)?.order();
        check_classes(mixture.components())?;
        check_range("the frame in seconds", frame_seconds, 0.008..=0.128)?;
        // A shape has a norm of 1 at most, and the estimator's sums rely on that.
        check_all("a mean of a shape", mixture.means(), -1.0..=1.0)?;
        check_all("a variance of a shape", mixture.variances(), 0.0..=1.0)?;
        Ok(Self { mixture, frame_seconds, dct: Arc::new(Dct::new(order)) })
    }

    /// K: the number of eigenvalues of a frame.
    #[must_use]
    pub fn order(&self) -> usize {
        self.mixture.dimensions() + 1
    }

    /// The length of the frames that it was trained on.
    #[must_use]
    pub fn frame_seconds(&self) -> f32 {
        self.frame_seconds
    }

    /// The classes of equation 5.
    #[must_use]
    pub fn mixture(&self) -> &DiagonalGmm {
        &self.mixture
    }

    /// The true class and scale of a clean frame, from its `eigenvalues` in any order.
    ///
    /// # Errors
    /// If there are not K eigenvalues, or they are not finite.
    pub fn classify(&self, eigenvalues: &[f32]) -> Result<Fit> {
        check_len("the eigenvalues", eigenvalues, self.order())?;
        let (mut shape, mut class) = (Vec::new(), [0]);
        self.dct.append_shape(&mut eigenvalues.to_vec(), &mut shape);
        self.mixture.scorer().top_components(&shape, Evidence::Complete, &mut class)?;
        Ok(Fit { class: class[0], scale: sum(eigenvalues) })
    }

    /// The mean and the variance of a class in one coefficient, the constant one included.
    pub(crate) fn moments(&self, class: usize, coefficient: usize) -> (f32, f32) {
        match coefficient.checked_sub(1).map(|j| class * self.mixture.dimensions() + j) {
            None => ((self.order() as f32).sqrt().recip(), 0.0),
            Some(at) => (self.mixture.means()[at], self.mixture.variances()[at]),
        }
    }
}

pub(crate) fn check_classes(classes: usize) -> Result<()> {
    check_range("the number of classes", classes, 1..=1_024)
}

impl PartialEq for EigenspectrumModel {
    fn eq(&self, other: &Self) -> bool {
        self.mixture == other.mixture && self.frame_seconds == other.frame_seconds
    }
}

/// The orthonormal DCT-II, D.
#[derive(Debug)]
pub(crate) struct Dct {
    pub(crate) forward: Matrix,
    pub(crate) inverse: Matrix,
    /// Takes independent variances to the variances of the coefficients.
    pub(crate) squared: Matrix,
}

impl Dct {
    pub(crate) fn new(order: usize) -> Self {
        let inverse = Matrix::from_fn(order, order, |coefficient, i| {
            let scale = (if coefficient == 0 { 1.0 } else { 2.0 } / order as f64).sqrt();
            (scale * (PI * coefficient as f64 * (i as f64 + 0.5) / order as f64).cos()) as f32
        });
        Self {
            forward: Matrix::from_fn(order, order, |i, coefficient| inverse.row(coefficient)[i]),
            squared: Matrix::from_fn(order, order, |i, coefficient| {
                inverse.row(coefficient)[i].powi(2)
            }),
            inverse,
        }
    }

    /// Equation 4, without the constant coefficient. The `eigenvalues` are used up.
    pub(crate) fn append_shape(&self, eigenvalues: &mut [f32], shapes: &mut Vec<f32>) {
        eigenvalues.sort_unstable_by(|a, b| b.total_cmp(a));
        let (energy, start) = (sum(eigenvalues).max(LEAST_POWER), shapes.len());
        eigenvalues.iter_mut().for_each(|value| *value /= energy);
        shapes.resize(start + self.forward.stride(), 0.0);
        self.forward.multiply(eigenvalues, 0, &mut shapes[start..]);
        shapes.truncate(start + eigenvalues.len());
        shapes.remove(start);
    }
}
