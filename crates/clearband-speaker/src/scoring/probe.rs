//! A test clip, tried against speakers.

use std::sync::OnceLock;

use clearband_core::{Error, Result};

use super::score::{RawScores, TrialVectors};
use crate::analysis::listener::HOP_SECONDS;
use crate::gmm::features::Features;
use crate::{Channel, Identification, SpeakerModel, Utterance, Verdict, Verifier};

/// A decision needs this fraction of the clip to be speech, but no more than this much of it. So one
/// word in a clip of a second is enough, whereas in a longer clip it may be a false detection.
const MIN_SPEECH_FRACTION: f32 = 0.25;
const SUFFICIENT_SPEECH_SECONDS: f32 = 0.52;
/// And this much audio in and around it, from which the noise is estimated.
const MIN_AUDIO_SECONDS: f32 = 0.7;
/// Noise hides the quieter part of speech, so under this SNR the minimum falls, down to this fraction.
const FULL_VISIBILITY_SNR_DB: f32 = 30.0;
const MIN_VISIBLE_FRACTION: f32 = 0.6;

/// A test clip, ready to be tried against any number of speakers.
#[derive(Debug)]
pub struct Probe {
    verifier: Verifier,
    clip: Utterance,
    /// In the clip's own channel.
    features: Features,
    /// By channel, as speakers come to need it.
    projections: [OnceLock<Result<TrialVectors>>; 2],
}

impl Probe {
    pub(crate) fn new(verifier: Verifier, clip: Utterance) -> Self {
        Self {
            verifier,
            features: clip.features(clip.channel()),
            clip,
            projections: Default::default(),
        }
    }

    /// Decides whether `speaker` is the one talking, in the widest channel that both have.
    ///
    /// # Errors
    /// If the speaker was enrolled with other models.
    pub fn verify(&self, speaker: &SpeakerModel) -> Result<Verdict> {
        Ok(Verdict::new(
            self.score(speaker)?,
            self.verifier.threshold(),
            self.clip.speech_seconds(),
        ))
    }

    /// Names the one of the `speakers` who is talking, or nobody. The threshold is
    /// [raised](Verifier::threshold_among) for their number.
    ///
    /// # Errors
    /// If a speaker was enrolled with other models.
    pub fn identify<'a>(
        &self,
        speakers: impl IntoIterator<Item = &'a SpeakerModel>,
    ) -> Result<Identification> {
        let scores =
            speakers.into_iter().map(|speaker| self.score(speaker)).collect::<Result<Vec<_>>>()?;
        let (threshold, speech_seconds) =
            (self.verifier.threshold_among(scores.len()), self.clip.speech_seconds());
        let scored =
            scores.iter().enumerate().filter_map(|(index, score)| Some((index, (*score)?)));
        Ok(match scored.max_by(|a, b| a.1.total_cmp(&b.1)) {
            Some((index, score)) if score >= threshold => {
                Identification::Speaker { index, score, speech_seconds }
            }
            None if !scores.is_empty() => Identification::NoDecision { speech_seconds },
            best => Identification::Nobody {
                best_score: best.map_or(f32::NEG_INFINITY, |best| best.1),
                speech_seconds,
            },
        })
    }

    /// The parts of the score of `speaker`, before they are fused. None where there is no decision.
    ///
    /// # Errors
    /// If the speaker was enrolled with other models.
    pub fn compute_raw_scores(&self, speaker: &SpeakerModel) -> Result<Option<RawScores>> {
        self.verifier.check(speaker)?;
        let is_shared = |&channel: &Channel| {
            self.verifier.background().channel(channel).is_some()
                && self.clip.fills(channel)
                && speaker.has_channel(channel)
        };
        let Some(channel) =
            Channel::ALL.into_iter().find(is_shared).filter(|_| self.has_enough_speech())
        else {
            return Ok(None);
        };
        let test = self.projections[channel as usize].get_or_init(|| self.project(channel));
        let test = test.as_ref().map_err(Error::clone)?;
        Ok(RawScores::new(&*speaker.project(&self.verifier, channel)?, test, channel))
    }

    fn score(&self, speaker: &SpeakerModel) -> Result<Option<f32>> {
        Ok(self.compute_raw_scores(speaker)?.map(|scores| scores.fuse(self.clip.speech_seconds())))
    }

    fn has_enough_speech(&self) -> bool {
        let visible_fraction =
            (self.features.snr_db / FULL_VISIBILITY_SNR_DB).clamp(MIN_VISIBLE_FRACTION, 1.0);
        let min_seconds =
            (MIN_SPEECH_FRACTION * self.clip.total_seconds).min(SUFFICIENT_SPEECH_SECONDS);
        self.features.frames().len() as f32 * HOP_SECONDS >= MIN_AUDIO_SECONDS
            && self.clip.speech_seconds() >= visible_fraction * min_seconds
    }

    fn project(&self, channel: Channel) -> Result<TrialVectors> {
        let model = self.verifier.background().channel(channel).expect("the channel is shared");
        let narrowed = (channel != self.clip.channel()).then(|| self.clip.features(channel));
        let embedding = self.verifier.embedding();
        Ok(TrialVectors {
            supervector: model.normalize_test(narrowed.as_ref().unwrap_or(&self.features))?,
            embedding: (embedding.embed_frames(&self.clip.mel_frames, channel))
                .map(|mean| embedding.whiten(&mean, channel)),
        })
    }
}
