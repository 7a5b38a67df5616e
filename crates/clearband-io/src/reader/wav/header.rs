//! waveadapter's header reader, held to a budget and made to work on a stream.

use std::fs::File;
use std::io::{self, Cursor, Read, Seek, SeekFrom};

use waveadapter::header::read_wav_header;
use waveadapter::{WavError, WavParams};

use crate::Cause;
use crate::reader::input::{Stream, read_some, read_up_to};

/// waveadapter holds every chunk but the audio in memory, however large or many they are.
const BUDGET_BYTES: u64 = 32 << 20;
/// What a chunk costs beside its bytes.
const SEEK_BYTES: u64 = 4_096;
/// Nearly every header fits in this.
const USUAL_BYTES: usize = 4_096;

pub(super) fn of_file(file: &mut File) -> Result<WavParams, Cause> {
    parse(file).map_err(cause)
}

/// The header, and the stream from the first sample on.
pub(super) fn of_stream(mut stream: Stream<'_>) -> Result<(WavParams, Stream<'_>), Cause> {
    // waveadapter seeks, so it is given ever more of the stream's start until it finds the audio.
    let mut start = Vec::new();
    loop {
        let before = start.len();
        if before < USUAL_BYTES {
            let mut buffer = [0; USUAL_BYTES];
            let read = read_some(&mut stream, &mut buffer)?;
            start.extend(&buffer[..read]);
        } else {
            start.extend(read_up_to(&mut stream, before as u64 / 4)?);
        }
        match parse(Cursor::new(&start)) {
            Ok(mut header) => {
                // Whether these are among the bytes so far is chance.
                header.chunks_after.clear();
                let mut start = Cursor::new(start);
                start.set_position(header.data_offset);
                return Ok((header, Box::new(start.chain(stream))));
            }
            Err(error) if start.len() == before => return Err(cause(error)),
            Err(_) if start.len() as u64 > BUDGET_BYTES => return Err(too_large()),
            Err(_) => {}
        }
    }
}

fn parse(bytes: impl Read + Seek) -> Result<WavParams, WavError> {
    read_wav_header(Budgeted { bytes, left: BUDGET_BYTES })
}

fn cause(error: WavError) -> Cause {
    match error {
        WavError::Io(error) if error.kind() == io::ErrorKind::QuotaExceeded => too_large(),
        WavError::Io(error) => Cause::System(error),
        WavError::InvalidHeader(reason) => Cause::Damaged(reason),
        other => Cause::Damaged(other.to_string()),
    }
}

fn too_large() -> Cause {
    Cause::Undecodable("WAV with thousands of chunks, or 32 MiB of them, beside the audio".into())
}

struct Budgeted<R> {
    bytes: R,
    left: u64,
}

impl<R> Budgeted<R> {
    fn spend(&mut self, bytes: u64) -> io::Result<()> {
        self.left = self.left.checked_sub(bytes).ok_or(io::ErrorKind::QuotaExceeded)?;
        Ok(())
    }
}

impl<R: Read> Read for Budgeted<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.spend(buffer.len() as u64)?;
        self.bytes.read(buffer)
    }
}

impl<R: Seek> Seek for Budgeted<R> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.spend(SEEK_BYTES)?;
        self.bytes.seek(to)
    }
}
