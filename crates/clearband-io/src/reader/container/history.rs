//! The bytes that symphonia has read. It does not report what it skips between packets.

use std::io::{self, Read, Seek, SeekFrom};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use symphonia::core::io::MediaSource;

/// Bounds the memory that a long run of bytes without a packet takes.
const MAX_HISTORY_BYTES: usize = 32 << 20;

/// The bytes read since the last backward seek. Recording stops when this is dropped.
#[derive(Default)]
pub(super) struct History(Arc<Mutex<Vec<u8>>>);

impl History {
    pub(super) fn record<S>(&self, source: S) -> RecordedSource<S> {
        RecordedSource { source, history: Arc::downgrade(&self.0) }
    }

    pub(super) fn lock(&self) -> MutexGuard<'_, Vec<u8>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Removes the bytes up to the end of `packet`, and returns those that precede it.
    pub(super) fn take_bytes_before(&self, packet: &[u8]) -> Vec<u8> {
        let mut bytes = self.lock();
        let Some(start) = find_bytes(&bytes, packet) else { return Vec::new() };
        bytes.drain(..start + packet.len()).take(start).collect()
    }
}

pub(super) fn find_bytes(bytes: &[u8], pattern: &[u8]) -> Option<usize> {
    (0..bytes.len()).find(|&index| bytes[index..].starts_with(pattern))
}

pub(super) struct RecordedSource<S> {
    source: S,
    history: Weak<Mutex<Vec<u8>>>,
}

impl<S: Read> Read for RecordedSource<S> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let byte_count = self.source.read(buffer)?;
        if let Some(history) = self.history.upgrade().map(History) {
            let mut bytes = history.lock();
            if bytes.len() > MAX_HISTORY_BYTES {
                bytes.drain(..MAX_HISTORY_BYTES / 2);
            }
            bytes.extend(&buffer[..byte_count]);
        }
        Ok(byte_count)
    }
}

impl<S: Seek> Seek for RecordedSource<S> {
    fn seek(&mut self, target: SeekFrom) -> io::Result<u64> {
        let (previous, position) = (self.source.stream_position()?, self.source.seek(target)?);
        if let Some(history) = self.history.upgrade().filter(|_| position < previous) {
            History(history).lock().clear();
        }
        Ok(position)
    }
}

impl<S: MediaSource> MediaSource for RecordedSource<S> {
    fn is_seekable(&self) -> bool {
        self.source.is_seekable()
    }

    fn byte_len(&self) -> Option<u64> {
        self.source.byte_len()
    }
}
