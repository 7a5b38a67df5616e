//! The stream tier.

use clearband_core::simd::Aligned;
use clearband_core::{Enhancer, Error, Framing, Result, check_len};

use crate::channels::Channels;
use crate::gate::Gatekeeper;
use crate::sample::convert;
use crate::{Frames, Gate, Report, Sample};

/// Denoises one channel, or several interleaved ones, in chunks of any size. It gives n samples for
/// n, [`latency`](Self::latency) samples of each channel late.
///
/// How the audio is cut up does not change the result. A chunk may even end between two channels:
/// the next one then starts with the channel that is due.
///
/// Channels that carry the same voice share one gain, which keeps the stereo image. Any other channel
/// is cleaned as it would be alone.
#[derive(Debug)]
pub struct Stream {
    pub(crate) channels: Channels,
    gate: Option<Gatekeeper>,
    /// Between calls, both start with a hop that is `filled` samples along: the one coming in, and
    /// the one going out. The rest is room for a batch of hops.
    incoming: Aligned,
    outgoing: Aligned,
    filled: usize,
    /// The samples in a hop of all channels.
    hop_len: usize,
}

impl From<Frames> for Stream {
    fn from(frames: Frames) -> Self {
        Self::interleaved(vec![frames]).expect("one channel agrees with itself")
    }
}

impl Stream {
    /// A stream of these `channels`, each of which may have its own noise profile or stages.
    /// [`Denoiser::interleaved_stream`](crate::Denoiser::interleaved_stream) makes them all alike.
    ///
    /// # Errors
    /// Unless there are from 1 to 1024 channels, all with the same framing and latency.
    pub fn interleaved(channels: Vec<Frames>) -> Result<Self> {
        let channels = Channels::new(channels)?;
        let hop_len = channels.each[0].framing().hop_len() * channels.each.len();
        let hops = |count: usize| Aligned::zeros(count * hop_len);
        Ok(Self {
            gate: None,
            incoming: hops(channels.batch),
            outgoing: hops(channels.batch + 1),
            filled: 0,
            hop_len,
            channels,
        })
    }

    /// Adds a voice gate, which says whether anyone [is speaking](Self::is_speaking), and can mute
    /// the rest. It goes by the network's speech probability, so with any other method it runs that too.
    ///
    /// # Errors
    /// If a setting is out of range.
    pub fn with_gate(self, gate: Gate) -> Result<Self> {
        Ok(Self { gate: Some(Gatekeeper::new(gate, &self.channels.each)?), ..self })
    }

    /// Takes `input`, and writes as many samples to `output`.
    ///
    /// # Errors
    /// If the slices differ in length, or a stage of your own fails.
    #[inline]
    pub fn process(&mut self, input: &[f32], output: &mut [f32]) -> Result<()> {
        check_len("the output", output, input.len())?;
        match (input, &mut *output) {
            // A call to copy one sample would cost more than denoising it.
            ([sample], [place]) => *place = *sample,
            _ => output.copy_from_slice(input),
        }
        self.process_in_place(output)
    }

    /// Replaces `samples` with the next output.
    ///
    /// # Errors
    /// Only if a stage of your own fails.
    #[inline]
    pub fn process_in_place(&mut self, samples: &mut [f32]) -> Result<()> {
        self.process_interleaved(samples)
    }

    /// Like [`process_in_place`](Self::process_in_place), for any type of [`Sample`].
    ///
    /// # Errors
    /// Only if a stage of your own fails.
    #[inline]
    pub fn process_interleaved<S: Sample>(&mut self, samples: &mut [S]) -> Result<()> {
        match samples {
            [sample] if self.filled + 1 < self.hop_len => {
                self.incoming[self.filled] = sample.to_sample();
                *sample = S::nearest(self.outgoing[self.filled]);
                self.filled += 1;
                Ok(())
            }
            _ => self.exchange(samples),
        }
    }

    fn exchange<S: Sample>(&mut self, mut samples: &mut [S]) -> Result<()> {
        while !samples.is_empty() {
            let (now, later) =
                samples.split_at_mut(samples.len().min(self.incoming.len() - self.filled));
            let end = self.filled + now.len();
            convert(now, &mut self.incoming[self.filled..end]);
            if end < self.hop_len {
                convert(&self.outgoing[self.filled..end], now);
                self.filled = end;
                return Ok(());
            }
            let whole = end - end % self.hop_len;
            self.process_hops(whole)?;
            convert(&self.outgoing[self.filled..end], now);
            self.incoming.copy_within(whole..end, 0);
            self.outgoing.copy_within(whole..whole + self.hop_len, 0);
            self.filled = end - whole;
            samples = later;
        }
        Ok(())
    }

    /// Denoises the first `len` incoming samples, and queues them behind the hop that is going out.
    fn process_hops(&mut self, len: usize) -> Result<()> {
        let output = &mut self.outgoing[self.hop_len..][..len];
        self.channels.process_hops(&self.incoming[..len], output)?;
        self.gate.as_mut().map_or(Ok(()), |gate| gate.process_hops(&mut self.channels.each, output))
    }

    /// Writes the last [`latency`](Self::latency) samples of each channel, which are still inside, to
    /// `tail`. That is the same as processing as much silence, so the stream can go on afterwards, and
    /// remembers the noise.
    ///
    /// # Errors
    /// If `tail` is of another length, or a stage of your own fails.
    pub fn flush(&mut self, tail: &mut [f32]) -> Result<()> {
        check_len("the tail", tail, self.tail_len())?;
        tail.fill(0.0);
        self.process_in_place(tail)
    }

    /// How many samples late each channel's output is: one frame.
    #[must_use]
    pub fn latency(&self) -> usize {
        self.channels.each[0].latency() + self.framing().hop_len()
    }

    /// The latency in interleaved samples.
    pub(crate) fn tail_len(&self) -> usize {
        self.latency() * self.channels()
    }

    /// How many channels are interleaved.
    #[must_use]
    pub fn channels(&self) -> usize {
        self.channels.each.len()
    }

    /// The sizes of the frames and spectra.
    #[must_use]
    pub fn framing(&self) -> Framing {
        self.channels.each[0].framing()
    }

    /// Whether the [gate](Self::with_gate) is open: any channel had speech in the latest frame, or
    /// within the hold time before it. A stream without a gate is always open.
    #[must_use]
    pub fn is_speaking(&self) -> bool {
        self.gate.as_ref().is_none_or(Gatekeeper::is_open)
    }

    /// What the latest frame of the first channel computed.
    #[must_use]
    pub fn report(&self) -> Report<'_> {
        self.channels.each[0].report()
    }

    /// What the latest frame of each channel computed.
    pub fn reports(&self) -> impl ExactSizeIterator<Item = Report<'_>> {
        self.channels.each.iter().map(Frames::report)
    }

    /// Changes the [limit](crate::Config::limit_db), smoothly, from the next frame on.
    ///
    /// # Errors
    /// If the limit is negative or NaN.
    pub fn set_limit_db(&mut self, limit_db: f32) -> Result<()> {
        self.channels.each.iter_mut().try_for_each(|frames| frames.set_limit_db(limit_db))
    }

    /// Changes the gate's settings from the next frame on.
    ///
    /// # Errors
    /// If a setting is out of range, or the stream was not made [with a gate](Self::with_gate).
    pub fn set_gate(&mut self, gate: Gate) -> Result<()> {
        let what = "setting the gate of a stream that was made without `with_gate`";
        self.gate.as_mut().ok_or(Error::Unsupported { what })?.set(gate)
    }

    /// Forgets all audio so far, and keeps the settings.
    pub fn reset(&mut self) {
        self.channels.reset();
        self.gate.iter_mut().for_each(Gatekeeper::reset);
        self.outgoing.fill(0.0);
        self.filled = 0;
    }
}

impl Enhancer for Stream {
    fn process(&mut self, input: &[f32], output: &mut [f32]) -> Result<()> {
        Stream::process(self, input, output)
    }

    fn latency(&self) -> usize {
        self.tail_len()
    }

    fn reset(&mut self) {
        Stream::reset(self);
    }
}
