//! The frame tiers of a stream's channels, run in step.

use clearband_core::simd::Aligned;
use clearband_core::{Error, Result, check_range};

use crate::Frames;
use crate::interleaving::{deinterleave, interleave};
use crate::link::Link;

/// More is taken for a mistake, before it uses up the memory.
const MOST_CHANNELS: usize = 1_024;

pub(crate) fn check_channel_count(count: usize) -> Result<()> {
    check_range("the number of channels", count, 1..=MOST_CHANNELS)
}

/// Denoises whole hops of interleaved audio.
#[derive(Debug)]
pub(crate) struct Channels {
    /// One or more, all with the same framing and latency.
    pub(crate) each: Vec<Frames>,
    /// The most hops that every channel takes at once.
    pub(crate) batch: usize,
    link: Link,
    /// A batch of each channel's input and output. One channel alone needs neither.
    inputs: Vec<Aligned>,
    outputs: Vec<Aligned>,
}

impl Channels {
    pub(crate) fn new(each: Vec<Frames>) -> Result<Self> {
        check_channel_count(each.len())?;
        let timing = |frames: &Frames| (frames.framing(), frames.latency());
        if each.iter().any(|frames| timing(frames) != timing(&each[0])) {
            let what = "a stream whose channels differ in rate, framing or latency";
            return Err(Error::Unsupported { what });
        }
        let framing = each[0].framing();
        let batch = each.iter().map(Frames::batch).fold(usize::MAX, usize::min);
        let count = if each.len() > 1 { each.len() } else { 0 };
        let planes = vec![Aligned::zeros(batch * framing.hop_len()); count];
        let link = Link::new(framing, count);
        Ok(Self { each, batch, link, inputs: planes.clone(), outputs: planes })
    }

    /// Takes from one hop to a batch of them.
    pub(crate) fn process_hops(&mut self, input: &[f32], output: &mut [f32]) -> Result<()> {
        if let [mono] = &mut self.each[..] {
            return mono.process_hops(input, output);
        }
        let (len, hop_len) = (input.len() / self.each.len(), self.each[0].framing().hop_len());
        deinterleave(input, &mut self.inputs);
        for ((frames, input), output) in
            self.each.iter_mut().zip(&self.inputs).zip(&mut self.outputs)
        {
            frames.analyze(&input[..len], &mut output[..len])?;
        }
        for hop in 0..len / hop_len {
            self.link.listen(&mut self.each, hop);
            self.each.iter_mut().for_each(|frames| frames.bound_gain(hop));
            self.link.share_gain(&mut self.each, hop);
            for (frames, output) in self.each.iter_mut().zip(&mut self.outputs) {
                frames.add_change(hop, &mut output[hop * hop_len..][..hop_len])?;
            }
        }
        interleave(&self.outputs, output);
        Ok(())
    }

    /// [`Frames::look_ahead`] for each channel of an interleaved `opening`.
    pub(crate) fn look_ahead(&mut self, opening: &[f32]) -> Result<()> {
        if let [mono] = &mut self.each[..] {
            return mono.look_ahead(opening);
        }
        let mut planes = vec![vec![0.0; opening.len() / self.each.len()]; self.each.len()];
        deinterleave(opening, &mut planes);
        self.each.iter_mut().zip(&planes).try_for_each(|(frames, plane)| frames.look_ahead(plane))
    }

    pub(crate) fn reset(&mut self) {
        self.each.iter_mut().for_each(Frames::reset);
        self.link.reset();
    }
}
