//! What every mixture has, whatever its covariances.

use clearband_core::simd::Matrix;
use clearband_core::{Result, check_all, check_len, check_range};

/// Values beyond this would overflow when squared and summed.
pub(crate) const LARGEST: f32 = 1e15;
/// The log weight of the components that pad a mixture to whole vectors.
pub(crate) const NEVER: f32 = -1e36;
pub(crate) const LN_TAU: f64 = 1.837_877_066_409_345_3;

/// The weights and means of a mixture.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Components {
    pub(crate) weights: Vec<f32>,
    pub(crate) means: Vec<f32>,
    /// The mean of the whole mixture. Kernels work relative to it, so that a huge mean does not
    /// swallow a tiny spread.
    pub(crate) centre: Vec<f32>,
}

impl Components {
    pub(crate) fn new(weights: &[f32], means: &[f32]) -> Result<Self> {
        let dimensions = means.len().checked_div(weights.len()).unwrap_or(0);
        check_shape(weights.len(), dimensions)?;
        check_len("the means", means, weights.len() * dimensions)?;
        check_all("a weight", weights, 0.0..=LARGEST)?;
        check_all("a mean", means, -LARGEST..=LARGEST)?;
        let total: f64 = weights.iter().copied().map(f64::from).sum();
        check_range("the sum of the weights", total, 1e-30..=1e30)?;
        // Weights that are already normalised stay as they are, so a saved model loads unchanged.
        let total = if (total - 1.0).abs() < 1e-6 { 1.0 } else { total };
        let weights: Vec<f32> = weights.iter().map(|&w| (f64::from(w) / total) as f32).collect();
        let centre = |dimension: usize| {
            let first = f64::from(means[dimension]);
            let column = means[dimension..].iter().step_by(dimensions).zip(&weights);
            (first + column.map(|(&m, &w)| (f64::from(m) - first) * f64::from(w)).sum::<f64>())
                as f32
        };
        Ok(Self { centre: (0..dimensions).map(centre).collect(), weights, means: means.to_vec() })
    }

    pub(crate) fn count(&self) -> usize {
        self.weights.len()
    }

    pub(crate) fn dimensions(&self) -> usize {
        self.centre.len()
    }

    pub(crate) fn mean(&self, component: usize) -> &[f32] {
        &self.means[component * self.dimensions()..][..self.dimensions()]
    }

    pub(crate) fn centred_mean(&self, component: usize, dimension: usize) -> f32 {
        self.mean(component)[dimension] - self.centre[dimension]
    }

    pub(crate) fn log_weight(&self, component: usize) -> f32 {
        self.weights.get(component).map_or(NEVER, |weight| weight.ln().max(NEVER))
    }

    /// Replaces the missing values of `frames` with the mixture's mean.
    pub(crate) fn impute_mean(&self, frames: &mut [f32], present: &[bool]) -> Result<()> {
        count_frames(frames, self.dimensions())?;
        check_len("the mask", present, frames.len())?;
        for ((value, present), centre) in
            frames.iter_mut().zip(present).zip(self.centre.iter().cycle())
        {
            *value = if *present { *value } else { *centre };
        }
        Ok(())
    }
}

/// A mixture that can say how well each of its components explains a frame.
pub(crate) trait Density: Sync {
    fn components(&self) -> &Components;

    /// The columns that [`log_joint`](Self::log_joint) writes: the components and their padding.
    fn columns(&self) -> usize;

    /// For each frame of `centred`, writes a row of `joint`: ln(weight × density) by component.
    fn log_joint(&self, centred: &[f32], joint: &mut Matrix);
}

/// Adds the methods that both kinds of mixture have, given the moments that one is estimated from
/// and the getter of its covariances.
macro_rules! mixture_methods {
    ($moments:expr, $covariances:ident) => {
        /// The number of Gaussians.
        #[must_use]
        pub fn components(&self) -> usize {
            self.0.components.count()
        }

        /// The number of values in a frame.
        #[must_use]
        pub fn dimensions(&self) -> usize {
            self.0.components.dimensions()
        }

        /// The weight of each component. They sum to 1.
        #[must_use]
        pub fn weights(&self) -> &[f32] {
            &self.0.components.weights
        }

        /// The mean of each component, one after another.
        #[must_use]
        pub fn means(&self) -> &[f32] {
            &self.0.components.means
        }

        /// Mean imputation: replaces each value of `frames` that is not `present` with the
        /// mixture's mean in that dimension.
        ///
        /// # Errors
        /// If `frames` is not whole frames, or the mask has another length.
        pub fn impute_mean(&self, frames: &mut [f32], present: &[bool]) -> Result<()> {
            self.0.components.impute_mean(frames, present)
        }

        /// The maximisation step of EM: the mixture that best explains what this one `accumulated`.
        ///
        /// # Errors
        /// If the accumulator is empty or of another mixture, or the regularization is out of
        /// range.
        pub fn maximize(
            &self,
            accumulated: &Accumulator,
            regularization: &Regularization,
        ) -> Result<Self> {
            let estimate = accumulated.estimate(&self.0.components, $moments, regularization)?;
            self.fitted_to(&estimate, regularization)
        }

        /// MAP adaptation of the means to what this mixture `accumulated` (Reynolds, Quatieri and Dunn,
        /// 2000). A mean moves halfway to its frames' mean once it has `relevance` of them; 16 is usual.
        ///
        /// # Errors
        /// If the accumulator is of another mixture, or the relevance is not from 0 to 10⁹.
        pub fn adapt_means(&self, accumulated: &Accumulator, relevance: f32) -> Result<Self> {
            clearband_core::check_range("the relevance", relevance, 0.0..=1e9)?;
            let means = accumulated.means(&self.0.components, relevance.into())?;
            Self::new(self.weights(), &means, self.$covariances())
        }
    };
}
pub(crate) use mixture_methods;

pub(crate) fn check_shape(components: usize, dimensions: usize) -> Result<()> {
    check_range("the number of components", components, 1..=65_536)?;
    check_range("the number of dimensions", dimensions, 1..=4_096)
}

pub(crate) fn check_frames(frames: &[f32], dimensions: usize) -> Result<usize> {
    check_all("a frame's value", frames, -LARGEST..=LARGEST)?;
    count_frames(frames, dimensions)
}

pub(crate) fn count_frames(frames: &[f32], dimensions: usize) -> Result<usize> {
    check_len("a run of whole frames", frames, frames.len().next_multiple_of(dimensions))?;
    Ok(frames.len() / dimensions)
}
