//! The files of `data/make.sh`, and ways to read bytes.

use std::f64::consts::TAU;
use std::fs;
use std::io::Write;
use std::ops::Range;
use std::path::{Path, PathBuf};

use clearband_fixtures::snr_db;
use clearband_io::{self as io, Audio, Reader};
use tempfile::NamedTempFile;

pub(crate) fn data(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/io/data").join(name)
}

pub(crate) fn bytes_of(name: &str) -> Vec<u8> {
    fs::read(data(name)).unwrap()
}

pub(crate) fn file_of(bytes: &[u8]) -> NamedTempFile {
    let mut file = NamedTempFile::new().unwrap();
    file.write_all(bytes).unwrap();
    file
}

/// Reads as from a pipe.
pub(crate) fn read_bytes(bytes: &[u8]) -> io::Result<Audio> {
    Reader::from_stream(bytes, "the pipe")?.read_to_end()
}

pub(crate) fn read_file(bytes: &[u8]) -> io::Result<Audio> {
    io::read(file_of(bytes))
}

/// Why a file cannot be read, even with its damage concealed.
pub(crate) fn refusal(bytes: &[u8]) -> String {
    let audio = Reader::open(file_of(bytes)).and_then(|r| r.conceal_damage(drop).read_to_end());
    audio.map(drop).unwrap_err().to_string()
}

/// Reads as from a pipe, and returns the mono samples and the ranges that were reported as missing.
pub(crate) fn read_concealed(bytes: &[u8]) -> (Vec<f32>, Vec<Range<u64>>) {
    let mut reports = Vec::new();
    let reader = Reader::from_stream(bytes, "the pipe").unwrap();
    let audio = reader.conceal_damage(|range| reports.push(range)).read_to_end().unwrap();
    (audio.mono(), reports)
}

pub(crate) fn find_offsets(bytes: &[u8], pattern: &[u8]) -> Vec<usize> {
    (0..bytes.len()).filter(|&offset| bytes[offset..].starts_with(pattern)).collect()
}

/// 4,001 samples at 16 kHz, or as long at a multiple of that.
pub(crate) fn sweep(rate: u32) -> Vec<f32> {
    let time = (0..4_001 * rate / 16_000).map(|n| f64::from(n) / f64::from(rate));
    time.map(|t| 0.5 * (TAU * (200.0 + 1_000.0 * t) * t).sin() as f32).collect()
}

/// A shift of one sample at 16 kHz would leave an SNR of 15 dB.
pub(crate) fn assert_is_the_sweep(audio: &Audio, name: &str) {
    let sweep = sweep(audio.sample_rate);
    assert_eq!(audio.mono().len(), sweep.len(), "{name}");
    let snr = snr_db(&sweep, &audio.mono());
    assert!(snr > 20.0, "{name}: {snr} dB");
}

pub(crate) fn chunk(name: &[u8; 4], body: &[u8]) -> Vec<u8> {
    [name, &(body.len() as u32).to_le_bytes(), body, &[0][..body.len() % 2]].concat()
}

pub(crate) fn riff(chunks: &[Vec<u8>]) -> Vec<u8> {
    chunk(b"RIFF", &[b"WAVE", &chunks.concat()[..]].concat())
}

/// A `fmt ` chunk for one channel at 16 kHz.
pub(crate) fn format_chunk(tag: u16, bits: u16, frame_bytes: u16, more: &[u8]) -> Vec<u8> {
    let rates = [16_000, 16_000 * u32::from(frame_bytes)].map(u32::to_le_bytes).concat();
    let [head, tail] = [[tag, 1], [frame_bytes, bits]].map(|n| n.map(u16::to_le_bytes).concat());
    chunk(b"fmt ", &[&head[..], &rates, &tail, more].concat())
}
