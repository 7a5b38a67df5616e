//! The `klt` method: whole, stage by stage, and its training.

use anyhow::Result;
use clearband::NoiseEstimator;
use clearband::denoise::{Method, SpeechModel};
use clearband::frontend::PresenceTracker;
use clearband::klt::{
    DirectionGain, EigenspectrumEstimator, EigenspectrumModel, EstimatorConfig, Klt,
    ModelEstimator, Shapes, ToeplitzEigen, TrainingConfig, WienerGain,
};
use clearband_fixtures::{RATE, voices};

use crate::audio::noisy_speech;
use crate::denoisers::{clip_tier, stream_tier};
use crate::eigensolvers::{covariances, klt_stft, nalgebra, toeplitz};
use crate::{Comparison, Workload};

/// What the stages make of one frame.
#[derive(Clone)]
struct Frame {
    power: Vec<f32>,
    lags: Vec<f32>,
    noise_lags: Vec<f32>,
    eigenvalues: Vec<f32>,
    noise: Vec<f32>,
    speech: Vec<f32>,
}

pub(super) fn comparisons() -> Result<Vec<Comparison>> {
    Ok(vec![whole()?, stages()?, training()?])
}

fn whole() -> Result<Comparison> {
    let audio = noisy_speech(6, RATE);
    let rows = covariances(&audio, TrainingConfig::default().order)?;
    let workloads = vec![
        clip_tier(Method::Klt, &audio, RATE)?,
        stream_tier(Method::Klt, &audio, RATE)?,
        nalgebra(&rows),
    ];
    let title = "All of klt, beside the decomposition alone".into();
    Ok(Comparison { title, unit: "frame", units_per_pass: rows.len(), workloads })
}

fn stages() -> Result<Comparison> {
    let model = SpeechModel::general_eigenspectrum();
    let mut klt = Klt::new(klt_stft()?.framing(), model.order())?;
    let mut estimator = ModelEstimator::new(model, &EstimatorConfig::default())?;
    let frames = analyze(&mut klt, &mut estimator)?;
    let rows = Vec::from_iter(frames.iter().map(|frame| frame.lags.clone()));
    let gains = vec![0.5; klt.order()];

    // The stages along the eigenvectors take the same time for any, so they keep the last frame's.
    let stage = |name, mut call: Box<Stage>| {
        let (mut klt, output) = (klt.clone(), vec![0.0; klt.covered_bins()]);
        Workload::new(name, frames.clone(), output, move |frame, output| {
            call(&mut klt, frame, output)
        })
    };
    let order = klt.order();
    let workloads = vec![
        stage(
            "autocorrelation",
            Box::new(move |klt, frame, lags| klt.autocorrelation(&frame.power, &mut lags[..order])),
        ),
        toeplitz("decomposition, batched", &rows, ToeplitzEigen::BATCH)?,
        toeplitz("decomposition, one matrix", &rows, 1)?,
        stage("the vectors' responses", Box::new(|klt, _, _| klt.directions(0).map(drop))),
        stage(
            "the responses and the noise's energies",
            Box::new(move |klt, frame, noise| {
                klt.directions(0)?.energies(&frame.noise_lags, &mut noise[..order])
            }),
        ),
        stage(
            "the estimate from the model",
            Box::new(move |_, frame, speech| {
                estimator.estimate(&frame.eigenvalues, &frame.noise, &mut speech[..order])
            }),
        ),
        stage(
            "the gains",
            Box::new(move |_, frame, gains| {
                WienerGain::default().gain(&frame.speech, &frame.noise, &mut gains[..order]);
                Ok(())
            }),
        ),
        stage(
            "the responses and the filter",
            Box::new(move |klt, _, response| klt.directions(0)?.filter(&gains, response)),
        ),
    ];
    let title = "The stages of klt".into();
    Ok(Comparison { title, unit: "frame", units_per_pass: frames.len(), workloads })
}

type Stage = dyn FnMut(&mut Klt, &Frame, &mut [f32]) -> clearband::Result<()>;

fn analyze(klt: &mut Klt, estimator: &mut ModelEstimator) -> Result<Vec<Frame>> {
    let (stft, mut frames) = (klt_stft()?, Vec::new());
    let mut tracker = PresenceTracker::new(stft.framing());
    stft.for_each_power(&noisy_speech(2, RATE), |power| {
        let [mut lags, mut noise_lags, mut noise, mut speech] =
            [klt.order(); 4].map(|len| vec![0.0; len]);
        let mut noise_power = power.to_vec();
        tracker.update(power, &mut noise_power)?;
        klt.autocorrelation(power, &mut lags)?;
        klt.autocorrelation(&noise_power, &mut noise_lags)?;
        let eigenvalues = klt.decompose(&lags)?.to_vec();
        klt.directions(0)?.energies(&noise_lags, &mut noise)?;
        estimator.estimate(&eigenvalues, &noise, &mut speech)?;
        frames.push(Frame { power: power.to_vec(), lags, noise_lags, eigenvalues, noise, speech });
        Ok(())
    })?;
    Ok(frames)
}

fn training() -> Result<Comparison> {
    let (config, speech) = (TrainingConfig::default(), voices()[0].clips[..10].concat());
    let (shapes, seconds) = (Shapes::new(&speech, RATE, &config)?, speech.len() / RATE as usize);
    let workloads = vec![
        Workload::returning("analysis", vec![speech], move |speech| {
            Shapes::new(speech, RATE, &config)
        }),
        Workload::returning("fitting the classes", vec![[shapes]], move |clips| {
            EigenspectrumModel::train(clips, &config)
        }),
    ];
    let title = "Training an eigenspectrum model".into();
    Ok(Comparison { title, unit: "second of audio", units_per_pass: seconds, workloads })
}
