//! Opus, beside what libopus makes of it.

use std::io::Cursor;

use clearband_fixtures::{mean_square, snr_db};
use clearband_io::{self as io, Reader};

use crate::support::{bytes_of, data, find_offsets, read_bytes, sweep};

#[test]
fn every_mode_matches_libopus() {
    for (mode, configurations) in [("silk", 0..12), ("hybrid", 12..16), ("celt", 16..32)] {
        let bytes = bytes_of(&format!("{mode}.opus"));
        let mut ogg = ogg::PacketReader::new(Cursor::new(&bytes));
        let mut packets = std::iter::from_fn(|| ogg.read_packet().unwrap()).skip(2);
        assert!(packets.any(|packet| configurations.contains(&(packet.data[0] >> 3))), "{mode}");

        let expected = io::read(data(&format!("{mode}-by-libopus.flac"))).unwrap().channels;
        let decoded = read_bytes(&bytes).unwrap().channels;
        assert_eq!((decoded.len(), decoded[0].len()), (expected.len(), expected[0].len()));
        let snr = snr_db(&expected.concat(), &decoded.concat());
        assert!(snr > 60.0, "{mode}: {snr} dB");
    }
}

#[test]
fn webm_is_aligned_even_as_a_browser_leaves_it() {
    let sweep = sweep(48_000);
    for name in ["sweep.webm", "live.webm"] {
        for audio in [io::read(data(name)), read_bytes(&bytes_of(name))] {
            let audio = audio.expect(name).mono();
            // The last packet's padding stays.
            assert!((sweep.len()..sweep.len() + 960).contains(&audio.len()), "{name}");
            assert!(snr_db(&sweep, &audio[..sweep.len()]) > 20.0, "{name}");
        }
    }
}

#[test]
fn channels_come_in_the_order_of_wav() {
    // Of these six, only the centre has sound.
    for (name, mask) in [("surround.opus", 0x3f), ("discrete.opus", 0)] {
        let reader = Reader::open(data(name)).unwrap();
        assert_eq!(reader.spec().channel_mask, mask, "{name}");
        let channels = reader.read_to_end().unwrap().channels;
        let is_loud: Vec<_> = channels.iter().map(|channel| mean_square(channel) > 0.01).collect();
        assert_eq!(is_loud, [false, false, true, false, false, false], "{name}");
    }
}

#[test]
fn the_headers_gain_is_applied() {
    let mut bytes = bytes_of("sweep.webm");
    let level = |bytes: &[u8]| 10.0 * mean_square(&read_bytes(bytes).unwrap().mono()).log10();
    let before = level(&bytes);
    let head = bytes.windows(8).position(|mark| mark == b"OpusHead").unwrap();
    bytes[head + 16..][..2].copy_from_slice(&(-6 * 256_i16).to_le_bytes());
    assert!((before - level(&bytes) - 6.0).abs() < 0.05);
}

#[test]
fn an_ogg_header_of_version_0_is_little_endian() {
    let mut bytes = bytes_of("sweep.opus");
    let header = find_offsets(&bytes, b"OpusHead")[0];
    bytes[header + 8] = 0;
    crate::fuzz::mend_ogg_checksums(&mut bytes);
    assert_eq!(read_bytes(&bytes).unwrap(), io::read(data("sweep.opus")).unwrap());
}
