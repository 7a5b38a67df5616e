//! Learning a speaker from clips, and adding clips to a speaker.

use clearband_core::{Error, Result, check_all, check_speech};

use crate::analysis::listener::HOP_SECONDS;
use crate::embedding::enrolled::EnrolledEmbedding;
use crate::gmm::features::Features;
use crate::gmm::supervector::SpeakerSupervector;
use crate::model::Enrollment;
use crate::scoring::calibration;
use crate::{Channel, SpeakerModel, Utterance, Verifier};

/// Adding to an enrolment needs this much speech.
const MIN_ADDED_SECONDS: f32 = 1.0;
/// A speaker without an embedding gains one only from this much speech at once. One from less would
/// weigh as much in the score as a supervector from far more.
const MIN_FIRST_EMBEDDING_SECONDS: f32 = 8.0;
/// Added clips are also tried in runs with this much speech, so that another person's cannot hide among
/// the speaker's. The threshold is then lower, by the distance from the default rate's to this rate's,
/// as one weak run of many would otherwise refuse them all.
const MIN_RUN_SECONDS: f32 = 1.5;
const RUN_FALSE_ACCEPT_RATE: f32 = 0.2;

impl Verifier {
    /// Learns a voice from one clip of `speech`.
    ///
    /// # Errors
    /// If the rate is not from 8 to 192 kHz, or there are under two seconds of speech.
    pub fn enroll(&self, speech: &[f32], sample_rate: u32) -> Result<SpeakerModel> {
        self.enroll_utterances(&[self.analyze_clip(speech, sample_rate)?])
    }

    /// Learns a voice from several `clips`, which may differ in rate and gain. Those with no
    /// speech are skipped.
    ///
    /// # Errors
    /// If there are under two seconds of speech.
    pub fn enroll_utterances(&self, clips: &[Utterance]) -> Result<SpeakerModel> {
        check_speech(sum_speech_seconds(clips, Channel::Telephone), Self::LEAST_ENROLMENT_SECONDS)?;
        self.build_speaker(None, clips)
    }

    /// The `speaker` with more `clips` of their speech, about as if all had been enrolled at once. The
    /// old audio is not needed. Together the clips must reach the verifier's threshold, and none may be
    /// plainly another person's.
    ///
    /// # Errors
    /// [`Error::WrongSpeaker`] if they do not, and those of [`add_to_unchecked`](Self::add_to_unchecked).
    pub fn add_to(&self, speaker: &SpeakerModel, clips: &[Utterance]) -> Result<SpeakerModel> {
        let extended = self.add_to_unchecked(speaker, clips)?;
        let check_score = |clip: Utterance, threshold: f32| {
            let score = self.probe(clip).verify(speaker)?.score().unwrap_or(f32::NEG_INFINITY);
            if score >= threshold { Ok(()) } else { Err(Error::WrongSpeaker { score, threshold }) }
        };
        check_score(Utterance::concatenate(clips), self.threshold())?;
        let allowance = calibration::threshold_for(Self::DEFAULT_FALSE_ACCEPT_RATE)
            - calibration::threshold_for(RUN_FALSE_ACCEPT_RATE);
        let mut start = 0;
        for end in 1..=clips.len() {
            let run = &clips[start..end];
            if run.len() < clips.len()
                && sum_speech_seconds(run, Channel::Telephone) >= MIN_RUN_SECONDS
            {
                check_score(Utterance::concatenate(run), self.threshold() - allowance)?;
                start = end;
            }
        }
        Ok(extended)
    }

    /// [`add_to`](Self::add_to) without verifying the clips, for speech that you know to be theirs.
    /// Another person's speech makes the model accept that person, and cannot be taken out again.
    ///
    /// # Errors
    /// If the speaker was enrolled with other models, or there is under a second of speech.
    pub fn add_to_unchecked(
        &self,
        speaker: &SpeakerModel,
        clips: &[Utterance],
    ) -> Result<SpeakerModel> {
        self.check(speaker)?;
        check_speech(sum_speech_seconds(clips, Channel::Telephone), MIN_ADDED_SECONDS)?;
        self.build_speaker(Some(speaker), clips)
    }

    fn build_speaker(
        &self,
        old: Option<&SpeakerModel>,
        clips: &[Utterance],
    ) -> Result<SpeakerModel> {
        let mut speaker = old.map(|old| old.enrollment.clone()).unwrap_or_default();
        speaker.background_identity = self.background().identity();
        let old_seconds = speaker.supervectors[Channel::Telephone as usize]
            .as_ref()
            .map_or(0.0, |supervector| supervector.frames() * HOP_SECONDS);
        let total_seconds = old_seconds + sum_speech_seconds(clips, Channel::Telephone);
        for channel in Channel::ALL {
            let (index, seconds) = (channel as usize, sum_speech_seconds(clips, channel));
            let is_new_channel = speaker.supervectors[index].is_none();
            // A little wide-band speech makes a worse model than much telephone speech.
            if seconds <= if is_new_channel { total_seconds / 2.0 } else { 0.0 } {
                continue;
            }
            let Some(supervector) = self.enroll_supervector(&speaker, clips, channel)? else {
                continue;
            };
            speaker.supervectors[index] = Some(supervector);
            let old_embedding = speaker.embeddings[index].take();
            if old_embedding.is_some() || is_new_channel || seconds >= MIN_FIRST_EMBEDDING_SECONDS {
                speaker.embeddings[index] = self.enroll_embedding(old_embedding, clips, channel)?;
            }
        }
        let has_embedding = speaker.embeddings.iter().any(Option::is_some);
        speaker.embedding_identity = has_embedding.then(|| self.embedding().identity());
        Ok(SpeakerModel::new(speaker))
    }

    /// None if the background lacks the channel.
    fn enroll_supervector(
        &self,
        speaker: &Enrollment,
        clips: &[Utterance],
        channel: Channel,
    ) -> Result<Option<SpeakerSupervector>> {
        let Some(model) = self.background().channel(channel) else { return Ok(None) };
        let features = select_clips(clips, channel).map(|clip| clip.features(channel));
        let added = model.ubm.enrol(&Features::join(features, channel))?;
        Ok(Some(match &speaker.supervectors[channel as usize] {
            Some(old) => model.ubm.combine(model.projector(), old, &added)?,
            None => added,
        }))
    }

    fn enroll_embedding(
        &self,
        old: Option<EnrolledEmbedding>,
        clips: &[Utterance],
        channel: Channel,
    ) -> Result<Option<EnrolledEmbedding>> {
        let frames = select_clips(clips, channel).flat_map(|clip| clip.mel_frames.iter().copied());
        let Some(mean) = self.embedding().embed_frames(&Vec::from_iter(frames), channel) else {
            return Ok(old);
        };
        // An absurd model could give a speaker that no model file can hold.
        check_all("a speaker's embedding", &mean, -1e5..=1e5)?;
        let added = EnrolledEmbedding { mean, speech_seconds: sum_speech_seconds(clips, channel) };
        Ok(Some(match old {
            Some(old) => old.combine(&added),
            None => added,
        }))
    }
}

fn select_clips(clips: &[Utterance], channel: Channel) -> impl Iterator<Item = &Utterance> {
    clips.iter().filter(move |clip| clip.speech_seconds() > 0.0 && clip.fills(channel))
}

fn sum_speech_seconds(clips: &[Utterance], channel: Channel) -> f32 {
    select_clips(clips, channel).fold(0.0, |total, clip| total + clip.speech_seconds())
}
