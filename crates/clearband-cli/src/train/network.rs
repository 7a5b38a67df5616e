//! `clearband train network`.

use std::io::{Write, stderr};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clearband::io::resample;
use clearband::network::Network;
use clearband::network::train::{
    SAMPLE_RATE, Trainer, TrainingAudio, TrainingConfig, estimate_snr_db,
};
use indicatif::{ProgressBar, ProgressStyle};

use crate::{models, speech};

/// How many times in a run the losses are printed, at most.
const MAX_REPORT_COUNT: usize = 10;
/// Validation costs as much as a few steps, so it is not worth doing more often than this.
const MIN_REPORT_INTERVAL: usize = 50;
const CHECKPOINT_INTERVAL: usize = 10 * Trainer::RESUME_INTERVAL;
/// A trained network loses this much only if it is told that noise is speech, or the reverse.
const SUSPECT_LOSS: f32 = 2.0;

#[derive(clap::Args)]
pub(super) struct Settings {
    /// Recordings of noise without speech: a file or a directory. Generated noise is always used too
    #[arg(long, value_name = "DIRECTORY")]
    noise: Vec<PathBuf>,
    /// Instrumental music, to remove
    #[arg(long, value_name = "DIRECTORY")]
    music: Vec<PathBuf>,
    /// Unaccompanied singing, to keep
    #[arg(long, value_name = "DIRECTORY")]
    singing: Vec<PathBuf>,
    /// Laughter, to keep
    #[arg(long, value_name = "DIRECTORY")]
    laughter: Vec<PathBuf>,
    /// Breaths and sighs, to keep but not to report as speech
    #[arg(long, value_name = "DIRECTORY")]
    breathing: Vec<PathBuf>,
    /// Measured impulse responses of rooms. Generated ones are always used too
    #[arg(long, value_name = "DIRECTORY")]
    impulse_responses: Vec<PathBuf>,
    /// Skip speech files whose estimated SNR is lower
    #[arg(long, value_name = "DB")]
    min_snr: Option<u8>,
    /// Go on from this network, in place of random weights
    #[arg(long, value_name = "FILE")]
    model: Option<PathBuf>,
    /// Go on from the built-in network
    #[arg(long, conflicts_with = "model")]
    adapt: bool,
    /// Each trains on 80 s of audio [default: 30000, or 2000 when going on from a network]
    #[arg(long, value_name = "N")]
    steps: Option<usize>,
    /// The highest learning rate [default: 0.004, or 0.001 when going on]
    #[arg(long, value_name = "RATE")]
    learning_rate: Option<f32>,
    /// The fraction of the mixtures whose main noise is from --noise [default: 0.2, or 0.5 when going on]
    #[arg(long, value_name = "SHARE", requires = "noise")]
    noise_share: Option<f32>,
    /// One seed gives one model, on one kind of processor
    #[arg(long, value_name = "N", default_value_t = TrainingConfig::default().seed)]
    seed: u64,
    /// Save the run's state here every 100 steps, and resume from it if it exists
    #[arg(long, value_name = "FILE")]
    checkpoint: Option<PathBuf>,
}

impl Settings {
    fn config(&self) -> Result<TrainingConfig> {
        let own = self.model.as_deref().map(|path| models::read(path, Network::from_bytes));
        let start = own.transpose()?.or_else(|| self.adapt.then(Network::default));
        let usual = start.map_or_else(TrainingConfig::default, TrainingConfig::adapting);
        let config = TrainingConfig {
            steps: self.steps.unwrap_or(usual.steps),
            learning_rate: self.learning_rate.unwrap_or(usual.learning_rate),
            recorded_share: self.noise_share.unwrap_or(usual.recorded_share),
            seed: self.seed,
            ..usual
        };
        config.check()?;
        Ok(config)
    }
}

pub(super) fn run(speech_files: &[PathBuf], output: &Path, settings: &Settings) -> Result<()> {
    let Settings { noise, music, singing, laughter, breathing, impulse_responses, .. } = settings;
    let other_files = [noise, music, singing, laughter, breathing, impulse_responses]
        .map(|paths| speech::files(paths))
        .into_iter()
        .collect::<Result<Vec<_>>>()?;
    let inputs = speech_files.iter().chain(other_files.iter().flatten()).chain(&settings.model);
    models::write(output, inputs.chain(&settings.checkpoint), || {
        let config = settings.config()?;
        let audio = TrainingAudio {
            speech: read_clips(speech_files, settings.min_snr)?,
            noise: read_clips(&other_files[0], None)?,
            music: read_clips(&other_files[1], None)?,
            singing: read_clips(&other_files[2], None)?,
            laughter: read_clips(&other_files[3], None)?,
            breathing: read_clips(&other_files[4], None)?,
            impulse_responses: read_clips(&other_files[5], None)?,
        };
        let sample_count: usize = audio.speech.iter().map(Vec::len).sum();
        let minutes = sample_count as f32 / SAMPLE_RATE as f32 / 60.0;
        let (used_count, file_count) = (audio.speech.len(), speech_files.len());
        _ = writeln!(
            stderr(),
            "{minutes:.1} minutes of speech, in {used_count} of {file_count} files"
        );
        let mut trainer = Trainer::from_audio(audio, &config)?;
        run_steps(&mut trainer, &config, settings.checkpoint.as_deref())?;
        Ok(trainer.network().to_bytes())
    })
}

/// Skipped clips are dropped as they are read, so that they take no memory.
fn read_clips(files: &[PathBuf], min_snr_db: Option<u8>) -> Result<Vec<Vec<f32>>> {
    let clips = speech::analyze_all(files, |samples, sample_rate| {
        let clip = resample(samples, sample_rate, SAMPLE_RATE)?;
        Ok(min_snr_db.is_none_or(|db| estimate_snr_db(&clip) >= db.into()).then_some(clip))
    })?;
    Ok(clips.into_iter().flatten().collect())
}

fn run_steps(
    trainer: &mut Trainer,
    config: &TrainingConfig,
    checkpoint: Option<&Path>,
) -> Result<()> {
    if let Some(path) = checkpoint.filter(|path| path.exists()) {
        let bytes = models::read(path, |bytes| Ok(bytes.to_vec()))?;
        trainer.restore_checkpoint(&bytes).with_context(|| path.display().to_string())?;
    }
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} steps, {eta} left")?;
    let progress = ProgressBar::new(config.steps as u64)
        .with_style(style)
        .with_position(trainer.step_count() as u64);
    // With standard error closed, the training is still worth finishing.
    let report = |line: String| _ = progress.suspend(|| writeln!(stderr(), "{line}"));
    let first_loss = trainer.validation_loss()?;
    report(format!("step {}: validation loss {first_loss:.3}", trainer.step_count()));
    if config.start.is_some() && first_loss > SUSPECT_LOSS {
        report("warning: that is far above the usual -5. Is SPEECH clean speech, and --noise free of it?".into());
    }
    let interval = config.steps.div_ceil(MAX_REPORT_COUNT).max(MIN_REPORT_INTERVAL);
    let mut losses = Vec::new();
    while !trainer.is_finished() {
        losses.push(trainer.step()?);
        progress.inc(1);
        let is_due =
            |interval| trainer.step_count().is_multiple_of(interval) || trainer.is_finished();
        if is_due(interval) {
            let training = losses.iter().sum::<f32>() / losses.len() as f32;
            let (step, validation) = (trainer.step_count(), trainer.validation_loss()?);
            report(format!(
                "step {step}: validation loss {validation:.3}, training loss {training:.3}"
            ));
            losses.clear();
        }
        if let Some(path) = checkpoint.filter(|_| is_due(CHECKPOINT_INTERVAL)) {
            models::write(path, [], || Ok(trainer.save_checkpoint()))?;
        }
    }
    progress.finish_and_clear();
    Ok(())
}
