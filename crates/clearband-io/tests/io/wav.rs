//! WAV as recorders leave it.

use std::io::Read;

use clearband_fixtures::snr_db;
use clearband_io::{self as io, Cause, Reader, SampleFormat};

use crate::support::{
    assert_is_the_sweep, bytes_of, chunk, data, file_of, format_chunk, read_bytes, read_file,
    refusal, riff, sweep,
};

/// The sweep, in the top `kept` bytes of samples of `width` bytes.
fn samples(kept: usize, width: usize) -> Vec<u8> {
    let encode = |sample: f32| {
        let bytes = ((sample * 2_f32.powi(31)) as i32).to_le_bytes();
        [&vec![0; width - kept][..], &bytes[4 - kept..]].concat()
    };
    sweep(16_000).into_iter().flat_map(encode).collect()
}

fn plain() -> Vec<u8> {
    riff(&[format_chunk(1, 16, 2, &[]), chunk(b"data", &samples(2, 2))])
}

fn with_sizes(mut bytes: Vec<u8>, riff: u32, data: u32) -> Vec<u8> {
    let at = bytes.windows(4).position(|name| name == b"data").unwrap() + 4;
    bytes[4..8].copy_from_slice(&riff.to_le_bytes());
    bytes[at..at + 4].copy_from_slice(&data.to_le_bytes());
    bytes
}

fn extensible(tag: u8, bits: u16, valid_bits: u8) -> Vec<u8> {
    let guid = b"\0\0\0\0\0\x10\0\x80\0\0\xaa\0\x38\x9b\x71";
    format_chunk(
        0xfffe,
        bits,
        bits / 8,
        &[&[22, 0, valid_bits, 0, 4, 0, 0, 0, tag][..], guid].concat(),
    )
}

fn rf64(data_bytes: u64) -> Vec<u8> {
    let sizes = [data_bytes.saturating_add(72), data_bytes, data_bytes / 2].map(u64::to_le_bytes);
    let ds64 = chunk(b"ds64", &[sizes.as_flattened(), &[0; 4]].concat());
    with_sizes([&b"RF64\0\0\0\0WAVE"[..], &ds64, &plain()[12..]].concat(), u32::MAX, u32::MAX)
}

/// A pipe that gives three bytes at a time.
struct Dribble<'a>(&'a [u8]);

impl Read for Dribble<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        (&mut self.0).take(3).read(buffer)
    }
}

fn assert_reads_whole(bytes: &[u8], format: SampleFormat, name: &str) {
    let file = file_of(bytes);
    assert_eq!(Reader::open(&file).unwrap().spec().len, Some(4_001), "{name}");
    for reader in [Reader::open(&file), Reader::from_stream(Dribble(bytes), "pipe")] {
        let reader = reader.expect(name);
        assert_eq!(reader.spec().format, format, "{name}");
        assert_is_the_sweep(&reader.read_to_end().expect(name), name);
    }
}

#[test]
fn wrong_sizes_lose_no_audio() {
    let filler = chunk(b"FLLR", &[0; 9_000]);
    let with_filler = riff(&[format_chunk(1, 16, 2, &[]), filler, chunk(b"data", &samples(2, 2))]);
    for (name, bytes) in [
        ("never closed", with_sizes(plain(), 36, 0)),
        ("never closed, with filler", with_sizes(with_filler, 9_044, 0)),
        ("only the whole's size is right", with_sizes(plain(), 8_038, 0)),
        ("no size for the whole", with_sizes(plain(), 0, 8_002)),
        ("the whole's size is short", with_sizes(plain(), 8_030, 8_002)),
        ("unknown, and added up with overflow", with_sizes(plain(), 35, u32::MAX)),
        ("RF64", rf64(8_002)),
        ("RF64, never closed", rf64(0)),
    ] {
        assert_reads_whole(&bytes, SampleFormat::Int16, name);
    }
}

#[test]
fn a_size_that_is_stale_at_any_sample_loses_no_audio() {
    // The last sample is 0, which alone would be taken for filler.
    for stated in (0..8_000).step_by(2) {
        let audio = read_bytes(&with_sizes(plain(), 36 + stated, stated)).unwrap();
        assert_eq!(audio.channels[0].len(), 4_001, "{stated} bytes");
    }
}

#[test]
fn what_follows_a_right_size_is_not_audio() {
    let list = chunk(b"LIST", &[7; 100]);
    for (name, tail) in
        [("a chunk", &list[..]), ("half a chunk", &list[..50]), ("zeros", &[0; 300])]
    {
        assert_reads_whole(&[&plain(), tail].concat(), SampleFormat::Int16, name);
    }
    let mut unpadded = bytes_of("mu-law.wav");
    unpadded.pop();
    assert_reads_whole(&[unpadded, list].concat(), SampleFormat::Int16, "no padding");
    assert!(refusal(&plain().repeat(2)).contains("several WAV files"));
}

#[test]
fn every_layout_keeps_its_depth() {
    use SampleFormat::{Int16, Int24};

    let mu_law = bytes_of("mu-law.wav");
    let mu_law = mu_law[mu_law.len() - 4_002..][..4_001].to_vec();
    let lower = |&sample| (i32::from_le_bytes(sample) >> 8).to_le_bytes();
    let low_three = samples(3, 4).as_chunks().0.iter().flat_map(lower).collect();
    for (name, format, data, depth) in [
        ("a long format chunk", format_chunk(1, 16, 2, &[2, 0, 0, 0]), samples(2, 2), Int16),
        ("20 bits", format_chunk(1, 20, 3, &[]), samples(3, 3), Int24),
        ("24 bits in 4 bytes", format_chunk(1, 24, 4, &[]), low_three, Int24),
        ("24 valid bits of 32", extensible(1, 32, 24), samples(3, 4), Int24),
        ("no valid bits", extensible(1, 24, 0), samples(3, 3), Int24),
        ("mu-law, short chunk", format_chunk(7, 8, 1, &[]), mu_law.clone(), Int16),
        ("mu-law, extensible", extensible(7, 8, 8), mu_law, Int16),
    ] {
        assert_reads_whole(&riff(&[format, chunk(b"data", &data)]), depth, name);
    }
    let bytes = riff(&[format_chunk(1, 24, 4, &[]), chunk(b"data", &samples(3, 4))]);
    assert!(refusal(&bytes).contains("high three of 4 bytes"));
}

#[test]
fn adpcm_is_read_even_if_it_was_never_closed() {
    for name in ["ima-adpcm.wav", "ms-adpcm.wav"] {
        let audio = io::read(data(name)).unwrap();
        assert!(snr_db(&sweep(16_000), &audio.mono()[..4_001]) > 20.0, "{name}");
        let unclosed = with_sizes(bytes_of(name), 0, 0);
        assert_eq!(read_file(&unclosed).unwrap(), audio, "{name}");
        // 8 bytes hold 8 samples of each of the two channels.
        let cut = read_file(&unclosed[..unclosed.len() - 8]).unwrap().mono();
        assert!(cut == audio.mono()[..audio.mono().len() - 8], "{name}");
    }
}

#[test]
fn absurd_sizes_are_refused_on_opening() {
    for bytes in [with_sizes(plain(), 36, 0xf000_0000), rf64(1 << 60), rf64(u64::MAX)] {
        let error = Reader::open(file_of(&bytes)).unwrap_err();
        assert!(matches!(error.cause, Cause::Truncated { found: 4_001 }), "{error}");
        assert!(matches!(read_bytes(&bytes).unwrap_err().cause, Cause::Truncated { found: 4_001 }));
    }
    // Both are sparse: one huge chunk, and a hundred million empty ones.
    for start in [&b"RIFF\0\0\0\0WAVEbext\0\0\0\x30"[..], b"RIFF\0\0\0\0WAVE"] {
        let file = file_of(start);
        file.as_file().set_len(1 << 30).unwrap();
        let endless = start.chain(std::io::repeat(0));
        for error in [Reader::open(&file), Reader::from_stream(endless, "pipe")] {
            assert!(error.unwrap_err().to_string().contains("32 MiB"));
        }
    }
}
