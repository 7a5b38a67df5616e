//! The content, order and mask of more than two channels.

use std::f32::consts::TAU;

use clearband_fixtures::snr_db;
use clearband_io::Reader;

use crate::support::data;

#[test]
fn every_channel_has_its_tone_at_the_position_in_the_mask() {
    for (name, mask) in [
        ("tones-3.ogg", 0x7),
        ("tones-6.ogg", 0x3f),
        ("tones-8.webm", 0x63f),
        ("tones-7.m4a", 0x13f),
        ("tones-8.m4a", 0xff),
        ("tones-3.oga", 0xb),
    ] {
        let reader = Reader::open(data(name)).unwrap();
        assert_eq!(reader.spec().channel_mask, mask, "{name}");
        let audio = reader.read_to_end().unwrap();
        let sample_rate = audio.sample_rate as f32;
        // Matroska keeps the encoder's padding after the 0.25 s.
        let len = audio.channels[0].len().min(audio.sample_rate as usize / 4);
        for (index, channel) in audio.channels.iter().enumerate() {
            let phase_step = TAU * (60.0 + 20.0 * index as f32) / sample_rate;
            let expected: Vec<_> = (0..len).map(|n| 0.3 * (phase_step * n as f32).sin()).collect();
            let snr = snr_db(&expected, &channel[..len]);
            assert!(snr > 10.0, "{name}, channel {index}: {snr} dB");
        }
    }
}
