//! `clearband identify`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clearband::speaker::Identification;

use crate::verify::Trial;
use crate::{batch, endpoint, models, printable};

/// Name the enrolled speaker that a recording is of, or nobody
///
/// The threshold is raised for the number of speakers. Exit status: 0 a speaker, 1 nobody, 2 error,
/// 3 no decision (too little speech).
#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// A folder of NAME.speaker files
    #[arg(long, value_name = "FOLDER")]
    models: PathBuf,
    #[command(flatten)]
    trial: Trial,
}

pub(crate) fn run(Arguments { models, trial }: &Arguments) -> Result<ExitCode> {
    let (verifier, files) = (trial.verifier()?, models::speaker_files(models)?);
    // With a speaker left out, their voice could be given another's name.
    let speakers =
        batch::all(batch::map(&files, None, |file| models::read_speaker(file, &verifier))?)?;
    let threshold = verifier.threshold_among(speakers.len());
    let (line, speech_seconds, status) = match trial.probe(&verifier)?.identify(&speakers)? {
        Identification::Speaker { index, score, speech_seconds } => {
            let name = printable(&files[index].file_stem().unwrap_or_default().to_string_lossy());
            (
                format!("speaker {name}: score {score:.2}, threshold {threshold:.2}"),
                speech_seconds,
                0,
            )
        }
        Identification::Nobody { best_score, speech_seconds } => (
            format!("nobody: best score {best_score:.2}, threshold {threshold:.2}"),
            speech_seconds,
            1,
        ),
        Identification::NoDecision { speech_seconds } => {
            ("no decision: too little speech".into(), speech_seconds, 3)
        }
    };
    endpoint::print(|out| writeln!(out, "{line} ({speech_seconds:.1} s of speech)"))?;
    Ok(ExitCode::from(status))
}
