//! The header of WAV, or of RF64 (EBU Tech 3306) past 4 GiB.
//!
//! waveadapter makes the chunks, and they are put together here. Its own writer cannot state a
//! length in a stream, nor turn to RF64 once audio of unknown length proves to need it.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};

use waveadapter::{FmtChunk, WavSpec};

use crate::spec::usual_mask;
use crate::{Cause, Metadata, Output, SampleFormat, Spec};

/// As a size: unknown in a stream, and found in the `ds64` chunk in RF64.
const NO_SIZE: u32 = u32::MAX;

pub(super) struct Wav {
    format: Vec<u8>,
    /// All but plain integer PCM must state its number of samples.
    needs_fact: bool,
    metadata: Vec<u8>,
    stride: u64,
    is_stream: bool,
    /// The header as it was first written.
    sent: Vec<u8>,
}

impl Wav {
    pub(super) fn start(
        output: &mut Output<'_>,
        spec: &Spec,
        metadata: &Metadata,
    ) -> Result<Self, Cause> {
        let Spec { channels, sample_rate, .. } = *spec;
        let format = format_chunk(spec).ok_or(Cause::Unwritable { channels, sample_rate })?;
        let mut wav = Self {
            needs_fact: format.extension.is_some(),
            format: chunk(b"fmt ", &format.to_bytes().map_err(io::Error::other)?),
            metadata: metadata.to_chunks().iter().flat_map(|c| chunk(&c.id, &c.data)).collect(),
            stride: spec.stride() as u64,
            is_stream: output.as_file().is_none(),
            sent: Vec::new(),
        };
        wav.sent = wav.header(if wav.is_stream { spec.len } else { spec.len.or(Some(0)) });
        output.send(&wav.sent)?;
        Ok(wav)
    }

    pub(super) fn finish(self, output: &mut Output<'_>, len: u64) -> Result<(), Cause> {
        let data_bytes = len * self.stride;
        // Chunks are padded to an even size, but in a stream of unknown size that would be audio.
        let is_sized = !self.is_stream || !self.sent.ends_with(&NO_SIZE.to_le_bytes());
        let padding = if is_sized { data_bytes % 2 } else { 0 };
        output.send(&[0][..padding as usize])?;
        let header = self.header(Some(len));
        if let Some(mut file) = output.as_file().filter(|_| header != self.sent) {
            shift(file, self.sent.len() as u64, header.len() as u64, data_bytes + padding)?;
            file.rewind()?;
            file.write_all(&header)?;
        }
        Ok(())
    }

    /// Everything before `len` samples a channel.
    fn header(&self, len: Option<u64>) -> Vec<u8> {
        let assemble = |kind: &[u8], size: u32, ds64: &[u8], fact: &[u8], data_size: u32| {
            let [size, data_size] = [size, data_size].map(u32::to_le_bytes);
            [kind, &size, b"WAVE", ds64, &self.format, fact, &self.metadata, b"data", &data_size]
                .concat()
        };
        let unknown = assemble(b"RIFF", NO_SIZE, &[], &[], NO_SIZE);
        let Some(len) = len else { return unknown };
        let data_bytes = len.saturating_mul(self.stride);
        let size_with = |chunk_bytes: usize| {
            let header_bytes = (unknown.len() - 8 + chunk_bytes) as u64;
            data_bytes.saturating_add(data_bytes % 2 + header_bytes)
        };
        let fact =
            if self.needs_fact { chunk(b"fact", &(len as u32).to_le_bytes()) } else { vec![] };
        match u32::try_from(size_with(fact.len())) {
            Ok(size) if size != NO_SIZE => assemble(b"RIFF", size, &[], &fact, data_bytes as u32),
            _ if self.is_stream => unknown,
            _ => {
                let sizes = [size_with(DS64_BYTES), data_bytes, len].map(u64::to_le_bytes);
                let ds64 = chunk(b"ds64", &[sizes.as_flattened(), &[0; 4]].concat());
                assemble(b"RF64", NO_SIZE, &ds64, &[], NO_SIZE)
            }
        }
    }
}

/// The chunk's name and size, three sizes of 64 bits, and the length of an empty table.
const DS64_BYTES: usize = 8 + 3 * 8 + 4;

fn format_chunk(spec: &Spec) -> Option<FmtChunk> {
    let format = match spec.format {
        SampleFormat::Int8 => waveadapter::SampleFormat::U8,
        SampleFormat::Int16 => waveadapter::SampleFormat::I16,
        SampleFormat::Int24 => waveadapter::SampleFormat::I24_3,
        SampleFormat::Int32 => waveadapter::SampleFormat::I32,
        SampleFormat::Float32 => waveadapter::SampleFormat::F32,
        SampleFormat::Float64 => waveadapter::SampleFormat::F64,
    };
    // A mask makes the header extensible, which deep integers should be and old programs refuse.
    let is_deep = matches!(spec.format, SampleFormat::Int24 | SampleFormat::Int32);
    let is_implied = spec.channel_mask == usual_mask(spec.channels) && !is_deep;
    let is_whole = spec.channel_mask.count_ones() as usize == spec.channels;
    let wanted = WavSpec {
        channel_mask: (is_whole && !is_implied).then_some(spec.channel_mask),
        ..WavSpec::new(spec.channels, spec.sample_rate as usize, format)
    };
    FmtChunk::for_spec(&wanted).ok().filter(|chunk| chunk.byte_rate > 0)
}

fn chunk(name: &[u8; 4], body: &[u8]) -> Vec<u8> {
    [name, &(body.len() as u32).to_le_bytes(), body, &[0][..body.len() % 2]].concat()
}

/// Moves the file's last `count` bytes from one offset to another. RF64's header is the longer, and
/// to keep room for it in every file would trouble programs that expect the samples at byte 44.
fn shift(mut file: &File, from: u64, to: u64, count: u64) -> io::Result<()> {
    const PIECE_BYTES: u64 = 1 << 20;
    if from == to {
        return Ok(());
    }
    let (pieces, mut buffer) = (count.div_ceil(PIECE_BYTES), vec![0; PIECE_BYTES as usize]);
    for index in 0..pieces {
        let offset = PIECE_BYTES * if to > from { pieces - 1 - index } else { index };
        let piece = &mut buffer[..PIECE_BYTES.min(count - offset) as usize];
        file.seek(SeekFrom::Start(from + offset))?;
        file.read_exact(piece)?;
        file.seek(SeekFrom::Start(to + offset))?;
        file.write_all(piece)?;
    }
    file.set_len(to + count)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shift_either_way_keeps_every_byte() {
        let bytes: Vec<u8> = (0..2_500_000_u32).map(|n| (n % 251) as u8).collect();
        for (from, to) in [(44, 80), (80, 44)] {
            let mut file = tempfile::tempfile().unwrap();
            file.write_all(&[&vec![0; from][..], &bytes].concat()).unwrap();
            shift(&file, from as u64, to as u64, bytes.len() as u64).unwrap();
            let mut moved = Vec::new();
            file.seek(SeekFrom::Start(to as u64)).unwrap();
            file.read_to_end(&mut moved).unwrap();
            assert!(moved == bytes, "from {from} to {to}");
        }
    }
}
