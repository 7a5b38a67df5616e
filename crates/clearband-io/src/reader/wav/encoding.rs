//! How a WAV file's samples are stored.

use symphonia::core::audio::Channels;
use symphonia::core::codecs::audio::AudioCodecParameters;
use symphonia::core::codecs::audio::well_known::{CODEC_ID_ADPCM_IMA_WAV, CODEC_ID_ADPCM_MS};
use symphonia::core::packet::Packet;
use symphonia::core::units::{Duration, Timestamp};
use waveadapter::{FmtChunk, WavParams};

use crate::reader::decoder::Decoder;
use crate::reader::pcm::Pcm;
use crate::spec::usual_mask;
use crate::{Cause, SampleFormat, Spec};

// The format tags of RFC 2361.
const INTEGER: u16 = 0x01;
const MS_ADPCM: u16 = 0x02;
const FLOAT: u16 = 0x03;
const A_LAW: u16 = 0x06;
const MU_LAW: u16 = 0x07;
const IMA_ADPCM: u16 = 0x11;
const GSM: u16 = 0x31;
const MPEG: u16 = 0x50;
const MP3: u16 = 0x55;

/// Audio is stored in units: frames of PCM, or blocks of ADPCM.
pub(super) enum Encoding {
    Pcm { pcm: Pcm, frame_bytes: usize },
    Adpcm(Adpcm),
}

impl Encoding {
    pub(super) fn of(header: &WavParams) -> Result<(Self, Spec), Cause> {
        let format = &header.fmt;
        let mut spec = Spec::new(format.sample_rate, header.channels(), SampleFormat::Int16);
        spec.assign(format.channel_mask().unwrap_or(usual_mask(spec.channels)));
        let tag = format.sub_format().map(|[low, high, ..]| u16::from_le_bytes([low, high]));
        let tag = tag.unwrap_or(format.format_code);
        let lacking = |name: &str| Err(Cause::Undecodable(format!("{name} in WAV")));
        match tag {
            INTEGER | FLOAT | A_LAW | MU_LAW => Self::pcm(tag, format, spec),
            MS_ADPCM | IMA_ADPCM => Ok((Self::Adpcm(Adpcm::new(tag, format, spec)?), spec)),
            GSM => lacking("GSM 06.10"),
            MPEG | MP3 => lacking("MPEG audio"),
            _ => lacking(&format!("format {tag:#06x}")),
        }
    }

    fn pcm(tag: u16, format: &FmtChunk, mut spec: Spec) -> Result<(Self, Spec), Cause> {
        let (bits, stated_frame_bytes) = (format.bits_per_sample, usize::from(format.block_align));
        let is_24_in_32 = (tag, bits, stated_frame_bytes) == (INTEGER, 24, 4 * spec.channels);
        let sample_bytes = if is_24_in_32 { 4 } else { usize::from(bits.div_ceil(8)) };
        let frame_bytes = sample_bytes * spec.channels;
        // Either of the fields that repeat the frame's size may be wrong, but not both.
        let is_confirmed = stated_frame_bytes <= frame_bytes
            || u64::from(format.byte_rate) == u64::from(format.sample_rate) * frame_bytes as u64;
        let pcm = match (tag, sample_bytes) {
            _ if !is_confirmed => None,
            (INTEGER, 1) => Some(Pcm::Unsigned8),
            (INTEGER, 2) => Some(Pcm::Int16),
            (INTEGER, 3) => Some(Pcm::Int24),
            (INTEGER, 4) if is_24_in_32 && !format.is_extensible() => Some(Pcm::Int24Padded),
            (INTEGER, 4) => Some(Pcm::Int32),
            (FLOAT, 4) => Some(Pcm::Float32),
            (FLOAT, 8) => Some(Pcm::Float64),
            (A_LAW, 1) => Some(Pcm::ALaw),
            (MU_LAW, 1) => Some(Pcm::MuLaw),
            _ => None,
        };
        let pcm = pcm.ok_or_else(|| {
            Cause::Undecodable(format!(
                "{bits}-bit samples in frames of {stated_frame_bytes} bytes"
            ))
        })?;
        let has_24_bits = pcm == Pcm::Int32 && format.valid_bits_per_sample() == Some(24);
        spec.format = if has_24_bits { SampleFormat::Int24 } else { pcm.format() };
        Ok((Self::Pcm { pcm, frame_bytes }, spec))
    }

    pub(super) fn unit_bytes(&self) -> usize {
        match self {
            Self::Pcm { frame_bytes, .. } => *frame_bytes,
            Self::Adpcm(adpcm) => adpcm.block_bytes,
        }
    }

    /// The samples a channel in one unit.
    pub(super) fn unit_len(&self) -> usize {
        self.samples_in(self.unit_bytes() as u64) as usize
    }

    /// The samples a channel in so many `bytes`.
    pub(super) fn samples_in(&self, bytes: u64) -> u64 {
        let unit = self.unit_bytes() as u64;
        match self {
            Self::Pcm { .. } => bytes / unit,
            Self::Adpcm(Adpcm { shape, .. }) => (bytes / unit)
                .saturating_mul(shape.samples_in(unit as usize) as u64)
                .saturating_add(shape.samples_in((bytes % unit) as usize) as u64),
        }
    }

    pub(super) fn append(&mut self, bytes: &[u8], block: &mut [Vec<f32>]) -> Result<(), Cause> {
        match self {
            Self::Pcm { pcm: Pcm::Int24Padded, .. }
                if !bytes.as_chunks().0.iter().all(is_padded) =>
            {
                Err(Cause::Undecodable("24-bit samples in the high three of 4 bytes".into()))
            }
            Self::Pcm { pcm, .. } => {
                pcm.append(bytes, block);
                Ok(())
            }
            Self::Adpcm(adpcm) => {
                bytes.chunks(adpcm.block_bytes).try_for_each(|bytes| adpcm.append(bytes, block))
            }
        }
    }
}

/// A plain header cannot say which three bytes hold the sample. arecord, which writes such headers,
/// fills the low three, and the fourth with zeros or the sign.
fn is_padded(sample: &[u8; 4]) -> bool {
    matches!(sample, [.., 0] | [_, _, 0x80..=0xff, 0xff])
}

pub(super) struct Adpcm {
    decoder: Decoder,
    spec: Spec,
    shape: BlockShape,
    block_bytes: usize,
}

/// A block opens with a preamble that holds whole samples. The rest come in groups, at 4 bits each.
#[derive(Clone, Copy)]
struct BlockShape {
    preamble_bytes: usize,
    preamble_len: usize,
    group_bytes: usize,
    group_len: usize,
}

impl BlockShape {
    fn new(tag: u16, channels: usize) -> Self {
        let (preamble, preamble_len, group_bytes) = match tag {
            MS_ADPCM => (7, 2, 1),
            _ => (4, 1, if channels == 1 { 1 } else { 4 * channels }),
        };
        let group_len = 2 * group_bytes / channels;
        Self { preamble_bytes: preamble * channels, preamble_len, group_bytes, group_len }
    }

    fn samples_in(self, bytes: usize) -> usize {
        let groups = bytes.checked_sub(self.preamble_bytes).map(|rest| rest / self.group_bytes);
        groups.map_or(0, |groups| self.preamble_len + groups * self.group_len)
    }
}

impl Adpcm {
    fn new(tag: u16, format: &FmtChunk, spec: Spec) -> Result<Self, Cause> {
        let shape = BlockShape::new(tag, spec.channels);
        let block_bytes = usize::from(format.block_align);
        let len = shape.samples_in(block_bytes) as u64;
        if format.bits_per_sample != 4 || spec.channels > 2 || len == 0 {
            return Err(Cause::Undecodable("ADPCM that is not 4-bit mono or stereo".into()));
        }
        let mut codec = AudioCodecParameters::new();
        codec
            .for_codec(if tag == MS_ADPCM { CODEC_ID_ADPCM_MS } else { CODEC_ID_ADPCM_IMA_WAV })
            .with_sample_rate(spec.sample_rate)
            .with_channels(Channels::Discrete(format.channels))
            .with_frames_per_block(len)
            .with_max_frames_per_packet(len);
        Ok(Self { decoder: Decoder::new(&codec)?, spec, shape, block_bytes })
    }

    /// The decoder takes only whole blocks, so a short one is filled up and its samples cut back.
    fn append(&mut self, bytes: &[u8], block: &mut [Vec<f32>]) -> Result<(), Cause> {
        let end = block[0].len() + self.shape.samples_in(bytes.len());
        let mut whole = bytes.to_vec();
        whole.resize(self.block_bytes, 0);
        let len = Duration::new(self.shape.samples_in(self.block_bytes) as u64);
        self.decoder.append(&Packet::new(0, Timestamp::ZERO, len, whole), &self.spec, block)?;
        block.iter_mut().for_each(|channel| channel.truncate(end));
        Ok(())
    }
}
