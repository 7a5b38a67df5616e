//! The experiment of Bhunjun, Brookes and Naylor: a speaker's model, and the paper's four figures.
//!
//!     cargo run --release --example eigenspectrum_estimation
//!     cargo run --release --example eigenspectrum_estimation -- FOLDER NOISE... --output OUT
//!
//! `docs/paper-bhunjun-brookes-naylor.md` explains the figures.

mod corpus;
mod energy;
mod errors;
mod mixture;
mod projections;
mod spectrograms;

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Parser;
use clearband::io::write_atomically;
use clearband::klt::{EigenspectrumModel, Shapes, TrainingConfig};
use clearband_plot::{Figure, Format};

use corpus::{Corpus, RATE};

/// Trains on one speaker, and draws the paper's four figures.
#[derive(Parser)]
struct Arguments {
    /// Holds train/ and test/, of one speaker [default: a small run on a synthetic voice]
    folder: Option<PathBuf>,
    /// Recordings of steady noise, to try after white noise [default: pink noise and rumble]
    #[arg(num_args = 1..32)]
    noises: Vec<PathBuf>,
    /// Where the figures go
    #[arg(long, default_value = "target/eigenspectrum_estimation")]
    output: PathBuf,
}

fn main() -> Result<()> {
    let Arguments { folder, noises, output } = Arguments::parse();
    let Corpus { train, test } = match folder {
        Some(folder) => Corpus::read(&folder)?,
        None => {
            println!("This is a small version on a bundled synthetic voice, not the paper's");
            println!("experiment. Give a FOLDER of one real speaker to repeat that.\n");
            Corpus::synthetic()
        }
    };
    let noises = corpus::noises(&noises, test.len())?;
    fs::create_dir_all(&output).with_context(|| format!("cannot make {}", output.display()))?;
    let model = train_model(&train).context("cannot train the speaker's model")?;

    let save = |name, figure: Figure| {
        anyhow::Ok(write_atomically(output.join(name), figure.render(Format::Png)?)?)
    };
    save("klt-projections.png", projections::figure(&noises)?)?;
    save("klt-energy.png", energy::figure(&model, &test, &noises)?)?;
    save("klt-spectrograms.png", spectrograms::figure(&model, &test, &noises[0])?)?;
    save("klt-errors.png", errors::figure(&model, &test, &noises)?)?;
    println!("\nWrote the four figures to {}", output.display());
    Ok(())
}

fn train_model(clips: &[Vec<f32>]) -> clearband::Result<EigenspectrumModel> {
    let config = TrainingConfig::default();
    let shapes = clips.iter().map(|clip| Shapes::new(clip, RATE, &config));
    let shapes = shapes.collect::<clearband::Result<Vec<_>>>()?;
    let model = EigenspectrumModel::train(&shapes, &config)?;
    let seconds: f32 = shapes.iter().map(Shapes::seconds).sum();
    println!("Trained {} classes on {seconds:.0} s of speech, pauses left out.", config.classes);
    Ok(model)
}
