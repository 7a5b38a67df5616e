//! Spoilt copies of every file in `data`. The test runs a few cases, or goes on for
//! `CLEARBAND_FUZZ_SECONDS`. A failure names its seed, and `CLEARBAND_FUZZ_SEED` starts from there.

use std::time::{Duration, Instant};
use std::{env, fs, panic};

use clearband_fixtures::Random;
use clearband_io::{Format, Output, Reader, Writer};

use crate::support::{data, file_of};

const CASES: u64 = 2_000;
/// No file of a few kilobytes has more, its concealed damage included.
const MAX_SAMPLES: usize = 1 << 25;

#[test]
fn spoilt_files_give_audio_or_an_error() {
    let mut paths: Vec<_> = data("").read_dir().unwrap().map(|file| file.unwrap().path()).collect();
    paths.sort();
    let files: Vec<_> = paths.iter().map(|path| fs::read(path).unwrap()).collect();
    let [seconds, first] = ["CLEARBAND_FUZZ_SECONDS", "CLEARBAND_FUZZ_SEED"]
        .map(|name| env::var(name).map_or(0, |value| value.parse().unwrap()));
    let end = Instant::now() + Duration::from_secs(seconds);
    let (mut failures, mut whole, mut count) = (Vec::new(), 0, 0);
    let mut slowest = (Duration::ZERO, first);
    while count < CASES || Instant::now() < end {
        let (seed, start) = (first + count, Instant::now());
        let mut random = Random::new(seed);
        let index = random.below(files.len());
        let (bytes, is_piped) = (spoil(&files[index], &mut random), random.chance(0.3));
        match panic::catch_unwind(|| copy(&bytes, is_piped)) {
            Ok(outcome) => whole += u64::from(outcome.is_ok()),
            Err(_) => failures.push((seed, paths[index].file_name().unwrap())),
        }
        slowest = slowest.max((start.elapsed(), seed));
        count += 1;
    }
    println!("{count} cases, {whole} read; the slowest took {:.1?}, seed {}", slowest.0, slowest.1);
    assert!(failures.is_empty(), "these seeds failed: {failures:?}");
    assert!((count / 10..count * 9 / 10).contains(&whole), "{whole} of {count} were read");
}

fn copy(bytes: &[u8], is_piped: bool) -> clearband_io::Result<()> {
    let reader =
        if is_piped { Reader::from_stream(bytes, "pipe") } else { Reader::open(file_of(bytes)) };
    let mut reader = reader?.conceal_damage(drop);
    let (spec, output) = (reader.spec(), Output::stream(std::io::sink(), "sink"));
    let mut writer = Writer::new(output, Format::Wav, spec, reader.metadata())?;
    let mut len = 0;
    while let Some(block) = reader.next_block()? {
        assert_eq!(block.len(), spec.channels);
        assert!(block.iter().all(|channel| channel.len() == block[0].len()));
        len += block[0].len();
        assert!(len * spec.channels <= MAX_SAMPLES);
        writer.write(block)?;
    }
    assert!(is_piped || spec.len.is_none_or(|stated| stated == len as u64));
    Ok(())
}

fn spoil(file: &[u8], random: &mut Random) -> Vec<u8> {
    let mut bytes = file.to_vec();
    for _ in 0..=random.below(4) {
        // Headers lie at the start, and MP4's at the end.
        let offset = random.log_between(1.0, bytes.len() as f32 + 1.0) as usize - 1;
        let offset = offset.min(bytes.len() - 1);
        let at = match random.below(3) {
            0 => offset,
            1 => bytes.len() - 1 - offset,
            _ => random.below(bytes.len()),
        };
        let end = bytes.len().min(at + 1 + random.below(600));
        match random.below(10) {
            0..=2 => bytes[at] ^= 1 << random.below(8),
            3 => bytes[at] = random.bits() as u8,
            4..=6 => {
                let (end, byte) = (end.min(at + (1 << random.below(4))), random.below(4));
                bytes[at..end].fill([0, 0x7f, 0x80, 0xff][byte]);
            }
            7 => bytes.truncate(at + 1),
            8 => drop(bytes.drain(at + 1..end)),
            _ => drop(bytes.splice(at..at, bytes[at..end].to_vec())),
        }
    }
    if random.chance(0.7) {
        mend_ogg_checksums(&mut bytes);
    }
    bytes
}

/// Lets damage past Ogg's checksums, to what lies behind them.
pub(crate) fn mend_ogg_checksums(mut bytes: &mut [u8]) {
    while let [b'O', b'g', b'g', b'S', ..] = bytes
        && let Some(table) = bytes.get(26).and_then(|&n| bytes.get(27..27 + usize::from(n)))
        && let len = 27 + table.len() + table.iter().map(|&size| usize::from(size)).sum::<usize>()
        && let Some((page, rest)) = bytes.split_at_mut_checked(len)
    {
        page[22..26].fill(0);
        let step = |crc: u32, _| (crc << 1) ^ ((crc >> 31) * 0x04c1_1db7);
        let crc =
            page.iter().fold(0, |crc, &byte| (0..8).fold(crc ^ (u32::from(byte) << 24), step));
        page[22..26].copy_from_slice(&crc.to_le_bytes());
        bytes = rest;
    }
}
