//! The result of a trial.

/// Whether a clip is the claimed speaker's.
///
/// The score says how much more alike the voices are than two people's in general. It is scaled so that
/// one threshold gives the same false-accept rate for every channel and length of clip.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verdict {
    /// The score reached the threshold.
    Accept {
        /// How well the voices match.
        score: f32,
        /// How much of the clip was speech.
        speech_seconds: f32,
    },
    /// The score fell short of the threshold.
    Reject {
        /// How well the voices match.
        score: f32,
        /// How much of the clip was speech.
        speech_seconds: f32,
    },
    /// There was too little speech to tell. Ask for more.
    NoDecision {
        /// How much of the clip was speech.
        speech_seconds: f32,
    },
}

impl Verdict {
    pub(crate) fn new(score: Option<f32>, threshold: f32, speech_seconds: f32) -> Self {
        match score {
            Some(score) if score >= threshold => Self::Accept { score, speech_seconds },
            Some(score) => Self::Reject { score, speech_seconds },
            None => Self::NoDecision { speech_seconds },
        }
    }

    /// Whether the speaker was accepted.
    #[must_use]
    pub fn is_accept(&self) -> bool {
        matches!(self, Self::Accept { .. })
    }

    /// The score, if there was a decision.
    #[must_use]
    pub fn score(&self) -> Option<f32> {
        match *self {
            Self::Accept { score, .. } | Self::Reject { score, .. } => Some(score),
            Self::NoDecision { .. } => None,
        }
    }

    /// How much of the clip was speech.
    #[must_use]
    pub fn speech_seconds(&self) -> f32 {
        let (Self::Accept { speech_seconds, .. }
        | Self::Reject { speech_seconds, .. }
        | Self::NoDecision { speech_seconds }) = *self;
        speech_seconds
    }
}

/// Which of some speakers a clip is of.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Identification {
    /// The best score reached the threshold for that many speakers.
    Speaker {
        /// The speaker's place among those given, from 0.
        index: usize,
        /// How well the voices match.
        score: f32,
        /// How much of the clip was speech.
        speech_seconds: f32,
    },
    /// It is none of them.
    Nobody {
        /// The highest score, or minus infinity if there were no speakers.
        best_score: f32,
        /// How much of the clip was speech.
        speech_seconds: f32,
    },
    /// There was too little speech to tell. Ask for more.
    NoDecision {
        /// How much of the clip was speech.
        speech_seconds: f32,
    },
}

impl Identification {
    /// The place of the speaker who was named, if any was.
    #[must_use]
    pub fn index(&self) -> Option<usize> {
        if let Self::Speaker { index, .. } = *self { Some(index) } else { None }
    }
}
