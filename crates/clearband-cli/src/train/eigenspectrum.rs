//! `clearband train eigenspectrum`.

use std::path::PathBuf;

use anyhow::Result;
use clearband::denoise::SpeechModel;
use clearband::klt::{EigenspectrumModel, Shapes, TrainingConfig};

use crate::speech;

#[derive(clap::Args)]
pub(super) struct Settings {
    /// The size of the covariance matrix, an even number
    #[arg(long, value_name = "K", default_value_t = TrainingConfig::default().order)]
    order: usize,
    /// The number of Gaussians, from 1 to 1024. Each needs half a second of speech
    #[arg(long, value_name = "N", default_value_t = TrainingConfig::default().classes)]
    classes: usize,
    /// The length of a frame, from 0.008 to 0.128
    #[arg(long, value_name = "S", default_value_t = TrainingConfig::default().frame_seconds)]
    frame_seconds: f32,
    /// One seed gives one model, on one kind of processor
    #[arg(long, value_name = "N", default_value_t = TrainingConfig::default().seed)]
    seed: u64,
}

pub(super) fn train(files: &[PathBuf], settings: &Settings) -> Result<Vec<u8>> {
    let Settings { order, classes, frame_seconds, seed } = *settings;
    let config = TrainingConfig { order, frame_seconds, classes, seed };
    let shapes = |samples: &[f32], sample_rate| Shapes::new(samples, sample_rate, &config);
    // Bad settings are reported once, not for every file.
    shapes(&[], 16_000)?;
    let model = EigenspectrumModel::train(&speech::analyze_all(files, shapes)?, &config)?;
    Ok(SpeechModel::Eigenspectrum(model).to_bytes())
}
