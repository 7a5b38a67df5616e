//! Finding the format, and keeping from symphonia the bytes after the end that it trips over.

use std::io::{self, Cursor, Read, Seek, SeekFrom};

use symphonia::core::errors::Result as SymphoniaResult;
use symphonia::core::formats::FormatReader;
use symphonia::core::formats::probe::Hint;
use symphonia::core::formats::well_known::FORMAT_ID_FLAC;
use symphonia::core::io::{MediaSource, MediaSourceStream, ReadOnlySource};

use super::history::{History, find_bytes};
use super::mp4::Movie;
use super::view::View;
use crate::reader::decoder::{catch_decoder_panic, cause, is_end_of_bytes};
use crate::reader::extent::audio_after;
use crate::reader::input::{Input, read_up_to};
use crate::reader::length::overlong;
use crate::{Cause, Metadata};

/// Formats without a decoder, by their first bytes. symphonia would search them for MP3 frames.
const UNSUPPORTED_SIGNATURES: [(&[u8], &str); 12] = [
    (b"#!AMR", "AMR"),
    (b"\x30\x26\xb2\x75", "WMA"),
    (b"\x0b\x77", "AC-3"),
    (b"RIFF", "AVI, or other RIFF that is not WAV"),
    (b"G@", "MPEG transport streams"),
    (b"\0\0\x01\xba", "MPEG program streams"),
    (b"FLV", "Flash video"),
    (b"RIFX", "big-endian WAV"),
    (b"riff", "Wave64"),
    (b"wvpk", "WavPack"),
    (b"MAC ", "Monkey's Audio"),
    (b".snd", "Sun AU"),
];
/// Apple's encoders pad a CAF's header to 4 KiB.
const CAF_HEADER_BYTES: u64 = 8_192;
const ID3V1_BYTES: u64 = 128;
const APE_FOOTER_BYTES: u64 = 32;

pub(super) struct Probed<'a> {
    pub(super) container: Box<dyn FormatReader + 'a>,
    pub(super) metadata: Metadata,
    /// The file, if it is one. It can be read again without disturbing the container.
    pub(super) file: Option<View>,
    pub(super) history: History,
    pub(super) movie: Movie,
}

pub(super) fn probe<'a>(input: Input<'a>, opening: &[u8]) -> Result<Probed<'a>, Cause> {
    if let Some((_, name)) =
        UNSUPPORTED_SIGNATURES.iter().find(|(mark, _)| opening.starts_with(mark))
    {
        return Err(Cause::Undecodable((*name).into()));
    }
    let (is_caf, is_mp4) = (opening.starts_with(b"caff"), opening.get(4..8) == Some(b"ftyp"));
    let history = History::default();
    let file = match input {
        Input::File(file) => View::whole(file)?,
        Input::Stream(stream) => {
            let outcome = open(history.record(ReadOnlySource::new(stream)));
            let movie = read_movie(is_mp4, Cursor::new(&*history.lock()), None)?;
            // symphonia may have to go back in these, which it reports as damage.
            let mut container = outcome.map_err(|error| match error {
                _ if is_caf => Cause::Unpipeable("CAF"),
                _ if is_mp4 => Cause::Unpipeable("M4A that does not start with a whole index"),
                _ => cause(error),
            })?;
            let metadata = Metadata::of_container(container.metadata());
            return Ok(Probed { container, metadata, file: None, history, movie });
        }
    };
    let movie = read_movie(is_mp4, file.rewound(), Some(file.len()))?;
    if is_caf {
        check_caf_is_supported(&read_up_to(file.rewound(), CAF_HEADER_BYTES)?)?;
    }
    if let [b'F', b'O', b'R', b'M', a, b, c, d, ..] = *opening {
        check_aiff_is_closed(&file, 8 + u64::from(u32::from_be_bytes([a, b, c, d])))?;
    }
    let mut container = match open(history.record(file.first(file.len()))) {
        // libsndfile pads CAF to an even size, and symphonia takes the byte for a chunk's first.
        Err(error) if is_caf && is_end_of_bytes(&error) => open(file.first(file.len() - 1)),
        outcome => outcome,
    }
    .map_err(cause)?;
    let metadata = Metadata::of_container(container.metadata());
    // symphonia takes tags for part of FLAC's last frame, and drops it for its checksum.
    if container.format_info().format == FORMAT_ID_FLAC {
        let untagged = len_without_tags(&file)?;
        if untagged < file.len() {
            container = open(file.first(untagged)).map_err(cause)?;
        }
    }
    Ok(Probed { container, metadata, file: Some(file), history, movie })
}

fn read_movie(is_mp4: bool, bytes: impl Read + Seek, size: Option<u64>) -> Result<Movie, Cause> {
    let movie = if is_mp4 { Movie::read(bytes, size)? } else { Movie::default() };
    movie.find_unsupported_pcm().map_or(Ok(movie), |name| Err(Cause::Undecodable(name.into())))
}

/// Names valid CAF that symphonia rejects as damage or as another format.
fn check_caf_is_supported(header: &[u8]) -> Result<(), Cause> {
    let name = match (header.get(28..32), header.get(48..52)) {
        (Some(b"lpcm"), Some([0, 0, 0, 8])) => "8-bit PCM in CAF",
        _ if find_bytes(header, b"data\xff\xff\xff\xff\xff\xff\xff\xff").is_some() => {
            "CAF of unknown size, as written to a pipe"
        }
        _ => return Ok(()),
    };
    Err(Cause::Undecodable(name.into()))
}

fn open<'a>(source: impl MediaSource + 'a) -> SymphoniaResult<Box<dyn FormatReader + 'a>> {
    let source = MediaSourceStream::new(Box::new(source), Default::default());
    let probe = symphonia::default::get_probe();
    catch_decoder_panic(|| {
        probe.probe(&Hint::new(), source, Default::default(), Default::default())
    })
}

/// symphonia would stop at the stated size without a word.
fn check_aiff_is_closed(file: &View, stated_bytes: u64) -> Result<(), Cause> {
    let mut rest = file.rewound();
    rest.seek(SeekFrom::Start(stated_bytes))?;
    match audio_after(stated_bytes, rest, None)? {
        Some(_) => Err(overlong()),
        None => Ok(()),
    }
}

/// A file may end in an APE tag, an ID3 tag of version 1, or both in that order.
fn len_without_tags(file: &View) -> io::Result<u64> {
    let ending = |end: u64, count| {
        let mut view = file.first(end);
        view.seek(SeekFrom::Start(end.saturating_sub(count)))?;
        read_up_to(view, count)
    };
    let mut end = file.len();
    if ending(end, ID3V1_BYTES)?.starts_with(b"TAG") {
        end = end.saturating_sub(ID3V1_BYTES);
    }
    if let Some(&[_, _, _, _, a, b, c, d, _, _, _, _, _, _, _, flags, ..]) =
        ending(end, APE_FOOTER_BYTES)?.strip_prefix(b"APETAGEX")
    {
        let header_bytes = if flags & 0x80 == 0 { 0 } else { APE_FOOTER_BYTES };
        end = end.saturating_sub(u64::from(u32::from_le_bytes([a, b, c, d])) + header_bytes);
    }
    Ok(end)
}
