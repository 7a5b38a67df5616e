//! WAV, RF64 and BW64. waveadapter reads the header, and `extent` judges the size that it states.

mod encoding;
mod header;

use std::fs::File;
use std::io::{Cursor, Read, Seek, SeekFrom};

use waveadapter::WavParams;

use self::encoding::Encoding;
use super::input::{Input, Stream, read_some};
use super::length::{Length, is_placeholder};
use super::{BLOCK_SAMPLES, Opened, Source, Step, extent};
use crate::{Cause, Metadata};

pub(super) fn starts(opening: &[u8]) -> bool {
    matches!(opening.get(..4), Some(b"RIFF" | b"RF64" | b"BW64")) && opening.ends_with(b"WAVE")
}

struct Wav<'a> {
    bytes: Stream<'a>,
    encoding: Encoding,
    extent: Extent,
    consumed: u64,
    buffer: Vec<u8>,
    /// The bytes at the start of `buffer` that do not make a whole unit yet.
    held: usize,
}

/// How many bytes of audio there are.
#[derive(Clone, Copy)]
enum Extent {
    Known(u64),
    /// A stream's header says so, and what follows them will show whether it is right.
    Stated(u64),
    ToTheEnd,
}

pub(super) fn open(input: Input<'_>) -> Result<Opened<'_>, Cause> {
    let (header, extent, bytes) = match input {
        Input::File(mut file) => {
            let header = header::of_file(&mut file)?;
            let extent = extent_in(&mut file, &header)?;
            file.seek(SeekFrom::Start(header.data_offset))?;
            (header, extent, Box::new(file) as Stream<'_>)
        }
        Input::Stream(stream) => {
            let (header, rest) = header::of_stream(stream)?;
            let extent = stated_bytes(&header, None).map_or(Extent::ToTheEnd, Extent::Stated);
            (header, extent, rest)
        }
    };
    let (encoding, mut spec) = Encoding::of(&header)?;
    if let Extent::Known(bytes) | Extent::Stated(bytes @ 1..) = extent {
        spec.len = Some(encoding.samples_in(bytes));
    }
    let units = (BLOCK_SAMPLES / (spec.channels * encoding.unit_len())).max(1);
    let buffer = vec![0; units * encoding.unit_bytes()];
    let wav = Wav { bytes, encoding, extent, consumed: 0, buffer, held: 0 };
    let metadata = Metadata::of_wav(header.chunks_before.into_iter().chain(header.chunks_after));
    Ok(Opened { source: Box::new(wav), spec, length: Length::default(), metadata })
}

fn stated_bytes(header: &WavParams, file_bytes: Option<u64>) -> Option<u64> {
    let is_rf64 = header.ds64_sample_count.is_some();
    let is_unknown =
        header.length_is_unknown() || (!is_rf64 && is_placeholder(header.data_length, file_bytes));
    (!is_unknown).then_some(header.data_length)
}

fn extent_in(file: &mut File, header: &WavParams) -> Result<Extent, Cause> {
    let present = file.metadata()?.len().saturating_sub(header.data_offset);
    let Some(stated) = stated_bytes(header, Some(present)) else {
        return Ok(Extent::Known(present));
    };
    let Some(left) = present.checked_sub(stated) else {
        return Err(Cause::Truncated { found: Encoding::of(header)?.0.samples_in(present) });
    };
    file.seek(SeekFrom::Start(header.data_offset + stated))?;
    let goes_on = extent::audio_after(stated, file, Some(left))?.is_some();
    Ok(Extent::Known(if goes_on { present } else { stated }))
}

impl Source for Wav<'_> {
    fn read(&mut self, block: &mut [Vec<f32>]) -> Result<Step, Cause> {
        if let Extent::Stated(stated) = self.extent
            && self.consumed == stated
        {
            self.extent = Extent::Known(stated);
            if let Some(audio) = extent::audio_after(stated, &mut self.bytes, None)? {
                let rest = std::mem::replace(&mut self.bytes, Box::new(std::io::empty()));
                (self.bytes, self.extent) =
                    (Box::new(Cursor::new(audio).chain(rest)), Extent::ToTheEnd);
            }
        }
        let left = match self.extent {
            Extent::Known(bytes) | Extent::Stated(bytes) => bytes - self.consumed,
            Extent::ToTheEnd => u64::MAX,
        };
        let read = read_some((&mut self.bytes).take(left), &mut self.buffer[self.held..])?;
        self.consumed += read as u64;
        if read == 0 {
            return self.end(left, block);
        }
        let filled = self.held + read;
        self.held = filled % self.encoding.unit_bytes();
        self.encoding.append(&self.buffer[..filled - self.held], block)?;
        self.buffer.copy_within(filled - self.held..filled, 0);
        Ok(Step::Audio { lost: 0 })
    }
}

impl Wav<'_> {
    fn end(&mut self, left: u64, block: &mut [Vec<f32>]) -> Result<Step, Cause> {
        if left > 0 && !matches!(self.extent, Extent::ToTheEnd) {
            return Err(Cause::Truncated { found: self.encoding.samples_in(self.consumed) });
        }
        // ADPCM's last block may be short.
        match std::mem::take(&mut self.held) {
            0 => Ok(Step::End { abruptly: false }),
            held => {
                self.encoding.append(&self.buffer[..held], block)?;
                Ok(Step::Audio { lost: 0 })
            }
        }
    }
}
