//! The verifier's settings, and the ways into a trial.

use std::sync::{Arc, Mutex, PoisonError};

use clearband_core::{Error, Result, check_range};

use crate::analysis::listener::Plan;
use crate::scoring::calibration;
use crate::{
    Background, EmbeddingModel, Identification, Listener, Probe, Session, SpeakerModel, Utterance,
    Verdict,
};

/// Planning takes as long as analysing a short clip, so the plans of this many rates are kept.
const PLANS_KEPT: usize = 4;

/// The default verifier. It fuses two scores: that of a learnt embedding, and that of a mixture of full
/// Gaussians which is fitted to each clip's noise and channel. Clones are cheap.
#[derive(Clone, Debug)]
pub struct Verifier {
    background: Background,
    embedding: EmbeddingModel,
    threshold: f32,
    plans: Arc<Mutex<Vec<Arc<Plan>>>>,
}

impl Default for Verifier {
    fn default() -> Self {
        Self::new(Background::default())
    }
}

impl Verifier {
    /// The false-accept rate that the default threshold is set to stay under.
    pub const DEFAULT_FALSE_ACCEPT_RATE: f32 = 0.015;
    /// The least speech that enrols a speaker. Twenty seconds or more work far better.
    pub const LEAST_ENROLMENT_SECONDS: f32 = 2.0;

    /// A verifier on a `background` of your own.
    #[must_use]
    pub fn new(background: Background) -> Self {
        let threshold = calibration::threshold_for(Self::DEFAULT_FALSE_ACCEPT_RATE);
        Self { background, embedding: EmbeddingModel::default(), threshold, plans: Arc::default() }
    }

    /// Uses an `embedding` of your own. Speakers must be enrolled with the same one.
    #[must_use]
    pub fn with_embedding(self, embedding: EmbeddingModel) -> Self {
        Self { embedding, ..self }
    }

    /// Sets the threshold for this false-accept rate, as measured with the embedded
    /// models. Your own trials give a better one.
    ///
    /// # Errors
    /// If the rate is not from 0.001 to 0.5.
    pub fn with_false_accept_rate(self, rate: f32) -> Result<Self> {
        check_range("the false-accept rate", rate, calibration::RATES)?;
        self.with_threshold(calibration::threshold_for(rate))
    }

    /// Accepts scores of `threshold` or more.
    ///
    /// # Errors
    /// If it is NaN, or beyond a million.
    pub fn with_threshold(self, threshold: f32) -> Result<Self> {
        check_range("the threshold", threshold, -1e6..=1e6)?;
        Ok(self.with_checked_threshold(threshold))
    }

    pub(crate) fn with_checked_threshold(self, threshold: f32) -> Self {
        Self { threshold, ..self }
    }

    /// The least score that is accepted.
    #[must_use]
    pub fn threshold(&self) -> f32 {
        self.threshold
    }

    /// The least score that names one of `count` speakers. It is raised so that a stranger is named
    /// about as rarely as one impostor is accepted.
    #[must_use]
    pub fn threshold_among(&self, count: usize) -> f32 {
        calibration::for_many(self.threshold, count)
    }

    pub(crate) fn background(&self) -> &Background {
        &self.background
    }

    pub(crate) fn embedding(&self) -> &EmbeddingModel {
        &self.embedding
    }

    /// Decides whether `speaker` is the one talking in `samples`.
    ///
    /// # Errors
    /// If the rate is not from 8 to 192 kHz, or the speaker was enrolled with other models.
    pub fn verify(
        &self,
        speaker: &SpeakerModel,
        samples: &[f32],
        sample_rate: u32,
    ) -> Result<Verdict> {
        self.probe(self.analyze_clip(samples, sample_rate)?).verify(speaker)
    }

    /// Names the one of the `speakers` who is talking in `samples`, or nobody.
    ///
    /// # Errors
    /// As [`verify`](Self::verify).
    pub fn identify(
        &self,
        speakers: &[SpeakerModel],
        samples: &[f32],
        sample_rate: u32,
    ) -> Result<Identification> {
        self.probe(self.analyze_clip(samples, sample_rate)?).identify(speakers)
    }

    /// Starts to verify `speaker` on audio that arrives in chunks.
    ///
    /// # Errors
    /// As [`verify`](Self::verify).
    pub fn session(&self, speaker: &SpeakerModel, sample_rate: u32) -> Result<Session> {
        Session::new(self, speaker, sample_rate)
    }

    /// Readies one `clip` to be tried against many speakers. Each then costs two dot products.
    #[must_use]
    pub fn probe(&self, clip: Utterance) -> Probe {
        Probe::new(self.clone(), clip)
    }

    /// Starts to analyse a clip of any length, chunk by chunk.
    ///
    /// # Errors
    /// If the rate is not from 8 to 192 kHz.
    pub fn listener(&self, sample_rate: u32) -> Result<Listener> {
        Listener::new(self.plan(sample_rate)?)
    }

    /// Checks that `speaker` was enrolled with this verifier's background, and with its embedding
    /// model or none.
    ///
    /// # Errors
    /// [`Error::WrongBackground`] or [`Error::WrongEmbedding`], if not.
    pub fn check(&self, speaker: &SpeakerModel) -> Result<()> {
        let (enrolled, in_use) =
            (speaker.enrollment.background_identity, self.background.identity());
        if enrolled != in_use {
            return Err(Error::WrongBackground { enrolled, in_use });
        }
        let in_use = self.embedding.identity();
        match speaker.enrollment.embedding_identity {
            Some(enrolled) if enrolled != in_use => Err(Error::WrongEmbedding { enrolled, in_use }),
            _ => Ok(()),
        }
    }

    pub(crate) fn analyze_clip(&self, samples: &[f32], sample_rate: u32) -> Result<Utterance> {
        Utterance::planned(samples, self.plan(sample_rate)?)
    }

    fn plan(&self, sample_rate: u32) -> Result<Arc<Plan>> {
        let mut plans = self.plans.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(plan) = plans.iter().find(|plan| plan.framing().sample_rate() == sample_rate) {
            return Ok(plan.clone());
        }
        let plan = Arc::new(Plan::new(sample_rate)?);
        plans.truncate(PLANS_KEPT - 1);
        plans.insert(0, plan.clone());
        Ok(plan)
    }
}
