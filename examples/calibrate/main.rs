//! Estimates the embedded background's cohort, and measures the verifier's thresholds, with real
//! denoisers and with the telephone codecs of `sox`. `docs/embedded-models.md` has the method.
//!
//!     cargo run --release --example calibrate -- cohort SPEAKER... --output background.safetensors
//!     cargo run --release --example calibrate -- thresholds SPEAKER... --output thresholds.rs

mod pitch;
mod processors;
mod thresholds;
mod trials;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Parser;
use clearband::io;
use clearband::speaker::{Background, EmbeddingModel, OffsetConfig, Verifier};
use rayon::prelude::*;

use thresholds::Calibration;

const RATE: u32 = 16_000;
/// No corpus gives more speakers than this, so that the largest do not dominate.
const MAX_CORPUS_SPEAKER_COUNT: usize = 240;
/// The cohort has about a thousand speakers, each in one condition for each channel.
const COHORT_CONDITION_COUNT: usize = 350;

#[derive(Parser)]
struct Arguments {
    #[arg(value_enum)]
    task: Task,
    /// A directory for each speaker. Those with one parent directory are one corpus
    #[arg(required = true)]
    speakers: Vec<PathBuf>,
    /// The background [default: the embedded one]
    #[arg(long)]
    background: Option<PathBuf>,
    /// The embedding, for thresholds [default: the embedded one]
    #[arg(long)]
    embedder: Option<PathBuf>,
    /// The conditions that each speaker is tried in, for each channel
    #[arg(long, default_value_t = 3)]
    rounds: u64,
    #[arg(long)]
    output: PathBuf,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Task {
    /// Estimate a background's cohort. Its Gaussians stay, and so do the speakers enrolled on it
    Cohort,
    /// Measure the thresholds, on speakers that no model was trained on
    Thresholds,
}

fn main() -> Result<()> {
    let Arguments { task, speakers, background, embedder, rounds, output } = Arguments::parse();
    let [background, embedding] =
        [background, embedder].map(|path| path.map(std::fs::read).transpose());
    let background = background?.map(|bytes| Background::from_bytes(&bytes)).transpose()?;
    let embedding = embedding?.map(|bytes| EmbeddingModel::from_bytes(&bytes)).transpose()?;
    let (background, embedding) = (background.unwrap_or_default(), embedding.unwrap_or_default());
    processors::run_with_processors(|equipment| {
        let bytes = match task {
            Task::Cohort => {
                let voices = read_corpora(&speakers, 16)?.into_values().flatten();
                let config =
                    OffsetConfig { conditions: COHORT_CONDITION_COUNT, seed: 0, equipment };
                background.with_offsets(&Vec::from_iter(voices), &config)?.to_bytes()
            }
            Task::Thresholds => {
                let verifier = Verifier::new(background).with_embedding(embedding);
                let (names, corpora): (Vec<_>, Vec<_>) =
                    read_corpora(&speakers, 26)?.into_iter().unzip();
                let trials = trials::run_impostor_trials(&verifier, corpora, equipment, rounds)?;
                let calibration = Calibration::fit(&trials)?;
                calibration.print_rates(&trials, &names);
                calibration.format_source().into()
            }
        };
        Ok(io::write_atomically(output, bytes)?)
    })
}

/// Up to `max_seconds` of each speaker, by the name of their corpus.
fn read_corpora(
    speakers: &[PathBuf],
    max_seconds: usize,
) -> Result<BTreeMap<String, Vec<Vec<f32>>>> {
    let mut corpora = BTreeMap::<String, Vec<&PathBuf>>::new();
    for speaker in speakers {
        let name = speaker.parent().and_then(Path::file_name).unwrap_or_default();
        corpora.entry(name.to_string_lossy().into()).or_default().push(speaker);
    }
    let read_corpus = |(name, speakers): (String, Vec<&PathBuf>)| {
        let stride = speakers.len().div_ceil(MAX_CORPUS_SPEAKER_COUNT);
        let speakers = speakers.into_par_iter().step_by(stride);
        let voices = speakers.map(|directory| read_speaker(directory, max_seconds * RATE as usize));
        Ok((name, voices.collect::<Result<_>>()?))
    };
    corpora.into_iter().map(read_corpus).collect()
}

fn read_speaker(directory: &Path, max_len: usize) -> Result<Vec<f32>> {
    let mut samples = Vec::new();
    for path in io::audio_files([directory])? {
        if samples.len() < max_len {
            let audio = io::read(path)?;
            let mut recording = io::resample(&audio.mono(), audio.sample_rate, RATE)?;
            clearband_acoustics::normalize(&mut recording);
            samples.extend(recording);
        }
    }
    samples.truncate(max_len);
    Ok(samples)
}
