//! From samples to the frames in and around speech, in bounded memory.

use std::sync::Arc;

use clearband_core::simd::{Aligned, maximum};
use clearband_core::{Bands, Framing, GainRule, LEAST_POWER, NoiseEstimator, Result, lanewise};
use clearband_frontend::{Analyzer, PresenceTracker, Stft, Window};
use clearband_network::{Detector, Network};

use crate::analysis::images::compute_mirror_correlation;
use crate::analysis::segments::{Energies, Frame, FrameLabel, Segments};
use crate::embedding::features::{BAND_COUNT, build_filterbank};
use crate::{Channel, Utterance};

pub(crate) const HOP_SECONDS: f32 = 0.016;

/// The transforms and bands for one sample rate.
#[derive(Debug)]
pub(crate) struct Plan {
    stft: Stft,
    /// The network has a window of its own, on the same frames.
    network_stft: Stft,
    detector: Detector,
    /// None if the sample rate is too low.
    wide: Option<Bands>,
    telephone: Bands,
    mel: Bands,
}

impl Plan {
    pub(crate) fn new(sample_rate: u32) -> Result<Self> {
        let network_stft = Network::stft(sample_rate, Network::FRAME_SECONDS)?.ignoring_offset();
        let framing = network_stft.framing();
        Ok(Self {
            stft: Stft::new(framing, Window::Hann).ignoring_offset(),
            network_stft,
            detector: Network::default().detector(framing),
            wide: Channel::Wideband.bands(framing).ok(),
            telephone: Channel::Telephone.bands(framing)?,
            mel: build_filterbank(framing, 1.0)?,
        })
    }

    pub(crate) fn framing(&self) -> Framing {
        self.stft.framing()
    }
}

/// Makes an [`Utterance`] of audio that arrives in chunks of any size. It keeps at most 13 MB: over
/// four minutes of speech are thinned out evenly.
#[derive(Clone, Debug)]
pub struct Listener {
    plan: Arc<Plan>,
    analyzers: [Analyzer; 2],
    tracker: PresenceTracker,
    detector: Detector,
    /// Samples that have yet to fill a hop.
    partial_hop: Vec<f32>,
    /// The power under either window, the steady noise, and the mask.
    spectra: [Aligned; 4],
    /// The first frame reaches back before the first sample, and is not kept.
    has_started: bool,
    segments: Segments,
}

impl Listener {
    pub(crate) fn new(plan: Arc<Plan>) -> Result<Self> {
        let framing = plan.framing();
        Ok(Self {
            analyzers: [plan.stft.analyzer(), plan.network_stft.analyzer()],
            tracker: PresenceTracker::with_config(framing, &Network::TRACKING)?,
            detector: plan.detector.clone(),
            partial_hop: Vec::new(),
            spectra: std::array::from_fn(|_| Aligned::zeros(framing.bins())),
            has_started: false,
            segments: Segments::default(),
            plan,
        })
    }

    /// Takes the next `samples`. How the audio is cut up does not change the result.
    ///
    /// # Errors
    /// None is expected: it passes on those of the stages.
    pub fn push(&mut self, mut samples: &[f32]) -> Result<()> {
        let hop_len = self.hop_len();
        if !self.partial_hop.is_empty() {
            let (filling, rest) =
                samples.split_at(samples.len().min(hop_len - self.partial_hop.len()));
            self.partial_hop.extend(filling);
            if self.partial_hop.len() < hop_len {
                return Ok(());
            }
            let hop = std::mem::take(&mut self.partial_hop);
            self.hear(&hop)?;
            samples = rest;
        }
        let mut hops = samples.chunks_exact(hop_len);
        hops.try_for_each(|hop| self.hear(hop))?;
        self.partial_hop.extend(hops.remainder());
        Ok(())
    }

    /// All that has been heard so far.
    #[must_use]
    pub fn utterance(&self) -> Utterance {
        let seconds_each = self.segments.stride() as f32 * HOP_SECONDS;
        let total_seconds = self.segments.total_frame_count as f32 * HOP_SECONDS;
        Utterance::select(
            self.segments.frames(),
            seconds_each,
            total_seconds,
            self.plan.wide.as_ref(),
        )
    }

    /// How many samples complete the next frame.
    pub(crate) fn samples_wanted(&self) -> usize {
        self.hop_len() - self.partial_hop.len()
    }

    /// How much speech the network has found.
    #[must_use]
    pub fn speech_seconds(&self) -> f32 {
        self.segments.speech_frames as f32 * HOP_SECONDS
    }

    fn hop_len(&self) -> usize {
        self.plan.framing().hop_len()
    }

    fn hear(&mut self, hop: &[f32]) -> Result<()> {
        let [power, network_power, noise, mask] = &mut self.spectra;
        self.analyzers[0].power(hop, power)?;
        self.analyzers[1].power(hop, network_power)?;
        self.tracker.update(network_power, noise)?;
        self.detector.gain(network_power, noise, mask)?;
        if !std::mem::replace(&mut self.has_started, true) || maximum(power) <= LEAST_POWER {
            return Ok(());
        }
        lanewise!((power) -> (speech = mask) { speech = speech * speech * power });
        let in_bands = |bands: &Bands| -> Result<Energies> {
            let mut energies = Energies::default();
            bands.energies(power, &mut energies.heard)?;
            bands.energies(mask, &mut energies.speech)?;
            Ok(energies)
        };
        let telephone = in_bands(&self.plan.telephone)?;
        let widest = self.plan.wide.as_ref().map_or(Ok(telephone), in_bands)?;
        let mut mel = [0.0; BAND_COUNT];
        self.plan.mel.energies(power, &mut mel[..self.plan.mel.count()])?;
        let mirror_correlation = self
            .plan
            .wide
            .as_ref()
            .map_or(0.0, |wide| compute_mirror_correlation(wide.framing(), power));
        let frame =
            Frame { widest, telephone, mel, mirror_correlation, label: FrameLabel::Context };
        self.segments.add(frame, self.detector.speech_probability());
        Ok(())
    }
}
