//! The formats that symphonia takes apart: FLAC, MP3, raw AAC, MP4, Matroska, AIFF and CAF.

mod history;
mod mp4;
mod packets;
mod probe;
mod track;
mod view;

use symphonia::core::formats::well_known::{FORMAT_ID_FLAC, FORMAT_ID_ISOMP4, FORMAT_ID_MKV};
use symphonia::core::units::TimeBase;

use self::packets::Packets;
use self::probe::Probed;
use self::track::{Chosen, convert_to_samples};
use super::decoder::Decoder;
use super::input::Input;
use super::length::End;
use super::timeline::Timeline;
use super::{Opened, Source, Step};
use crate::{Cause, Spec};

/// Fewer packets of another rate or layout, in a row, are damage that passes for MP3 headers.
const PACKETS_OF_A_CHANGE: usize = 4;
/// Matroska rounds timestamps and the codec's delay to 1 ms each.
const MIN_START_SECONDS: f64 = 0.002;

struct Container<'a> {
    packets: Packets<'a>,
    decoder: Decoder,
    spec: Spec,
    /// Whether the packets' durations count samples.
    counts_samples: bool,
    /// `None` if the format stores no timestamps.
    timeline: Option<(Timeline, TimeBase)>,
    /// FLAC has no gaps, but symphonia drops a damaged frame, which only the next timestamp shows.
    is_gap_damage: bool,
    last_len: u64,
}

pub(super) fn open<'a>(input: Input<'a>, opening: &[u8]) -> Result<Opened<'a>, Cause> {
    let Probed { container, metadata, file, history, movie } = probe::probe(input, opening)?;
    let chosen = Chosen::default_of(&*container, file.as_ref(), movie)?;
    let mut decoder = Decoder::new(&chosen.codec)?;
    let mut packets = Packets::new(container, &chosen, history);
    if decoder.spec().is_none()
        && let Some(packet) = packets.peek()?
    {
        decoder.learn_from(packet)?;
    }
    let mut spec = decoder.spec().ok_or_else(|| Cause::Damaged("it has no channels".into()))?;
    spec.assign(metadata.channel_mask().unwrap_or(spec.channel_mask));
    let time_base = chosen.track.time_base;
    let mut length = chosen.length(&spec, decoder.delay(), &metadata)?;
    if chosen.format == FORMAT_ID_MKV
        && let Some(audio_start) = packets.peek()?.map(|packet| packet.pts.get())
        && let Some((video_start, base)) = packets.other_tracks_start.zip(time_base)
    {
        let offset = convert_to_samples(audio_start.saturating_sub(video_start), base, &spec);
        let start = offset.saturating_add_unsigned(length.delay);
        if start as f64 > MIN_START_SECONDS * f64::from(spec.sample_rate) {
            length.start = start as u64;
        }
    }
    if let End::Exact(len) | End::Counted(len) = length.end {
        spec.len = Some(len.saturating_add(length.start));
    }
    let timeline = match chosen.format {
        FORMAT_ID_FLAC => Some(Timeline::default()),
        FORMAT_ID_MKV | FORMAT_ID_ISOMP4 => Some(Timeline::with_jitter_tolerance(spec.sample_rate)),
        _ => None,
    };
    let source = Container {
        packets,
        decoder,
        spec,
        counts_samples: time_base
            .is_some_and(|base| convert_to_samples(1_000, base, &spec) == 1_000),
        timeline: timeline.zip(time_base),
        is_gap_damage: chosen.format == FORMAT_ID_FLAC,
        last_len: 0,
    };
    Ok(Opened { source: Box::new(source), spec, length, metadata })
}

impl Source for Container<'_> {
    /// Reads on to the next good packet.
    fn read(&mut self, block: &mut [Vec<f32>]) -> Result<Step, Cause> {
        let (mut lost, mut changed, mut first_fault) = (0_u64, 0, None);
        let start = block[0].len();
        while let Some(packet) = self.packets.next()? {
            lost = lost.saturating_add(std::mem::take(&mut self.packets.lost));
            let Err(fault) = self.decoder.append(&packet, &self.spec, block) else {
                self.last_len = (block[0].len() - start) as u64;
                return Ok(match self.measure_gap(lost, packet.pts.get()) {
                    gap @ 1.. if lost == 0 && !self.is_gap_damage => {
                        Step::Gap { index: start, sample_count: gap }
                    }
                    gap => Step::Audio { lost: lost.saturating_add(gap) },
                });
            };
            changed += usize::from(!matches!(fault, Cause::Damaged(_)));
            let len = if self.counts_samples { packet.block_dur().get() } else { self.last_len };
            if changed == PACKETS_OF_A_CHANGE || len == 0 {
                return Err(fault);
            }
            lost = lost.saturating_add(len);
            first_fault.get_or_insert(fault);
        }
        first_fault.map_or(Ok(Step::End { abruptly: self.packets.is_truncated }), Err)
    }
}

impl Container<'_> {
    fn measure_gap(&mut self, lost: u64, timestamp: i64) -> u64 {
        // Vorbis's first packet has a duration but no samples.
        let Some((timeline, base)) =
            self.timeline.as_mut().filter(|_| self.last_len > 0 || lost > 0)
        else {
            return 0;
        };
        timeline.measure_gap(lost, convert_to_samples(timestamp, *base, &self.spec), self.last_len)
    }
}
