//! The packets of one track, and the audio that symphonia skips between them.

use std::collections::HashMap;

use symphonia::core::formats::FormatReader;
use symphonia::core::formats::well_known::{
    FORMAT_ID_ADTS, FORMAT_ID_MKV, FORMAT_ID_MP1, FORMAT_ID_MP2, FORMAT_ID_MP3,
};
use symphonia::core::packet::Packet;

use super::history::{History, find_bytes};
use super::track::Chosen;
use crate::Cause;
use crate::reader::decoder::{catch_decoder_panic, cause, is_end_of_bytes};

const MATROSKA_SIGNATURE: &[u8] = b"\x1a\x45\xdf\xa3";
const ADTS_HEADER_BYTES: usize = 7;
/// The tags and encoder headers that lie between concatenated files. `TAG` also matches APE's.
const METADATA_SIGNATURES: [&[u8]; 6] = [b"TAG", b"ID3", b"LYRICS", b"Xing", b"Info", b"VBRI"];
/// An encoder header's signature follows up to 36 bytes of frame header and side information.
const METADATA_SEARCH_BYTES: usize = 40;

pub(super) struct Packets<'a> {
    container: Box<dyn FormatReader + 'a>,
    track_id: u32,
    peeked: Option<Packet>,
    packet_count: u64,
    monitor: Monitor,
    /// MP4's fragment timestamps by packet index, which symphonia ignores.
    fragment_timestamps: HashMap<u64, i64>,
    timestamp_offset: i64,
    /// The earliest timestamp so far of the other tracks.
    pub(super) other_tracks_start: Option<i64>,
    /// The estimated samples per channel in skipped frames. The caller resets it.
    pub(super) lost: u64,
    pub(super) is_truncated: bool,
}

enum Monitor {
    None,
    /// symphonia ignores all but the first of concatenated Matroska files.
    Concatenation(History),
    /// MPEG audio and ADTS have no timestamps, so only skipped bytes show a loss.
    SkippedFrames(History, FrameLossEstimator),
}

impl<'a> Packets<'a> {
    pub(super) fn new(
        container: Box<dyn FormatReader + 'a>,
        chosen: &Chosen,
        history: History,
    ) -> Self {
        let monitor = match chosen.format {
            FORMAT_ID_MKV => Monitor::Concatenation(history),
            FORMAT_ID_MP1 | FORMAT_ID_MP2 | FORMAT_ID_MP3 | FORMAT_ID_ADTS => {
                let header_size =
                    if chosen.format == FORMAT_ID_ADTS { ADTS_HEADER_BYTES } else { 0 };
                Monitor::SkippedFrames(
                    history,
                    FrameLossEstimator { header_size, ..Default::default() },
                )
            }
            _ => Monitor::None,
        };
        Self {
            container,
            track_id: chosen.track.id,
            peeked: None,
            packet_count: 0,
            monitor,
            fragment_timestamps: chosen.movie.list_fragment_timestamps(chosen.track.id),
            timestamp_offset: 0,
            other_tracks_start: None,
            lost: 0,
            is_truncated: chosen.movie.has_truncated_fragment,
        }
    }

    pub(super) fn peek(&mut self) -> Result<Option<&Packet>, Cause> {
        self.peeked = self.next()?;
        Ok(self.peeked.as_ref())
    }

    pub(super) fn next(&mut self) -> Result<Option<Packet>, Cause> {
        if let Some(packet) = self.peeked.take() {
            return Ok(Some(packet));
        }
        while let Some(mut packet) = self.read_any_track()? {
            let timestamp = packet.pts.get();
            if packet.track_id != self.track_id {
                self.other_tracks_start =
                    self.other_tracks_start.into_iter().chain([timestamp]).min();
                continue;
            }
            if let Some(start) = self.fragment_timestamps.get(&self.packet_count) {
                self.timestamp_offset = start.saturating_sub(timestamp);
            }
            packet.pts = timestamp.saturating_add(self.timestamp_offset).into();
            self.packet_count += 1;
            return Ok(Some(packet));
        }
        Ok(None)
    }

    fn read_any_track(&mut self) -> Result<Option<Packet>, Cause> {
        let outcome = catch_decoder_panic(|| self.container.next_packet());
        match (&mut self.monitor, &outcome) {
            (Monitor::SkippedFrames(history, estimator), Ok(Some(packet))) => {
                let skipped = history.take_bytes_before(&packet.data);
                let frame_count = estimator.count_lost_frames(&skipped, packet.data.len());
                self.lost += frame_count * packet.block_dur().get();
            }
            (Monitor::Concatenation(history), Ok(Some(packet))) => {
                history.take_bytes_before(&packet.data);
            }
            (Monitor::Concatenation(history), _)
                if self.packet_count > 0
                    && find_bytes(&history.lock(), MATROSKA_SIGNATURE).is_some() =>
            {
                return Err(Cause::Undecodable("concatenated Matroska or WebM files".into()));
            }
            _ => {}
        }
        if outcome.as_ref().is_err_and(is_end_of_bytes) {
            self.is_truncated = true;
            return Ok(None);
        }
        outcome.map_err(cause)
    }
}

/// Divides skipped bytes by the mean frame size, which is exact at a constant bit rate.
#[derive(Default)]
struct FrameLossEstimator {
    /// The bytes of each frame that are not in its packet.
    header_size: usize,
    frame_count: u64,
    byte_count: u64,
    /// Stays set until two frames are adjacent, because a picture contains false sync words.
    is_in_metadata: bool,
}

impl FrameLossEstimator {
    fn count_lost_frames(&mut self, skipped: &[u8], packet_size: usize) -> u64 {
        let skipped = &skipped[..skipped.len().saturating_sub(self.header_size)];
        let prefix = &skipped[..skipped.len().min(METADATA_SEARCH_BYTES)];
        // The first frame may follow anything.
        self.is_in_metadata = self.frame_count == 0
            || (self.is_in_metadata && self.frame_count > 1 && !skipped.is_empty())
            || METADATA_SIGNATURES.iter().any(|signature| find_bytes(prefix, signature).is_some());
        self.frame_count += 1;
        self.byte_count += (self.header_size + packet_size) as u64;
        let mean_frame_size = self.byte_count as f64 / self.frame_count as f64;
        if self.is_in_metadata {
            0
        } else {
            (skipped.len() as f64 / mean_frame_size).round() as u64
        }
    }
}
