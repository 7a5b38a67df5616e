use std::fs;

use clearband_io::{self as io, Audio, Cause, Reader, SampleFormat};

use crate::support::{assert_is_the_sweep, bytes_of, data, read_bytes, read_file, refusal};

#[test]
fn every_codec_keeps_its_length_and_alignment() {
    for name in [
        "mu-law.wav",
        "a-law.wav",
        "sweep.aiff",
        "sweep.caf",
        "16-bit.flac",
        "sweep.mp3",
        "sweep.ogg",
        "sweep.m4a",
        "mp3.mp4",
        "flac.oga",
        "sweep.opus",
        "opus.mp4",
        "sweep.mov",
        "alac.mov",
        "clicks.ogg",
    ] {
        let reader = Reader::open(data(name)).unwrap();
        assert_eq!(reader.spec().format, SampleFormat::Int16, "{name}");
        assert_is_the_sweep(&reader.read_to_end().unwrap(), name);
    }
}

#[test]
fn lossless_codecs_keep_their_24_bits() {
    for name in ["24-bit.flac", "alac-24.caf", "alac-24.m4a"] {
        let reader = Reader::open(data(name)).unwrap();
        assert_eq!(reader.spec().format, SampleFormat::Int24, "{name}");
        assert_is_the_sweep(&reader.read_to_end().unwrap(), name);
    }
}

#[test]
fn aac_above_the_rates_that_mp4_can_state_is_aligned() {
    let audio = io::read(data("96k.m4a")).unwrap();
    assert_eq!(audio.sample_rate, 96_000);
    assert_is_the_sweep(&audio, "96k.m4a");
}

#[test]
fn unknown_sizes_are_read_to_the_end_from_a_file_or_a_pipe() {
    for name in ["ffmpeg-pipe.wav", "sox-pipe.wav"] {
        assert_eq!(Reader::from_stream(&bytes_of(name)[..], name).unwrap().spec().len, None);
        assert_is_the_sweep(&io::read(data(name)).unwrap(), name);
        assert_is_the_sweep(&read_bytes(&fs::read(data(name)).unwrap()).unwrap(), name);
    }
}

#[test]
fn extra_chunks_are_not_taken_for_audio() {
    let mut bytes = fs::read(data("mu-law.wav")).unwrap();
    let odd_chunk = b"note\x03\0\0\0abc\0";
    bytes.splice(12..12, *odd_chunk);
    bytes.extend(odd_chunk);
    let riff_bytes = bytes.len() as u32 - 8;
    bytes[4..8].copy_from_slice(&riff_bytes.to_le_bytes());
    assert_is_the_sweep(&read_bytes(&bytes).unwrap(), "extra chunks");
}

#[test]
fn a_truncated_or_empty_file_is_an_error_that_names_it() {
    let folder = tempfile::tempdir().unwrap();
    for name in [
        "mu-law.wav",
        "16-bit.flac",
        "sweep.mp3",
        "sweep.ogg",
        "sweep.m4a",
        "sweep.opus",
        "sweep.webm",
        "sweep.caf",
    ] {
        let (bytes, path) = (fs::read(data(name)).unwrap(), folder.path().join(name));
        for len in [0, 20, bytes.len() * 3 / 4] {
            fs::write(&path, &bytes[..len]).unwrap();
            let error = io::read(&path).expect_err(name);
            assert!(error.to_string().contains(name), "{error}");
        }
    }
}

#[test]
fn a_header_that_claims_thousands_of_channels_is_refused() {
    let mut bytes = fs::read(data("sweep.aiff")).unwrap();
    bytes[20] = 0x10;
    let error = read_bytes(&bytes).unwrap_err();
    assert!(error.to_string().contains("4097 channels"), "{error}");
}

#[test]
fn aiff_that_was_never_closed_is_refused() {
    let mut bytes = bytes_of("sweep.aiff");
    bytes[4..8].copy_from_slice(&46_u32.to_be_bytes());
    assert!(refusal(&bytes).contains("goes on past the size"));
}

#[test]
fn flac_with_more_audio_than_it_states_is_refused() {
    let mut bytes = bytes_of("16-bit.flac");
    bytes[24..26].copy_from_slice(&1_024_u16.to_be_bytes());
    assert!(refusal(&bytes).contains("goes on past the size"));
}

#[test]
fn ogg_may_lack_the_mark_on_its_last_page() {
    let mut bytes = bytes_of("pages.opus");
    let last = bytes.windows(4).rposition(|mark| mark == b"OggS").unwrap();
    bytes[last + 5] = 0;
    crate::fuzz::mend_ogg_checksums(&mut bytes);
    let whole = io::read(data("pages.opus")).unwrap().mono();
    assert!(read_bytes(&bytes).unwrap().mono().starts_with(&whole));
}

#[test]
fn text_is_not_audio() {
    let error = read_bytes(b"Dear reader, this is no sound.").unwrap_err();
    assert!(matches!(error.cause, Cause::Unsupported(_)), "{error}");
}

#[test]
fn a_format_that_cannot_be_piped_says_so() {
    for (name, format) in [("sweep.caf", "CAF"), ("sweep.m4a", "M4A")] {
        let error = read_bytes(&fs::read(data(name)).unwrap()).unwrap_err();
        assert!(matches!(error.cause, Cause::Unpipeable(what) if what.contains(format)), "{error}");
    }
}

#[test]
fn what_has_no_decoder_is_named_with_a_way_out() {
    let mut he_aac = bytes_of("sweep.m4a");
    let config = he_aac.windows(3).position(|bytes| bytes == [0x56, 0xe5, 0]).unwrap();
    he_aac[config + 2] = 0xa8;
    let mixed_mp3 = [bytes_of("sweep.mp3"), bytes_of("stereo.mp3"), bytes_of("sweep.mp3")].concat();
    for (bytes, reason) in [
        (bytes_of("gsm.wav"), "GSM"),
        (bytes_of("default-ac3.mp4"), "AC-3"),
        (bytes_of("four.mov"), "more than two channels in MOV"),
        (bytes_of("s8.mov"), "signed 8-bit PCM in MOV"),
        (bytes_of("s8.caf"), "8-bit PCM in CAF"),
        (bytes_of("piped.caf"), "CAF of unknown size"),
        (bytes_of("sweep.webm").repeat(2), "concatenated Matroska"),
        (bytes_of("live.webm").repeat(2), "concatenated Matroska"),
        (he_aac, "HE-AAC"),
        (b"#!AMR\n<\x91\x17\x16\xbe\x66".to_vec(), "AMR"),
        (mixed_mp3, "changes midway"),
        ([bytes_of("sweep.ogg"), bytes_of("sweep.opus")].concat(), "changes midway"),
    ] {
        let message = refusal(&bytes);
        assert!(message.contains(reason) && message.contains("ffmpeg -i"), "{message}");
    }
}

#[test]
fn the_default_track_is_read_and_never_guessed() {
    for name in ["second-default.mkv", "second-default.mp4"] {
        assert_is_the_sweep(&io::read(data(name)).unwrap(), name);
    }
    assert_is_the_sweep(&read_bytes(&bytes_of("second-default.mp4")).unwrap(), "piped MP4");
    let error = read_bytes(&bytes_of("second-default.mkv")).unwrap_err();
    assert!(error.to_string().contains("several audio tracks"), "{error}");
}

#[test]
fn a_chain_of_ogg_streams_is_read_whole() {
    for name in ["sweep.ogg", "sweep.opus", "flac.oga"] {
        let one = io::read(data(name)).unwrap().mono();
        assert!(read_bytes(&bytes_of(name).repeat(3)).unwrap().mono() == one.repeat(3), "{name}");
    }
}

#[test]
fn bytes_after_the_end_cost_no_audio() {
    let id3v1 = [&b"TAGA title"[..], &[0; 118]].concat();
    let ape = [&b"APETAGEX\xd0\x07\0\0\x20\0\0\0"[..], &[0; 16]].concat();
    for name in ["16-bit.flac", "sweep.ogg", "sweep.mp3", "a-law.wav"] {
        for tail in [id3v1.clone(), ape.clone(), [&ape[..], &id3v1].concat()] {
            assert_is_the_sweep(&read_file(&[bytes_of(name), tail].concat()).unwrap(), name);
        }
    }
    let padded = [bytes_of("alac-24.caf"), vec![0]].concat();
    assert_is_the_sweep(&read_file(&padded).unwrap(), "a padded CAF");
}

#[test]
fn unassigned_channels_get_no_loudspeakers() {
    for name in ["four.aiff", "four.wav"] {
        let spec = Reader::open(data(name)).unwrap().spec();
        assert_eq!((spec.channels, spec.channel_mask), (4, 0), "{name}");
    }
}

#[test]
fn mono_is_the_mean_of_the_channels() {
    let audio = Audio { sample_rate: 8_000, channels: vec![vec![1.0, 0.5], vec![0.0, -0.5]] };
    assert_eq!(audio.mono(), [0.5, 0.0]);
}

#[test]
fn joined_mp3s_are_read_to_the_end() {
    let (one, folder) = (fs::read(data("sweep.mp3")).unwrap(), tempfile::tempdir().unwrap());
    let path = folder.path().join("joined.mp3");
    fs::write(&path, one.repeat(2)).unwrap();
    let (first, both) =
        (io::read(data("sweep.mp3")).unwrap().mono(), io::read(path).unwrap().mono());
    assert!(both.starts_with(&first) && both.len() >= 2 * first.len());
}
