//! `clearband verify`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use clearband::speaker::{Probe, Verdict, Verifier};

use crate::endpoint::is_pipe;
use crate::models::{self, VerifierModels};
use crate::{endpoint, speech};

/// Decide whether a recording is of an enrolled speaker
///
/// Exit status: 0 accept, 1 reject, 2 error, 3 no decision (too little speech). A voice score does
/// not detect replayed or cloned speech.
#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// A model from `clearband enroll`
    #[arg(value_name = "NAME.speaker")]
    speaker: PathBuf,
    #[command(flatten)]
    trial: Trial,
}

/// A recording to decide on, and how strictly.
#[derive(clap::Args)]
pub(crate) struct Trial {
    /// An audio file, or - for standard input
    #[arg(value_name = "FILE")]
    audio: PathBuf,
    /// The share of impostors to let in, from 0.001 to 0.5
    #[arg(long, value_name = "P", allow_negative_numbers = true)]
    #[arg(default_value_t = Verifier::DEFAULT_FALSE_ACCEPT_RATE)]
    false_accept_rate: f32,
    /// Accept scores from this one up: a threshold from your own trials
    #[arg(
        long,
        value_name = "SCORE",
        allow_negative_numbers = true,
        conflicts_with = "false_accept_rate"
    )]
    threshold: Option<f32>,
    #[command(flatten)]
    background: VerifierModels,
}

impl Trial {
    pub(crate) fn verifier(&self) -> Result<Verifier> {
        ensure!(
            is_pipe(&self.audio) || !self.audio.is_dir(),
            "{}: this is a folder; give one file, or use `clearband score`",
            self.audio.display()
        );
        let verifier = self.background.verifier()?;
        Ok(match self.threshold {
            Some(threshold) => verifier.with_threshold(threshold)?,
            None => verifier.with_false_accept_rate(self.false_accept_rate)?,
        })
    }

    pub(crate) fn probe(&self, verifier: &Verifier) -> Result<Probe> {
        Ok(verifier.probe(speech::utterance(verifier, &self.audio)?))
    }
}

pub(crate) fn run(Arguments { speaker, trial }: &Arguments) -> Result<ExitCode> {
    let verifier = trial.verifier()?;
    let speaker = models::read_speaker(speaker, &verifier)?;
    let verdict = trial.probe(&verifier)?.verify(&speaker)?;
    let (decision, status) = match verdict {
        Verdict::Accept { .. } => ("accept", 0),
        Verdict::Reject { .. } => ("reject", 1),
        Verdict::NoDecision { .. } => ("no decision", 3),
    };
    let reason = verdict.score().map_or("too little speech".into(), |score| {
        format!("score {score:.2}, threshold {:.2}", verifier.threshold())
    });
    let seconds = verdict.speech_seconds();
    endpoint::print(|out| writeln!(out, "{decision}: {reason} ({seconds:.1} s of speech)"))?;
    Ok(ExitCode::from(status))
}
