//! `clearband train embedding`.

use std::io::{Write, stderr};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use clearband::io::resample;
use clearband::speaker::EmbeddingModel;
use clearband::speaker::train::{
    EmbeddingConfig, EmbeddingTrainer, SAMPLE_RATE, TrainingNoise, TrainingSpeaker,
};

use crate::{batch, models, speech};

/// The loss is printed, and the checkpoint written, at this interval of steps.
const REPORT_INTERVAL: usize = 100;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// A directory of recordings for each speaker
    #[arg(required = true, value_name = "DIRECTORY")]
    speakers: Vec<PathBuf>,
    /// The model to write. An existing file is replaced
    #[arg(long, value_name = "FILE")]
    output: PathBuf,
    /// Recordings of noise or music: a file or a directory. Generated noise is always used too
    #[arg(long, value_name = "DIRECTORY")]
    noise: Vec<PathBuf>,
    /// Start from this embedding, in place of random weights
    #[arg(long, value_name = "FILE")]
    model: Option<PathBuf>,
    /// Start from the built-in embedding
    #[arg(long, conflicts_with = "model")]
    adapt: bool,
    /// Each takes 256 crops of 1.8 s [default: 6000, or 300 when starting from an embedding]
    #[arg(long, value_name = "N")]
    steps: Option<usize>,
    /// The peak learning rate [default: 0.008, or 0.0005 when starting from an embedding]
    #[arg(long, value_name = "RATE")]
    learning_rate: Option<f32>,
    /// One seed gives one model, on one kind of processor
    #[arg(long, value_name = "N", default_value_t = EmbeddingConfig::default().seed)]
    seed: u64,
    /// Save the run's state here every 100 steps, and resume from it if it exists
    #[arg(long, value_name = "FILE")]
    checkpoint: Option<PathBuf>,
}

impl Arguments {
    fn build_config(&self) -> Result<EmbeddingConfig> {
        let own = self.model.as_deref().map(|path| models::read(path, EmbeddingModel::from_bytes));
        let start = own.transpose()?.or_else(|| self.adapt.then(EmbeddingModel::default));
        let default = start.map_or_else(EmbeddingConfig::default, EmbeddingConfig::adapting);
        let config = EmbeddingConfig {
            steps: self.steps.unwrap_or(default.steps),
            learning_rate: self.learning_rate.unwrap_or(default.learning_rate),
            seed: self.seed,
            ..default
        };
        config.check()?;
        Ok(config)
    }
}

pub(super) fn run(arguments: &Arguments) -> Result<ExitCode> {
    let config = arguments.build_config()?;
    let is_output = arguments.checkpoint.as_ref() == Some(&arguments.output);
    ensure!(!is_output, "--checkpoint and --output name the same file");
    let speaker_files = arguments.speakers.iter().map(|directory| list_recordings(directory));
    let speaker_files = speaker_files.collect::<Result<Vec<_>>>()?;
    let noise_files = speech::files(&arguments.noise)?;
    let inputs = speaker_files.iter().flatten().chain(&noise_files).chain(&arguments.model);
    models::write(&arguments.output, inputs.chain(&arguments.checkpoint), || {
        let speakers = batch::all(batch::map(&speaker_files, None, |files| read_speaker(files))?)?;
        let noises = speech::analyze_all(&noise_files, |samples, sample_rate| {
            TrainingNoise::from_samples(&resample(samples, sample_rate, SAMPLE_RATE)?)
        })?;
        let hours = speakers.iter().map(TrainingSpeaker::speech_seconds).sum::<f32>() / 3_600.0;
        _ = writeln!(stderr(), "{} speakers, {hours:.2} hours of speech", speakers.len());
        let mut trainer = EmbeddingTrainer::new(speakers, noises, &config)?;
        run_steps(&mut trainer, config.steps, arguments.checkpoint.as_deref())?;
        Ok(trainer.build_model()?.to_bytes())
    })?;
    Ok(ExitCode::SUCCESS)
}

fn list_recordings(directory: &Path) -> Result<Vec<PathBuf>> {
    ensure!(directory.is_dir(), "{}: expected a directory for each speaker", directory.display());
    speech::files(&[directory.into()])
}

fn read_speaker(files: &[PathBuf]) -> Result<TrainingSpeaker> {
    let read_file = |file: &PathBuf| {
        speech::analyze(file, |samples, sample_rate| resample(samples, sample_rate, SAMPLE_RATE))
    };
    Ok(TrainingSpeaker::from_recordings(files.iter().map(read_file).collect::<Result<Vec<_>>>()?)?)
}

fn run_steps(
    trainer: &mut EmbeddingTrainer,
    step_count: usize,
    checkpoint: Option<&Path>,
) -> Result<()> {
    let save_checkpoint = |trainer: &EmbeddingTrainer| {
        checkpoint.map_or(Ok(()), |path| models::write(path, [], || Ok(trainer.save_checkpoint())))
    };
    if let Some(path) = checkpoint.filter(|path| path.exists()) {
        let bytes = models::read(path, |bytes| Ok(bytes.to_vec()))?;
        let describe = || format!("{}: this run cannot resume from it", path.display());
        trainer.restore_checkpoint(&bytes).with_context(describe)?;
        _ = writeln!(stderr(), "resuming after step {}", trainer.step_count());
    }
    // An unwritable checkpoint is found before the work.
    save_checkpoint(trainer)?;
    while !trainer.is_finished() {
        let (start, interval) =
            (Instant::now(), REPORT_INTERVAL.min(step_count - trainer.step_count()));
        let loss = (0..interval).map(|_| trainer.step()).sum::<Result<f32, _>>()? / interval as f32;
        let crop_count = interval * EmbeddingTrainer::BATCH_CROP_COUNT;
        let (step, speed) =
            (trainer.step_count(), crop_count as f32 / start.elapsed().as_secs_f32());
        // With standard error closed, the training is still worth finishing.
        _ = writeln!(stderr(), "step {step} of {step_count}: loss {loss:.3}, {speed:.0} crops/s");
        save_checkpoint(trainer)?;
    }
    Ok(())
}
