//! `clearband train background`.

use std::path::PathBuf;

use anyhow::Result;
use clearband::denoise::{Config, Denoiser, Method};
use clearband::io::resample;
use clearband::speaker::{
    AugmentationProcessors, Background, BackgroundConfig, OffsetConfig, Utterance,
};

use crate::speech;

/// The cohort is simulated at this rate, from the start of each file.
const VOICE_RATE: u32 = 16_000;
const VOICE_SECONDS: usize = 17;

#[derive(clap::Args)]
pub(super) struct Settings {
    /// The number of Gaussians, from 1 to 512. Each needs a second of speech
    #[arg(long, value_name = "N", default_value_t = BackgroundConfig::default().components)]
    components: usize,
    /// The most rooms, noises and lines to simulate the cohort in, from 10 to 10000
    #[arg(long, value_name = "N", default_value_t = OffsetConfig::default().conditions)]
    conditions: usize,
    /// One seed gives one model, on one kind of processor
    #[arg(long, value_name = "N", default_value_t = BackgroundConfig::default().seed)]
    seed: u64,
}

pub(super) fn train(files: &[PathBuf], settings: &Settings) -> Result<Vec<u8>> {
    let Settings { components, conditions, seed } = *settings;
    let config = BackgroundConfig { components, seed };
    super::check_settings(Background::train(&[], &config))?;
    let [network, model] = [Method::Network, Method::Model].map(|method| {
        let denoiser = Denoiser::new(VOICE_RATE, &Config { method, ..Config::default() });
        move |samples: &mut [f32]| {
            denoiser.clone()?.clip(samples).map(|clean| samples.copy_from_slice(&clean))
        }
    });
    let equipment = AugmentationProcessors { denoisers: &[&network, &model], codecs: &[] };
    let offsets = OffsetConfig { conditions, seed, equipment };
    offsets.check()?;

    let analyzed = speech::analyze_all(files, |samples, rate| {
        let clip = Utterance::new(samples, rate)?;
        Ok((
            clip,
            resample(
                &samples[..samples.len().min(VOICE_SECONDS * rate as usize)],
                rate,
                VOICE_RATE,
            )?,
        ))
    })?;
    let (clips, voices): (Vec<_>, Vec<_>) = analyzed.into_iter().unzip();
    Ok(Background::train(&clips, &config)?.with_offsets(&voices, &offsets)?.to_bytes())
}
