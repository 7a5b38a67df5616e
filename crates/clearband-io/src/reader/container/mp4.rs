//! What symphonia ignores in MP4 and MOV: the enabled track, edit lists, fragment timestamps and
//! QuickTime's codec parameters.

mod boxes;

use std::collections::HashMap;
use std::io::{Read, Seek};

use symphonia::core::codecs::audio::AudioCodecParameters;
use symphonia::core::codecs::audio::well_known::{
    CODEC_ID_ALAC, CODEC_ID_PCM_F32BE, CODEC_ID_PCM_F64BE, CODEC_ID_PCM_S24BE, CODEC_ID_PCM_S32BE,
};

use self::boxes::{
    find_box, find_boxes, get_time_width, list_boxes, read_box_header, read_integer,
};
use crate::Cause;
use crate::reader::input::read_up_to;

/// Bounds the memory that a damaged box size takes.
const MAX_BOX_BYTES: u64 = 64 << 20;

/// The default stands for a file of another format.
#[derive(Default)]
pub(super) struct Movie {
    moov: Vec<u8>,
    fragments: Vec<Fragment>,
    pub(super) has_truncated_fragment: bool,
}

struct Fragment {
    track_id: u64,
    timestamp: Option<u64>,
    packet_count: u64,
}

pub(super) struct Edit {
    /// In the movie's time base.
    pub(super) duration: u64,
    /// In the track's time base. `None` is an empty edit, which plays nothing.
    pub(super) media_time: Option<u64>,
}

impl Movie {
    /// `bytes` is the file, of size `file_size`, or the start of a stream.
    pub(super) fn read(mut bytes: impl Read + Seek, file_size: Option<u64>) -> Result<Self, Cause> {
        let mut movie = Self::default();
        while let Some((box_type, body_size)) = read_box_header(&mut bytes) {
            let end = bytes.stream_position()?.saturating_add(body_size);
            let mut read_body = || read_up_to(&mut bytes, body_size.min(MAX_BOX_BYTES));
            match &box_type {
                b"moov" if movie.moov.is_empty() => movie.moov = read_body()?,
                b"moov" if !movie.is_fragmented() => {
                    return Err(Cause::Unsupported("concatenated MP4 files".into()));
                }
                b"moof" => movie
                    .fragments
                    .extend(find_boxes(&read_body()?, "traf").filter_map(read_fragment)),
                _ => {}
            }
            let Ok(signed_end) = i64::try_from(end) else { break };
            movie.has_truncated_fragment |= matches!(&box_type, b"moof" | b"mdat")
                && file_size.is_some_and(|size| end > size)
                && movie.is_fragmented();
            let position = bytes.stream_position()? as i64;
            bytes.seek_relative(signed_end - position)?;
        }
        Ok(movie)
    }

    pub(super) fn is_fragmented(&self) -> bool {
        find_box(&self.moov, "mvex").is_some()
    }

    fn list_tracks(&self) -> impl Iterator<Item = &[u8]> {
        find_boxes(&self.moov, "trak")
    }

    fn find_track(&self, id: u32) -> &[u8] {
        self.list_tracks().find(|track| read_track_id(track) == Some(id)).unwrap_or_default()
    }

    /// The first audio track that is enabled, or else the first.
    pub(super) fn find_default_track(&self) -> Option<u32> {
        let read_field = |track, path, offset| read_integer(find_box(track, path)?, offset, 4);
        let audio_handler = u32::from_be_bytes(*b"soun").into();
        let audio = self
            .list_tracks()
            .filter(|track| read_field(track, "mdia/hdlr", 8) == Some(audio_handler));
        // Track_enabled and Track_in_movie (8.3.2.3).
        read_track_id(
            audio.min_by_key(|track| {
                read_field(track, "tkhd", 0).is_some_and(|flags| flags & 3 != 3)
            })?,
        )
    }

    /// Returns how much later than the earliest track this one starts, in the movie's time base, and
    /// its edits without the leading and trailing empty ones.
    pub(super) fn read_edits(&self, track_id: u32) -> (u64, Vec<Edit>) {
        let (start, edits) = read_edit_list(self.find_track(track_id));
        let earliest = self.list_tracks().map(|track| read_edit_list(track).0).min();
        (start - earliest.unwrap_or(0).min(start), edits)
    }

    /// The timestamp of each of a track's fragments, by the index of its first packet.
    pub(super) fn list_fragment_timestamps(&self, track_id: u32) -> HashMap<u64, i64> {
        let sizes = find_box(self.find_track(track_id), "mdia/minf/stbl/stsz");
        let mut index = sizes.and_then(|sizes| read_integer(sizes, 8, 4)).unwrap_or(0);
        let mut timestamps = HashMap::new();
        for fragment in self.fragments.iter().filter(|f| f.track_id == u64::from(track_id)) {
            timestamps.extend(fragment.timestamp.map(|timestamp| (index, timestamp as i64)));
            index += fragment.packet_count;
        }
        timestamps
    }

    /// Applies QuickTime's `wave` box, which has ALAC's header and PCM's byte order.
    pub(super) fn correct_codec(&self, track_id: u32, codec: &mut AudioCodecParameters) {
        let Some((format, entry)) = find_sample_entry(self.find_track(track_id)) else { return };
        // The fixed fields of a sound description take 28, 44 or 64 bytes, by its version.
        let offset =
            read_integer(entry, 8, 2).and_then(|version| [28, 44, 64].get(version as usize));
        let extensions = offset.and_then(|&offset| entry.get(offset..)).unwrap_or_default();
        if let Some([_, _, _, _, cookie @ ..]) = find_box(extensions, "wave/alac") {
            codec.for_codec(CODEC_ID_ALAC).with_extra_data(cookie.into());
        }
        let byte_order = find_box(extensions, "wave/enda").or(find_box(extensions, "enda"));
        if !matches!(byte_order, Some([_, 1])) {
            codec.codec = match &format {
                b"in24" => CODEC_ID_PCM_S24BE,
                b"in32" => CODEC_ID_PCM_S32BE,
                b"fl32" => CODEC_ID_PCM_F32BE,
                b"fl64" => CODEC_ID_PCM_F64BE,
                _ => codec.codec,
            };
        }
    }

    /// Names valid PCM, in any track, that symphonia rejects as damage.
    pub(super) fn find_unsupported_pcm(&self) -> Option<&'static str> {
        self.list_tracks().filter_map(find_sample_entry).find_map(|(format, entry)| {
            match (&format, read_integer(entry, 16, 2)?, read_integer(entry, 18, 2)?) {
                (b"raw " | b"sowt" | b"twos" | b"in24" | b"in32" | b"fl32" | b"fl64", 3.., _) => {
                    Some("PCM with more than two channels in MOV")
                }
                (b"sowt" | b"twos", _, 8) => Some("signed 8-bit PCM in MOV"),
                _ => None,
            }
        })
    }
}

fn read_track_id(track: &[u8]) -> Option<u32> {
    let header = find_box(track, "tkhd")?;
    read_integer(header, 4 + 2 * get_time_width(header), 4).map(|id| id as u32)
}

fn find_sample_entry(track: &[u8]) -> Option<([u8; 4], &[u8])> {
    list_boxes(find_box(track, "mdia/minf/stbl/stsd")?.get(8..)?).next()
}

/// Returns the duration of the leading empty edits, and the edits up to the last that is not empty.
fn read_edit_list(track: &[u8]) -> (u64, Vec<Edit>) {
    let list = find_box(track, "edts/elst").unwrap_or_default();
    let width = get_time_width(list);
    let (mut start, mut edits) = (0_u64, Vec::new());
    for entry in list.get(8..).unwrap_or_default().chunks_exact(2 * width + 4) {
        let duration = read_integer(entry, 0, width).unwrap_or(0);
        match read_integer(entry, width, width).filter(|_| entry[width] < 0x80) {
            None if edits.is_empty() => start = start.saturating_add(duration),
            media_time => edits.push(Edit { duration, media_time }),
        }
    }
    while edits.pop_if(|edit| edit.media_time.is_none()).is_some() {}
    (if edits.is_empty() { 0 } else { start }, edits)
}

fn read_fragment(traf: &[u8]) -> Option<Fragment> {
    Some(Fragment {
        track_id: read_integer(find_box(traf, "tfhd")?, 4, 4)?,
        timestamp: find_box(traf, "tfdt")
            .and_then(|tfdt| read_integer(tfdt, 4, get_time_width(tfdt))),
        packet_count: find_boxes(traf, "trun").filter_map(|run| read_integer(run, 4, 4)).sum(),
    })
}
