//! The speech's share of each mel band, as the prior sees it.

use clearband_core::simd::{Aligned, Matrix, maximum};
use clearband_core::{Bands, LEAST_POWER, Result, lanewise};
use clearband_gmm::{NoisyFrame, Separator};

use super::Prior;
use super::adaptation::Adaptation;
use super::channel::Channel;
use super::features::{BANDS, LOWEST, Leveller, PerBand};

/// Runs the prior over a stream, as a hidden Markov model of speech in noise.
///
/// 1. Turn the power and the noise into the prior's features, and find the bands that are missing.
/// 2. Predict each component's probability from the last frame.
/// 3. Weigh the components by how well each, with the noise added, explains the frame. Their mean
///    gives the speech's share W of each band.
/// 4. Update the [`Adaptation`], whose noise offset gives the correction c of the noise.
#[derive(Clone, Debug)]
pub(super) struct Envelope {
    bands: Bands,
    prior: Prior,
    channel: Channel,
    leveller: Leveller,
    transitions: Matrix,
    predicted: Aligned,
    probabilities: Aligned,
    separator: Separator,
    adaptation: Adaptation,
    end_margins: PerBand,
}

impl Envelope {
    pub(super) fn new(bands: Bands, prior: Prior) -> Result<Self> {
        let transitions = prior.transition_matrix();
        Ok(Self {
            channel: Channel::new(&bands, &prior.mixture),
            leveller: Leveller::new(bands.framing()),
            predicted: Aligned::zeros(transitions.stride()),
            transitions,
            probabilities: prior.mixture.weights().into(),
            separator: separator(&bands, &prior)?,
            adaptation: Adaptation::new(bands.framing()),
            end_margins: std::array::from_fn(end_margin),
            bands,
            prior,
        })
    }

    /// Takes the next frame, and writes c and ln W for each bin. Returns false, and writes nothing,
    /// for digital silence.
    pub(super) fn update(
        &mut self,
        power: &[f32],
        noise: &[f32],
        correction: &mut [f32],
        log_share: &mut [f32],
    ) -> Result<bool> {
        let count = self.bands.count();
        let (mut energies, mut noises) = ([0.0; BANDS], [0.0; BANDS]);
        self.bands.energies(power, &mut energies[..count])?;
        self.bands.energies(noise, &mut noises[..count])?;
        if maximum(&energies) <= LEAST_POWER {
            return Ok(false);
        }
        let carried = self.channel.carried(&energies);
        let level = self.leveller.apply(&mut energies);
        self.level_noise(level, &mut noises);
        self.predict();
        let log_shares = self.separate(&energies, &noises, &carried)?;
        self.bands.interpolate(&self.corrections()[..count], correction)?;
        self.bands.interpolate(&log_shares[..count], log_share)?;
        Ok(true)
    }

    /// Step 1 for the noise: n = ln N - level + bias + b.
    fn level_noise(&self, level: f32, noise: &mut PerBand) {
        /// The tracker settles 1.2 dB under the noise.
        const BIAS: f32 = 0.28;
        /// Far enough under the features' floor to add nothing to them.
        const LOWEST_NOISE: f32 = LOWEST - 4.0;
        lanewise!((offset = self.adaptation.noise_offset) -> (noise) {
            noise = (noise.ln() - level + BIAS).max(LOWEST_NOISE) + offset;
        });
    }

    /// Step 2: p ← (1 - m) w + m p T, for the mixture's weights w and its transitions T.
    fn predict(&mut self) {
        const MEMORY: f32 = 0.83;
        self.transitions.multiply(&self.probabilities, 0, &mut self.predicted);
        let weight = self.prior.mixture.weights();
        lanewise!((weight, predicted = self.predicted[..weight.len()]) -> (probability = self.probabilities) {
            probability = weight.toward(predicted, MEMORY);
        });
    }

    /// Steps 3 and 4. Returns ln W, which is 0 in a missing band.
    fn separate(&mut self, energies: &[f32], noise: &[f32], carried: &[f32]) -> Result<PerBand> {
        /// The likelihood is raised to this power, as neighbouring bands are far from independent.
        const TRUST: f32 = 0.45;
        const LEAST_SHARE: f32 = 0.001;
        let frame = NoisyFrame { energies, noise, channel: &self.adaptation.colour, carried };
        let separated = self.separator.separate(frame, TRUST, &mut self.probabilities)?;
        self.adaptation.update(&separated, carried);
        let mut log_share = [0.0; BANDS];
        lanewise!((share = separated.speech_share, carried) -> (log_share) {
            log_share = (share + LEAST_SHARE).min(1.0).ln() * carried;
        });
        Ok(log_share)
    }

    /// c = exp(weight × b + the band's [`end_margin`]).
    fn corrections(&self) -> PerBand {
        const WEIGHT: f32 = 1.16;
        let mut factor = self.end_margins;
        lanewise!((offset = self.adaptation.noise_offset) -> (factor) { factor = offset.mul_add(WEIGHT, factor).exp() });
        factor
    }

    pub(super) fn reset(&mut self) {
        self.channel.reset();
        self.leveller.reset();
        self.probabilities.copy_from_slice(self.prior.mixture.weights());
        self.adaptation.reset();
    }
}

/// The variances of log energies fall with the number k of independent bins in a band.
fn separator(bands: &Bands, prior: &Prior) -> Result<Separator> {
    /// That of the noise is the first plus the second over k.
    const NOISE_VARIANCE: f32 = 0.1;
    const NOISE_VARIANCE_PER_BIN: f32 = 0.97;
    /// That of the cross term of speech and noise is this over k.
    const CROSS_VARIANCE_PER_BIN: f32 = 3.4;
    let padding = bands.framing().fft_len() as f32 / bands.framing().frame_len() as f32;
    let one_over_k: PerBand = std::array::from_fn(|band| {
        let weights = bands.weights(band.min(bands.count() - 1));
        (weights.map(|weight| weight * weight).sum::<f32>() * padding).min(1.0)
    });
    let noise_variance = one_over_k.map(|share| NOISE_VARIANCE + share * NOISE_VARIANCE_PER_BIN);
    let cross_variance = one_over_k.map(|share| share * CROSS_VARIANCE_PER_BIN);
    Separator::new(&prior.mixture, &noise_variance, &cross_variance)
}

/// The log of the noise's over-estimation in a `band`. It rises as a parabola toward both ends of the
/// spectrum, where there is little speech to lose.
fn end_margin(band: usize) -> f32 {
    const AT_LOW_END: f32 = 0.68;
    const AT_HIGH_END: f32 = 0.4;
    let place = 2.0 * band as f32 / BANDS as f32 - 1.0;
    place * place * if place < 0.0 { AT_LOW_END } else { AT_HIGH_END }
}
