//! Interleaved little-endian samples, as floats. symphonia and waveadapter both convert a sample at
//! a time, which is several times slower.

use audioadapter_sample::sample::{ALAW, BytesSample, MULAW};

use crate::SampleFormat;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Pcm {
    Unsigned8,
    Int16,
    Int24,
    /// In the low three of four bytes, as ALSA's `S24_LE`.
    Int24Padded,
    Int32,
    Float32,
    Float64,
    ALaw,
    MuLaw,
}

impl Pcm {
    /// The format that holds these samples without loss.
    pub(super) fn format(self) -> SampleFormat {
        match self {
            Self::Unsigned8 => SampleFormat::Int8,
            Self::Int16 | Self::ALaw | Self::MuLaw => SampleFormat::Int16,
            Self::Int24 | Self::Int24Padded => SampleFormat::Int24,
            Self::Int32 => SampleFormat::Int32,
            Self::Float32 => SampleFormat::Float32,
            Self::Float64 => SampleFormat::Float64,
        }
    }

    /// Appends the whole frames of `bytes` to the channels of `block`.
    pub(super) fn append(self, bytes: &[u8], block: &mut [Vec<f32>]) {
        match self {
            Self::Unsigned8 => split(bytes, block, |[byte]| f32::from(byte) / 128.0 - 1.0),
            Self::Int16 => split(bytes, block, |bytes| from_int16(i16::from_le_bytes(bytes))),
            Self::Int24 => split(bytes, block, |[a, b, c]| from_int32([0, a, b, c])),
            Self::Int24Padded => split(bytes, block, |[a, b, c, _]| from_int32([0, a, b, c])),
            Self::Int32 => split(bytes, block, from_int32),
            Self::Float32 => split(bytes, block, f32::from_le_bytes),
            Self::Float64 => split(bytes, block, |bytes| f64::from_le_bytes(bytes) as f32),
            Self::ALaw => expand::<ALAW>(bytes, block),
            Self::MuLaw => expand::<MULAW>(bytes, block),
        }
    }
}

pub(super) fn from_int16(sample: i16) -> f32 {
    f32::from(sample) / 32_768.0
}

fn from_int32(bytes: [u8; 4]) -> f32 {
    i32::from_le_bytes(bytes) as f32 / 2_147_483_648.0
}

/// Undoes the companding of G.711.
fn expand<Law: BytesSample<NumericType = i16>>(bytes: &[u8], block: &mut [Vec<f32>]) {
    split(bytes, block, |byte: [u8; 1]| from_int16(Law::from_slice(&byte).to_number()));
}

fn split<const N: usize>(bytes: &[u8], block: &mut [Vec<f32>], convert: impl Fn([u8; N]) -> f32) {
    deinterleave(bytes.as_chunks().0, block, convert);
}

pub(super) fn deinterleave<T: Copy>(
    samples: &[T],
    block: &mut [Vec<f32>],
    convert: impl Fn(T) -> f32,
) {
    // The loop for one channel has no stride, and so vectorises.
    if let [mono] = block {
        return mono.extend(samples.iter().map(|&sample| convert(sample)));
    }
    let channels = block.len();
    for (index, channel) in block.iter_mut().enumerate() {
        channel.extend(samples.chunks_exact(channels).map(|frame| convert(frame[index])));
    }
}
