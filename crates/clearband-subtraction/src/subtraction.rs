//! Equations 5 and 6.

use clearband_core::simd::Aligned;
use clearband_core::{
    Bands, GainDetails, GainRule, LEAST_POWER, MissingFeatureDetector, Result, check_len,
    check_range, lanewise, vectorized,
};

use crate::{Factors, MaskingControl};

/// Where α and β come from. Both [`Factors`] and [`MaskingControl`] convert to it.
#[derive(Debug)]
pub enum Control {
    /// The same in every band and frame.
    Fixed(Factors),
    /// Set by a masking threshold.
    Masking(Box<MaskingControl>),
}

impl From<Factors> for Control {
    fn from(factors: Factors) -> Self {
        Self::Fixed(factors)
    }
}

impl From<MaskingControl> for Control {
    fn from(control: MaskingControl) -> Self {
        Self::Masking(Box::new(control))
    }
}

/// Generalized power spectrum subtraction. With noisy power Y and noise N:
///
/// - D = Y - α N (equation 5);
/// - the speech is D where D > β N, and β N elsewhere (equation 6).
///
/// A feature is *missing* where the floor applies. The gain is √(speech / Y), and at most 1.
#[derive(Debug)]
pub struct Subtraction {
    bins: usize,
    control: Control,
    /// Present if the features are bands and not bins.
    banded: Option<Banded>,
    over_subtraction: Aligned,
    spectral_floor: Aligned,
    threshold: Aligned,
    speech: Aligned,
    present: Vec<bool>,
}

#[derive(Debug)]
struct Banded {
    bands: Bands,
    power: Aligned,
    noise: Aligned,
}

impl Subtraction {
    /// Subtraction in each of `bins` bins.
    ///
    /// # Errors
    /// If a [factor](Factors) is out of its range, `bins` is not from 1 to 2²⁰, or a masking model
    /// has another number of bins.
    pub fn per_bin(bins: usize, control: impl Into<Control>) -> Result<Self> {
        Self::new(bins, None, control.into())
    }

    /// Subtraction on the energies of `bands`. A masking model must have the same bands.
    ///
    /// # Errors
    /// If a [factor](Factors) is out of its range, or a masking model has another number of bins or
    /// of bands.
    pub fn per_band(bands: Bands, control: impl Into<Control>) -> Result<Self> {
        let (bins, energies) = (bands.framing().bins(), Aligned::zeros(bands.count()));
        let banded = Banded { bands, power: energies.clone(), noise: energies };
        Self::new(bins, Some(banded), control.into())
    }

    fn new(bins: usize, banded: Option<Banded>, control: Control) -> Result<Self> {
        check_range("the number of bins", bins, 1..=1 << 20)?;
        let features = banded.as_ref().map_or(bins, |banded| banded.bands.count());
        let factors = match &control {
            Control::Fixed(factors) => *factors,
            Control::Masking(control) => {
                let bands = control.bands();
                check_range("the masking model's bins", bands.framing().bins(), bins..=bins)?;
                if banded.is_some() {
                    check_len("the masking model's bands", bands.centres_hz(), features)?;
                }
                control.config.mildest
            }
        };
        factors.check_at_least(&Factors::LEAST)?;
        Ok(Self {
            bins,
            control,
            banded,
            over_subtraction: Aligned::filled(features, factors.over_subtraction),
            spectral_floor: Aligned::filled(features, factors.spectral_floor),
            threshold: Aligned::zeros(features),
            speech: Aligned::zeros(features),
            present: vec![false; features],
        })
    }

    fn adapt(&mut self, power: &[f32], noise: &[f32]) -> Result<()> {
        let Control::Masking(control) = &mut self.control else { return Ok(()) };
        let (mildest, strongest) = (control.config.mildest, control.config.strongest);
        let alpha_range = strongest.over_subtraction - mildest.over_subtraction;
        let beta_range = strongest.spectral_floor - mildest.spectral_floor;
        control.update(power, noise)?;
        // α holds the strength until it is worked out from it.
        let (alpha, beta) = (&mut self.over_subtraction, &mut self.spectral_floor);
        for (per_band, per_feature) in
            [(&control.strength, &mut *alpha), (&control.threshold, &mut self.threshold)]
        {
            match self.banded {
                Some(_) => per_feature.copy_from_slice(per_band),
                None => control.bands().interpolate(per_band, per_feature)?,
            }
        }
        lanewise!(() -> (alpha, beta) {
            let strength = alpha;
            alpha = strength.mul_add(alpha_range, mildest.over_subtraction);
            beta = strength.mul_add(beta_range, mildest.spectral_floor);
        });
        Ok(())
    }

    fn subtract(&mut self, power: &[f32], noise: &[f32]) -> Result<()> {
        check_len("the power spectrum", power, self.bins)?;
        check_len("the noise spectrum", noise, self.bins)?;
        self.adapt(power, noise)?;
        let (power, noise) = match &mut self.banded {
            None => (power, noise),
            Some(banded) => {
                banded.bands.energies(power, &mut banded.power)?;
                banded.bands.energies(noise, &mut banded.noise)?;
                (&*banded.power, &*banded.noise)
            }
        };
        let (alpha, beta) = (&*self.over_subtraction, &*self.spectral_floor);
        lanewise!((power, noise, alpha, beta) -> (speech = self.speech) {
            speech = (power - alpha * noise).max(beta * noise);
        });
        let features = self.speech.iter().zip(noise).zip(beta);
        vectorized!(_ => {
            for (present, ((speech, noise), beta)) in self.present.iter_mut().zip(features) {
                *present = *speech > beta * noise;
            }
        });
        Ok(())
    }
}

impl MissingFeatureDetector for Subtraction {
    fn detect(
        &mut self,
        power: &[f32],
        noise: &[f32],
        speech: &mut [f32],
        present: &mut [bool],
    ) -> Result<()> {
        check_len("the speech features", speech, self.speech.len())?;
        check_len("the mask", present, self.speech.len())?;
        self.subtract(power, noise)?;
        speech.copy_from_slice(&self.speech);
        present.copy_from_slice(&self.present);
        Ok(())
    }
}

impl GainRule for Subtraction {
    fn gain(&mut self, power: &[f32], noise: &[f32], gain: &mut [f32]) -> Result<()> {
        check_len("the gain", gain, self.bins)?;
        self.subtract(power, noise)?;
        let Some(banded) = &mut self.banded else {
            amplitude_ratio(&self.speech, power, gain);
            return Ok(());
        };
        let band_gain = &mut banded.noise;
        amplitude_ratio(&self.speech, &banded.power, band_gain);
        banded.bands.interpolate(band_gain, gain)
    }

    /// Subtraction per band gives a value a band.
    fn details(&self) -> GainDetails<'_> {
        GainDetails {
            masking_threshold: matches!(self.control, Control::Masking(_))
                .then_some(&self.threshold),
            over_subtraction: Some(&self.over_subtraction),
            spectral_floor: Some(&self.spectral_floor),
            present: Some(&self.present),
            speech_probability: None,
        }
    }
}

fn amplitude_ratio(speech: &[f32], power: &[f32], gain: &mut [f32]) {
    lanewise!((speech, power) -> (gain) { gain = (speech / power.max(LEAST_POWER)).min(1.0).sqrt() });
}
