//! Gaps in the timestamps, and audio that starts later than its video.

use std::ops::Range;

use clearband_fixtures::snr_db;
use clearband_io::{self as io, Cause, Reader};

use crate::support::{bytes_of, data, find_offsets, read_concealed, read_file, sweep};

/// Asserts that `audio` is the 16 kHz sweep with silence inserted at `gap`.
fn assert_has_gap(audio: &[f32], gap: Range<usize>, name: &str) {
    let mut expected = sweep(16_000);
    expected.splice(gap.start..gap.start, vec![0.0; gap.len()]);
    assert_eq!(audio.len(), expected.len(), "{name}");
    assert!(snr_db(&expected, audio) > 60.0, "{name}");
}

#[test]
fn a_timestamp_gap_becomes_silence() {
    for name in ["gap.mka", "gap.mp4", "gap.oga"] {
        assert_has_gap(&io::read(data(name)).unwrap().mono(), 1_600..25_600, name);
    }
}

#[test]
fn a_timestamp_gap_is_reported_with_its_length() {
    let (audio, reports) = read_concealed(&bytes_of("gap.webm"));
    let [Range { start, end }] = reports[..] else { panic!("{reports:?}") };
    // Matroska's timestamps are rounded to 1 ms.
    assert!((end - start).abs_diff(72_000) <= 48, "{start}..{end}");
    let expected = &sweep(48_000)[start as usize..];
    assert!(snr_db(expected, &audio[end as usize..][..expected.len()]) > 20.0);
}

#[test]
fn a_gap_beyond_the_silence_limit_is_an_error() {
    let error = io::read(data("long-gap.mka")).unwrap_err();
    assert!(matches!(error.cause, Cause::GapTooLong { .. }), "{error}");
    assert!(error.to_string().contains("from 0.100 to 600.100 s"), "{error}");
}

#[test]
fn a_late_start_becomes_leading_silence() {
    for name in ["late.mkv", "late.mp4"] {
        assert_has_gap(&io::read(data(name)).unwrap().mono(), 0..8_000, name);
    }
    assert_eq!(Reader::open(data("late.mp4")).unwrap().spec().len, Some(12_001));
}

#[test]
fn a_missing_mp4_fragment_becomes_silence() {
    let bytes = bytes_of("fragments.mp4");
    let fragments = find_offsets(&bytes, b"moof");
    let audio = read_file(&[&bytes[..fragments[1] - 4], &bytes[fragments[2] - 4..]].concat());
    let mut expected = read_file(&bytes).unwrap().mono();
    expected[2_000..4_000].fill(0.0);
    assert!(audio.unwrap().mono() == expected);
}
