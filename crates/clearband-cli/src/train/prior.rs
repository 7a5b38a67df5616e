//! `clearband train prior`.

use std::path::PathBuf;

use anyhow::Result;
use clearband::denoise::{Prior, PriorClip, PriorConfig, SpeechModel};

use crate::speech;

#[derive(clap::Args)]
pub(super) struct Settings {
    /// The number of Gaussians, from 1 to 512. Each needs half a second of speech, and slows denoising
    #[arg(long, value_name = "N", default_value_t = PriorConfig::default().components)]
    components: usize,
    /// One seed gives one model, on one kind of processor
    #[arg(long, value_name = "N", default_value_t = PriorConfig::default().seed)]
    seed: u64,
}

pub(super) fn train(files: &[PathBuf], settings: &Settings) -> Result<Vec<u8>> {
    let config = PriorConfig { components: settings.components, seed: settings.seed };
    super::check_settings(Prior::train(&[], &config))?;
    let prior = Prior::train(&speech::analyze_all(files, PriorClip::new)?, &config)?;
    Ok(SpeechModel::Prior(prior).to_bytes())
}
