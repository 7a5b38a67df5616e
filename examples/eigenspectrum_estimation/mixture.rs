//! Speech in a known noise, and the eigenspectra of its frames.

use clearband::Result;
use clearband::frontend::Stft;
use clearband::klt::{EigenspectrumModel, EstimatorConfig, Fit, Form, Klt, ModelEstimator};
use clearband_fixtures::{mean_square, mix};

use crate::corpus::{Noise, RATE};

/// The paper's K.
pub(crate) const ORDER: usize = 64;
/// The SNR of figures 2 and 3.
pub(crate) const SNR_DB: f32 = 5.0;
/// Frames under this share of the mean energy are pauses.
const PAUSE_SHARE: f32 = 0.01;

pub(crate) type Energies = [f32; ORDER];

pub(crate) struct Mixture<'a> {
    clean: &'a [f32],
    pub(crate) noisy: Vec<f32>,
    /// The mean spectrum of the noise that was added.
    pub(crate) noise_power: Vec<f32>,
}

/// z, w and y of equation 3, and what the clean frame is like by itself.
pub(crate) struct Frame {
    pub(crate) noisy: Energies,
    pub(crate) noise: Energies,
    pub(crate) speech: Energies,
    pub(crate) clean_eigenvalues: Energies,
    pub(crate) true_fit: Fit,
    pub(crate) spoken: bool,
}

impl<'a> Mixture<'a> {
    pub(crate) fn new(clean: &'a [f32], noise: &Noise, snr_db: f32) -> Result<Self> {
        let noisy = mix(clean, &noise.samples, snr_db);
        let added: Vec<f32> = noisy.iter().zip(clean).map(|(noisy, clean)| noisy - clean).collect();
        let spectra = powers(&stft()?, &added)?;
        let mean = |bin| spectra.iter().map(|power| power[bin]).sum::<f32>() / spectra.len() as f32;
        Ok(Self { clean, noisy, noise_power: (0..spectra[0].len()).map(mean).collect() })
    }

    /// One frame for each hop.
    pub(crate) fn frames(&self, model: &EigenspectrumModel) -> Result<Vec<Frame>> {
        let stft = stft()?;
        let mut klt = Klt::new(stft.framing(), ORDER)?;
        let noise_lags = lags(&mut klt, &self.noise_power)?;
        let pause = PAUSE_SHARE * mean_square(self.clean);
        let frame = |(clean, noisy): (Vec<f32>, Vec<f32>)| {
            let both = [lags(&mut klt, &clean)?, lags(&mut klt, &noisy)?];
            let eigenvalues = klt.decompose(both.as_flattened())?.as_chunks::<ORDER>().0;
            let (clean_eigenvalues, noisy) = (eigenvalues[0], eigenvalues[1]);
            let (mut noise, mut speech) = ([0.0; ORDER], [0.0; ORDER]);
            let mut directions = klt.directions(1)?;
            directions.energies(&noise_lags, &mut noise)?;
            directions.energies(&both[0], &mut speech)?;
            let (true_fit, spoken) = (model.classify(&clean_eigenvalues)?, both[0][0] > pause);
            Ok(Frame { noisy, noise, speech, clean_eigenvalues, true_fit, spoken })
        };
        powers(&stft, self.clean)?.into_iter().zip(powers(&stft, &self.noisy)?).map(frame).collect()
    }
}

/// The paper's frames of 16 ms.
pub(crate) fn stft() -> Result<Stft> {
    Klt::stft(RATE, 0.016)
}

pub(crate) fn estimator(model: &EigenspectrumModel, form: Form) -> Result<ModelEstimator> {
    ModelEstimator::new(model.clone(), &EstimatorConfig { form, ..EstimatorConfig::default() })
}

/// The power spectrum of the frame that ends with each hop.
pub(crate) fn powers(stft: &Stft, samples: &[f32]) -> Result<Vec<Vec<f32>>> {
    let (framing, mut analyzer) = (stft.framing(), stft.analyzer());
    let power = |hop| {
        let mut power = vec![0.0; framing.bins()];
        analyzer.power(hop, &mut power).map(|()| power)
    };
    samples.chunks_exact(framing.hop_len()).map(power).collect()
}

pub(crate) fn lags(klt: &mut Klt, power: &[f32]) -> Result<Energies> {
    let mut lags = [0.0; ORDER];
    klt.autocorrelation(power, &mut lags).map(|()| lags)
}

pub(crate) fn mean(values: impl IntoIterator<Item = f32>) -> f32 {
    let add = |(sum, count), value| (sum + f64::from(value), count + 1.0);
    let (sum, count) = values.into_iter().fold((0.0, 0.0), add);
    (sum / count) as f32
}

/// The `values` with zero mean and unit variance.
pub(crate) fn standardized(values: &[f32]) -> Vec<f32> {
    let centre = mean(values.iter().copied());
    let deviation = mean(values.iter().map(|value| (value - centre).powi(2))).sqrt();
    values.iter().map(|value| (value - centre) / deviation).collect()
}

pub(crate) fn decibels(power: f32) -> f32 {
    10.0 * power.max(f32::MIN_POSITIVE).log10()
}
