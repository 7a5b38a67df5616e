//! Several readers of one open file.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::sync::Arc;

use symphonia::core::io::MediaSource;

/// The first bytes of a file, with a position of its own. Views must not be read at the same time.
pub(super) struct View {
    file: Arc<File>,
    len: u64,
    position: u64,
}

impl View {
    pub(super) fn whole(file: File) -> io::Result<Self> {
        Ok(Self { len: file.metadata()?.len(), file: Arc::new(file), position: 0 })
    }

    pub(super) fn first(&self, len: u64) -> Self {
        Self { file: Arc::clone(&self.file), len, position: 0 }
    }

    pub(super) fn len(&self) -> u64 {
        self.len
    }

    pub(super) fn rewound(&self) -> io::BufReader<Self> {
        io::BufReader::new(self.first(self.len))
    }
}

impl Read for View {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut file = &*self.file;
        file.seek(SeekFrom::Start(self.position.min(self.len)))?;
        let read = file.take(self.len.saturating_sub(self.position)).read(buffer)?;
        self.position += read as u64;
        Ok(read)
    }
}

impl Seek for View {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::End(offset) => self.len.checked_add_signed(offset),
            SeekFrom::Current(offset) => self.position.checked_add_signed(offset),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}

impl MediaSource for View {
    fn is_seekable(&self) -> bool {
        true
    }

    fn byte_len(&self) -> Option<u64> {
        Some(self.len)
    }
}
