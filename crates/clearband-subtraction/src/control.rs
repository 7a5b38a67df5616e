//! α and β from a masking threshold: the paper's function F.

use std::f32::consts::LN_10;
use std::fmt;

use clearband_core::simd::Aligned;
use clearband_core::{Bands, LEAST_POWER, MaskingModel, Result, lanewise};

use crate::Factors;

/// The rough speech spectrum, from which the threshold comes, keeps this share of the noise.
const ROUGH_FLOOR: f32 = 0.01;
/// Noise this far over the threshold gets the strongest factors.
const AUDIBILITY_RANGE_DB: f32 = 20.0;

/// How a band's threshold T sets its factors.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Mapping {
    /// Not the paper's. By how audible the noise N is: the mildest factors where N ≤ T, and the
    /// strongest where N is 20 dB over T. The denoiser's `masking` method uses it.
    #[default]
    Audibility,
    /// The paper's: a frame's lowest threshold gets the strongest factors. Its highest gets the
    /// mildest, and the rest are linear in T.
    Linear,
}

/// The settings of a [`MaskingControl`]. The default limits are the paper's.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ControlConfig {
    /// The factors where the speech hides the noise.
    pub mildest: Factors,
    /// The factors where the noise is laid bare.
    pub strongest: Factors,
    /// How a band is placed between the two.
    pub mapping: Mapping,
}

impl Default for ControlConfig {
    fn default() -> Self {
        Self {
            mildest: Factors { over_subtraction: 1.5, spectral_floor: 0.001 },
            strongest: Factors { over_subtraction: 4.0, spectral_floor: 0.02 },
            mapping: Mapping::default(),
        }
    }
}

/// Sets α and β in each band and frame, so that noise is subtracted hardest where it can be heard.
pub struct MaskingControl {
    model: Box<dyn MaskingModel + Send>,
    pub(crate) config: ControlConfig,
    rough_speech: Aligned,
    /// Each band's threshold; after an update, as a power per bin.
    pub(crate) threshold: Aligned,
    /// One over the bins in each band.
    per_bin: Aligned,
    /// Each band's place from the mildest factors, 0, to the strongest, 1.
    pub(crate) strength: Aligned,
}

impl MaskingControl {
    /// Control by any masking `model`.
    ///
    /// # Errors
    /// If a [factor](Factors) is out of its range, or a strongest one is under the mildest.
    pub fn new(model: impl MaskingModel + Send + 'static, config: &ControlConfig) -> Result<Self> {
        config.mildest.check_at_least(&Factors::LEAST)?;
        config.strongest.check_at_least(&config.mildest)?;
        let bands = model.bands();
        let rough_speech = Aligned::filled(bands.framing().bins(), 1.0);
        let mut widths = Aligned::zeros(bands.count());
        bands.energies(&rough_speech, &mut widths)?;
        Ok(Self {
            config: *config,
            rough_speech,
            threshold: Aligned::zeros(bands.count()),
            per_bin: widths.iter().map(|width| width.recip()).collect(),
            strength: Aligned::zeros(bands.count()),
            model: Box::new(model),
        })
    }

    pub(crate) fn bands(&self) -> &Bands {
        self.model.bands()
    }

    pub(crate) fn update(&mut self, power: &[f32], noise: &[f32]) -> Result<()> {
        lanewise!((power, noise) -> (rough = self.rough_speech) {
            rough = (power - noise).max(noise * ROUGH_FLOOR);
        });
        self.model.threshold(&self.rough_speech, &mut self.threshold)?;
        match self.config.mapping {
            Mapping::Audibility => self.by_audibility(noise)?,
            Mapping::Linear => self.by_threshold(),
        }
        lanewise!((per_bin = self.per_bin) -> (threshold = self.threshold) { threshold *= per_bin });
        Ok(())
    }

    fn by_audibility(&mut self, noise: &[f32]) -> Result<()> {
        self.model.bands().energies(noise, &mut self.strength)?;
        lanewise!((threshold = self.threshold) -> (strength = self.strength) {
            let audibility = (strength / threshold.max(LEAST_POWER)).max(1.0).ln();
            strength = (audibility * (10.0 / LN_10 / AUDIBILITY_RANGE_DB)).min(1.0);
        });
        Ok(())
    }

    fn by_threshold(&mut self) {
        let highest = self.threshold.iter().copied().fold(0.0, f32::max);
        let lowest = self.threshold.iter().copied().fold(highest, f32::min);
        let range = (highest - lowest).max(LEAST_POWER);
        lanewise!((threshold = self.threshold) -> (strength = self.strength) {
            strength = (-threshold + highest) / range;
        });
    }
}

impl fmt::Debug for MaskingControl {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("MaskingControl").field("config", &self.config).finish_non_exhaustive()
    }
}
