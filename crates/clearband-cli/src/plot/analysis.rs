//! Gathers what the picture shows, in constant memory.

use anyhow::{Context, Result, ensure};
use clearband::Framing;
use clearband::denoise::{Config, Denoiser, Frames, Method, Recording};
use clearband::frontend::{Analyzer, Stft, Window};

use super::columns::Columns;

/// The spectrograms and the mask share one framing, in which frame n is centred on hop n's start.
pub(super) struct Analysis {
    pub(super) noisy: Columns,
    pub(super) cleaned: Columns,
    pub(super) present: Columns,
    pub(super) chosen: ChosenFrame,
    at: Option<f64>,
    masking: Frames,
    denoiser: Recording,
    cleaned_analyzer: Analyzer,
    /// Samples that have yet to fill a hop.
    noisy_samples: Vec<f32>,
    cleaned_samples: Vec<f32>,
}

/// The frame whose spectra are drawn, as powers.
#[derive(Default)]
pub(super) struct ChosenFrame {
    pub(super) seconds: f64,
    pub(super) power: Vec<f32>,
    pub(super) noise: Vec<f32>,
    pub(super) threshold: Vec<f32>,
    /// The frame with the most is chosen.
    merit: Option<f64>,
}

impl Analysis {
    /// Chooses the frame nearest to `at` seconds, or else the loudest.
    pub(super) fn new(sample_rate: u32, at: Option<f64>) -> Result<Self> {
        let config = Config { method: Method::Masking, ..Config::default() };
        let masking = Denoiser::new(sample_rate, &config)?.frames();
        let framing = masking.framing();
        Ok(Self {
            noisy: Columns::new(framing.bins()),
            cleaned: Columns::new(framing.bins()),
            present: Columns::new(framing.bins()),
            chosen: ChosenFrame::default(),
            at,
            masking,
            denoiser: Denoiser::new(sample_rate, &Config::default())?.recording(),
            cleaned_analyzer: stft(framing).analyzer(),
            noisy_samples: Vec::new(),
            cleaned_samples: Vec::new(),
        })
    }

    pub(super) fn framing(&self) -> Framing {
        self.masking.framing()
    }

    pub(super) fn push(&mut self, samples: &[f32]) -> Result<()> {
        self.noisy_samples.extend_from_slice(samples);
        self.denoiser.push(samples, &mut self.cleaned_samples)?;
        // The opening is held back while the denoiser, too, looks ahead.
        if self.cleaned_samples.is_empty() { Ok(()) } else { self.add_whole_hops() }
    }

    pub(super) fn finish(&mut self) -> Result<()> {
        self.denoiser.finish(&mut self.cleaned_samples)?;
        self.add_whole_hops()?;
        let framing = self.framing();
        let samples = self.noisy.frames() * framing.hop_len() + self.noisy_samples.len();
        let frame_len = framing.frame_len();
        ensure!(samples >= frame_len, "too short to draw: {samples} samples of {frame_len} needed");
        let (at, end) = (self.at.unwrap_or(0.0), self.seconds(samples));
        ensure!(at <= end, "--at {at} is past the end, at {end:.3} s");
        Ok(())
    }

    fn seconds(&self, samples: usize) -> f64 {
        samples as f64 / f64::from(self.framing().sample_rate())
    }

    fn add_whole_hops(&mut self) -> Result<()> {
        if self.noisy.frames() == 0 {
            // Without this, the mask would show noise as speech until the tracker had settled.
            self.masking.look_ahead(&self.noisy_samples)?;
        }
        let hop_len = self.framing().hop_len();
        let mut unused_output = vec![0.0; hop_len];
        for hop in take_whole_hops(&mut self.noisy_samples, hop_len).chunks(hop_len) {
            self.masking.process(hop, &mut unused_output)?;
            self.add_report()?;
        }
        let mut power = vec![0.0; self.framing().bins()];
        for hop in take_whole_hops(&mut self.cleaned_samples, hop_len).chunks(hop_len) {
            self.cleaned_analyzer.power(hop, &mut power)?;
            self.cleaned.add(&power);
        }
        Ok(())
    }

    fn add_report(&mut self) -> Result<()> {
        let seconds = self.seconds(self.noisy.frames() * self.framing().hop_len());
        let report = self.masking.report();
        let (present, threshold) = (report.details.present.zip(report.details.masking_threshold))
            .context("the masking method reported no mask or threshold")?;
        self.noisy.add(report.power);
        self.present.add(present);
        let merit = Some(match self.at {
            Some(at) => -(seconds - at).abs(),
            None => report.power.iter().sum::<f32>().into(),
        });
        if merit > self.chosen.merit {
            let [power, noise, threshold] = [report.power, report.noise, threshold].map(Vec::from);
            self.chosen = ChosenFrame { seconds, power, noise, threshold, merit };
        }
        Ok(())
    }
}

/// The transform of the masking method.
fn stft(framing: Framing) -> Stft {
    Stft::new(framing, Window::SqrtHann).ignoring_offset()
}

fn take_whole_hops(samples: &mut Vec<f32>, hop_len: usize) -> Vec<f32> {
    samples.drain(..samples.len() - samples.len() % hop_len).collect()
}
