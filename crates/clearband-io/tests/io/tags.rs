//! Tags and broadcast chunks, from one file to the next.

use std::fs;
use std::path::Path;

use clearband_io::{Format, Output, Reader, Writer};
use id3::TagLike;
use id3::frame::ExtendedText;
use tempfile::tempdir;
use waveadapter::Bext;

use crate::support::{chunk, data, file_of, format_chunk, riff};

fn copy(from: &Path, to: &Path) {
    let mut reader = Reader::open(from).unwrap();
    let (output, format) = (Output::file(to).unwrap(), Format::of(to).unwrap());
    let mut writer = Writer::new(output, format, reader.spec(), reader.metadata()).unwrap();
    while let Some(block) = reader.next_block().unwrap() {
        writer.write(block).unwrap();
    }
    writer.finish().unwrap();
}

#[test]
fn tags_of_every_format_reach_wav_and_flac() {
    let folder = tempdir().unwrap();
    for name in ["tagged.wav", "tagged.flac", "tagged.mp3", "tagged.opus", "tagged.m4a"] {
        for output in ["copy.wav", "copy.flac"].map(|name| folder.path().join(name)) {
            copy(&data(name), &output);
            let reader = Reader::open(&output).unwrap();
            let mut tags: Vec<_> = reader.metadata().tags().collect();
            tags.sort_unstable();
            assert_eq!(tags, [("ARTIST", "Nobody"), ("TITLE", "Szene 1 – Tür")], "{name}");
        }
    }
}

#[test]
fn tags_under_their_plain_names_are_kept_and_written_as_utf_8() {
    let folder = tempdir().unwrap();
    let wav = folder.path().join("copy.wav");
    for name in ["plain-tags.webm", "plain-tags.mp3"] {
        copy(&data(name), &wav);
        let reader = Reader::open(&wav).unwrap();
        let tags = ["ARTIST", "COMMENT", "TRACKNUMBER"].map(|name| reader.metadata().tag(name));
        assert_eq!(tags, ["Chœur", "Tür", "3"].map(Some), "{name}");
        assert!(fs::read(&wav).unwrap().windows(4).any(|bytes| bytes == "Tür".as_bytes()));
    }
}

#[test]
fn the_time_code_survives_wav_and_flac() {
    let bext = Bext { time_reference: 5_000_000_000, originator: "Recorder".into(), ..Bext::new() };
    let [bext, ixml, peak] =
        [chunk(b"bext", &bext.to_bytes()), chunk(b"iXML", b"<BWFXML/>"), chunk(b"PEAK", &[1; 16])];
    let (format, samples) = (format_chunk(1, 16, 2, &[]), chunk(b"data", &[1; 20]));
    let take = file_of(&riff(&[bext.clone(), format.clone(), peak, samples.clone(), ixml.clone()]));
    let folder = tempdir().unwrap();
    let [wav, flac] = ["copy.wav", "copy.flac"].map(|name| folder.path().join(name));

    copy(take.path(), &wav);
    assert!(
        fs::read(&wav).unwrap() == riff(&[format.clone(), bext.clone(), ixml, samples.clone()])
    );
    copy(take.path(), &flac);
    assert_eq!(Reader::open(&flac).unwrap().metadata().tag("time_reference"), Some("5000000000"));
    copy(&flac, &wav);
    assert!(fs::read(&wav).unwrap() == riff(&[format, bext, samples]));
}

/// Copies a WAV file that has one extra chunk, and returns that chunk's body in the copy.
fn copy_chunk(id: &[u8; 4], body: &[u8]) -> Vec<u8> {
    let chunks = [format_chunk(1, 16, 2, &[]), chunk(id, body), chunk(b"data", &[1; 20])];
    let directory = tempdir().unwrap();
    let path = directory.path().join("copy.wav");
    copy(file_of(&riff(&chunks)).path(), &path);
    let header = waveadapter::header::read_wav_header(fs::File::open(path).unwrap()).unwrap();
    header.chunks_before.into_iter().find(|chunk| &chunk.id == id).unwrap().data
}

#[test]
fn bext_loudness_is_marked_as_unset() {
    let make_bext = |loudness| Bext {
        version: 2,
        time_reference: 48_000,
        umid: [7; 64],
        loudness_value: loudness,
        loudness_range: loudness,
        max_true_peak_level: loudness,
        max_momentary_loudness: loudness,
        max_short_term_loudness: loudness,
        ..Bext::new()
    };
    assert_eq!(copy_chunk(b"bext", &make_bext(-2_300).to_bytes()), make_bext(0x7fff).to_bytes());
}

#[test]
fn id3_loses_only_its_gain_frames() {
    let mut expected = id3::Tag::with_version(id3::Version::Id3v23);
    expected.set_title("Scene");
    let mut tag = expected.clone();
    tag.add_frame(ExtendedText {
        description: "replaygain_track_gain".into(),
        value: "-6 dB".into(),
    });
    let mut bytes = Vec::new();
    tag.write_to(&mut bytes, tag.version()).unwrap();
    let copied = id3::Tag::read_from2(std::io::Cursor::new(copy_chunk(b"id3 ", &bytes)));
    assert_eq!(copied.unwrap(), expected);
}
