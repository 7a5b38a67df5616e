//! Opus packets, decoded by ropus as their identification header says (RFC 7845, section 5.1).

use ropus::OpusMSDecoder;
use symphonia_common::xiph::audio::vorbis::vorbis_channels_to_channels;

use super::layout::{get_vorbis_indices, to_channel_mask};
use super::pcm::{deinterleave, from_int16};
use crate::{Cause, SampleFormat, Spec};

/// Opus counts time at this rate, whatever was recorded.
const RATE: u32 = 48_000;
/// 120 ms.
const MAX_PACKET_LEN: usize = 5_760;

pub(super) struct Opus {
    decoder: OpusMSDecoder,
    pub(super) spec: Spec,
    pub(super) pre_skip: u64,
    interleaved: Vec<i16>,
}

impl Opus {
    pub(super) fn new(head: &[u8]) -> Result<Self, Cause> {
        let bad_header = || Cause::Damaged("its Opus header is not valid".into());
        let Some(&[_, count, skip_0, skip_1, _, _, _, _, gain_0, gain_1, family, ref table @ ..]) =
            head.strip_prefix(b"OpusHead")
        else {
            return Err(bad_header());
        };
        let channels = usize::from(count);
        let mut spec = Spec::new(RATE, channels, SampleFormat::Int16);
        let (streams, coupled, mut mapping) = match (family, table) {
            (0, _) if matches!(count, 1 | 2) => (1, count - 1, vec![0, 1]),
            (1 | 2 | 255, [streams, coupled, mapping @ ..]) if mapping.len() >= channels => {
                (*streams, *coupled, mapping.to_vec())
            }
            (0..=2 | 255, _) => return Err(bad_header()),
            _ => return Err(Cause::Undecodable(format!("Opus with channel mapping {family}"))),
        };
        if let (0 | 1, Some(layout)) = (family, vorbis_channels_to_channels(count)) {
            spec.channel_mask = to_channel_mask(&layout);
            mapping = get_vorbis_indices(channels).iter().map(|&index| mapping[index]).collect();
        }
        let mut decoder =
            OpusMSDecoder::new(RATE as i32, count.into(), streams.into(), coupled.into(), &mapping)
                .map_err(|_| bad_header())?;
        decoder.set_gain(i16::from_le_bytes([gain_0, gain_1]).into());
        let pre_skip = u16::from_le_bytes([skip_0, skip_1]).into();
        Ok(Self { decoder, spec, pre_skip, interleaved: vec![0; MAX_PACKET_LEN * channels] })
    }

    pub(super) fn append(&mut self, packet: &[u8], block: &mut [Vec<f32>]) -> Result<(), Cause> {
        let bad_packet = || Cause::Damaged("an Opus packet is not valid".into());
        // The decoder would invent 120 ms in place of an empty packet.
        let bytes = i32::try_from(packet.len()).ok().filter(|&n| n > 0).ok_or_else(bad_packet)?;
        let len = self
            .decoder
            .decode(Some(packet), bytes, &mut self.interleaved, MAX_PACKET_LEN as i32, false)
            .map_err(|_| bad_packet())?;
        deinterleave(&self.interleaved[..len as usize * self.spec.channels], block, from_int16);
        Ok(())
    }
}
