//! The parts of MP4 and MOV that symphonia ignores.

use clearband_fixtures::snr_db;
use clearband_io::{self as io, Cause};

use crate::support::{
    assert_is_the_sweep, bytes_of, data, find_offsets, read_bytes, read_file, refusal, sweep,
};

fn make_box(box_type: &[u8; 4], body: &[u8]) -> Vec<u8> {
    [&(8 + body.len() as u32).to_be_bytes(), box_type, body].concat()
}

/// Appends `extra` to the body of the last box in `path`, and corrects the size of each.
fn append_to_box(bytes: &mut Vec<u8>, path: &[&[u8; 4]], extra: &[u8]) {
    let mut end = 0;
    for box_type in path {
        let start = find_offsets(bytes, *box_type).pop().unwrap() - 4;
        let size = u32::from_be_bytes(*bytes[start..].first_chunk().unwrap());
        bytes[start..][..4].copy_from_slice(&(size + extra.len() as u32).to_be_bytes());
        end = start + size as usize;
    }
    bytes.splice(end..end, extra.iter().copied());
}

/// `edits` are durations in milliseconds and media times in samples.
fn add_edit_list(edits: &[(u32, u32)]) -> Vec<u8> {
    let entries = edits.iter().flat_map(|&(duration, time)| [duration, time, 0x1_0000]);
    let fields = [0, edits.len() as u32].into_iter().chain(entries);
    let list = make_box(b"elst", &fields.flat_map(u32::to_be_bytes).collect::<Vec<_>>());
    let mut bytes = bytes_of("no-edits.m4a");
    append_to_box(&mut bytes, &[b"moov", b"trak"], &make_box(b"edts", &list));
    bytes
}

fn add_itunes_gapless_tag(value: &str) -> Vec<u8> {
    let fields = [
        make_box(b"mean", b"\0\0\0\0com.apple.iTunes"),
        make_box(b"name", b"\0\0\0\0iTunSMPB"),
        make_box(b"data", &[b"\0\0\0\x01\0\0\0\0", value.as_bytes()].concat()),
    ];
    let mut bytes = bytes_of("no-edits.m4a");
    let path = [b"moov", b"udta", b"meta", b"ilst"];
    append_to_box(&mut bytes, &path, &make_box(b"----", &fields.concat()));
    bytes
}

#[test]
fn pcm_in_mov_is_read_in_its_byte_order() {
    let names = ["s24be", "s32be", "f32be", "f64be", "s24le", "f32le"];
    let files = names.map(|name| (name, io::read(data(&format!("{name}.mov")))));
    for (name, audio) in files.into_iter().chain([("pipe", read_bytes(&bytes_of("faststart.mov")))])
    {
        let snr = snr_db(&sweep(16_000)[..320], &audio.unwrap().mono());
        assert!(snr > 100.0, "{name}: {snr} dB");
    }
}

#[test]
fn the_itunes_gapless_tag_removes_delay_and_padding() {
    let bytes = add_itunes_gapless_tag(" 00000000 00000400 0000005F 0000000000000FA1 00000000");
    assert_is_the_sweep(&read_file(&bytes).unwrap(), "iTunSMPB");
}

#[test]
fn an_itunes_gapless_tag_of_other_audio_is_ignored() {
    let bytes = add_itunes_gapless_tag(" 00000000 00000840 0000005F 00000000000003E8 00000000");
    assert_eq!(read_file(&bytes).unwrap(), io::read(data("no-edits.m4a")).unwrap());
}

#[test]
fn adjacent_edits_are_read_as_one() {
    let audio = read_file(&add_edit_list(&[(100, 1_024), (50, 2_624)])).unwrap().mono();
    assert_eq!(audio.len(), 2_400);
    assert!(snr_db(&sweep(16_000)[..2_400], &audio) > 20.0);
}

#[test]
fn an_edit_list_that_cuts_or_pauses_the_audio_is_refused() {
    for edits in [&[(50, 1_024), (50, 3_000)][..], &[(50, 1_024), (50, u32::MAX), (50, 1_824)]] {
        assert!(refusal(&add_edit_list(edits)).contains("edit list with several segments"));
    }
}

#[test]
fn a_truncated_fragment_is_an_error() {
    let bytes = bytes_of("fragments.mp4");
    assert_is_the_sweep(&read_file(&bytes).unwrap(), "fragments.mp4");
    for box_type in [b"moof", b"mdat"] {
        let error = read_file(&bytes[..find_offsets(&bytes, box_type)[1] + 20]).unwrap_err();
        assert!(matches!(error.cause, Cause::Truncated { found: 2_000 }), "{error}");
    }
}

#[test]
fn concatenated_files_are_refused() {
    assert!(refusal(&bytes_of("sweep.m4a").repeat(2)).contains("concatenated MP4"));
}
