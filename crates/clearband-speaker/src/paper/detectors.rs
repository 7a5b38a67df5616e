//! The features of systems A, B, E and F. Those of C and D are plain [`Subtraction`].

use clearband_core::{Bands, MissingFeatureDetector, Result};
use clearband_network::{Detector, Network};
use clearband_subtraction::{Factors, Subtraction};

/// System E trusts a band whose energy is over this many times the noise's.
const LEAST_RATIO: f32 = 3.0;
/// System F trusts a band of which the network leaves over this share. Of 0.03, 0.1, 0.25 and 0.5,
/// it gave the lowest mean error rate on LibriSpeech in white, cockpit and sudden noise.
const LEAST_SHARE: f32 = 0.1;

/// The band energies as they are, all present.
pub(super) struct Unprocessed(pub(super) Bands);

impl MissingFeatureDetector for Unprocessed {
    fn detect(
        &mut self,
        power: &[f32],
        _noise: &[f32],
        speech: &mut [f32],
        present: &mut [bool],
    ) -> Result<()> {
        present.fill(true);
        self.0.energies(power, speech)
    }
}

/// The band energies after subtraction in each bin, all present.
pub(super) struct Enhanced {
    subtraction: Subtraction,
    spectrum: Vec<f32>,
    over_floor: Vec<bool>,
    bands: Unprocessed,
}

impl Enhanced {
    pub(super) fn new(bands: Bands, factors: Factors) -> Result<Self> {
        let bins = bands.framing().bins();
        Ok(Self {
            subtraction: Subtraction::per_bin(bins, factors)?,
            spectrum: vec![0.0; bins],
            over_floor: vec![false; bins],
            bands: Unprocessed(bands),
        })
    }
}

impl MissingFeatureDetector for Enhanced {
    fn detect(
        &mut self,
        power: &[f32],
        noise: &[f32],
        speech: &mut [f32],
        present: &mut [bool],
    ) -> Result<()> {
        self.subtraction.detect(power, noise, &mut self.spectrum, &mut self.over_floor)?;
        self.bands.detect(&self.spectrum, noise, speech, present)
    }
}

/// With band energy Y and noise N: Y - N where the band is present, and the bound Y elsewhere.
pub(super) struct Bounds {
    bands: Bands,
    noise: Vec<f32>,
}

impl Bounds {
    pub(super) fn new(bands: Bands) -> Self {
        Self { noise: vec![0.0; bands.count()], bands }
    }
}

impl MissingFeatureDetector for Bounds {
    fn detect(
        &mut self,
        power: &[f32],
        noise: &[f32],
        speech: &mut [f32],
        present: &mut [bool],
    ) -> Result<()> {
        self.bands.energies(power, speech)?;
        self.bands.energies(noise, &mut self.noise)?;
        for ((speech, present), noise) in speech.iter_mut().zip(present).zip(&self.noise) {
            *present = *speech > LEAST_RATIO * noise;
            if *present {
                *speech -= noise;
            }
        }
        Ok(())
    }
}

/// As [`Bounds`], with the energy that the network leaves in place of Y - N.
pub(super) struct Learnt {
    bands: Bands,
    network: Detector,
    spectrum: Vec<f32>,
    present_bins: Vec<bool>,
    left: Vec<f32>,
}

impl Learnt {
    pub(super) fn new(bands: Bands, network: &Network) -> Self {
        let framing = bands.framing();
        Self {
            network: network.detector(framing),
            spectrum: vec![0.0; framing.bins()],
            present_bins: vec![false; framing.bins()],
            left: vec![0.0; bands.count()],
            bands,
        }
    }
}

impl MissingFeatureDetector for Learnt {
    fn detect(
        &mut self,
        power: &[f32],
        noise: &[f32],
        speech: &mut [f32],
        present: &mut [bool],
    ) -> Result<()> {
        self.network.detect(power, noise, &mut self.spectrum, &mut self.present_bins)?;
        self.bands.energies(power, speech)?;
        self.bands.energies(&self.spectrum, &mut self.left)?;
        for ((speech, present), &left) in speech.iter_mut().zip(present).zip(&self.left) {
            *present = left > LEAST_SHARE * *speech;
            if *present {
                *speech = left;
            }
        }
        Ok(())
    }
}
