//! One link of an Ogg chain: its audio stream's headers, and where each page's samples belong.
//!
//! A page's granule position counts the samples up to its end.

use std::collections::HashSet;

use ogg::reading::BasePacketReader;
use symphonia::core::codecs::audio::well_known::{CODEC_ID_FLAC, CODEC_ID_OPUS, CODEC_ID_VORBIS};
use symphonia::core::codecs::audio::{AudioCodecId, AudioCodecParameters};
use symphonia::core::packet::Packet;
use symphonia::core::units::{Duration, Timestamp};

use super::pages::{Page, Pages};
use crate::reader::Step;
use crate::reader::decoder::Decoder;
use crate::reader::timeline::Timeline;
use crate::{Cause, Metadata, Spec};

/// Trimming takes less than a packet, and none is longer. To ask for more is the writer's mistake.
const MAX_TRIM: u64 = 8_192;

/// How a codec is put in Ogg.
struct Mapping {
    codec: AudioCodecId,
    /// The first packet starts with this.
    mark: &'static [u8],
    /// The packets of header that are needed. The second has the comments.
    headers: usize,
    bytes_before_comments: usize,
}

const MAPPINGS: [Mapping; 3] = [
    Mapping { codec: CODEC_ID_VORBIS, mark: b"\x01vorbis", headers: 3, bytes_before_comments: 7 },
    Mapping { codec: CODEC_ID_OPUS, mark: b"OpusHead", headers: 2, bytes_before_comments: 8 },
    Mapping { codec: CODEC_ID_FLAC, mark: b"\x7fFLAC", headers: 2, bytes_before_comments: 4 },
];
const BYTES_BEFORE_FLAC_STREAMINFO: usize = 17;

pub(super) struct Link {
    stream: LogicalStream,
    codec: AudioCodecId,
    decoder: Decoder,
    pub(super) spec: Spec,
    /// The granule position of the last page with audio.
    position: Option<u64>,
    timeline: Timeline,
    /// What is still to be dropped of the encoder's delay.
    delay: u64,
}

impl Link {
    /// Reads the headers of the first audio stream among those that start with `page`.
    pub(super) fn open(mut page: Page, pages: &mut Pages<'_>) -> Result<(Self, Metadata), Cause> {
        let mut others = HashSet::new();
        let (mut stream, mapping) = loop {
            if page.follows_damage {
                return Err(damaged_header());
            } else if !page.is_first {
                return Err(Cause::Undecodable("Ogg without Vorbis, Opus or FLAC".into()));
            }
            let stream = LogicalStream::starting_with(page)?;
            let first = stream.packets.first().map_or(&[][..], Vec::as_slice);
            if let Some(mapping) = MAPPINGS.iter().find(|codec| first.starts_with(codec.mark)) {
                break (stream, mapping);
            }
            others.insert(stream.serial);
            page = pages.expect()?;
        };
        stream.others = others;
        while stream.packets.len() < mapping.headers {
            stream.push(pages.expect()?)?;
            if stream.missed_pages {
                return Err(damaged_header());
            }
        }
        let headers: Vec<_> = stream.packets.drain(..mapping.headers).collect();
        let comments = headers[1].get(mapping.bytes_before_comments..).unwrap_or_default();
        let metadata = Metadata::of_vorbis_comments(comments);
        let setup = match mapping.codec {
            CODEC_ID_VORBIS => [&headers[0][..], &headers[2]].concat(),
            CODEC_ID_FLAC => {
                headers[0].iter().skip(BYTES_BEFORE_FLAC_STREAMINFO).copied().collect()
            }
            _ => headers[0].clone(),
        };
        let mut codec = AudioCodecParameters::new();
        let decoder = Decoder::new(codec.for_codec(mapping.codec).with_extra_data(setup.into()))?;
        let (mut spec, delay) = (decoder.spec().ok_or_else(damaged_header)?, decoder.delay());
        if let (CODEC_ID_FLAC, Some(mask)) = (mapping.codec, metadata.channel_mask()) {
            spec.assign(mask);
        }
        let (codec, timeline) = (mapping.codec, Timeline::with_jitter_tolerance(spec.sample_rate));
        Ok((Self { stream, codec, decoder, spec, position: None, timeline, delay }, metadata))
    }

    pub(super) fn push(&mut self, page: Page) -> Result<(), Cause> {
        if page.serial == self.stream.serial && page.sequence != self.stream.next_sequence {
            self.decoder.notify_packet_loss();
        }
        self.stream.push(page)
    }

    pub(super) fn has_packets(&self) -> bool {
        !self.stream.packets.is_empty()
    }

    /// Whether audio is missing, if no page follows. Some recorders never mark the last page, so
    /// the lack of the mark does not tell by itself.
    pub(super) fn lacks_its_end(&self, damage_follows: bool) -> bool {
        let LogicalStream { missed_pages, met_damage, has_ended, .. } = self.stream;
        missed_pages || (!has_ended && (met_damage || damage_follows))
    }

    /// Appends the last page's samples.
    pub(super) fn append(&mut self, block: &mut [Vec<f32>]) -> Result<Step, Cause> {
        let start = block[0].len();
        let mut last_packet_start = start;
        for bytes in self.stream.packets.drain(..) {
            // FLAC may have more headers, which lack a frame's sync code.
            if bytes.first().is_some_and(|&first| self.codec != CODEC_ID_FLAC || first == 0xff) {
                let packet = Packet::new(0, Timestamp::ZERO, Duration::ZERO, bytes);
                last_packet_start = block[0].len();
                self.decoder.append(&packet, &self.spec, block)?;
            }
        }
        let decoded = (block[0].len() - start) as u64;
        if decoded == 0 {
            return Ok(Step::Audio { lost: 0 });
        }
        let LogicalStream { granule, has_ended, .. } = self.stream;
        let met_damage = std::mem::take(&mut self.stream.met_damage);
        let previous = self.position.replace(granule);
        let stated = granule.saturating_sub(previous.unwrap_or(0));
        // A recording of a broadcast starts at any page, having lost nothing.
        let missed = std::mem::take(&mut self.stream.missed_pages);
        let missed = missed && (previous.is_some() || met_damage);
        let lost = if missed { stated.saturating_sub(decoded) } else { 0 };
        let timestamp = (granule as i64).saturating_sub_unsigned(decoded);
        let gap = self.timeline.measure_gap(lost, timestamp, decoded);
        let last_packet_len = block[0].len() - last_packet_start;

        let surplus = decoded.checked_sub(stated).filter(|&n| n <= MAX_TRIM).unwrap_or(0);
        let is_first_of_vorbis = previous.is_none() && self.codec == CODEC_ID_VORBIS;
        let padding = if has_ended { surplus } else { 0 };
        self.delay += if is_first_of_vorbis && !has_ended { surplus } else { 0 };
        let [lost, kept] = [lost, decoded - padding].map(|samples| {
            let dropped = samples.min(self.delay);
            self.delay -= dropped;
            samples - dropped
        });
        for channel in &mut *block {
            channel.truncate(channel.len() - padding as usize);
            channel.drain(start..channel.len() - kept as usize);
        }
        if lost > 0 || gap == 0 {
            return Ok(Step::Audio { lost: lost.saturating_add(gap) });
        }
        // Only the last packet has a timestamp, and ffmpeg ends a page one packet after a gap.
        let index = block[0].len().saturating_sub(last_packet_len).max(start);
        Ok(Step::Gap { index, sample_count: gap })
    }
}

fn damaged_header() -> Cause {
    Cause::Damaged("a header of its Ogg stream is not valid".into())
}

/// Gathers the packets of one stream from its pages.
struct LogicalStream {
    reader: BasePacketReader,
    serial: u32,
    /// The streams beside it, such as video.
    others: HashSet<u32>,
    next_sequence: u32,
    packets: Vec<Vec<u8>>,
    granule: u64,
    /// Since the last page with audio, as is `met_damage`.
    missed_pages: bool,
    met_damage: bool,
    has_ended: bool,
}

impl LogicalStream {
    fn starting_with(page: Page) -> Result<Self, Cause> {
        let mut stream = Self {
            reader: BasePacketReader::new(),
            serial: page.serial,
            others: HashSet::new(),
            next_sequence: page.sequence,
            packets: Vec::new(),
            granule: 0,
            missed_pages: false,
            met_damage: false,
            has_ended: false,
        };
        stream.push(page)?;
        Ok(stream)
    }

    fn push(&mut self, page: Page) -> Result<(), Cause> {
        self.met_damage |= page.follows_damage;
        if page.serial != self.serial {
            if page.is_first {
                self.others.insert(page.serial);
            }
            return self.others.contains(&page.serial).then_some(()).ok_or_else(damaged_header);
        }
        if page.sequence != self.next_sequence {
            // This forgets the packet that the missing page would have completed.
            self.reader.update_after_seek();
            self.missed_pages = true;
        }
        (self.next_sequence, self.has_ended) = (page.sequence.wrapping_add(1), page.is_last);
        let out_of_order = |_| Cause::Damaged("its Ogg pages do not fit together".into());
        self.reader.push_page(page.body).map_err(out_of_order)?;
        while let Some(packet) = self.reader.read_packet() {
            self.granule = packet.absgp_page();
            self.packets.push(packet.data);
        }
        Ok(())
    }
}
