//! Figure 3: speech enhanced with each estimate.

use std::cell::Cell;

use clearband::frontend::{Complex32, Stft, Window, power_spectrum};
use clearband::klt::{
    EigenspectrumModel, Fit, Form, KltFilter, ModelEstimator, NoiseSubtraction, WienerGain,
};
use clearband::{EigenspectrumEstimator, Framing, GainRule, Result};
use clearband_fixtures::{mean_square, si_sdr_db};
use clearband_plot::{Figure, HeatMap, Panel};

use crate::corpus::{EXTRACT_LEN, Noise, RATE};
use crate::mixture::{Mixture, ORDER, SNR_DB, decibels, estimator, powers, stft};

/// The model, told each frame's true class and scale.
struct Informed<'a>(ModelEstimator, &'a Cell<Fit>);

impl EigenspectrumEstimator for Informed<'_> {
    fn estimate(&mut self, noisy: &[f32], noise: &[f32], speech: &mut [f32]) -> Result<()> {
        self.0.estimate_with(self.1.get(), noisy, noise, speech)
    }
}

pub(crate) fn figure(model: &EigenspectrumModel, clean: &[f32], noise: &Noise) -> Result<Figure> {
    let mixture = Mixture::new(clean, noise, SNR_DB)?;
    let (frames, fit) = (mixture.frames(model)?, Cell::default());
    let modelled = estimator(model, Form::ModelOnly)?;
    let informed = Informed(modelled.clone(), &fit);
    let signals = [
        ("(b) noisy", mixture.noisy.clone()),
        ("(c) subtraction", enhance(&mixture, NoiseSubtraction, |_| ())?),
        ("(d) model, estimated class and scale", enhance(&mixture, modelled, |_| ())?),
        (
            "(e) model, true class and scale",
            enhance(&mixture, informed, |i| fit.set(frames[i].true_fit))?,
        ),
    ];

    println!("\nFigure 3: SI-SDR in dB, in {} noise at {SNR_DB} dB.", noise.name);
    let level = decibels(mean_square(clean));
    let mut panels = vec![spectrogram("(a) clean", clean, level)?];
    for (name, samples) in signals {
        println!("{name:<38}{:>6.2}", si_sdr_db(&clean[..samples.len()], &samples));
        panels.push(spectrogram(name, &samples, level)?);
    }
    Ok(Figure::grid(2, panels).with_panel_size(620, 300))
}

/// Equation 18, without its delay. `prepare` is told which frame comes next.
fn enhance(
    mixture: &Mixture,
    estimator: impl EigenspectrumEstimator,
    prepare: impl Fn(usize),
) -> Result<Vec<f32>> {
    let stft = stft()?;
    let (framing, mut analyzer, mut synthesizer) =
        (stft.framing(), stft.analyzer(), stft.synthesizer()?);
    let mut filter = KltFilter::new(framing, ORDER, estimator, WienerGain::default())?;
    let mut spectrum = vec![Complex32::ZERO; framing.bins()];
    let (mut power, mut gain) = (vec![0.0; framing.bins()], vec![0.0; framing.bins()]);
    let mut samples = mixture.noisy.clone();
    for (frame, hop) in samples.chunks_exact_mut(framing.hop_len()).enumerate() {
        prepare(frame);
        analyzer.spectrum(hop, &mut spectrum)?;
        power_spectrum(&spectrum, &mut power)?;
        filter.gain(&power, &mixture.noise_power, &mut gain)?;
        spectrum.iter_mut().zip(&gain).for_each(|(bin, gain)| *bin *= gain);
        synthesizer.synthesize(&mut spectrum, hop)?;
    }
    let end = samples.len() - samples.len() % framing.hop_len();
    Ok(samples[framing.frame_len() - framing.hop_len()..end].to_vec())
}

fn spectrogram(title: &str, samples: &[f32], level_db: f32) -> Result<Panel> {
    let framing = Framing::new(RATE, 0.032, 0.008)?;
    let shown = &samples[..samples.len().min(EXTRACT_LEN)];
    let powers = powers(&Stft::new(framing, Window::Hann), shown)?;
    let map = HeatMap {
        values: powers.iter().flatten().map(|&power| decibels(power) - level_db).collect(),
        rows: framing.bins(),
        x: 0.0..shown.len() as f32 / RATE as f32,
        y: 0.0..framing.nyquist_hz() / 1e3,
        range: -40.0..20.0,
        label: "dB".into(),
    };
    Ok(Panel::heat_map(title, "Time (s)", "Frequency (kHz)", map))
}
