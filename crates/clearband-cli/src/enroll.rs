//! `clearband enroll`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, anyhow};
use clearband::Error;
use clearband::speaker::{SpeakerModel, Utterance, Verifier};

use crate::lock::lock_file;
use crate::models::{self, VerifierModels};
use crate::speech::{self, Audio};
use crate::{batch, endpoint};

/// Files are analysed this many at a time.
const BATCH_FILE_COUNT: usize = 16;
/// Past this much pending speech, all but the latest batch is added to the model and dropped.
const MAX_PENDING_SECONDS: f32 = 300.0;
/// But only if that batch has enough speech to be verified on its own.
const MIN_BATCH_SECONDS: f32 = 10.0;

/// Learn one speaker's voice, or more of it
///
/// Give it twenty seconds or more of that speaker alone. It refuses less than two.
#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("model").required(true).multiple(true))]
pub(crate) struct Arguments {
    #[command(flatten)]
    audio: Audio,
    /// The speaker model to write. An existing file is replaced
    #[arg(long, value_name = "NAME.speaker", group = "model")]
    output: Option<PathBuf>,
    /// Add the audio to this speaker. The file is replaced, unless there is an --output
    #[arg(long, value_name = "NAME.speaker", group = "model")]
    add_to: Option<PathBuf>,
    /// Add the audio even if it does not verify as that speaker's
    #[arg(long, requires = "add_to")]
    force: bool,
    #[command(flatten)]
    background: VerifierModels,
}

pub(crate) fn run(arguments: &Arguments) -> Result<ExitCode> {
    let Arguments { audio, output, add_to, force, background } = arguments;
    let (files, verifier) = (audio.files()?, background.verifier()?);
    // Held until the new model is in place, so that a concurrent run adds to that one.
    let _lock = add_to.as_deref().map(lock_file).transpose()?;
    let old = add_to.as_deref().map(|path| models::read_speaker(path, &verifier)).transpose()?;
    let output = output.as_ref().or(add_to.as_ref()).expect("clap requires one");
    let mut speech_seconds = 0.0;
    models::write(output, files.iter().chain(background.files()), || {
        let must_verify = old.is_some() && !force;
        let (speaker, seconds) = enroll_files(&verifier, old, &files, must_verify)?;
        speech_seconds = seconds;
        Ok(speaker.to_bytes())
    })?;
    let verb = if add_to.is_some() { "added" } else { "enrolled" };
    endpoint::print(|out| writeln!(out, "{verb} {speech_seconds:.1} s of speech"))?;
    Ok(ExitCode::SUCCESS)
}

/// Returns the speaker and the seconds of speech found. Every bad file is named before it fails.
fn enroll_files(
    verifier: &Verifier,
    mut speaker: Option<SpeakerModel>,
    files: &[PathBuf],
    must_verify: bool,
) -> Result<(SpeakerModel, f32)> {
    let add_clips = |speaker: &Option<SpeakerModel>, clips: &[Utterance]| {
        let result = match speaker {
            Some(speaker) if must_verify => verifier.add_to(speaker, clips),
            Some(speaker) => verifier.add_to_unchecked(speaker, clips),
            None => verifier.enroll_utterances(clips),
        };
        result.map_err(|error| match error {
            Error::WrongSpeaker { .. } => {
                anyhow!("{error}; nothing was added. `clearband score` finds a stray file, and --force adds it all")
            }
            _ => error.into(),
        })
    };
    let sum_seconds =
        |clips: &[Utterance]| clips.iter().map(Utterance::speech_seconds).sum::<f32>();
    let (mut pending, mut outcomes, mut total_seconds) = (Vec::new(), Vec::new(), 0.0);
    for files in files.chunks(BATCH_FILE_COUNT) {
        let clips = batch::map(files, None, |file| speech::utterance(verifier, file))?;
        outcomes.extend(clips.iter().map(|clip| clip.as_ref().map(drop)));
        let clips = Vec::from_iter(clips.into_iter().flatten());
        if sum_seconds(&pending) > MAX_PENDING_SECONDS && sum_seconds(&clips) >= MIN_BATCH_SECONDS {
            speaker = Some(add_clips(&speaker, &std::mem::take(&mut pending))?);
        }
        total_seconds += sum_seconds(&clips);
        pending.extend(clips);
    }
    batch::all(outcomes)?;
    Ok((add_clips(&speaker, &pending)?, total_seconds))
}
