//! The network over one stream.

use std::fmt;
use std::sync::Arc;

use clearband_core::{
    Framing, GainDetails, GainRule, LEAST_POWER, MissingFeatureDetector, Result, check_len,
    lanewise,
};

use crate::features::{Extractor, Features};
use crate::forward::{Activations, Layers, Scratch, State};
use crate::grid::{BINS, Bins, Grid};
use crate::top::Top;

/// A bin is present if its gain is at least this: if most of its power is the speech's.
const PRESENT_GAIN: f32 = std::f32::consts::FRAC_1_SQRT_2;

/// Says, frame by frame, how much of each bin is speech. After construction it never allocates.
///
/// It takes the power, and the steady noise from a tracker with the settings of
/// [`Network::TRACKING`](crate::Network::TRACKING). Any other estimate of the noise works too.
#[derive(Clone)]
pub struct Detector {
    layers: Arc<Layers>,
    grid: Grid,
    bins: usize,
    /// For the bins from 8 kHz up, if there are more than one.
    top: Option<Top>,
    buffers: Box<Buffers>,
}

#[derive(Clone)]
#[repr(C, align(64))]
struct Buffers {
    power: Bins,
    noise: Bins,
    extractor: Extractor,
    features: Features,
    before: State,
    now: Activations,
    scratch: Scratch,
}

impl Detector {
    pub(crate) fn new(layers: Arc<Layers>, framing: Framing) -> Self {
        let grid = Grid::new(framing);
        let buffers = Box::new(Buffers {
            power: [0.0; BINS],
            noise: [0.0; BINS],
            extractor: Extractor::new(framing, layers.triangles.clone()),
            features: Features::ZERO,
            before: State::ZERO,
            now: Activations::ZERO,
            scratch: Scratch::ZERO,
        });
        let top = Top::new(framing, grid.covered);
        Self { layers, grid, bins: framing.bins(), top, buffers }
    }

    /// The probability that the latest frame holds speech that is not far under the noise.
    #[must_use]
    pub fn speech_probability(&self) -> f32 {
        self.buffers.now.speech_probability
    }

    /// Runs the network. Returns false for digital silence, which is a gap.
    fn hear(&mut self, power: &[f32], noise: &[f32]) -> Result<bool> {
        check_len("the power spectrum", power, self.bins)?;
        check_len("the noise spectrum", noise, self.bins)?;
        let Buffers {
            power: our_power,
            noise: our_noise,
            extractor,
            features,
            before,
            now,
            scratch,
        } = &mut *self.buffers;
        self.grid.gather(power, our_power);
        self.grid.gather(noise, our_noise);
        if !extractor.update(our_power, our_noise, features) {
            now.speech_probability = 0.0;
            return Ok(false);
        }
        self.layers.forward(features, before, now, scratch);
        *before = now.state;
        Ok(true)
    }
}

impl GainRule for Detector {
    fn gain(&mut self, power: &[f32], noise: &[f32], gain: &mut [f32]) -> Result<()> {
        check_len("the gain", gain, self.bins)?;
        if !self.hear(power, noise)? {
            gain.fill(1.0);
            return Ok(());
        }
        self.grid.scatter(&self.buffers.now.gain, gain);
        let Buffers { power: our_power, noise: our_noise, now, .. } = &*self.buffers;
        match &mut self.top {
            Some(top) => top.gain(our_power, our_noise, now, power, noise, gain)?,
            None => gain[self.grid.covered..].fill(now.gain[BINS - 1]),
        }
        Ok(())
    }

    fn details(&self) -> GainDetails<'_> {
        GainDetails {
            speech_probability: Some(self.speech_probability()),
            ..GainDetails::default()
        }
    }

    fn reset(&mut self) {
        self.buffers.extractor.reset();
        self.buffers.before = State::ZERO;
        self.buffers.now.speech_probability = 0.0;
        self.top.iter_mut().for_each(Top::reset);
    }
}

impl MissingFeatureDetector for Detector {
    /// The features are the bins. The speech is the power that the gain leaves.
    fn detect(
        &mut self,
        power: &[f32],
        noise: &[f32],
        speech: &mut [f32],
        present: &mut [bool],
    ) -> Result<()> {
        check_len("the mask", present, self.bins)?;
        self.gain(power, noise, speech)?;
        for ((present, gain), power) in present.iter_mut().zip(&*speech).zip(power) {
            *present = *gain >= PRESENT_GAIN && *power > LEAST_POWER;
        }
        lanewise!((power) -> (speech) { speech = speech * speech * power });
        Ok(())
    }
}

impl fmt::Debug for Detector {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Detector").field("bins", &self.bins).finish_non_exhaustive()
    }
}
