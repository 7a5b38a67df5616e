//! The shape of a recording.

pub(crate) const FRONT_CENTRE: u32 = 0x4;
const FRONT_PAIR: u32 = 0x3;

/// The loudspeakers that go without saying.
pub(crate) fn usual_mask(channels: usize) -> u32 {
    match channels {
        1 => FRONT_CENTRE,
        2 => FRONT_PAIR,
        _ => 0,
    }
}

/// The shape of a recording: what a [`Reader`](crate::Reader) found, or what a
/// [`Writer`](crate::Writer) is to make.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Spec {
    /// In Hz.
    pub sample_rate: u32,
    /// The number of channels.
    pub channels: usize,
    /// How samples are stored. Lossy and companded audio counts as 16-bit.
    pub format: SampleFormat,
    /// The samples in each channel, where that is known in advance. A piped WAV may go on past it.
    pub len: Option<u64>,
    /// The channels' loudspeakers, as WAV's channel mask: one bit for each channel, or 0.
    pub channel_mask: u32,
}

impl Spec {
    /// Audio of unknown length, with no loudspeakers assigned.
    #[must_use]
    pub fn new(sample_rate: u32, channels: usize, format: SampleFormat) -> Self {
        Self { sample_rate, channels, format, len: None, channel_mask: 0 }
    }

    /// Takes a file's channel mask, if it has a loudspeaker for each channel.
    pub(crate) fn assign(&mut self, mask: u32) {
        self.channel_mask = if mask.count_ones() as usize == self.channels { mask } else { 0 };
    }

    /// The bytes that one sample of every channel takes.
    pub(crate) fn stride(&self) -> usize {
        self.channels * self.format.bytes()
    }
}

/// How a sample is stored. Integers are rounded, and saturate at full scale.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SampleFormat {
    /// 8-bit integer.
    Int8,
    /// 16-bit integer.
    Int16,
    /// 24-bit integer.
    Int24,
    /// 32-bit integer.
    Int32,
    /// 32-bit float.
    Float32,
    /// 64-bit float.
    Float64,
}

impl SampleFormat {
    pub(crate) fn bytes(self) -> usize {
        match self {
            Self::Int8 => 1,
            Self::Int16 => 2,
            Self::Int24 => 3,
            Self::Int32 | Self::Float32 => 4,
            Self::Float64 => 8,
        }
    }
}
