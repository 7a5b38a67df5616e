//! Cleans a folder by the `klt` method with any of its paper's estimates, to compare them.
//!
//!     cargo run --release --example klt_estimates -- equation-16 NOISY CLEANED
//!
//! `docs/benchmarks.md` scores the results with `benches/quality.py`.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use clap::{Parser, ValueEnum};
use clearband::denoise::{Config, Denoiser, Method, Recording, SpeechModel};
use clearband::klt::{
    EigenspectrumModel, EstimatorConfig, Form, KltFilter, ModelEstimator, NoiseSubtraction,
    WienerGain,
};
use clearband::{EigenspectrumEstimator, io};

/// Cleans a folder by the klt method, with one estimate of the speech's eigenspectrum.
#[derive(Parser)]
struct Arguments {
    estimate: Estimate,
    /// A folder of noisy speech
    noisy: PathBuf,
    /// Where the results go, as mono WAV files with the same names
    cleaned: PathBuf,
    /// From `clearband train eigenspectrum` [default: the embedded general model]
    #[arg(long)]
    model: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Estimate {
    Subtraction,
    ModelAlone,
    #[value(name = "equation-16")]
    Equation16,
    #[value(name = "equation-17")]
    Equation17,
}

fn main() -> Result<()> {
    let Arguments { estimate, noisy, cleaned, model } = Arguments::parse();
    let model = match model {
        Some(path) => load(&path).with_context(|| path.display().to_string())?,
        None => SpeechModel::general_eigenspectrum(),
    };
    let files = io::audio_files([&noisy])?;
    // A new folder, so that no recording is written over.
    fs::create_dir(&cleaned).with_context(|| format!("cannot make {}", cleaned.display()))?;
    let modelled =
        |form| ModelEstimator::new(model.clone(), &EstimatorConfig { form, ..Default::default() });
    for file in files {
        let audio = io::read(&file)?;
        let clean = match estimate {
            Estimate::Subtraction => enhance(&audio, &model, NoiseSubtraction),
            Estimate::ModelAlone => enhance(&audio, &model, modelled(Form::ModelOnly)?),
            Estimate::Equation16 => enhance(&audio, &model, modelled(Form::Full)?),
            Estimate::Equation17 => enhance(&audio, &model, modelled(Form::Diagonal)?),
        }?;
        let name = Path::new(file.file_name().unwrap_or_default()).with_extension("wav");
        io::write(cleaned.join(name), &clean, audio.sample_rate)?;
    }
    Ok(())
}

fn load(path: &Path) -> Result<EigenspectrumModel> {
    match SpeechModel::from_bytes(&fs::read(path)?)? {
        SpeechModel::Eigenspectrum(model) => Ok(model),
        _ => bail!("it is not an eigenspectrum model"),
    }
}

/// The method's own frames, noise tracker and gain, around another `estimator`.
fn enhance(
    audio: &io::Audio,
    model: &EigenspectrumModel,
    estimator: impl EigenspectrumEstimator + Send + 'static,
) -> Result<Vec<f32>> {
    let frame_seconds = Some(model.frame_seconds());
    let config = Config { method: Method::Klt, frame_seconds, ..Config::default() };
    let frames = Denoiser::new(audio.sample_rate, &config)?.frames();
    let filter = KltFilter::new(frames.framing(), model.order(), estimator, WienerGain::default())?;
    let (mut recording, mut clean) = (Recording::from(frames.with_gain_rule(filter)?), Vec::new());
    recording.push(&audio.mono(), &mut clean)?;
    recording.finish(&mut clean)?;
    Ok(clean)
}
