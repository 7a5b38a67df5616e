//! The speech that enrolment, scoring and training read.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clearband::io::{Downmixer, audio_files};
use clearband::speaker::{Utterance, Verifier};

use crate::batch;
use crate::endpoint::{self, input_name, is_pipe};

#[derive(clap::Args)]
pub(crate) struct Audio {
    /// Audio files, folders of them, or - for standard input
    #[arg(required = true)]
    audio: Vec<PathBuf>,
}

impl Audio {
    /// The files, in the order of the arguments.
    pub(crate) fn files(&self) -> Result<Vec<PathBuf>> {
        files(&self.audio)
    }
}

/// The audio files that some files, folders or `-` stand for.
pub(crate) fn files(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let pipes = paths.iter().filter(|path| is_pipe(path)).count();
    ensure!(pipes <= 1, "standard input can be read only once");
    let mut files = Vec::new();
    for path in paths {
        if is_pipe(path) || !path.is_dir() {
            files.push(path.clone());
            continue;
        }
        let found = audio_files([path])?;
        ensure!(!found.is_empty(), "{}: no audio files in this folder", path.display());
        files.extend(found);
    }
    Ok(files)
}

/// Mixes a file down, and gives its samples and their rate to `analysis`. They are not kept.
pub(crate) fn analyze<T>(
    path: &Path,
    analysis: impl Fn(&[f32], u32) -> clearband::Result<T>,
) -> Result<T> {
    let reader = endpoint::open(path)?;
    // A bad rate is refused before any audio is decoded.
    analysis(&[], reader.spec().sample_rate).with_context(|| input_name(path))?;
    let audio = reader.read_to_end()?;
    analysis(&audio.mono(), audio.sample_rate).with_context(|| input_name(path))
}

/// Analyses the `files` in parallel. Every bad one is named before the whole fails.
pub(crate) fn analyze_all<T: Send>(
    files: &[PathBuf],
    analysis: impl Fn(&[f32], u32) -> clearband::Result<T> + Sync,
) -> Result<Vec<T>> {
    batch::all(batch::map(files, None, |file| analyze(file, &analysis))?)
}

/// Mixes a file down and analyses it block by block, in bounded memory.
pub(crate) fn utterance(verifier: &Verifier, path: &Path) -> Result<Utterance> {
    let mut reader = endpoint::open(path)?;
    let sample_rate = reader.spec().sample_rate;
    let mut listener = verifier.listener(sample_rate).with_context(|| input_name(path))?;
    let mut downmixer = Downmixer::default();
    while let Some(block) = reader.next_block()? {
        match block {
            [mono] => listener.push(mono)?,
            _ => listener.push(&downmixer.mix_block(block))?,
        }
    }
    Ok(listener.utterance())
}
