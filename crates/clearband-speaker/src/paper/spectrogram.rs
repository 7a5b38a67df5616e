//! The paper's front end: a clip's power spectra at a set level, and its noise.

use clearband_core::simd::sum;
use clearband_core::{Bands, Framing, LEAST_POWER, Result, lanewise};
use clearband_frontend::Stft;

use super::Design;
use super::pauses::{mean, pauses};

const FRAME_SECONDS: f32 = 0.032;
const HOP_SECONDS: f32 = 0.016;
/// The speech is taken to have at least this share of the energy.
const LEAST_SPEECH_SHARE: f32 = 0.05;
/// A frame holds speech if it has this many times the noise's energy: 6 dB, which steady noise
/// does not reach.
const SPEECH_RATIO: f32 = 4.0;

/// Every frame of a clip, in time order. The spectra are scaled to give the speech a mean band
/// energy of 1, so that the input's gain does not matter.
pub(super) struct Spectrogram {
    pub(super) bands: Bands,
    pub(super) frames: Vec<Frame>,
    /// N of equation 5: the mean spectrum of the pauses.
    pub(super) noise: Vec<f32>,
    noise_energy: f32,
}

pub(super) struct Frame {
    pub(super) power: Vec<f32>,
    /// The mean over the bands, before scaling.
    pub(super) energy: f32,
}

impl Spectrogram {
    pub(super) fn new(design: &Design, samples: &[f32], sample_rate: u32) -> Result<Self> {
        let framing = Framing::new(sample_rate, FRAME_SECONDS, HOP_SECONDS)?;
        let bands = design.mixtures.bands(framing)?;
        let (mut frames, mut energies) = (Vec::new(), vec![0.0; bands.count()]);
        Stft::new(framing, design.window).for_each_power(samples, |power| {
            bands.energies(power, &mut energies)?;
            let energy = sum(&energies) / energies.len() as f32;
            frames.push(Frame { power: power.to_vec(), energy });
            Ok(())
        })?;

        let pauses = pauses(&Vec::from_iter(frames.iter().map(|frame| frame.energy)));
        let noise_energy = mean(pauses.iter().map(|&pause| frames[pause].energy));
        let all = mean(sounding_energies(&frames).into_iter());
        let scale = (all - noise_energy).max(LEAST_SPEECH_SHARE * all).max(LEAST_POWER).recip();

        let (mut noise, share) = (vec![0.0; framing.bins()], scale / pauses.len() as f32);
        for &pause in &pauses {
            lanewise!((power = frames[pause].power) -> (noise) { noise += power * share });
        }
        for frame in &mut frames {
            lanewise!(() -> (power = frame.power) { power *= scale });
        }
        Ok(Self { bands, frames, noise, noise_energy })
    }

    /// Of the frames that are not digital silence, if there are any.
    pub(super) fn median_energy(&self) -> Option<f32> {
        let mut energies = sounding_energies(&self.frames);
        energies.sort_by(f32::total_cmp);
        energies.get(energies.len() / 2).copied()
    }

    pub(super) fn speech_seconds(&self) -> f32 {
        let spoken = |energy: &&f32| **energy > SPEECH_RATIO * self.noise_energy;
        sounding_energies(&self.frames).iter().filter(spoken).count() as f32 * HOP_SECONDS
    }
}

/// Digital silence is a gap in the recording, and is left out.
fn sounding_energies(frames: &[Frame]) -> Vec<f32> {
    frames.iter().map(|frame| frame.energy).filter(|&energy| energy > LEAST_POWER).collect()
}
