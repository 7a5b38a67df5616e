//! Each stage alone, on what the stages before it make of noisy speech.

use anyhow::Result;
use clearband::frontend::{
    Complex32, NoiseProfile, PauseAverage, PresenceTracker, Stft, Window, critical_bands,
    mel_bands, power_spectrum, telephone_bands,
};
use clearband::masking::{MaskingConfig, MaskingThreshold};
use clearband::simd::Aligned;
use clearband::subtraction::{ControlConfig, Factors, MaskingControl, Subtraction};
use clearband::{Bands, Framing, GainRule, MaskingModel, MissingFeatureDetector, NoiseEstimator};
use clearband_fixtures::RATE;

use crate::audio::noisy_speech;
use crate::denoisers::{chunks, two_ffts};
use crate::{Comparison, Workload};

/// Short, so that the inputs stay in the cache, where the stage before would have left them.
const SECONDS: usize = 2;

#[derive(Clone)]
struct Frame {
    hop: Vec<f32>,
    spectrum: Vec<Complex32>,
    power: Aligned,
    noise: Aligned,
}

pub(super) fn comparisons() -> Result<Vec<Comparison>> {
    let framing = Framing::new(RATE, 0.032, 0.016)?;
    let stft = Stft::new(framing, Window::SqrtHann);
    let audio = noisy_speech(SECONDS, RATE);
    let frames = analyze(&stft, &audio)?;

    let (bins, fixed) = (framing.bins(), Factors::default());
    let masking = MaskingThreshold::new(critical_bands(framing), &MaskingConfig::default())?;
    let control = MaskingControl::new(masking.clone(), &ControlConfig::default())?;
    let workloads = vec![
        analysis(&stft, &frames),
        power(&frames),
        log_energies("log energies, critical bands", critical_bands(framing), &frames),
        log_energies("log energies, 32 mel bands", mel_bands(framing, 32, 60.0, 7600.0)?, &frames),
        noise("noise, fixed profile", NoiseProfile::learn(&stft, &audio)?, &frames),
        noise("noise, average over pauses", PauseAverage::new(framing), &frames),
        noise("noise, speech presence", PresenceTracker::new(framing), &frames),
        threshold(masking, &frames),
        gain("gain, fixed subtraction", Subtraction::per_bin(bins, fixed)?, &frames),
        gain("gain, subtraction with masking", Subtraction::per_bin(bins, control)?, &frames),
        missing_features(telephone_bands(framing), &frames)?,
        synthesis(&stft, &frames)?,
        two_ffts(framing, &audio),
    ];
    let title = "Stages at 16 kHz".into();
    Ok(vec![Comparison { title, unit: "frame", units_per_pass: frames.len(), workloads }])
}

fn analyze(stft: &Stft, audio: &[f32]) -> Result<Vec<Frame>> {
    let framing = stft.framing();
    let (mut analyzer, mut tracker) = (stft.analyzer(), PresenceTracker::new(framing));
    let mut frames = Vec::new();
    for hop in chunks(audio, framing.hop_len()) {
        let mut spectrum = vec![Complex32::ZERO; framing.bins()];
        let [mut power, mut noise] = [framing.bins(); 2].map(Aligned::zeros);
        analyzer.spectrum(&hop, &mut spectrum)?;
        power_spectrum(&spectrum, &mut power)?;
        tracker.update(&power, &mut noise)?;
        frames.push(Frame { hop, spectrum, power, noise });
    }
    Ok(frames)
}

fn analysis(stft: &Stft, frames: &[Frame]) -> Workload {
    let (mut analyzer, spectrum) = (stft.analyzer(), frames[0].spectrum.clone());
    Workload::new("window and FFT", frames.to_vec(), spectrum, move |frame, spectrum| {
        analyzer.spectrum(&frame.hop, spectrum)
    })
}

fn power(frames: &[Frame]) -> Workload {
    Workload::new("power spectrum", frames.to_vec(), frames[0].power.clone(), |frame, power| {
        power_spectrum(&frame.spectrum, power)
    })
}

fn log_energies(name: &str, bands: Bands, frames: &[Frame]) -> Workload {
    Workload::new(name, frames.to_vec(), Aligned::zeros(bands.count()), move |frame, energies| {
        bands.log_energies(&frame.power, energies)
    })
}

fn noise(name: &str, mut estimator: impl NoiseEstimator + 'static, frames: &[Frame]) -> Workload {
    Workload::new(name, frames.to_vec(), frames[0].noise.clone(), move |frame, noise| {
        estimator.update(&frame.power, noise)
    })
}

fn threshold(mut model: MaskingThreshold, frames: &[Frame]) -> Workload {
    let threshold = Aligned::zeros(model.bands().count());
    Workload::new("masking threshold", frames.to_vec(), threshold, move |frame, threshold| {
        model.threshold(&frame.power, threshold)
    })
}

fn gain(name: &str, mut rule: impl GainRule + 'static, frames: &[Frame]) -> Workload {
    let gain = Aligned::zeros(frames[0].power.len());
    Workload::new(name, frames.to_vec(), gain, move |frame, gain| {
        rule.gain(&frame.power, &frame.noise, gain)
    })
}

fn missing_features(bands: Bands, frames: &[Frame]) -> Result<Workload> {
    let features = (Aligned::zeros(bands.count()), vec![false; bands.count()]);
    let mut detector = Subtraction::per_band(bands, Factors::default())?;
    let name = "missing features, telephone bands";
    Ok(Workload::new(name, frames.to_vec(), features, move |frame, (speech, present)| {
        detector.detect(&frame.power, &frame.noise, speech, present)
    }))
}

fn synthesis(stft: &Stft, frames: &[Frame]) -> Result<Workload> {
    let mut synthesizer = stft.synthesizer()?;
    let Frame { hop, mut spectrum, .. } = frames[0].clone();
    Ok(Workload::new("inverse FFT and overlap-add", frames.to_vec(), hop, move |frame, hop| {
        // The inverse transform overwrites its input.
        spectrum.copy_from_slice(&frame.spectrum);
        synthesizer.synthesize(&mut spectrum, hop)
    }))
}
