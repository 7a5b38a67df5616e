//! Where the bytes come from.

use std::fs::File;
use std::io::{self, Cursor, Read, Seek};
use std::path::Path;

pub(super) type Stream<'a> = Box<dyn Read + Send + Sync + 'a>;

/// Enough to tell the formats apart.
const OPENING_BYTES: u64 = 12;

pub(super) enum Input<'a> {
    /// A regular file, which can be read in any order.
    File(File),
    Stream(Stream<'a>),
}

impl<'a> Input<'a> {
    pub(super) fn open(path: &Path) -> io::Result<Self> {
        let file = File::open(path)?;
        Ok(if file.metadata()?.is_file() { Self::File(file) } else { Self::Stream(Box::new(file)) })
    }

    /// The first bytes, and the input with them still to be read.
    pub(super) fn peek(self) -> io::Result<(Vec<u8>, Self)> {
        match self {
            Self::File(mut file) => {
                let opening = read_up_to(&mut file, OPENING_BYTES)?;
                file.rewind()?;
                Ok((opening, Self::File(file)))
            }
            Self::Stream(mut stream) => {
                let opening = read_up_to(&mut stream, OPENING_BYTES)?;
                Ok((opening.clone(), Self::Stream(Box::new(Cursor::new(opening).chain(stream)))))
            }
        }
    }

    pub(super) fn into_stream(self) -> Stream<'a> {
        match self {
            Self::File(file) => Box::new(file),
            Self::Stream(stream) => stream,
        }
    }
}

/// The next `limit` bytes, or as many as are left.
pub(super) fn read_up_to(reader: impl Read, limit: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    reader.take(limit).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// One read, which does not wait for a live stream to fill `buffer`.
pub(super) fn read_some(mut reader: impl Read, buffer: &mut [u8]) -> io::Result<usize> {
    loop {
        match reader.read(buffer) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            outcome => return outcome,
        }
    }
}
