//! The voice gate.

use clearband_core::simd::Aligned;
use clearband_core::{Framing, GainRule, Result, check_range};
use clearband_network::{Detector, Network};

use crate::Frames;

/// Muting fades, so as not to click: in quickly enough for a consonant, and out like a word's end.
const FADE_IN_SECONDS: f32 = 0.004;
const FADE_OUT_SECONDS: f32 = 0.05;

/// The settings of a stream's [voice gate](crate::Stream::with_gate).
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Gate {
    /// The gate opens when the probability of speech is over this, from 0 to 1. The default is 0.5.
    pub threshold: f32,
    /// How long it then stays open without speech, from 0 to 60. The default, 0.3, spans the gaps
    /// between words.
    pub hold_seconds: f32,
    /// Whether the output fades to silence while the gate is shut. By default it does not.
    pub mute: bool,
}

impl Default for Gate {
    fn default() -> Self {
        Self { threshold: 0.5, hold_seconds: 0.3, mute: false }
    }
}

impl Gate {
    fn checked(self) -> Result<Self> {
        check_range("the gate's threshold", self.threshold, 0.0..=1.0)?;
        check_range("the gate's hold in seconds", self.hold_seconds, 0.0..=60.0)?;
        Ok(self)
    }
}

/// A [`Gate`] at work. All channels share it, so muting keeps the stereo image.
#[derive(Debug)]
pub(crate) struct Gatekeeper {
    gate: Gate,
    framing: Framing,
    /// A network for each channel whose gain rule is not one. No other method tells speech from babble
    /// or typing, and a threshold then means the same with all.
    detectors: Vec<Option<Detector>>,
    unused_gain: Aligned,
    /// How long ago there was speech, or `None` if the gate is shut.
    quiet_hops: Option<usize>,
    /// The gain of the fade, from 0 to 1.
    level: f32,
}

impl Gatekeeper {
    pub(crate) fn new(gate: Gate, channels: &[Frames]) -> Result<Self> {
        let framing = channels[0].framing();
        let detector = |frames: &Frames| {
            (!frames.rule_is_network).then(|| Network::default().detector(framing))
        };
        let mut keeper = Self {
            gate: gate.checked()?,
            framing,
            detectors: channels.iter().map(detector).collect(),
            unused_gain: Aligned::zeros(framing.bins()),
            quiet_hops: None,
            level: 0.0,
        };
        keeper.reset();
        Ok(keeper)
    }

    pub(crate) fn set(&mut self, gate: Gate) -> Result<()> {
        self.gate = gate.checked()?;
        Ok(())
    }

    pub(crate) fn is_open(&self) -> bool {
        self.quiet_hops.is_some()
    }

    /// Follows the batch that the `channels` have just denoised, and mutes its interleaved `output`.
    pub(crate) fn process_hops(
        &mut self,
        channels: &mut [Frames],
        output: &mut [f32],
    ) -> Result<()> {
        let held_hops = (self.gate.hold_seconds / self.framing.hop_seconds()).round() as usize;
        for (hop, output) in output.chunks_mut(self.framing.hop_len() * channels.len()).enumerate()
        {
            self.quiet_hops = if self.speech_probability(channels, hop)? > self.gate.threshold {
                Some(0)
            } else {
                self.quiet_hops.map(|hops| hops + 1).filter(|&hops| hops <= held_hops)
            };
            self.fade(output, channels.len());
        }
        Ok(())
    }

    /// The highest of any channel.
    fn speech_probability(&mut self, channels: &mut [Frames], hop: usize) -> Result<f32> {
        let mut highest = 0.0_f32;
        for (frames, detector) in channels.iter_mut().zip(&mut self.detectors) {
            highest = highest.max(match detector {
                Some(detector) => {
                    let frame = frames.spectra(hop);
                    detector.gain(frame.power, frame.noise, &mut self.unused_gain)?;
                    detector.speech_probability()
                }
                None => frames.report().details.speech_probability.unwrap_or(0.0),
            });
        }
        Ok(highest)
    }

    fn target_level(&self) -> f32 {
        f32::from(self.is_open() || !self.gate.mute)
    }

    fn fade(&mut self, output: &mut [f32], channels: usize) {
        let target = self.target_level();
        if self.level != target {
            let seconds = if target > self.level { FADE_IN_SECONDS } else { -FADE_OUT_SECONDS };
            let step = (seconds * self.framing.sample_rate() as f32).recip();
            for instant in output.chunks_mut(channels) {
                self.level = (self.level + step).clamp(0.0, 1.0);
                instant.iter_mut().for_each(|sample| *sample *= self.level);
            }
        } else if target == 0.0 {
            output.fill(0.0);
        }
    }

    pub(crate) fn reset(&mut self) {
        self.detectors.iter_mut().flatten().for_each(GainRule::reset);
        self.quiet_hops = None;
        self.level = self.target_level();
    }
}
