//! A mixture's way through the product's transform and back to sound, and the slopes' way back.
//!
//! The loss judges the sound that comes out, analysed anew. The gained spectra themselves promise more
//! than overlap-add delivers, most of all under the short synthesis window of a low latency.

use clearband_acoustics::TrainingMixture;
use clearband_core::{Result, vectorized};
use clearband_frontend::{Complex32, Stft};

use super::SAMPLE_RATE;
use crate::Network;
use crate::grid::{BIN_HZ, BINS, Bins};

/// With the bin at 8 kHz, which is left at 0.
pub(super) type Spectrum = [Complex32; BINS + 1];
const SILENCE: Spectrum = [Complex32::ZERO; BINS + 1];

/// The spectra of the latest mixture.
pub(super) struct Resynthesis {
    /// The transform of `clean`, `noisy` and `output`, whatever the latency.
    judging: Stft,
    pub(super) clean: Vec<Spectrum>,
    pub(super) noisy: Vec<Spectrum>,
    /// A few frames shorter than `clean`, as the last hops are never completed.
    pub(super) output: Vec<Spectrum>,
    /// The noisy spectra of the stream's own transform.
    pub(super) heard: Vec<Spectrum>,
    /// The loss's slope in the real and imaginary parts of the gained spectra.
    slopes: Vec<Spectrum>,
    samples: Vec<f32>,
    bins: usize,
}

impl Resynthesis {
    pub(super) fn new() -> Self {
        let [clean, noisy, output, heard, slopes] = Default::default();
        let judging = Network::stft(SAMPLE_RATE, Network::FRAME_SECONDS).expect("both are valid");
        Self { judging, clean, noisy, output, heard, slopes, samples: Vec::new(), bins: BINS }
    }

    /// Mixes `mixture`, and analyses it as the `listening` transform does. Returns the noise's mean power.
    pub(super) fn record(&mut self, mixture: &TrainingMixture, listening: &Stft) -> Result<Bins> {
        self.bins = if mixture.is_narrowband { BINS / 2 + 1 } else { BINS };
        let gains: [Bins; 2] = mixture
            .responses
            .each_ref()
            .map(|response| std::array::from_fn(|bin| response.at(bin as f32 * BIN_HZ)));
        analyze(&self.judging, &mixture.target, self.bins, &mut self.clean)?;
        analyze(&self.judging, &mixture.interference, self.bins, &mut self.noisy)?;
        let (mut profile, share) = ([0.0; BINS], (self.noisy.len() as f32).recip());
        for (clean, noisy) in self.clean.iter_mut().zip(&mut self.noisy) {
            vectorized!(_ => {
                for bin in 0..BINS {
                    let noise = noisy[bin] * gains[1][bin];
                    clean[bin] *= gains[0][bin];
                    noisy[bin] = clean[bin] + noise;
                    profile[bin] += share * noise.norm_sqr();
                }
            });
        }
        if listening.framing() == self.judging.framing() {
            self.heard.clone_from(&self.noisy);
        } else {
            synthesize(&self.judging, self.noisy.iter().copied(), &mut self.samples)?;
            analyze(listening, &self.samples, self.bins, &mut self.heard)?;
        }
        Ok(profile)
    }

    /// The frame of `clean` that ends nearest to a `heard` one.
    pub(super) fn frame_beside(&self, heard: usize, listening: &Stft) -> usize {
        let hops = listening.framing().hop_seconds() / self.judging.framing().hop_seconds();
        (((heard + 1) as f32 * hops).round() as usize).clamp(1, self.clean.len()) - 1
    }

    /// Fills `output`, from the gain of each `heard` spectrum that is not digital silence.
    pub(super) fn play<'a>(
        &mut self,
        listening: &Stft,
        gains: impl Iterator<Item = (usize, &'a Bins)>,
    ) -> Result<()> {
        let mut gains = gains.peekable();
        let gained = self.heard.iter().enumerate().map(|(index, heard)| {
            let mut gained = SILENCE;
            if let Some((_, gain)) = gains.next_if(|&(next, _)| next == index) {
                vectorized!(_ => (0..BINS).for_each(|bin| gained[bin] = heard[bin] * gain[bin]));
            }
            gained
        });
        synthesize(listening, gained, &mut self.samples)?;
        analyze(&self.judging, &self.samples, self.bins, &mut self.output)
    }

    /// The adjoint of [`play`](Self::play), once `output` has been replaced by the loss's slope in it.
    pub(super) fn rewind(&mut self, listening: &Stft) -> Result<()> {
        // A real transform counts every bin twice but that at 0 Hz.
        self.output.iter_mut().for_each(|slopes| slopes[0] *= 2.0);
        let flushed = self.output.iter().copied().chain([SILENCE]);
        synthesize(&self.judging.transposed(), flushed, &mut self.samples)?;
        self.samples.resize(self.heard.len() * listening.framing().hop_len(), 0.0);
        analyze(&listening.transposed(), &self.samples, self.bins, &mut self.slopes)?;
        self.slopes.iter_mut().for_each(|slopes| slopes[0] *= 0.5);
        Ok(())
    }

    /// Writes the loss's slope in each gain of a `heard` spectrum, after [`rewind`](Self::rewind).
    pub(super) fn gain_slopes(&self, heard: usize, slopes: &mut Bins) {
        inner_products(&self.heard[heard], &self.slopes[heard], 1.0, slopes);
    }
}

/// Writes `scale` Re(a b*) for each bin.
pub(super) fn inner_products(a: &Spectrum, b: &Spectrum, scale: f32, products: &mut Bins) {
    vectorized!(_ => {
        for bin in 0..BINS {
            products[bin] = scale * (a[bin].re * b[bin].re + a[bin].im * b[bin].im);
        }
    });
}

/// A spectrum for each whole hop, of which only the first `bins` are kept.
fn analyze(stft: &Stft, samples: &[f32], bins: usize, spectra: &mut Vec<Spectrum>) -> Result<()> {
    let (mut analyzer, hops) = (stft.analyzer(), samples.chunks_exact(stft.framing().hop_len()));
    spectra.resize(hops.len(), SILENCE);
    for (hop, spectrum) in hops.zip(spectra) {
        analyzer.spectrum(hop, spectrum)?;
        spectrum[bins..].fill(Complex32::ZERO);
    }
    Ok(())
}

/// The `samples` that the `spectra` complete, with the latency taken out.
fn synthesize(
    stft: &Stft,
    spectra: impl Iterator<Item = Spectrum>,
    samples: &mut Vec<f32>,
) -> Result<()> {
    let mut synthesizer = stft.synthesizer()?;
    samples.clear();
    for mut spectrum in spectra {
        let start = samples.len();
        samples.resize(start + stft.framing().hop_len(), 0.0);
        synthesizer.synthesize_onto(&mut spectrum, &mut samples[start..])?;
    }
    samples.drain(..stft.latency());
    Ok(())
}

#[cfg(test)]
mod tests {
    use clearband_fixtures::{speech, white_noise};

    use super::*;

    #[test]
    fn a_gain_of_one_plays_the_noisy_spectra_at_any_latency() {
        let (speech, noise) = (speech()[..8_000].to_vec(), white_noise(8_000, 1));
        let mixture = TrainingMixture::new(speech, noise);
        for latency_seconds in [0.032, 0.02, 0.01] {
            let (mut resynthesis, mut error) = (Resynthesis::new(), 0.0);
            let listening = Network::stft(SAMPLE_RATE, latency_seconds).unwrap();
            let profile = resynthesis.record(&mixture, &listening).unwrap();
            resynthesis.play(&listening, (0..).map(|index| (index, &[1.0; BINS]))).unwrap();
            assert!(resynthesis.output.len() >= resynthesis.noisy.len() - 3);
            for (output, noisy) in resynthesis.output.iter().zip(&resynthesis.noisy) {
                error += (0..BINS).map(|bin| (output[bin] - noisy[bin]).norm_sqr()).sum::<f32>();
            }
            // Only the bin at 8 kHz is missing.
            assert!(error < 0.005 * profile.iter().sum::<f32>() * resynthesis.output.len() as f32);
        }
    }
}
