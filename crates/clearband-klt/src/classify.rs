//! The scale of each class in a noisy frame, and the choice of class: equations 10 and 11.

use clearband_core::simd::Aligned;
use clearband_core::simd::prelude::*;
use clearband_core::vectorized;

use crate::EigenspectrumModel;

/// Steps of Fisher scoring toward the maximum-likelihood scale, which has no closed form.
const STEPS: usize = 3;

/// A frame's place in the model.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Fit {
    /// m*: its class, from 0.
    pub class: usize,
    /// c: the energy of its speech, which is the sum of the speech's eigenvalues.
    pub scale: f32,
}

/// How a noisy frame's class is chosen, once each class has its scale.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ClassRule {
    /// The class under which the noisy frame is most probable, by equation 10.
    #[default]
    NoisyLikelihood,
    /// As printed: the class whose adjusted vector, equation 11, is most probable under the clean
    /// model of equation 6. It ignores the noise in that vector, and so is seldom right.
    AsPrinted,
}

/// A noisy frame in the DCT's terms.
#[derive(Clone, Copy)]
pub(crate) struct Observation<'a> {
    /// d = D (z - w).
    pub(crate) excess: &'a [f32],
    /// ν: the variance that the noise adds to each coefficient. Their covariances are left out, as
    /// they would cost a factorisation for each class and step.
    pub(crate) noise_variance: &'a [f32],
    /// Where the search for each scale starts, and the least that it may find.
    pub(crate) first_scale: f32,
    pub(crate) least_scale: f32,
}

/// The model's classes, one a lane.
#[derive(Clone, Debug)]
pub(crate) struct Classes {
    /// By block of classes, then by coefficient: a mean and a variance.
    moments: Aligned,
    log_weights: Vec<f32>,
    pub(crate) scales: Aligned,
    pub(crate) scores: Aligned,
}

impl Classes {
    pub(crate) fn new(model: &EigenspectrumModel) -> Self {
        let (count, order) = (model.mixture().components(), model.order());
        let padded = count.next_multiple_of(BLOCK);
        let mut moments = Aligned::zeros(2 * padded * order);
        for (row, [means, variances]) in
            moments.as_chunks_mut::<BLOCK>().0.as_chunks_mut().0.iter_mut().enumerate()
        {
            for lane in 0..BLOCK {
                (means[lane], variances[lane]) =
                    model.moments((row / order * BLOCK + lane).min(count - 1), row % order);
            }
        }
        let log_weights = model.mixture().weights().iter().map(|weight| weight.ln()).collect();
        Self {
            moments,
            log_weights,
            scales: Aligned::zeros(padded),
            scores: Aligned::zeros(padded),
        }
    }

    /// Finds each class's scale, and the log of its weighted likelihood less a constant.
    pub(crate) fn fit(&mut self, seen: Observation<'_>) {
        let blocks = self.moments.as_chunks().0.as_chunks().0.chunks_exact(seen.excess.len());
        let outputs = self.scales.as_chunks_mut().0.iter_mut().zip(self.scores.as_chunks_mut().0);
        vectorized!(simd => {
            for (moments, (scales, scores)) in blocks.zip(outputs) {
                let mut scale = f32x16::splat(simd, seen.first_scale);
                for _ in 0..STEPS {
                    scale = (scale + scoring_step(moments, seen, scale)).max(seen.least_scale);
                }
                scale.store_array(scales);
                log_likelihood(moments, seen, scale).store_array(scores);
            }
        });
        self.scores
            .iter_mut()
            .zip(&self.log_weights)
            .for_each(|(score, log_weight)| *score += log_weight);
    }

    pub(crate) fn best(&self) -> Fit {
        let class = (0..self.log_weights.len())
            .max_by(|&a, &b| self.scores[a].total_cmp(&self.scores[b]))
            .unwrap_or(0);
        Fit { class, scale: self.scales[class] }
    }
}

type Moments = [[f32; BLOCK]; 2];

/// At `scale` c, a coefficient of mean μ and variance s is off by e = d - c μ, with the variance
/// v = c² s + ν. Returns μ, c s, e and v.
#[inline(always)]
fn residual<S: Simd>(
    [mean, spread]: &Moments,
    excess: f32,
    noise_variance: f32,
    scale: f32x16<S>,
) -> [f32x16<S>; 4] {
    let mean = f32x16::load_array_ref(scale.token(), mean);
    let scaled_spread = f32x16::load_array_ref(scale.token(), spread) * scale;
    [
        mean,
        scaled_spread,
        mean.mul_add(-scale, excess),
        scaled_spread.mul_add(scale, noise_variance),
    ]
}

/// The slope of the log likelihood in the scale, over its expected curvature.
#[inline(always)]
fn scoring_step<S: Simd>(
    moments: &[Moments],
    seen: Observation<'_>,
    scale: f32x16<S>,
) -> f32x16<S> {
    let (mut slope, mut curvature) = (scale.constant(0.0), scale.constant(0.0));
    for ((moments, &excess), &noise_variance) in
        moments.iter().zip(seen.excess).zip(seen.noise_variance)
    {
        let [mean, scaled_spread, error, variance] =
            residual(moments, excess, noise_variance, scale);
        let precision = variance.recip();
        let (growth, pull) = (scaled_spread * precision, error * precision);
        slope += mean.mul_add(pull, growth * error.mul_sub(pull, 1.0));
        curvature += (mean * precision).mul_add(mean, growth * growth * 2.0);
    }
    slope / curvature
}

#[inline(always)]
fn log_likelihood<S: Simd>(
    moments: &[Moments],
    seen: Observation<'_>,
    scale: f32x16<S>,
) -> f32x16<S> {
    let mut cost = scale.constant(0.0);
    for ((moments, &excess), &noise_variance) in
        moments.iter().zip(seen.excess).zip(seen.noise_variance)
    {
        let [_, _, error, variance] = residual(moments, excess, noise_variance, scale);
        cost += (error / variance).mul_add(error, variance.ln());
    }
    cost * -0.5
}
