//! The paper's enhancer.

use clearband_core::simd::Aligned;
use clearband_core::{
    EigenspectrumEstimator, Framing, GainRule, LEAST_POWER, Result, check_len, lanewise,
};

use crate::{Klt, ToeplitzEigen};
use clearband_frontend::UpperBand;

/// f of equation 18: how much to keep along each eigenvector.
pub trait DirectionGain {
    /// Takes the estimated energies of the `speech` and the `noise`, and writes each vector's `gain`.
    ///
    /// # Panics
    /// It may, if the slices differ in length.
    fn gain(&mut self, speech: &[f32], noise: &[f32], gain: &mut [f32]);
}

/// The gain y / (y + μ w), with a floor. The paper takes its gain from Rezayee and Gazor, which we
/// have not read; this one, from Ephraim and Van Trees's family, is our choice.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct WienerGain {
    /// μ: more removes more noise, and distorts more.
    pub noise_weight: f32,
    /// The least gain.
    pub floor: f32,
}

impl Default for WienerGain {
    fn default() -> Self {
        Self { noise_weight: 3.6, floor: 0.1 }
    }
}

impl DirectionGain for WienerGain {
    fn gain(&mut self, speech: &[f32], noise: &[f32], gain: &mut [f32]) {
        let Self { noise_weight, floor } = *self;
        lanewise!((speech, noise) -> (gain) {
            gain = (speech / noise.max(LEAST_POWER).mul_add(noise_weight, speech)).max(floor);
        });
    }
}

/// Equation 18 with any estimate of the speech's eigenspectrum, as a gain rule for the spectra of
/// [`Klt::stft`].
///
/// The noise spectrum gives the noise's covariance, so it may come from a tracker or from a known
/// noise. The rule also takes several frames at once, one after another, which is faster and gives
/// the same result.
#[derive(Clone, Debug)]
pub struct KltFilter<E, G = WienerGain> {
    klt: Klt,
    estimator: E,
    rule: G,
    upper_band: UpperBand,
    lags: Aligned,
    noise_lags: Aligned,
    noise: Aligned,
    speech: Aligned,
    gains: Aligned,
}

impl<E: EigenspectrumEstimator, G: DirectionGain> KltFilter<E, G> {
    /// A filter along `order` eigenvectors.
    ///
    /// # Errors
    /// If [`Klt::new`] refuses the order, or the estimator fails on that many values.
    pub fn new(framing: Framing, order: usize, mut estimator: E, rule: G) -> Result<Self> {
        let (klt, ones) = (Klt::new(framing, order)?, Aligned::filled(order, 1.0));
        // An estimator of another order fails here, and not on the first frame.
        estimator.estimate(&ones, &ones, &mut ones.clone())?;
        Ok(Self {
            upper_band: UpperBand::new(framing, klt.covered_bins())?,
            klt,
            estimator,
            rule,
            lags: Aligned::zeros(ToeplitzEigen::BATCH * order),
            noise_lags: ones.clone(),
            noise: ones.clone(),
            speech: ones.clone(),
            gains: ones,
        })
    }

    /// The estimator, as the last frame left it.
    pub fn estimator(&self) -> &E {
        &self.estimator
    }
}

impl<E: EigenspectrumEstimator, G: DirectionGain> GainRule for KltFilter<E, G> {
    fn gain(&mut self, power: &[f32], noise: &[f32], gain: &mut [f32]) -> Result<()> {
        let (bins, covered, order) = (self.klt.bins(), self.klt.covered_bins(), self.klt.order());
        for (power, noise, gain) in batches(bins, power, noise, gain)? {
            let lags = &mut self.lags[..power.len() / bins * order];
            for (power, lags) in power.chunks(bins).zip(lags.chunks_mut(order)) {
                self.klt.autocorrelation(power, lags)?;
            }
            self.klt.decompose(lags)?;
            for (frame, (power, noise, gain)) in runs(bins, power, noise, gain).enumerate() {
                self.klt.autocorrelation(noise, &mut self.noise_lags)?;
                let mut directions = self.klt.directions(frame)?;
                directions.energies(&self.noise_lags, &mut self.noise)?;
                self.estimator.estimate(directions.eigenvalues(), &self.noise, &mut self.speech)?;
                self.rule.gain(&self.speech, &self.noise, &mut self.gains);
                directions.filter(&self.gains, &mut gain[..covered])?;
                self.upper_band.gain(power, noise, gain)?;
            }
        }
        Ok(())
    }

    fn batch(&self) -> usize {
        ToeplitzEigen::BATCH
    }

    fn reset(&mut self) {
        self.upper_band.reset();
    }
}

type Spectra<'a> = (&'a [f32], &'a [f32], &'a mut [f32]);

/// Checks that the spectra are of whole frames, and cuts them into the eigensolver's batches.
pub(crate) fn batches<'a>(
    bins: usize,
    power: &'a [f32],
    noise: &'a [f32],
    gain: &'a mut [f32],
) -> Result<impl Iterator<Item = Spectra<'a>>> {
    check_len("the power spectrum", power, power.len().next_multiple_of(bins))?;
    check_len("the noise spectrum", noise, power.len())?;
    check_len("the gain", gain, power.len())?;
    Ok(runs(ToeplitzEigen::BATCH * bins, power, noise, gain))
}

pub(crate) fn runs<'a>(
    len: usize,
    power: &'a [f32],
    noise: &'a [f32],
    gain: &'a mut [f32],
) -> impl Iterator<Item = Spectra<'a>> {
    power
        .chunks(len)
        .zip(noise.chunks(len))
        .zip(gain.chunks_mut(len))
        .map(|((power, noise), gain)| (power, noise, gain))
}
