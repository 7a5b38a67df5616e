//! Draws augmented crops from the training speakers.

use clearband_acoustics::{BandAugmenter, RATE, Simulator};
use clearband_core::simd::sum;
use clearband_core::{LEAST_POWER, Random, Result, check_range, lanewise, parallel};

use super::recordings::{MelAnalyzer, TrainingNoise, TrainingSpeaker, WARPS};
use crate::Channel;
use crate::embedding::features::{BAND_COUNT, MelFrame, normalize_frames};

/// 1.8 s.
pub(super) const CROP_FRAME_COUNT: usize = 112;
const MIN_SPEECH_SECONDS: f32 = 1.0;
/// The checkpoint of this many still fits a model file.
const MAX_SPEAKER_COUNT: usize = 30_000;
/// A speaker is drawn in proportion to this power of their speech, up to this much of it, so that a
/// few long recordings do not dominate.
const DURATION_EXPONENT: f32 = 0.7;
const MAX_WEIGHTED_SECONDS: f32 = 200.0;
const GENERATED_NOISE_COUNT: usize = 256;
const GENERATED_NOISE_LEN: usize = 4 * RATE;
const REVERBERATION_PROBABILITY: f32 = 0.35;

pub(super) struct Corpus {
    speakers: Vec<TrainingSpeaker>,
    /// The running sum of the speakers' weights.
    cumulative_weights: Vec<f64>,
    recorded_noises: Vec<TrainingNoise>,
    generated_noises: Vec<TrainingNoise>,
    augmenter: BandAugmenter,
}

impl Corpus {
    pub(super) fn new(
        mut speakers: Vec<TrainingSpeaker>,
        mut recorded_noises: Vec<TrainingNoise>,
        random: &mut Random,
    ) -> Result<Self> {
        speakers.retain(|speaker| speaker.speech_seconds() >= MIN_SPEECH_SECONDS);
        let name = "the number of speakers with a second of speech";
        check_range(name, speakers.len(), 2..=MAX_SPEAKER_COUNT)?;
        recorded_noises.retain(|noise| noise.0.len() > 0);
        let cumulative_weights = speakers.iter().scan(0.0, |total, speaker| {
            let seconds = speaker.speech_seconds().min(MAX_WEIGHTED_SECONDS);
            *total += f64::from(seconds.powf(DURATION_EXPONENT));
            Some(*total)
        });
        let seeds = Vec::from_iter((0..GENERATED_NOISE_COUNT).map(|_| random.fork()));
        let mut generated_noises = parallel::map(&seeds, |seed| generate_noise(seed.clone()))?;
        generated_noises.retain(|noise| noise.0.len() > 0);
        Ok(Self {
            cumulative_weights: cumulative_weights.collect(),
            augmenter: BandAugmenter::new(&MelAnalyzer::new(&WARPS[..1])?.filterbanks[0], random)?,
            speakers,
            recorded_noises,
            generated_noises,
        })
    }

    pub(super) fn speaker_count(&self) -> usize {
        self.speakers.len()
    }

    pub(super) fn class_count(&self) -> usize {
        self.speakers.len() * WARPS.len()
    }

    /// Differs, but for a collision, between corpora whose speakers differ in order or duration.
    pub(super) fn compute_fingerprint(&self) -> u64 {
        let lens = self.speakers.iter().map(|speaker| speaker.dry[0].len() as u64);
        lens.fold(0, |hash, len| Random::new(hash ^ len).bits())
    }

    /// A class is a speaker's index times the number of warps, plus the warp's index.
    pub(super) fn draw_class(&self, random: &mut Random) -> usize {
        self.draw_unwarped_class(random) + random.below(WARPS.len())
    }

    pub(super) fn draw_unwarped_class(&self, random: &mut Random) -> usize {
        let (last, others) = self.cumulative_weights.split_last().expect("there are speakers");
        let target = random.uniform_f64() * last;
        others.partition_point(|&total| total <= target) * WARPS.len()
    }

    /// Fills `frames` with the features of an augmented crop.
    pub(super) fn draw_features(
        &self,
        class: usize,
        channel: Channel,
        frames: &mut [MelFrame],
        random: &mut Random,
    ) {
        let is_reverberant = random.chance(REVERBERATION_PROBABILITY);
        self.draw_speech(class, is_reverberant, frames, random);
        let is_telephone = channel == Channel::Telephone;
        self.augmenter.augment(frames.as_flattened_mut(), is_telephone, random, |noise, random| {
            self.draw_noise(noise.as_chunks_mut().0, random);
        });
        normalize_frames(frames, channel);
    }

    fn draw_speech(
        &self,
        class: usize,
        is_reverberant: bool,
        frames: &mut [MelFrame],
        random: &mut Random,
    ) {
        let speaker = &self.speakers[class / WARPS.len()];
        let sources = if is_reverberant { &speaker.reverberant } else { &speaker.dry };
        let tempo = if random.chance(0.3) { random.log_between(0.8, 1.25) } else { 1.0 };
        sources[class % WARPS.len()].draw_crop(frames, tempo, random);
    }

    fn draw_noise(&self, frames: &mut [MelFrame], random: &mut Random) {
        let noises = match random.below(100) {
            0..15 => return self.draw_babble(frames, random),
            15..55 if !self.recorded_noises.is_empty() => &self.recorded_noises,
            _ => &self.generated_noises,
        };
        noises[random.below(noises.len())].0.draw_crop(frames, 1.0, random);
    }

    fn draw_babble(&self, frames: &mut [MelFrame], random: &mut Random) {
        let mut talker = vec![[0.0; BAND_COUNT]; frames.len()];
        frames.fill([0.0; BAND_COUNT]);
        for _ in 0..4 + random.below(6) {
            self.draw_speech(self.draw_class(random), true, &mut talker, random);
            let gain = sum(talker.as_flattened()).max(LEAST_POWER).recip();
            lanewise!((talker = talker.as_flattened()) -> (total = frames.as_flattened_mut()) {
                total += talker * gain;
            });
        }
    }
}

fn generate_noise(random: Random) -> Result<TrainingNoise> {
    let mut simulator = Simulator::new(random);
    let generate = match simulator.random.below(100) {
        0..55 => Simulator::coloured_noise,
        55..70 => Simulator::impacts,
        70..80 => Simulator::music,
        80..88 => Simulator::hum,
        88..94 => Simulator::white_noise,
        _ => Simulator::tones,
    };
    TrainingNoise::from_samples(&generate(&mut simulator, GENERATED_NOISE_LEN))
}
