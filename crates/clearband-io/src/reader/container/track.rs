//! The track to read, and how far its container's word on the length can be trusted.

use matroska_demuxer::{MatroskaFile, TrackType as MatroskaTrackType};
use symphonia::core::codecs::audio::AudioCodecParameters;
use symphonia::core::codecs::audio::well_known::{
    CODEC_ID_OPUS, CODEC_ID_PCM_ALAW, CODEC_ID_PCM_MULAW,
};
use symphonia::core::formats::well_known::{
    FORMAT_ID_AIFF, FORMAT_ID_CAF, FORMAT_ID_FLAC, FORMAT_ID_ISOMP4, FORMAT_ID_MKV, FORMAT_ID_MP3,
    FORMAT_ID_OGG, FORMAT_ID_WAVE,
};
use symphonia::core::formats::{FormatId, FormatReader, MediaInfo, Track, TrackType};
use symphonia::core::units::TimeBase;

use super::mp4::Movie;
use super::view::View;
use crate::reader::length::{End, Length, is_placeholder};
use crate::{Cause, Metadata, Spec};

pub(super) struct Chosen {
    pub(super) track: Track,
    pub(super) codec: AudioCodecParameters,
    pub(super) format: FormatId,
    media: MediaInfo,
    pub(super) movie: Movie,
    file_bytes: Option<u64>,
}

impl Chosen {
    /// The track that a player would play.
    pub(super) fn default_of(
        container: &dyn FormatReader,
        file: Option<&View>,
        movie: Movie,
    ) -> Result<Self, Cause> {
        let (format, tracks) = (container.format_info().format, container.tracks());
        let audio: Vec<_> =
            tracks.iter().filter(|track| track.track_type() == Some(TrackType::Audio)).collect();
        let marked = match format {
            FORMAT_ID_MKV if audio.len() > 1 => file.and_then(default_of_matroska),
            _ => movie.find_default_track(),
        };
        let track = match (marked, &audio[..]) {
            (Some(id), _) => tracks.iter().find(|track| track.id == id),
            (None, [only]) => Some(*only),
            (None, []) => return Err(Cause::Unsupported("no audio track in a known codec".into())),
            _ if file.is_none() => {
                return Err(Cause::Unpipeable("Matroska with several audio tracks"));
            }
            _ => return Err(Cause::Undecodable("several tracks with no known default".into())),
        };
        let (track, mut codec) = track
            .and_then(|track| Some((track.clone(), track.codec_params.as_ref()?.audio()?.clone())))
            .ok_or_else(|| Cause::Undecodable("the codec of its audio track".into()))?;
        movie.correct_codec(track.id, &mut codec);
        // MP4 stores the pre-skip and the gain of Opus's header as big-endian.
        if let (FORMAT_ID_ISOMP4, CODEC_ID_OPUS, Some(header)) = (
            format,
            codec.codec,
            codec.extra_data.as_deref_mut().and_then(|data| data.get_mut(..18)),
        ) {
            header.swap(10, 11);
            header.swap(16, 17);
        }
        let (media, file_bytes) = (*container.media_info(), file.map(View::len));
        Ok(Self { track, codec, format, media, movie, file_bytes })
    }

    /// `delay` is the one that the codec's own header states.
    pub(super) fn length(
        &self,
        spec: &Spec,
        delay: u64,
        metadata: &Metadata,
    ) -> Result<Length, Cause> {
        let [track_delay, padding] =
            [self.track.delay, self.track.padding].map(|samples| u64::from(samples.unwrap_or(0)));
        let is_companded = matches!(self.codec.codec, CODEC_ID_PCM_ALAW | CODEC_ID_PCM_MULAW);
        let stride = if is_companded { spec.channels } else { spec.stride() } as u64;
        let (delay, end) = match (self.format, self.track.num_frames) {
            // WAV and Ogg come here only from behind an ID3 tag.
            (FORMAT_ID_WAVE | FORMAT_ID_AIFF, Some(len))
                if is_placeholder(len.saturating_mul(stride), self.file_bytes) =>
            {
                (0, End::Placeholder(len))
            }
            (FORMAT_ID_WAVE | FORMAT_ID_AIFF, Some(len)) => (0, End::Exact(len)),
            (FORMAT_ID_FLAC, Some(len)) => (0, End::Counted(len)),
            (FORMAT_ID_OGG, _) => (delay, End::MARKED),
            // Without the encoder's tag, which also gives the delay, the length is an estimate.
            (FORMAT_ID_MP3, Some(len)) if self.track.delay.is_some() && len > 0 => {
                (track_delay, End::Tagged { len, padding })
            }
            (FORMAT_ID_ISOMP4, _) => return self.compute_mp4_length(spec, delay, metadata),
            // ffmpeg counts the padding as audio unless it also states it.
            (FORMAT_ID_CAF, Some(len)) if padding > 0 => (track_delay, End::Exact(len)),
            (FORMAT_ID_CAF, _) => (track_delay, End::Unknown),
            // A live recording, as a browser's, has no duration and no mark at its end.
            (FORMAT_ID_MKV, _) => {
                let ticks = self.media.duration.map_or(0, |ticks| ticks.get());
                let len = convert_duration(ticks, self.media.time_base, spec);
                let slack = u64::from(spec.sample_rate) / 10;
                (delay, End::Marked { enough: len.saturating_sub(slack) })
            }
            _ => (delay, End::Unknown),
        };
        Ok(Length { start: 0, delay, end })
    }

    /// The edit list has the encoder's delay and a late start. iTunes has the delay in a tag.
    fn compute_mp4_length(
        &self,
        spec: &Spec,
        delay: u64,
        metadata: &Metadata,
    ) -> Result<Length, Cause> {
        let from_movie_ticks = |ticks| convert_duration(ticks, self.media.time_base, spec);
        let from_track_ticks = |ticks| convert_duration(ticks, self.track.time_base, spec);
        let (start, edits) = self.movie.read_edits(self.track.id);
        let edit_delay = edits.first().and_then(|edit| edit.media_time).map(from_track_ticks);
        let (start, tick) = (from_movie_ticks(start), from_movie_ticks(1));
        let mut edited_ticks = 0_u64;
        for edit in &edits {
            let expected = edit_delay.unwrap_or(0).saturating_add(from_movie_ticks(edited_ticks));
            if edit.media_time.is_none_or(|time| from_track_ticks(time).abs_diff(expected) > tick) {
                return Err(Cause::Undecodable("an MP4 edit list with several segments".into()));
            }
            edited_ticks = edited_ticks.saturating_add(edit.duration);
        }
        // An edit list does not cover fragments.
        if self.movie.is_fragmented() || (edited_ticks == 0 && !edits.is_empty()) {
            let delay = edit_delay.filter(|&len| len <= spec.sample_rate.into()).unwrap_or(delay);
            return Ok(Length { start, delay, end: End::MARKED });
        }
        let stored = from_track_ticks(self.track.duration.map_or(0, |ticks| ticks.get()));
        let (unedited, edited) =
            (stored.saturating_sub(edit_delay.unwrap_or(0)), from_movie_ticks(edited_ticks));
        let is_trimmed = !edits.is_empty() && unedited.saturating_sub(edited) > tick;
        // The tag is stale if it does not match the stored length.
        let gapless = metadata.parse_itunes_gapless().filter(|&[delay, padding, len]| {
            stored.checked_sub(delay.saturating_add(len)).is_some_and(|rest| rest <= padding)
        });
        let (delay, end) = match (edit_delay, gapless) {
            (Some(delay), _) if is_trimmed => (delay, End::Exact(edited)),
            (None | Some(0), Some([delay, _, len])) if len > 0 => (delay, End::Exact(len)),
            // The movie's time base is coarse, so the track's length is used where the two agree.
            (Some(delay), _) if unedited > 0 => (delay, End::Exact(unedited)),
            _ => (delay, End::MARKED),
        };
        Ok(Length { start, delay, end })
    }
}

pub(super) fn convert_to_samples(ticks: i64, base: TimeBase, spec: &Spec) -> i64 {
    let scale = i128::from(base.numer.get()) * i128::from(spec.sample_rate);
    let samples = i128::from(ticks) * scale / i128::from(base.denom.get());
    samples.clamp(i64::MIN.into(), i64::MAX.into()) as i64
}

fn convert_duration(ticks: u64, base: Option<TimeBase>, spec: &Spec) -> u64 {
    base.map_or(0, |base| {
        convert_to_samples(ticks.try_into().unwrap_or(i64::MAX), base, spec) as u64
    })
}

/// symphonia misses that a track is a default one unless it says otherwise.
fn default_of_matroska(file: &View) -> Option<u32> {
    let matroska = MatroskaFile::open(file.rewound()).ok()?;
    let audio = matroska.tracks().iter().filter(|t| t.track_type() == MatroskaTrackType::Audio);
    let best = audio.min_by_key(|track| (!track.flag_enabled(), !track.flag_default()))?;
    best.track_number().get().try_into().ok()
}
