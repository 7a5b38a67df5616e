//! `clearband plot`.

mod analysis;
mod columns;
mod figure;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use clearband::io::Audio;
use clearband_plot::Format;

use self::analysis::Analysis;
use crate::endpoint::{self, Inputs, input_name};

/// Draw what the denoiser sees in a recording
///
/// Draws the noisy and the cleaned spectrogram, the missing-feature mask, and one frame's spectrum
/// with its noise and masking threshold. Channels are mixed down.
#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// An audio file, or - for standard input
    file: PathBuf,
    /// A .png or .svg file. An existing one is replaced
    #[arg(long, value_name = "PICTURE")]
    output: PathBuf,
    /// The time of the frame whose spectrum is drawn [default: the loudest frame]
    #[arg(long, value_name = "SECONDS", allow_negative_numbers = true)]
    at: Option<f64>,
}

pub(crate) fn run(Arguments { file, output, at }: &Arguments) -> Result<ExitCode> {
    let format = Format::of(output)?;
    Inputs::new([file.as_path()]).protect_from(output)?;
    ensure!(at.is_none_or(|at| at >= 0.0), "--at must be 0 seconds or more");
    let name = input_name(file.file_name().map_or(file, Path::new));
    endpoint::write(output, || Ok(figure::draw(&name, &analyze(file, *at)?).render(format)?))?;
    Ok(ExitCode::SUCCESS)
}

fn analyze(file: &Path, at: Option<f64>) -> Result<Analysis> {
    let mut reader = endpoint::open(file)?;
    let sample_rate = reader.spec().sample_rate;
    let mut analysis = Analysis::new(sample_rate, at).with_context(|| input_name(file))?;
    while let Some(block) = reader.next_block()? {
        analysis.push(&Audio { sample_rate, channels: block.to_vec() }.mono())?;
    }
    analysis.finish().with_context(|| input_name(file))?;
    Ok(analysis)
}
