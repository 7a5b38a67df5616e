//! The pages of an Ogg file whose checksums hold (RFC 3533, section 6).

use std::io::{self, BufReader, ErrorKind, Read};

use ogg::reading::{OggPage, PageParser};

use crate::Cause;
use crate::reader::input::Stream;

const HEADER_BYTES: usize = 27;

pub(super) struct Page {
    pub(super) body: OggPage,
    pub(super) serial: u32,
    pub(super) sequence: u32,
    pub(super) is_first: bool,
    pub(super) is_last: bool,
    pub(super) follows_damage: bool,
}

pub(super) struct Pages<'a> {
    bytes: BufReader<Stream<'a>>,
    skipped_bytes: bool,
}

impl<'a> Pages<'a> {
    pub(super) fn new(stream: Stream<'a>) -> Self {
        Self { bytes: BufReader::with_capacity(1 << 16, stream), skipped_bytes: false }
    }

    /// Whether the last call of [`next`](Self::next) met bytes that were no whole page.
    pub(super) fn skipped_bytes(&self) -> bool {
        self.skipped_bytes
    }

    pub(super) fn expect(&mut self) -> Result<Page, Cause> {
        self.next()?.ok_or_else(|| Cause::Damaged("it ends too soon".into()))
    }

    pub(super) fn next(&mut self) -> io::Result<Option<Page>> {
        self.skipped_bytes = false;
        while let Some(first_byte) = (&mut self.bytes).bytes().next().transpose()? {
            match self.page(first_byte) {
                Ok(Some(page)) => return Ok(Some(page)),
                Err(error) if error.kind() != ErrorKind::UnexpectedEof => return Err(error),
                _ => self.skipped_bytes = true,
            }
        }
        Ok(None)
    }

    fn page(&mut self, first_byte: u8) -> io::Result<Option<Page>> {
        let mut header = [first_byte; HEADER_BYTES];
        self.bytes.read_exact(&mut header[1..])?;
        while !header.starts_with(b"OggS") {
            self.skipped_bytes = true;
            header.rotate_left(1);
            self.bytes.read_exact(&mut header[HEADER_BYTES - 1..])?;
        }
        let Ok((mut parser, segments)) = PageParser::new(header) else { return Ok(None) };
        let body_bytes = parser.parse_segments(self.take(segments)?);
        let field = |at: usize| u32::from_le_bytes(std::array::from_fn(|byte| header[at + byte]));
        Ok(parser.parse_packet_data(self.take(body_bytes)?).ok().map(|body| Page {
            body,
            serial: field(14),
            sequence: field(18),
            is_first: header[5] & 0x02 != 0,
            is_last: header[5] & 0x04 != 0,
            follows_damage: self.skipped_bytes,
        }))
    }

    fn take(&mut self, count: usize) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; count];
        self.bytes.read_exact(&mut bytes)?;
        Ok(bytes)
    }
}
