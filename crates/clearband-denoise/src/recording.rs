//! The clip tier.

use clearband_core::{Result, check_len};
use clearband_frontend::NoiseSurvey;

use crate::interleaving::{deinterleave, interleave};
use crate::{Frames, Stream};

/// Denoises a clip that arrives in pieces, in constant memory. It has the channels of the [`Stream`]
/// that it is made from.
///
/// The output is aligned with the input and, once finished, as long. The first three seconds are
/// held back until they have shown where the noise lies, so the clip may start inside a word.
#[derive(Debug)]
pub struct Recording {
    stream: Stream,
    look_ahead: usize,
    /// The start of the clip, while it is held back.
    opening: Vec<f32>,
    started: bool,
    /// How much of the stream's delay is still to be dropped.
    delay: usize,
}

/// The stream works on pieces of this many samples, which stay in the cache.
pub(crate) const PIECE: usize = 8_192;

impl From<Frames> for Recording {
    fn from(frames: Frames) -> Self {
        Stream::from(frames).into()
    }
}

impl From<Stream> for Recording {
    fn from(stream: Stream) -> Self {
        let look_ahead = (NoiseSurvey::SECONDS * stream.framing().sample_rate() as f32) as usize;
        Self { look_ahead: look_ahead * stream.channels(), ..Self::live(stream) }
    }
}

impl Recording {
    /// A recording with no look-ahead: what `stream` gives, with the delay removed.
    #[must_use]
    pub fn live(stream: Stream) -> Self {
        Self {
            delay: stream.tail_len(),
            stream,
            look_ahead: 0,
            opening: Vec::new(),
            started: false,
        }
    }

    /// Takes the next piece of the clip, and appends to `clean` what is ready. Both are interleaved.
    ///
    /// # Errors
    /// Only if a stage of your own fails.
    pub fn push(&mut self, mut noisy: &[f32], clean: &mut Vec<f32>) -> Result<()> {
        if !self.started {
            let (held, rest) =
                noisy.split_at(noisy.len().min(self.look_ahead - self.opening.len()));
            self.opening.extend_from_slice(held);
            if rest.is_empty() {
                return Ok(());
            }
            self.start(clean)?;
            noisy = rest;
        }
        self.run(noisy, clean)
    }

    /// Appends the rest of the clip to `clean`. The next push starts a new clip.
    ///
    /// # Errors
    /// Only if a stage of your own fails.
    pub fn finish(&mut self, clean: &mut Vec<f32>) -> Result<()> {
        if !self.started {
            self.start(clean)?;
        }
        let mut tail = vec![0.0; self.stream.tail_len()];
        self.stream.flush(&mut tail)?;
        clean.extend_from_slice(&tail[self.delay..]);
        self.stream.reset();
        (self.started, self.delay) = (false, tail.len());
        Ok(())
    }

    /// Like [`push`](Self::push), with each channel in a buffer of its own.
    ///
    /// # Errors
    /// Unless `noisy` and `clean` have a buffer for each channel, and those of `noisy` are equally
    /// long; or if a stage of your own fails.
    pub fn push_planar(
        &mut self,
        noisy: &[impl AsRef<[f32]>],
        clean: &mut [Vec<f32>],
    ) -> Result<()> {
        check_len("the list of noisy channels", noisy, self.stream.channels())?;
        let planes = Vec::from_iter(noisy.iter().map(AsRef::as_ref));
        planes.iter().try_for_each(|plane| check_len("each channel", plane, planes[0].len()))?;
        if let [mono] = planes[..] {
            return self.append_planar(clean, |recording, clean| recording.push(mono, clean));
        }
        let mut samples = vec![0.0; planes.len() * planes[0].len()];
        interleave(&planes, &mut samples);
        self.append_planar(clean, |recording, clean| recording.push(&samples, clean))
    }

    /// Like [`finish`](Self::finish), with each channel in a buffer of its own.
    ///
    /// # Errors
    /// Unless `clean` has a buffer for each channel, or if a stage of your own fails.
    pub fn finish_planar(&mut self, clean: &mut [Vec<f32>]) -> Result<()> {
        self.append_planar(clean, Self::finish)
    }

    /// Appends to each of the `planes` its channel of what `produce` gives.
    fn append_planar(
        &mut self,
        planes: &mut [Vec<f32>],
        produce: impl FnOnce(&mut Self, &mut Vec<f32>) -> Result<()>,
    ) -> Result<()> {
        check_len("the list of clean channels", planes, self.stream.channels())?;
        if let [mono] = planes {
            return produce(self, mono);
        }
        let mut samples = Vec::new();
        produce(self, &mut samples)?;
        let added = samples.len() / planes.len();
        let mut ends = Vec::from_iter(planes.iter_mut().map(|plane| {
            let start = plane.len();
            plane.resize(start + added, 0.0);
            &mut plane[start..]
        }));
        deinterleave(&samples, &mut ends);
        Ok(())
    }

    fn start(&mut self, clean: &mut Vec<f32>) -> Result<()> {
        self.started = true;
        let opening = std::mem::take(&mut self.opening);
        self.stream.channels.look_ahead(&opening)?;
        self.run(&opening, clean)
    }

    fn run(&mut self, noisy: &[f32], clean: &mut Vec<f32>) -> Result<()> {
        let (dropped, kept) = noisy.split_at(self.delay.min(noisy.len()));
        self.stream.process_in_place(&mut dropped.to_vec())?;
        self.delay -= dropped.len();
        for piece in kept.chunks(PIECE) {
            let start = clean.len();
            clean.extend_from_slice(piece);
            self.stream.process_in_place(&mut clean[start..])?;
        }
        Ok(())
    }
}
