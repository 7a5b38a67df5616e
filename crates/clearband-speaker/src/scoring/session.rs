//! Verification while the call goes on.

use clearband_core::Result;

use crate::scoring::calibration;
use crate::{Listener, SpeakerModel, Verdict, Verifier};

/// Tries one speaker against audio that arrives in chunks, in bounded memory.
///
/// It scores all that it has heard whenever the speech reaches one of [`DECISION_TIMES_SECONDS`](Self::DECISION_TIMES_SECONDS).
/// Each look is another chance for an impostor, so its [threshold](Self::threshold) is a little higher
/// than the verifier's: stopping at the first accept then keeps the verifier's false-accept rate.
///
/// It allocates, and a look takes up to a few milliseconds, so keep it off an audio callback.
#[derive(Clone, Debug)]
pub struct Session {
    verifier: Verifier,
    speaker: SpeakerModel,
    listener: Listener,
    looks: usize,
    verdict: Verdict,
}

impl Session {
    /// The seconds of speech at which a session looks. After the last, its verdict stands.
    pub const DECISION_TIMES_SECONDS: [f32; 9] = [1.2, 2.0, 3.0, 4.5, 7.0, 11.0, 16.0, 28.0, 50.0];

    pub(crate) fn new(
        verifier: &Verifier,
        speaker: &SpeakerModel,
        sample_rate: u32,
    ) -> Result<Self> {
        verifier.check(speaker)?;
        Ok(Self {
            verifier: verifier
                .clone()
                .with_checked_threshold(calibration::for_session(verifier.threshold())),
            speaker: speaker.clone(),
            listener: verifier.listener(sample_rate)?,
            looks: 0,
            verdict: Verdict::NoDecision { speech_seconds: 0.0 },
        })
    }

    /// Takes the next `samples`, and returns the verdict so far. An accept is final. A reject may still
    /// become an accept, until the session [is over](Self::is_over). How the audio is cut up does not
    /// change the verdicts.
    ///
    /// # Errors
    /// If the speaker's model does not fit the background, as only a forged file can.
    pub fn push(&mut self, mut samples: &[f32]) -> Result<Verdict> {
        while !samples.is_empty() && !self.is_over() {
            let (now, later) = samples.split_at(samples.len().min(self.listener.samples_wanted()));
            self.listener.push(now)?;
            samples = later;
            if self.listener.speech_seconds() >= Self::DECISION_TIMES_SECONDS[self.looks] {
                self.look()?;
            }
        }
        Ok(self.verdict)
    }

    /// The verdict at the end of the call, which includes any speech since the last look.
    ///
    /// # Errors
    /// As [`push`](Self::push).
    pub fn finish(mut self) -> Result<Verdict> {
        if !self.is_over() {
            self.look()?;
        }
        Ok(self.verdict)
    }

    /// Whether more audio can no longer change the verdict.
    #[must_use]
    pub fn is_over(&self) -> bool {
        self.verdict.is_accept() || self.looks == Self::DECISION_TIMES_SECONDS.len()
    }

    /// The least score that this session accepts.
    #[must_use]
    pub fn threshold(&self) -> f32 {
        self.verifier.threshold()
    }

    fn look(&mut self) -> Result<()> {
        self.verdict = self.verifier.probe(self.listener.utterance()).verify(&self.speaker)?;
        self.looks += 1;
        Ok(())
    }
}
