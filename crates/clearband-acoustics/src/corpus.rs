//! The recordings that training mixtures are made from.

use clearband_core::{LEAST_POWER, Random, Result, check_range, check_speech};

use crate::{ImpulseResponse, RATE, mean_square, normalize};

const MIN_SPEECH_SECONDS: f32 = 10.0;
const MIN_OPTIONAL_SECONDS: f32 = 0.5;
/// Speech clips whose number is a multiple of this are held out for validation.
const VALIDATION_CLIP_INTERVAL: usize = 32;

/// Mono clips at 16 kHz. Only `speech` is required: generated audio is always used too.
#[derive(Clone, Debug, Default)]
pub struct TrainingAudio {
    /// Clean speech.
    pub speech: Vec<Vec<f32>>,
    /// Unaccompanied singing, which is kept.
    pub singing: Vec<Vec<f32>>,
    /// Laughter, which is kept.
    pub laughter: Vec<Vec<f32>>,
    /// Breaths and sighs, which are kept but are not labelled as speech.
    pub breathing: Vec<Vec<f32>>,
    /// Noise without voices.
    pub noise: Vec<Vec<f32>>,
    /// Instrumental music, which is removed.
    pub music: Vec<Vec<f32>>,
    /// Measured impulse responses of rooms.
    pub impulse_responses: Vec<Vec<f32>>,
}

/// Which speech clips of a [`Corpus`] are drawn from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Split {
    /// All but those of `Validation`.
    Training,
    /// Every 32nd clip, or the training clips if there are fewer than 32.
    Validation,
}

/// [`TrainingAudio`] that has been checked and normalized.
#[derive(Debug)]
pub struct Corpus {
    training_speech: ClipSet,
    validation_speech: ClipSet,
    pub(crate) singing: ClipSet,
    pub(crate) laughter: ClipSet,
    pub(crate) breathing: ClipSet,
    pub(crate) noise: ClipSet,
    pub(crate) music: ClipSet,
    pub(crate) impulse_responses: Vec<ImpulseResponse>,
}

impl Corpus {
    /// Drops silent clips, and scales the others to a power of 1.
    ///
    /// # Errors
    /// If there are under 10 s of speech, if another kind is given but lasts under 0.5 s, or if there are
    /// impulse responses but none has reflections.
    pub fn new(audio: TrainingAudio) -> Result<Self> {
        let (mut training_speech, mut validation_speech) = <(ClipSet, ClipSet)>::default();
        for (number, clip) in (1_usize..).zip(audio.speech.into_iter().filter_map(normalize_clip)) {
            let is_held_out = number.is_multiple_of(VALIDATION_CLIP_INTERVAL);
            if is_held_out { &mut validation_speech } else { &mut training_speech }.push(clip);
        }
        check_speech(training_speech.seconds() + validation_speech.seconds(), MIN_SPEECH_SECONDS)?;

        let recordings = &audio.impulse_responses;
        let impulse_responses =
            Vec::from_iter(recordings.iter().filter_map(|x| ImpulseResponse::from_recording(x)));
        let valid_counts = recordings.len().min(1)..=recordings.len();
        let name = "the number of impulse responses with reflections";
        check_range(name, impulse_responses.len(), valid_counts)?;
        Ok(Self {
            training_speech,
            validation_speech,
            singing: ClipSet::new(audio.singing, "the seconds of singing that are not silent")?,
            laughter: ClipSet::new(audio.laughter, "the seconds of laughter that are not silent")?,
            breathing: ClipSet::new(
                audio.breathing,
                "the seconds of breathing that are not silent",
            )?,
            noise: ClipSet::new(audio.noise, "the seconds of noise that are not silent")?,
            music: ClipSet::new(audio.music, "the seconds of music that are not silent")?,
            impulse_responses,
        })
    }

    pub(crate) fn speech(&self, split: Split) -> &ClipSet {
        if split == Split::Validation && !self.validation_speech.is_empty() {
            &self.validation_speech
        } else {
            &self.training_speech
        }
    }
}

/// Removes invalid samples, zero padding and the DC offset. Returns `None` for a silent clip.
fn normalize_clip(mut clip: Vec<f32>) -> Option<Vec<f32>> {
    clip.iter_mut()
        .filter(|sample| !sample.is_finite() || sample.abs() > 1e12)
        .for_each(|sample| *sample = 0.0);
    clip.truncate(clip.iter().rposition(|&sample| sample != 0.0)? + 1);
    let offset = clip.iter().copied().map(f64::from).sum::<f64>() / clip.len() as f64;
    clip.iter_mut().for_each(|sample| *sample -= offset as f32);
    (mean_square(&clip) > LEAST_POWER).then(|| {
        normalize(&mut clip);
        clip
    })
}

/// Clips, none of them empty, that are sampled in proportion to their length.
#[derive(Debug, Default)]
pub(crate) struct ClipSet {
    pub(crate) clips: Vec<Vec<f32>>,
    /// The total length of the clips up to and including each.
    cumulative_lens: Vec<usize>,
}

impl ClipSet {
    /// An optional kind of audio. `name` is for the error.
    fn new(clips: Vec<Vec<f32>>, name: &'static str) -> Result<Self> {
        let min_seconds = if clips.is_empty() { 0.0 } else { MIN_OPTIONAL_SECONDS };
        let mut set = Self::default();
        clips.into_iter().filter_map(normalize_clip).for_each(|clip| set.push(clip));
        check_range(name, set.seconds(), min_seconds..=f32::MAX)?;
        Ok(set)
    }

    fn push(&mut self, clip: Vec<f32>) {
        self.cumulative_lens.push(self.sample_count() + clip.len());
        self.clips.push(clip);
    }

    fn sample_count(&self) -> usize {
        self.cumulative_lens.last().copied().unwrap_or(0)
    }

    fn seconds(&self) -> f32 {
        self.sample_count() as f32 / RATE as f32
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.clips.is_empty()
    }

    /// `len` samples from a random position, continued by random clips. The set must not be empty.
    pub(crate) fn draw_excerpt(&self, random: &mut Random, len: usize) -> Vec<f32> {
        let mut excerpt = Vec::with_capacity(len);
        while excerpt.len() < len {
            let position = random.below(self.sample_count());
            let index = self.cumulative_lens.partition_point(|&end| end <= position);
            let clip = &self.clips[index];
            let offset = position + clip.len() - self.cumulative_lens[index];
            let start = if excerpt.is_empty() { offset } else { 0 };
            excerpt.extend(clip[start..].iter().take(len - excerpt.len()));
        }
        excerpt
    }
}
