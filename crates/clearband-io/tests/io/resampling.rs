use std::f64::consts::TAU;

use clearband_fixtures::snr_db;
use clearband_io::resample;

#[test]
fn a_tone_keeps_its_length_level_and_phase() {
    let second = |rate: u32| -> Vec<f32> {
        (0..rate).map(|n| (TAU * 997.0 * f64::from(n) / f64::from(rate)).sin() as f32).collect()
    };
    for (from, to) in [(44_100, 16_000), (8_000, 48_000), (192_000, 8_000), (16_000, 11_025)] {
        let (resampled, expected) = (resample(&second(from), from, to).unwrap(), second(to));
        assert_eq!(resampled.len(), expected.len());
        let snr = snr_db(&expected[500..7_500], &resampled[500..7_500]);
        assert!(snr > 60.0, "{from} to {to} Hz: {snr} dB");
    }
}

#[test]
fn tiny_clips_pass_and_absurd_rates_do_not() {
    assert_eq!(resample(&[], 8_000, 16_000).unwrap().len(), 0);
    assert_eq!(resample(&[0.5], 8_000, 16_000).unwrap().len(), 2);
    assert!(resample(&[0.5], 0, 16_000).is_err());
    assert!(resample(&[0.5], 16_000, u32::MAX).is_err());
}
