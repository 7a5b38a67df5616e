//! Damage in the middle of a file.

use std::ops::Range;

use clearband_fixtures::snr_db;
use clearband_io::Cause;

use crate::support::{bytes_of, find_offsets, read_bytes, read_concealed, read_file, refusal};

/// Checks that just one stretch is reported, that it is silent, and that the audio before it and
/// from `recovery` samples after it is in its place.
fn assert_is_concealed(name: &str, damaged: &[u8], recovery: usize) {
    let error = read_bytes(damaged).expect_err(name);
    assert!(matches!(error.cause, Cause::Damaged(_)), "{name}: {error}");

    let (audio, reports) = read_concealed(damaged);
    let whole = read_bytes(&bytes_of(name)).unwrap().mono();
    let [Range { start, end }] = reports[..] else { panic!("{name}: {reports:?}") };
    let (start, end) = (start as usize, end as usize);
    assert_eq!(audio.len(), whole.len(), "{name}");
    assert!(audio[..start] == whole[..start], "{name}");
    assert!(start < end && audio[start..end].iter().all(|&sample| sample == 0.0), "{name}");
    let snr = snr_db(&whole[end + recovery..], &audio[end + recovery..]);
    assert!(snr > 20.0, "{name}: {snr} dB after {start}..{end}");
}

#[test]
fn a_bad_or_missing_ogg_page_becomes_silence_in_its_place() {
    for (name, recovery) in [("pages.ogg", 512), ("pages.opus", 4_800)] {
        let bytes = bytes_of(name);
        let pages = find_offsets(&bytes, b"OggS");
        let (page, next) = (pages[3], pages[4]);
        for at in [page, page + 8, next - 1] {
            let mut damaged = bytes.clone();
            damaged[at] ^= 0x55;
            assert_is_concealed(name, &damaged, recovery);
        }
        assert_is_concealed(name, &[&bytes[..page], &bytes[next..]].concat(), recovery);
    }
}

#[test]
fn a_bad_flac_frame_becomes_silence_in_its_place() {
    let mut bytes = bytes_of("16-bit.flac");
    let middle = bytes.len() / 2;
    bytes[middle] ^= 0x55;
    assert_is_concealed("16-bit.flac", &bytes, 0);
}

#[test]
fn a_bad_mp3_frame_becomes_silence_in_its_place() {
    let mut bytes = bytes_of("sweep.mp3");
    let frame = find_offsets(&bytes, &[0xff, 0xf3, 0x68])[3];
    // This is its side information.
    bytes[frame + 4..][..9].fill(0xff);
    assert_is_concealed("sweep.mp3", &bytes, 1_728);
}

#[test]
fn damage_at_the_end_is_an_error() {
    for name in ["pages.ogg", "pages.opus", "16-bit.flac"] {
        let mut bytes = bytes_of(name);
        *bytes.last_mut().unwrap() ^= 0x55;
        assert!(refusal(&bytes).contains("cut short or damaged"), "{name}");
    }
}

#[test]
fn a_gap_of_years_is_refused() {
    let bytes = bytes_of("pages.opus");
    let pages = find_offsets(&bytes, b"OggS");
    let mut bytes = [&bytes[..pages[3]], &bytes[pages[4]..]].concat();
    bytes[pages[3] + 12] = 1;
    crate::fuzz::mend_ogg_checksums(&mut bytes);
    assert!(refusal(&bytes).contains("nothing is left from"));
}

#[test]
fn overwritten_mp3_frames_become_silence_of_their_length() {
    let mut bytes = bytes_of("untagged.mp3");
    let frames = find_offsets(&bytes, &[0xff, 0xf3, 0x68]);
    bytes[frames[2]..frames[4]].fill(0);
    assert_is_concealed("untagged.mp3", &bytes, 1_728);
    assert!(matches!(read_file(&bytes).unwrap_err().cause, Cause::Damaged(_)));
}

#[test]
fn overwritten_aac_frames_become_silence_of_their_estimated_length() {
    let mut bytes = bytes_of("sweep.aac").repeat(6);
    let expected_len = read_bytes(&bytes).unwrap().mono().len();
    let sixth = bytes.len() / 6;
    bytes[2 * sixth..4 * sixth].fill(0);
    let (audio, reports) = read_concealed(&bytes);
    assert_eq!(audio.len(), expected_len);
    let [start, end] = [1, 2].map(|third| (third * expected_len / 3) as u64);
    assert_eq!(reports, [Range { start, end }]);
}

#[test]
fn tags_between_frames_are_not_missing_audio() {
    let tag = [&b"ID3\x03\0\0\0\0\x20\0"[..], &[0; 4_096]].concat();
    for name in ["untagged.mp3", "sweep.aac"] {
        let bytes = bytes_of(name);
        let (audio, reports) = read_concealed(&[&bytes[..], &tag, &bytes].concat());
        assert_eq!((audio.len(), reports), (2 * read_bytes(&bytes).unwrap().mono().len(), vec![]));
    }
}

#[test]
fn any_missing_page_of_stereo_vorbis_keeps_the_length() {
    let bytes = bytes_of("clicks.ogg");
    let pages = find_offsets(&bytes, b"OggS");
    assert!(pages.len() > 12);
    for page in pages[4..pages.len() - 2].windows(2) {
        let (audio, reports) = read_concealed(&[&bytes[..page[0]], &bytes[page[1]..]].concat());
        assert_eq!((audio.len(), reports.len()), (12_003, 1), "page at {}", page[0]);
    }
}
