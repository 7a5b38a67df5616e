//! From spectra to log band energies and their mask.

use clearband_core::{MissingFeatureDetector, Result, check_all, lanewise};

use super::spectrogram::Spectrogram;

/// Energies are floored this far under the speech's mean: 60 dB.
const ENERGY_FLOOR: f32 = 1e-6;

/// The features of the louder half of a clip's frames, one frame after another.
#[derive(Clone, Debug)]
pub(super) struct Observation {
    pub(super) values: Vec<f32>,
    pub(super) present: Vec<bool>,
    pub(super) bands: usize,
}

impl Observation {
    /// The `detector` sees the quieter frames too, as it may learn from them.
    pub(super) fn new(
        spectrogram: &Spectrogram,
        detector: &mut dyn MissingFeatureDetector,
    ) -> Result<Self> {
        let (bands, median) = (spectrogram.bands.count(), spectrogram.median_energy());
        let (mut speech, mut mask) = (vec![0.0; bands], vec![false; bands]);
        let (mut values, mut present) = (Vec::new(), Vec::new());
        for frame in &spectrogram.frames {
            detector.detect(&frame.power, &spectrogram.noise, &mut speech, &mut mask)?;
            if median.is_some_and(|median| frame.energy >= median) {
                values.extend_from_slice(&speech);
                present.extend_from_slice(&mask);
            }
        }
        check_all("a detector's energy", &values, 0.0..=f32::MAX)?;
        lanewise!(() -> (values) { values = (values + ENERGY_FLOOR).ln() });
        Ok(Self { values, present, bands })
    }
}
