//! `clearband score`.

use std::ffi::OsStr;
use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};

use crate::models::{self, VerifierModels};
use crate::speech::{self, Audio};
use crate::{batch, endpoint};

/// Score every recording against every enrolled speaker
///
/// Prints tab-separated audio, speaker and score, under that header. The score is empty where there
/// is too little speech for a decision.
#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// A folder of NAME.speaker files
    #[arg(long, value_name = "FOLDER")]
    models: PathBuf,
    #[command(flatten)]
    audio: Audio,
    #[command(flatten)]
    background: VerifierModels,
}

pub(crate) fn run(Arguments { models, audio, background }: &Arguments) -> Result<ExitCode> {
    let (files, verifier) = (audio.files()?, background.verifier()?);
    let models = models::speaker_files(models)?;
    let loaded = batch::map(&models, None, |file| models::read_speaker(file, &verifier))?;
    let (names, speakers): (Vec<_>, Vec<_>) = (models.iter().zip(&loaded))
        .filter_map(|(file, speaker)| Some((cell(file.file_stem()?), speaker.as_ref()?)))
        .unzip();
    ensure!(!speakers.is_empty(), "none of the speaker models can be used");

    let scores = batch::map(&files, None, |file| {
        let probe = verifier.probe(speech::utterance(&verifier, file)?);
        let scores = speakers.iter().map(|speaker| Ok(probe.verify(speaker)?.score()));
        scores.collect::<clearband::Result<Vec<_>>>().with_context(|| endpoint::input_name(file))
    })?;
    endpoint::print(|out| write_table(out, &files, &names, &scores))?;
    batch::all(scores)?;
    batch::all(loaded)?;
    Ok(ExitCode::SUCCESS)
}

fn write_table(
    out: &mut dyn Write,
    files: &[PathBuf],
    speakers: &[String],
    scores: &[Option<Vec<Option<f32>>>],
) -> io::Result<()> {
    writeln!(out, "audio\tspeaker\tscore")?;
    for (file, scores) in files.iter().zip(scores) {
        let audio = cell(file.as_os_str());
        for (speaker, score) in speakers.iter().zip(scores.iter().flatten()) {
            match score {
                Some(score) => writeln!(out, "{audio}\t{speaker}\t{score:.4}")?,
                None => writeln!(out, "{audio}\t{speaker}\t")?,
            }
        }
    }
    Ok(())
}

/// A name as one cell: quoted as in CSV where it has to be, or escaped for a terminal.
fn cell(name: &OsStr) -> String {
    let name = name.to_string_lossy();
    if !name.contains(|character: char| character == '"' || character.is_control()) {
        name.into()
    } else if io::stdout().is_terminal() {
        crate::printable(&name)
    } else {
        format!("\"{}\"", name.replace('"', "\"\""))
    }
}
