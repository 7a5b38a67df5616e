//! One mixture through the network, with every activation kept for the way back.

use clearband_acoustics::TrainingMixture;
use clearband_core::simd::sum;
use clearband_core::{LEAST_POWER, NoiseEstimator, Random, Result, lanewise};
use clearband_frontend::{NoiseSurvey, PresenceTracker, Stft};

use super::SAMPLE_RATE;
use super::backward::{Backward, Transposed};
use super::frame::Frame;
use super::loss::Loss;
use super::resynthesis::{Resynthesis, Spectrum, inner_products};
use crate::Network;
use crate::features::Extractor;
use crate::forward::{Layers, Scratch, State};
use crate::grid::{BINS, Bins};
use crate::weights::Weights;

/// All that a stream carries from one frame to the next.
#[derive(Clone)]
pub(super) struct StreamState {
    stft: Stft,
    tracker: PresenceTracker,
    extractor: Extractor,
    state: State,
}

impl StreamState {
    /// Mostly at the default latency, and otherwise at 20 ms, 10 ms or any other.
    fn draw(layers: &Layers, random: &mut Random) -> Result<Self> {
        let latency_seconds = match random.below(100) {
            0..66 => Network::FRAME_SECONDS,
            66..80 => 0.02,
            80..97 => 0.01,
            _ => random.log_between(0.008, Network::FRAME_SECONDS),
        };
        Self::new(layers, latency_seconds)
    }

    fn new(layers: &Layers, latency_seconds: f32) -> Result<Self> {
        let stft = Network::stft(SAMPLE_RATE, latency_seconds)?;
        Ok(Self {
            tracker: PresenceTracker::with_config(stft.framing(), &Network::TRACKING)?,
            extractor: Extractor::new(stft.framing(), layers.triangles.clone()),
            state: State::ZERO,
            stft,
        })
    }
}

/// The record of the latest mixture.
pub(super) struct Tape {
    resynthesis: Resynthesis,
    /// One for each heard spectrum that is not digital silence, and then room for a longer mixture.
    frames: Vec<Frame>,
    len: usize,
    first_state: State,
    loss: Loss,
    backward: Backward,
}

impl Tape {
    pub(super) fn new() -> Self {
        Self {
            resynthesis: Resynthesis::new(),
            frames: Vec::new(),
            len: 0,
            first_state: State::ZERO,
            loss: Loss::new(),
            backward: Backward::new(),
        }
    }

    /// The number of frames that are not digital silence.
    pub(super) fn len(&self) -> usize {
        self.len
    }

    /// Runs the network over `mixture`, going on from an `earlier` stream or else with a new one.
    pub(super) fn run_forward_pass(
        &mut self,
        mixture: &TrainingMixture,
        earlier: Option<StreamState>,
        layers: &Layers,
        random: &mut Random,
    ) -> Result<StreamState> {
        let is_new = earlier.is_none();
        let mut stream = earlier.map_or_else(|| StreamState::draw(layers, random), Ok)?;
        let framing = stream.stft.framing();
        let mut profile = self.resynthesis.record(mixture, &stream.stft)?;
        if sum(&profile) <= LEAST_POWER {
            lanewise!(() -> (profile) { profile += LEAST_POWER });
        }
        // The noise comes as in the clip tier, as in a stream, or from a profile.
        let has_profile = is_new && random.chance(0.05);
        if is_new && random.chance(0.6) {
            let mut survey = NoiseSurvey::new(framing);
            let opening = self.resynthesis.heard.iter().skip(framing.partial_frames());
            for spectrum in opening.take(framing.hops_in(NoiseSurvey::SECONDS)) {
                survey.add(&whole(&power(spectrum)))?;
            }
            survey.noise().map_or(Ok(()), |noise| stream.tracker.seed(noise))?;
        }

        let mut noise = whole(&profile);
        self.frames.resize(self.frames.len().max(self.resynthesis.heard.len()), Frame::ZERO);
        self.len = 0;
        for (heard, spectrum) in self.resynthesis.heard.iter().enumerate() {
            let (power, frame) = (power(spectrum), &mut self.frames[self.len]);
            if !has_profile {
                stream.tracker.update(&whole(&power), &mut noise)?;
            }
            let noise = noise.first_chunk().expect("there is one more");
            (frame.input_index, frame.loss_index) =
                (heard, self.resynthesis.frame_beside(heard, &stream.stft));
            self.len += usize::from(stream.extractor.update(&power, noise, &mut frame.features));
        }
        self.first_state = stream.state;
        self.loss.start(&self.resynthesis, &mixture.breath_span);
        stream.state = self.run(layers);
        Ok(stream)
    }

    /// The forward pass. Returns the last state.
    fn run(&mut self, layers: &Layers) -> State {
        let (mut before, mut scratch) = (&self.first_state, Scratch::ZERO);
        for frame in &mut self.frames[..self.len] {
            layers.forward(&frame.features, before, &mut frame.activations, &mut scratch);
            before = &frame.activations.state;
        }
        *before
    }

    /// The loss of the mixture that the `stream` has just heard.
    pub(super) fn loss(&mut self, stream: &StreamState) -> Result<f32> {
        let frames = &self.frames[..self.len];
        let gains = frames.iter().map(|frame| (frame.input_index, &frame.activations.gain));
        self.resynthesis.play(&stream.stft, gains)?;
        Ok(self.loss.total(&self.resynthesis, frames))
    }

    /// The gradient of the loss, which must just have been taken.
    pub(super) fn gradient(
        &mut self,
        stream: &StreamState,
        layers: &Layers,
        transposed: &Transposed,
    ) -> Result<Weights> {
        self.loss.replace_by_slopes(&mut self.resynthesis);
        self.resynthesis.rewind(&stream.stft)?;
        let frames = &self.frames[..self.len];
        Ok(self.backward.run(layers, transposed, frames, &self.first_state, |frame, slopes| {
            self.resynthesis.gain_slopes(frame.input_index, slopes);
            self.loss.speech_slope(frame)
        }))
    }
}

fn power(spectrum: &Spectrum) -> Bins {
    let mut power = [0.0; BINS];
    inner_products(spectrum, spectrum, 1.0, &mut power);
    power
}

/// With the bin at 8 kHz, which the noise estimators expect.
fn whole(power: &Bins) -> [f32; BINS + 1] {
    let mut whole = [power[BINS - 1]; BINS + 1];
    whole[..BINS].copy_from_slice(power);
    whole
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use clearband_core::simd::at_every_level;
    use clearband_fixtures::{pink_noise, speech};

    use super::*;
    use crate::bands::Triangles;
    use crate::weights::{TENSORS, initialize_weights};

    /// Multiples of this under 1 are exact in bfloat16.
    const NUDGE: f32 = 1.0 / 256.0;

    #[test]
    fn every_tensors_gradient_matches_finite_differences() {
        [Network::FRAME_SECONDS, 0.01].into_iter().for_each(check_the_gradient);
    }

    fn check_the_gradient(latency_seconds: f32) {
        let mut weights = initialize_weights(&mut Random::new(1));
        weights
            .0
            .iter_mut()
            .for_each(|weight| *weight = (weight.clamp(-0.9, 0.9) / NUDGE).round() * NUDGE);
        let noise = pink_noise(16_000, 1).iter().map(|sample| 0.02 * sample).collect();
        let mixture = TrainingMixture::new(speech()[..16_000].to_vec(), noise);
        at_every_level(|| {
            let (mut tape, triangles) = (Tape::new(), Arc::new(Triangles::new()));
            let layers = Layers::new(weights.clone(), triangles.clone());
            let stream = StreamState::new(&layers, latency_seconds).unwrap();
            let stream = tape
                .run_forward_pass(&mixture, Some(stream), &layers, &mut Random::new(3))
                .unwrap();
            tape.loss(&stream).unwrap();
            let gradient = tape.gradient(&stream, &layers, &Transposed::new(&weights)).unwrap();
            for tensor in TENSORS {
                // Weights from all over the tensor, each moved uphill: enough to outweigh the loss's rounding.
                let places = tensor.range().step_by((tensor.range().len() / 48) | 1);
                let [lower, higher] = [-NUDGE, NUDGE].map(|nudge| {
                    let mut moved = weights.clone();
                    places
                        .clone()
                        .for_each(|place| moved.0[place] += nudge * gradient.0[place].signum());
                    tape.run(&Layers::new(moved, triangles.clone()));
                    tape.loss(&stream).unwrap()
                });
                let expected: f32 = places.map(|place| 2.0 * NUDGE * gradient.0[place].abs()).sum();
                let ratio = (higher - lower) / expected;
                assert!((ratio - 1.0).abs() < 0.03, "{}: {ratio} times {expected}", tensor.name);
            }
        });
    }
}
