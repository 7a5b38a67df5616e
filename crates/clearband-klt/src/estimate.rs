//! Estimates of the clean eigenspectrum: section 2.4.

use clearband_core::simd::{Aligned, maximum, sum};
use clearband_core::{
    EigenspectrumEstimator, Evidence, FrameScorer, LEAST_POWER, Result, check_len, check_range,
    lanewise,
};
use clearband_gmm::DiagonalScorer;

use crate::classify::{Classes, Observation};
use crate::most_probable::MostProbable;
use crate::{ClassRule, EigenspectrumModel, Fit};

/// The noise along a vector is at least this share of the largest eigenvalue, whose rounding error
/// it would otherwise fall under.
const LEAST_NOISE_SHARE: f32 = 1e-7;
/// The speech is taken to have at least this share of the noise's energy.
const LEAST_SPEECH_SHARE: f32 = 0.1;

/// The usual estimate, ŷₛ = max(z - w, 0), which needs no model.
#[derive(Clone, Copy, Debug, Default)]
pub struct NoiseSubtraction;

impl EigenspectrumEstimator for NoiseSubtraction {
    fn estimate(&mut self, noisy: &[f32], noise: &[f32], speech: &mut [f32]) -> Result<()> {
        check_len("the noise energies", noise, noisy.len())?;
        check_len("the speech energies", speech, noisy.len())?;
        lanewise!((noisy, noise) -> (speech) { speech = (noisy - noise).max(0.0) });
        Ok(())
    }
}

/// How the class's eigenspectrum ŷₘ = c D⁻¹ μ and the subtraction ŷₛ are combined.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Form {
    /// Equation 17: along each vector, A ŷₛ + (1 - A) ŷₘ with A = ŷₘ² / (ŷₘ² + w²).
    #[default]
    Diagonal,
    /// Equation 16: the most probable speech. It solves a K × K system in each frame, and so is
    /// several times slower.
    Full,
    /// ŷₘ alone.
    ModelOnly,
}

/// The settings of a [`ModelEstimator`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct EstimatorConfig {
    /// How the model and the subtraction are combined.
    pub form: Form,
    /// How the class is chosen.
    pub class_rule: ClassRule,
    /// k of equation 9: the variance of the noise's energy along a vector, over its squared mean.
    /// The paper's four vectors a frame give 0.5. The default, 0.1, is what the Toeplitz estimate
    /// measures.
    pub noise_spread: f32,
}

impl Default for EstimatorConfig {
    fn default() -> Self {
        Self { form: Form::default(), class_rule: ClassRule::default(), noise_spread: 0.1 }
    }
}

/// The paper's estimator: it finds the frame's class and scale, and pulls the estimate toward that
/// class's eigenspectrum where the noise is strong.
///
/// The paper does not say in which order a noisy frame's vectors meet the model's falling
/// eigenvalues. Here it is by falling z - w.
#[derive(Clone, Debug)]
pub struct ModelEstimator {
    model: EigenspectrumModel,
    config: EstimatorConfig,
    classes: Classes,
    clean_scorer: DiagonalScorer,
    /// For [`Form::Full`] only.
    most_probable: Option<MostProbable>,
    fit: Fit,
    /// Each vector's z - w and its place in the input, sorted.
    ranking: Vec<(f32, usize)>,
    /// z - w, w and k w² in that order, in units of the mean of w; then the same in the DCT's terms.
    excess: Aligned,
    noise: Aligned,
    noise_variance: Aligned,
    dct_excess: Aligned,
    dct_noise_variance: Aligned,
    dct_speech: Aligned,
    speech: Aligned,
}

impl ModelEstimator {
    /// An estimator constrained by `model`.
    ///
    /// # Errors
    /// If the noise spread is not from 0.001 to 10.
    pub fn new(model: EigenspectrumModel, config: &EstimatorConfig) -> Result<Self> {
        check_range("the noise spread k", config.noise_spread, 1e-3..=10.0)?;
        let padded = Aligned::zeros(model.dct.forward.stride());
        Ok(Self {
            config: *config,
            classes: Classes::new(&model),
            clean_scorer: model.mixture().scorer(),
            most_probable: (config.form == Form::Full).then(|| MostProbable::new(&model)),
            fit: Fit::default(),
            ranking: vec![(0.0, 0); model.order()],
            excess: padded.clone(),
            noise: padded.clone(),
            noise_variance: padded.clone(),
            dct_excess: padded.clone(),
            dct_noise_variance: padded.clone(),
            dct_speech: padded.clone(),
            speech: padded,
            model,
        })
    }

    /// The class and the scale of the last frame.
    #[must_use]
    pub fn fit(&self) -> Fit {
        self.fit
    }

    /// Like [`estimate`](EigenspectrumEstimator::estimate), but with a class and a scale that are
    /// known, as in the paper's figure 3(e).
    ///
    /// # Errors
    /// If the model has no such class, or a slice does not hold K values.
    pub fn estimate_with(
        &mut self,
        fit: Fit,
        noisy: &[f32],
        noise: &[f32],
        speech: &mut [f32],
    ) -> Result<()> {
        check_range("the class", fit.class, 0..=self.model.mixture().components() - 1)?;
        let unit = self.observe(noisy, noise)?;
        self.combine(Fit { scale: fit.scale / unit, ..fit }, unit, speech)
    }

    /// Puts the frame in the model's terms, and returns the unit that its energies are then in.
    fn observe(&mut self, noisy: &[f32], noise: &[f32]) -> Result<f32> {
        let order = self.model.order();
        check_len("the eigenvalues", noisy, order)?;
        check_len("the noise energies", noise, order)?;
        let least_noise = (LEAST_NOISE_SHARE * maximum(noisy)).max(LEAST_POWER);
        let unit = (sum(noise) / order as f32).max(least_noise);
        for (place, rank) in self.ranking.iter_mut().enumerate() {
            *rank = (noisy[place] - noise[place], place);
        }
        self.ranking.sort_unstable_by(|(a, _), (b, _)| b.total_cmp(a));
        for ((&(difference, place), excess), sorted) in
            self.ranking.iter().zip(&mut *self.excess).zip(&mut *self.noise)
        {
            (*excess, *sorted) = (difference / unit, noise[place].max(least_noise) / unit);
        }
        // Equation 9, whose mean should read σ².
        let (spread, variance) = (self.config.noise_spread, &mut self.noise_variance);
        lanewise!((noise = self.noise) -> (variance) { variance = noise * noise * spread });
        self.model.dct.squared.multiply(variance, 0, &mut self.dct_noise_variance);
        self.model.dct.forward.multiply(&self.excess, 0, &mut self.dct_excess);
        Ok(unit)
    }

    fn classify(&mut self) -> Result<Fit> {
        let order = self.model.order();
        let least_scale = LEAST_SPEECH_SHARE * sum(&self.noise);
        self.classes.fit(Observation {
            excess: &self.dct_excess[..order],
            noise_variance: &self.dct_noise_variance[..order],
            first_scale: sum(&self.excess).max(least_scale),
            least_scale,
        });
        if self.config.class_rule == ClassRule::AsPrinted {
            for (&scale, score) in self.classes.scales.iter().zip(self.classes.scores.chunks_mut(1))
            {
                let adjusted = &mut self.dct_speech[1..order];
                lanewise!((excess = self.dct_excess[1..order]) -> (adjusted) { adjusted = excess / scale });
                self.clean_scorer.score(adjusted, Evidence::Complete, score)?;
            }
        }
        Ok(self.classes.best())
    }

    fn combine(&mut self, Fit { class, scale }: Fit, unit: f32, speech: &mut [f32]) -> Result<()> {
        check_len("the speech energies", speech, self.model.order())?;
        self.fit = Fit { class, scale: scale * unit };
        let estimate = &mut self.dct_speech[..speech.len()];
        for (j, estimate) in estimate.iter_mut().enumerate() {
            *estimate = scale * self.model.moments(class, j).0;
        }
        if let Some(most_probable) = &mut self.most_probable {
            let (fit, excess) = (Fit { class, scale }, &self.dct_excess);
            most_probable.correct(&self.model, fit, excess, &self.noise_variance, estimate);
        }
        self.model.dct.inverse.multiply(&self.dct_speech, 0, &mut self.speech);
        if self.config.form == Form::Diagonal {
            lanewise!((excess = self.excess, noise = self.noise) -> (modelled = self.speech) {
                let trust = modelled * modelled / modelled.mul_add(modelled, noise * noise + LEAST_POWER);
                modelled = modelled.toward(excess, trust);
            });
        }
        for (&(_, place), estimate) in self.ranking.iter().zip(&*self.speech) {
            speech[place] = estimate.max(0.0) * unit;
        }
        Ok(())
    }
}

impl EigenspectrumEstimator for ModelEstimator {
    fn estimate(&mut self, noisy: &[f32], noise: &[f32], speech: &mut [f32]) -> Result<()> {
        let unit = self.observe(noisy, noise)?;
        let fit = self.classify()?;
        self.combine(fit, unit, speech)
    }
}

/// Equation 19: how far an `estimate` is from the `truth`, over the norm of the `noisy` eigenvalues.
///
/// # Errors
/// If the slices differ in length.
pub fn normalized_error(estimate: &[f32], truth: &[f32], noisy: &[f32]) -> Result<f32> {
    check_len("the estimate", estimate, noisy.len())?;
    check_len("the true energies", truth, noisy.len())?;
    let error: f64 = estimate
        .iter()
        .zip(truth)
        .map(|(estimate, truth)| f64::from(estimate - truth).powi(2))
        .sum();
    let norm: f64 = noisy.iter().map(|&value| f64::from(value).powi(2)).sum();
    Ok((error / norm.max(f64::MIN_POSITIVE)).sqrt() as f32)
}
