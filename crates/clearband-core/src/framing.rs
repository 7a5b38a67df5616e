//! How audio is cut into frames.

use std::ops::RangeInclusive;

use crate::{Result, check_range};

/// The sample rates that the stages take, in Hz.
pub const SAMPLE_RATES: RangeInclusive<u32> = 8_000..=192_000;

/// The sizes of a short-time analysis: the one thing that all stages of a chain must agree on.
///
/// Power spectra have [`bins`](Self::bins) values and are densities: white noise of variance σ²
/// has a mean power of σ² in every bin, whatever the window and the sizes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Framing {
    sample_rate: u32,
    frame_len: usize,
    hop_len: usize,
    fft_len: usize,
}

impl Framing {
    /// The lengths that a frame may have, in samples.
    pub const FRAME_LENS: RangeInclusive<usize> = 32..=65_536;

    /// Frames of `frame_seconds`, one every `hop_seconds`, both rounded to whole samples.
    ///
    /// # Errors
    /// Unless the rate is in [`SAMPLE_RATES`], the frame from 4 to 256 ms, and the hop from 1 ms to
    /// a frame.
    pub fn new(sample_rate: u32, frame_seconds: f32, hop_seconds: f32) -> Result<Self> {
        check_range("the sample rate in Hz", sample_rate, SAMPLE_RATES)?;
        check_range("the frame in seconds", frame_seconds, 0.004..=0.256)?;
        check_range("the hop in seconds", hop_seconds, 0.001..=frame_seconds)?;
        let samples = |seconds: f32| (seconds * sample_rate as f32).round() as usize;
        Self::from_samples(sample_rate, samples(frame_seconds), samples(hop_seconds))
    }

    /// Frames of at most `frame_seconds` that are a whole number of `hops` long.
    ///
    /// # Errors
    /// Unless the rate is in [`SAMPLE_RATES`], the frame from 8 to 128 ms, and `hops` from 1 to 32.
    pub fn overlapping(sample_rate: u32, frame_seconds: f32, hops: usize) -> Result<Self> {
        check_range("the frame in seconds", frame_seconds, 0.008..=0.128)?;
        check_range("the hops in a frame", hops, 1..=32)?;
        // The small addition keeps a product such as 255.99999 from being rounded down.
        let hop_len = (frame_seconds / hops as f32 * sample_rate as f32 + 0.01) as usize;
        Self::from_samples(sample_rate, hops * hop_len, hop_len)
    }

    /// Frames of `frame_len` samples, one every `hop_len`. They are padded with zeros to the next
    /// length that has a fast transform.
    ///
    /// # Errors
    /// Unless the rate is in [`SAMPLE_RATES`], the frame in [`FRAME_LENS`](Self::FRAME_LENS), and
    /// the hop from one sample to a frame.
    pub fn from_samples(sample_rate: u32, frame_len: usize, hop_len: usize) -> Result<Self> {
        check_range("the sample rate in Hz", sample_rate, SAMPLE_RATES)?;
        check_range("the frame in samples", frame_len, Self::FRAME_LENS)?;
        check_range("the hop in samples", hop_len, 1..=frame_len)?;
        Ok(Self { sample_rate, frame_len, hop_len, fft_len: fast_len(frame_len) })
    }

    /// The same frames, padded to twice their length or more. That halves the bins' spacing, and
    /// leaves room for a frame's whole autocorrelation.
    #[must_use]
    pub fn padded(self) -> Self {
        Self { fft_len: 2 * fast_len(self.frame_len), ..self }
    }

    /// Samples a second.
    #[must_use]
    pub fn sample_rate(&self) -> u32 {
        self.sample_rate
    }

    /// Samples in a frame.
    #[must_use]
    pub fn frame_len(&self) -> usize {
        self.frame_len
    }

    /// Samples from the start of one frame to the start of the next.
    #[must_use]
    pub fn hop_len(&self) -> usize {
        self.hop_len
    }

    /// Points of the Fourier transform.
    #[must_use]
    pub fn fft_len(&self) -> usize {
        self.fft_len
    }

    /// Values in a spectrum, from 0 Hz to half the sample rate.
    #[must_use]
    pub fn bins(&self) -> usize {
        self.fft_len / 2 + 1
    }

    /// The distance between bins, in Hz.
    #[must_use]
    pub fn bin_hz(&self) -> f32 {
        self.sample_rate as f32 / self.fft_len as f32
    }

    /// The first bin from about `hz` up, or else the last, at which the spectrum can be cut off and
    /// still have a fast transform.
    #[must_use]
    pub fn fast_bin_near(&self, hz: f32) -> usize {
        fast_len((hz / self.bin_hz()).round() as usize).min(self.bins() - 1)
    }

    /// Half the sample rate, in Hz.
    #[must_use]
    pub fn nyquist_hz(&self) -> f32 {
        self.sample_rate as f32 / 2.0
    }

    /// The time between frames, in seconds.
    #[must_use]
    pub fn hop_seconds(&self) -> f32 {
        self.hop_len as f32 / self.sample_rate as f32
    }

    /// The number of hops nearest to `seconds`, and at least 1.
    #[must_use]
    pub fn hops_in(&self, seconds: f32) -> usize {
        ((seconds / self.hop_seconds()).round() as usize).max(1)
    }

    /// How many frames at the start of a stream reach back before its first sample.
    #[must_use]
    pub fn partial_frames(&self) -> usize {
        // A frame that lacks only the faint end of its window counts as whole.
        (self.frame_len + self.hop_len / 2) / self.hop_len - 1
    }

    /// The share of the way that a recursive average with a time constant of `seconds` moves
    /// toward each new frame.
    #[must_use]
    pub fn step(&self, seconds: f32) -> f32 {
        1.0 - (-self.hop_seconds() / seconds).exp()
    }
}

/// The next power of two, or 3, 5 or 9 times one.
fn fast_len(len: usize) -> usize {
    let with = |factor: usize| factor * len.div_ceil(factor).next_power_of_two().max(16);
    with(1).min(with(3)).min(with(5)).min(with(9))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Error;

    #[test]
    fn transforms_have_fast_lengths() {
        let fft_len = |rate| Framing::new(rate, 0.032, 0.016).unwrap().fft_len();
        assert_eq!([8_000, 16_000, 44_100, 48_000].map(fft_len), [256, 512, 1536, 1536]);
    }

    #[test]
    fn a_hop_longer_than_the_frame_is_refused_with_both_values() {
        let name = "the hop in samples";
        let expected = Error::OutOfRange { name, min: 1.0, max: 512.0, received: 513.0 };
        assert_eq!(Framing::from_samples(16_000, 512, 513), Err(expected));
        assert!(Framing::new(16_000, 0.032, 0.033).is_err());
    }

    #[test]
    fn a_rate_of_zero_and_nan_are_refused() {
        let error = Framing::new(0, 0.032, 0.016).unwrap_err();
        assert!(matches!(error, Error::OutOfRange { received: 0.0, min: 8_000.0, .. }));
        assert!(Framing::new(16_000, f32::NAN, 0.016).is_err());
        assert!(Framing::new(16_000, 0.032, f32::NAN).is_err());
    }
}
