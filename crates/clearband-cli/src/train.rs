//! `clearband train`. Each kind of model is a module with its `Settings` and a `train`.

mod background;
mod eigenspectrum;
mod embedding;
mod network;
mod prior;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;

use crate::models;
use crate::speech::Audio;

/// Train a model on your own speech
#[derive(clap::Args)]
pub(crate) struct Arguments {
    #[command(subcommand)]
    kind: Kind,
}

#[derive(clap::Subcommand)]
enum Kind {
    /// The default denoiser's network, for the --model of denoise
    ///
    /// Give it clean speech: an hour from many speakers to start from nothing, or a few minutes to
    /// --adapt the built-in network to your own --noise.
    Network(Job<network::Settings>),
    /// The speaker embedding, for the --embedder of enroll, verify, identify and score
    ///
    /// Give it a directory for each speaker: thousands to start from nothing, or a few dozen to
    /// --adapt the built-in embedding to your own language or line.
    Embedding(embedding::Arguments),
    /// Clean speech in mel bands, for the --model of denoise --method model
    ///
    /// Give it ten minutes or more of clean speech with its natural pauses, at 16 kHz or more.
    Prior(Job<prior::Settings>),
    /// Speech in general, for the --background of enroll, verify, identify and score
    ///
    /// Give it clean speech with one speaker a file: a hundred speakers or more, for ten seconds
    /// each.
    Background(Job<background::Settings>),
    /// The shapes of speech's eigenspectrum, for the --model of denoise --method klt
    ///
    /// Give it clean speech: of the one speaker that you will clean, or of many. The paper uses ten
    /// minutes.
    Eigenspectrum(Job<eigenspectrum::Settings>),
}

/// What every kind takes, and its own settings.
#[derive(clap::Args)]
struct Job<S: clap::Args> {
    #[command(flatten)]
    audio: Audio,
    /// The model to write. An existing file is replaced
    #[arg(long, value_name = "FILE")]
    output: PathBuf,
    #[command(flatten)]
    settings: S,
}

impl<S: clap::Args> Job<S> {
    fn run(&self, train: fn(&[PathBuf], &S) -> Result<Vec<u8>>) -> Result<ExitCode> {
        let files = self.audio.files()?;
        models::write(&self.output, &files, || train(&files, &self.settings))?;
        Ok(ExitCode::SUCCESS)
    }
}

/// Finds bad settings before any file is read, from the `outcome` of training on nothing.
fn check_settings<M>(outcome: clearband::Result<M>) -> Result<()> {
    match outcome {
        Ok(_) | Err(clearband::Error::TooLittleSpeech { .. }) => Ok(()),
        Err(error) => Err(error.into()),
    }
}

pub(crate) fn run(arguments: &Arguments) -> Result<ExitCode> {
    match &arguments.kind {
        Kind::Network(Job { audio, output, settings }) => {
            network::run(&audio.files()?, output, settings)?;
            Ok(ExitCode::SUCCESS)
        }
        Kind::Embedding(arguments) => embedding::run(arguments),
        Kind::Prior(job) => job.run(prior::train),
        Kind::Background(job) => job.run(background::train),
        Kind::Eigenspectrum(job) => job.run(eigenspectrum::train),
    }
}
