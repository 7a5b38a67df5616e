use std::fs;

use clearband_io::SampleFormat::{Float32, Float64, Int8, Int16, Int24, Int32};
use clearband_io::{self as io, Cause, Format, Metadata, Output, Reader, Spec, Writer};
use tempfile::tempdir;

/// Every format holds these exactly.
fn ramps(count: usize, len: usize) -> Vec<Vec<f32>> {
    let ramp = |channel| (0..len).map(move |n| ((n + channel) % 256) as f32 / 128.0 - 1.0);
    (0..count).map(|channel| ramp(channel).collect()).collect()
}

fn to_bytes(spec: Spec, channels: &[Vec<f32>]) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut writer = Writer::to_stream(&mut bytes, "memory", spec).unwrap();
    writer.write(channels).unwrap();
    writer.finish().unwrap();
    bytes
}

#[test]
fn every_format_and_channel_count_comes_back_as_written() {
    let folder = tempdir().unwrap();
    let path = folder.path().join("audio.wav");
    for format in [Int8, Int16, Int24, Int32, Float32, Float64] {
        for count in [1, 2, 6, 19, 48, 64] {
            let channels = ramps(count, 9_001);
            let spec = Spec::new(44_100, count, format);
            let mut writer = Writer::create(&path, spec).unwrap();
            writer.write(&channels).unwrap();
            writer.finish().unwrap();

            let piped = to_bytes(spec, &channels);
            let (file, pipe) = (Reader::open(&path), Reader::from_stream(&piped[..], "pipe"));
            for (reader, len) in [(file.unwrap(), Some(9_001)), (pipe.unwrap(), None)] {
                assert_eq!((reader.spec().format, reader.spec().len), (format, len));
                assert!(reader.read_to_end().unwrap().channels == channels, "{spec:?}");
            }
        }
    }
}

#[test]
fn integers_round_and_saturate() {
    for (format, bits) in [(Int8, 8), (Int16, 16), (Int24, 24), (Int32, 32)] {
        let scale = (1_u64 << (bits - 1)) as f32;
        let (min, max) = (i32::MIN >> (32 - bits), i32::MAX >> (32 - bits));
        let loud = [1.0, 3.0, f32::INFINITY, -1.0, -1e30, f32::NAN];
        let samples = [&loud[..], &[0.4 / scale, 0.6 / scale, -2.6 / scale]].concat();
        let mut spec = Spec::new(8_000, 1, format);
        spec.len = Some(samples.len() as u64);
        let bytes = to_bytes(spec, &[samples]);
        let reader = hound::WavReader::new(&bytes[..]).unwrap();
        let read: Vec<i32> = reader.into_samples().map(Result::unwrap).collect();
        assert_eq!(read, [max, max, max, min, min, 0, 0, 1, -3], "{format:?}");
    }
}

#[test]
fn the_loudspeakers_are_kept() {
    let mut spec = Spec::new(48_000, 4, Int16);
    spec.channel_mask = 0x33;
    let bytes = to_bytes(spec, &vec![vec![0.0; 10]; 4]);
    assert_eq!(Reader::from_stream(&bytes[..], "pipe").unwrap().spec(), spec);
}

#[test]
fn an_unfinished_file_leaves_the_old_one_and_nothing_else() {
    let folder = tempdir().unwrap();
    let path = folder.path().join("audio.wav");
    io::write_atomically(&path, "old").unwrap();
    let mut writer = Writer::create(&path, Spec::new(8_000, 1, Int16)).unwrap();
    writer.write(&[[0.5; 100]]).unwrap();
    drop(writer);
    assert_eq!(fs::read(&path).unwrap(), b"old");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
}

#[test]
fn past_4_gib_a_file_is_rf64_and_a_stream_has_no_size() {
    let folder = tempdir().unwrap();
    let path = folder.path().join("long.wav");
    let mut spec = Spec::new(48_000, 2, Int16);
    spec.len = Some(1 << 30);
    let output = Output::file(&path).unwrap();
    let hidden = output.temporary_path().unwrap().to_owned();
    let mut writer = Writer::new(output, Format::Wav, spec, &Metadata::default()).unwrap();
    let header = waveadapter::header::read_wav_header(fs::File::open(hidden).unwrap()).unwrap();
    assert_eq!((header.data_length, header.ds64_sample_count), (1 << 32, Some(1 << 30)));

    // The length was only a forecast, so the file turns back into plain WAV.
    writer.write(&[[0.5], [0.25]]).unwrap();
    writer.finish().unwrap();
    assert_eq!(fs::read(&path).unwrap().len(), 48);
    assert_eq!(io::read(&path).unwrap().channels, [[0.5], [0.25]]);

    let mut header = Vec::new();
    Writer::to_stream(&mut header, "pipe", spec).unwrap();
    assert!(header.ends_with(b"data\xff\xff\xff\xff"));
}

#[test]
fn floats_state_their_number_of_samples() {
    let mut spec = Spec::new(8_000, 1, Float32);
    spec.len = Some(3);
    let bytes = std::io::Cursor::new(to_bytes(spec, &[vec![0.0; 3]]));
    assert_eq!(waveadapter::header::read_wav_header(bytes).unwrap().fact_samples(), Some(3));
}

#[test]
fn flac_comes_back_as_written() {
    let folder = tempdir().unwrap();
    let path = folder.path().join("audio.FLAC");
    for format in [Int8, Int16, Int24] {
        for (count, mask, len) in [(1, 4, 1), (2, 3, 9_001), (4, 0, 4_096), (4, 0x107, 20)] {
            let channels = ramps(count, len);
            let mut spec = Spec::new(44_100, count, format);
            spec.channel_mask = mask;
            let mut writer = Writer::create(&path, spec).unwrap();
            writer.write(&channels).unwrap();
            writer.finish().unwrap();

            assert!(fs::read(&path).unwrap().starts_with(b"fLaC"));
            let reader = Reader::open(&path).unwrap();
            spec.len = Some(len as u64);
            assert_eq!(reader.spec(), spec);
            assert!(reader.read_to_end().unwrap().channels == channels, "{spec:?}");
        }
    }
}

#[test]
fn flac_may_be_empty() {
    let folder = tempdir().unwrap();
    let path = folder.path().join("empty.flac");
    io::write(&path, &[], 8_000).unwrap();
    let mut reader = flac_codec::decode::FlacSampleReader::open(path).unwrap();
    assert_eq!(reader.read_to_end(&mut Vec::new()).unwrap(), 0);
}

#[test]
fn flac_refuses_what_it_would_spoil() {
    let folder = tempdir().unwrap();
    for spec in [Spec::new(8_000, 1, Float32), Spec::new(8_000, 9, Int16), Spec::new(0, 1, Int16)] {
        let error = Writer::create(folder.path().join("audio.flac"), spec).unwrap_err();
        assert!(matches!(error.cause, Cause::NotForFlac(_)), "{error}");
    }
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);
    let (pipe, spec) = (Output::stream(Vec::new(), "pipe"), Spec::new(8_000, 1, Int16));
    let error = Writer::new(pipe, Format::Flac, spec, &Metadata::default()).unwrap_err();
    assert!(matches!(error.cause, Cause::Unpipeable(_)), "{error}");
}

#[cfg(unix)]
#[test]
fn a_dangling_link_is_followed_and_a_loop_is_refused() {
    let folder = tempdir().unwrap();
    let [link, looped] = ["link.wav", "loop.wav"].map(|name| folder.path().join(name));
    std::os::unix::fs::symlink("new/audio.wav", &link).unwrap();
    std::os::unix::fs::symlink("loop.wav", &looped).unwrap();
    io::write(&link, &[0.5], 8_000).unwrap();
    assert_eq!(io::read(folder.path().join("new/audio.wav")).unwrap().mono(), [0.5]);
    assert!(io::write(&looped, &[0.5], 8_000).is_err());
    assert!(link.is_symlink() && looped.is_symlink());
}

#[test]
fn impossible_specs_and_ragged_blocks_are_errors() {
    let start = |rate, count| Writer::to_stream(Vec::new(), "pipe", Spec::new(rate, count, Int16));
    for (rate, channels) in [(0, 1), (8_000, 0), (8_000, 70_000), (u32::MAX, 2)] {
        assert!(matches!(start(rate, channels).unwrap_err().cause, Cause::Unwritable { .. }));
    }
    for block in [vec![vec![0.0]], vec![vec![0.0], vec![]]] {
        let error = start(8_000, 2).unwrap().write(&block).unwrap_err();
        assert!(matches!(error.cause, Cause::Mismatch { .. }), "{error}");
    }
}

#[cfg(unix)]
#[test]
fn permissions_are_the_usual_ones_and_links_are_followed() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let folder = tempdir().unwrap();
    let [plain, audio, link] = ["plain", "audio.wav", "link.wav"].map(|n| folder.path().join(n));
    let mode = |path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    fs::write(&plain, "").unwrap();
    io::write(&audio, &[0.0], 8_000).unwrap();
    assert_eq!(mode(&audio), mode(&plain));

    fs::set_permissions(&audio, fs::Permissions::from_mode(0o640)).unwrap();
    symlink(&audio, &link).unwrap();
    io::write(&link, &[0.5, 0.25], 8_000).unwrap();
    assert_eq!((mode(&audio), io::read(&audio).unwrap().mono()), (0o640, vec![0.5, 0.25]));
    assert!(link.is_symlink());
}

#[test]
fn flac_refuses_32_bit_integers() {
    let directory = tempdir().unwrap();
    let outcome = Writer::create(directory.path().join("a.flac"), Spec::new(8_000, 1, Int32));
    assert!(
        matches!(outcome.unwrap_err().cause, Cause::NotForFlac(what) if what.contains("32-bit"))
    );
}

#[cfg(target_os = "linux")]
#[test]
fn an_unnamed_file_has_no_directory_entry_until_it_replaces_the_old_one() {
    use std::os::unix::fs::PermissionsExt;

    let directory = tempdir().unwrap();
    let path = directory.path().join("audio.wav");
    fs::write(&path, "old").unwrap();
    fs::set_permissions(&path, fs::Permissions::from_mode(0o640)).unwrap();
    let get_state =
        || (directory.path().read_dir().unwrap().count(), fs::read_to_string(&path).unwrap());
    let mut output = Output::unnamed_file(&path).unwrap();
    output.write(b"new").unwrap();
    assert_eq!(get_state(), (1, "old".into()));
    output.finish().unwrap();
    assert_eq!(get_state(), (1, "new".into()));
    assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o640);
}
