//! Training audio, reduced to one byte for each band energy.

use clearband_acoustics::{RATE, Room, Simulator};
use clearband_core::simd::{maximum, sum};
use clearband_core::{Bands, Framing, LEAST_POWER, Random, Result, lanewise};
use clearband_frontend::{Stft, Window};

use crate::embedding::features::{
    BAND_COUNT, MelFrame, TELEPHONE_BANDS, build_filterbank, dilate_speech,
};

/// The sample rate of all training audio, in Hz.
pub const SAMPLE_RATE: u32 = RATE as u32;
/// A speaker at each of these frequency warps is a class of its own (Yamamoto and others, 2019).
pub(super) const WARPS: [f32; 3] = [1.0, 0.88, 1.14];
/// A byte is this many steps per natural log, from this log of the recording's mean energy up.
const CODES_PER_LOG: f32 = 10.0;
const MIN_LOG: f32 = -17.0;

/// Band energies, relative to their recording's mean.
#[derive(Clone, Debug, Default)]
pub(super) struct QuantizedFrames(Vec<[u8; BAND_COUNT]>);

impl QuantizedFrames {
    pub(super) fn len(&self) -> usize {
        self.0.len()
    }

    pub(super) fn append_recording(&mut self, mut frames: Vec<MelFrame>) {
        let values = frames.as_flattened_mut();
        let gain = values.len() as f32 / sum(values).max(LEAST_POWER);
        lanewise!(() -> (values) {
            values = ((values * gain).min(1e9).ln() - MIN_LOG).mul_add(CODES_PER_LOG, 0.5);
        });
        self.0.extend(frames.iter().map(|frame| frame.map(|code| code as u8)));
    }

    /// Fills `frames` from a random start, advancing by `tempo` frames and wrapping at the end.
    pub(super) fn draw_crop(&self, frames: &mut [MelFrame], tempo: f32, random: &mut Random) {
        let span = (frames.len() as f32 * tempo) as usize;
        let start =
            random.below(if self.len() > 2 * span { self.len() - span } else { self.len() });
        for (index, frame) in frames.iter_mut().enumerate() {
            *frame = self.0[(start + (index as f32 * tempo) as usize) % self.len()].map(f32::from);
        }
        lanewise!(() -> (value = frames.as_flattened_mut()) {
            value = value.mul_add(CODES_PER_LOG.recip(), MIN_LOG).exp();
        });
    }
}

pub(super) struct MelAnalyzer {
    stft: Stft,
    /// By warp.
    pub(super) filterbanks: Vec<Bands>,
}

impl MelAnalyzer {
    pub(super) fn new(warps: &[f32]) -> Result<Self> {
        let framing = Framing::overlapping(SAMPLE_RATE, 0.032, 2)?;
        let filterbanks = warps.iter().map(|&warp| build_filterbank(framing, warp));
        let stft = Stft::new(framing, Window::Hann).ignoring_offset();
        Ok(Self { stft, filterbanks: filterbanks.collect::<Result<_>>()? })
    }

    /// The frames under each filterbank.
    pub(super) fn analyze_samples(&self, samples: &[f32]) -> Result<Vec<Vec<MelFrame>>> {
        let mut by_warp = vec![Vec::new(); self.filterbanks.len()];
        self.stft.for_each_power(samples, |power| {
            for (frames, filterbank) in by_warp.iter_mut().zip(&self.filterbanks) {
                let mut frame = [0.0; BAND_COUNT];
                filterbank.energies(power, &mut frame)?;
                frames.push(frame);
            }
            Ok(())
        })?;
        Ok(by_warp)
    }
}

/// One speaker's speech as the trainer holds it: 1.4 MB a minute.
#[derive(Clone, Debug)]
pub struct TrainingSpeaker {
    /// By warp.
    pub(super) dry: [QuantizedFrames; WARPS.len()],
    pub(super) reverberant: [QuantizedFrames; WARPS.len()],
}

impl TrainingSpeaker {
    /// Analyses one speaker's `recordings` at [`SAMPLE_RATE`], and leaves out their pauses.
    ///
    /// # Errors
    /// None is expected: it passes on those of the stages.
    pub fn from_recordings(
        recordings: impl IntoIterator<Item = impl AsRef<[f32]>>,
    ) -> Result<Self> {
        let (analyzer, mut simulator) = (MelAnalyzer::new(&WARPS)?, Simulator::new(Random::new(0)));
        let mut speaker = Self { dry: Default::default(), reverberant: Default::default() };
        for recording in recordings {
            let mut samples = replace_invalid_samples(recording.as_ref());
            let dry = analyzer.analyze_samples(&samples)?;
            let is_selected = select_speech_frames(&dry[0]);
            if !is_selected.contains(&true) {
                continue;
            }
            // Seeded by the audio, so that the room does not depend on the order of the work.
            simulator.random = Random::new(sum(dry[0].as_flattened()).to_bits().into());
            let room = Room::draw(&mut simulator.random);
            simulator.reverberate(&mut samples, room);
            let analyzed = dry.into_iter().chain(analyzer.analyze_samples(&samples)?);
            for (frames, kept) in
                analyzed.zip(speaker.dry.iter_mut().chain(&mut speaker.reverberant))
            {
                let selected = frames.into_iter().zip(&is_selected).filter(|(_, flag)| **flag);
                kept.append_recording(selected.map(|(frame, _)| frame).collect());
            }
        }
        Ok(speaker)
    }

    /// How much speech was found, with the short pauses around it.
    #[must_use]
    pub fn speech_seconds(&self) -> f32 {
        self.dry[0].len() as f32 * crate::analysis::listener::HOP_SECONDS
    }
}

/// A recording of noise or music as the trainer holds it.
#[derive(Clone, Debug)]
pub struct TrainingNoise(pub(super) QuantizedFrames);

impl TrainingNoise {
    /// Analyses `samples` at [`SAMPLE_RATE`], and leaves out their silence.
    ///
    /// # Errors
    /// None is expected: it passes on those of the stages.
    pub fn from_samples(samples: &[f32]) -> Result<Self> {
        let analyzer = MelAnalyzer::new(&WARPS[..1])?;
        let mut frames = analyzer.analyze_samples(&replace_invalid_samples(samples))?.remove(0);
        let threshold = LEAST_POWER.max(1e-8 * maximum(frames.as_flattened()));
        frames.retain(|frame| maximum(frame) > threshold);
        let mut quantized = QuantizedFrames::default();
        quantized.append_recording(frames);
        Ok(Self(quantized))
    }
}

fn replace_invalid_samples(samples: &[f32]) -> Vec<f32> {
    samples.iter().map(|&sample| if sample.abs() < 1e9 { sample } else { 0.0 }).collect()
}

/// Speech is within 30 dB of the loud frames, and 6 dB over the quiet ones if they leave room. The
/// denoiser's network is not used, so that retraining it does not change the embedding.
fn select_speech_frames(frames: &[MelFrame]) -> Vec<bool> {
    let energies = Vec::from_iter(frames.iter().map(|frame| sum(&frame[TELEPHONE_BANDS])));
    let mut sorted = energies.clone();
    sorted.sort_by(f32::total_cmp);
    let [quiet, loud] =
        [10, 95].map(|percent| *sorted.get(sorted.len() * percent / 100).unwrap_or(&0.0));
    let threshold = (4.0 * quiet).clamp(1e-3 * loud, 0.1 * loud).max(1e3 * LEAST_POWER);
    dilate_speech(&Vec::from_iter(energies.iter().map(|&energy| energy > threshold))).collect()
}
