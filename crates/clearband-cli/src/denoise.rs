//! `clearband denoise`.

mod cleaner;
mod jobs;

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clearband::denoise::Method;
use clearband::io::Format;

use self::cleaner::Cleaner;
use self::jobs::Job;
use crate::batch;
use crate::endpoint::{Inputs, is_pipe};

/// Clean a recording, or a folder of them
///
/// Reads WAV, FLAC, MP3, Opus, Ogg Vorbis, AAC, M4A, AIFF, CAF and the sound of videos. Writes WAV
/// or FLAC with the input's rate, channels, length, tags and sample format (16-bit for lossy input).
#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// An audio file, a folder, or - for standard input
    input: PathBuf,
    /// A .wav or .flac file, a folder if INPUT is one, or - for standard output. Existing files are
    /// replaced
    output: PathBuf,
    /// What to write [default: what OUTPUT's extension names, or wav]
    #[arg(long, value_parser = format_parser())]
    format: Option<Format>,
    /// How the gain is worked out [default: network, or the one that --model is for]
    #[arg(long, value_parser = method_parser())]
    method: Option<Method>,
    /// A model of speech from `clearband train` [default: the method's built-in one]
    #[arg(long, value_name = "FILE")]
    model: Option<PathBuf>,
    /// The most that any frequency is turned down; 0 returns the input [default: no limit]
    #[arg(long, value_name = "DB", allow_negative_numbers = true)]
    limit_db: Option<f32>,
    /// Learn the noise from this recording of noise alone, instead of tracking it
    #[arg(long, value_name = "FILE")]
    noise: Option<PathBuf>,
    /// Give what a live stream would get, with the delay removed
    #[arg(long)]
    stream: bool,
    /// The latency of that stream, from 8 to 128; the network takes no more than 32 [default: the method's own]
    #[arg(long, value_name = "MS", requires = "stream")]
    latency_ms: Option<f32>,
    /// How many files of a folder to clean at once [default: one a core]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
}

fn method_parser() -> impl TypedValueParser<Value = Method> {
    PossibleValuesParser::new(Method::ALL.iter().map(|method| method.name())).map(|name| {
        *Method::ALL.iter().find(|method| method.name() == name).expect("clap checked the name")
    })
}

fn format_parser() -> impl TypedValueParser<Value = Format> {
    PossibleValuesParser::new(["wav", "flac"])
        .map(|name| if name == "flac" { Format::Flac } else { Format::Wav })
}

pub(crate) fn run(arguments: &Arguments) -> Result<ExitCode> {
    let Arguments { input, output, format, model, noise, threads, .. } = arguments;
    let cleaner = Cleaner::new(arguments)?;
    let is_folder = !is_pipe(input) && input.is_dir();
    let jobs = if is_folder {
        jobs::for_folder(input, output, format.unwrap_or_default())?
    } else {
        vec![Job::single(input, output, *format)?]
    };
    let recordings = jobs.iter().map(|job| &job.input);
    let inputs = Inputs::new(recordings.chain(noise).chain(model).map(PathBuf::as_path));
    let clean = |job: &Job| {
        inputs.protect_from(&job.output)?;
        cleaner.clean(job)
    };
    if is_folder {
        batch::for_each(&jobs, *threads, clean)?;
    } else {
        jobs.iter().try_for_each(clean)?;
    }
    Ok(ExitCode::SUCCESS)
}
