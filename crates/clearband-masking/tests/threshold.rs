//! The threshold against what is known of hearing, and against a plain reference.

use approx::assert_relative_eq;
use clearband_core::simd::at_every_level;
use clearband_fixtures::Random;
use clearband_masking::*;

const JOHNSTON: MaskingConfig = MaskingConfig { offsets: Offsets::Johnston, playback_db_spl: None };
/// The bin of 1 kHz, and its band.
const BIN: usize = 32;
const BAND: usize = 8;

fn bands() -> Bands {
    let framing = Framing::new(16_000, 0.032, 0.016).unwrap();
    Bands::from_edges(framing, &CRITICAL_BAND_EDGES_HZ[..22]).unwrap()
}

fn threshold(config: MaskingConfig, power: &[f32]) -> [f32; 21] {
    let mut threshold = [0.0; 21];
    MaskingThreshold::new(bands(), &config).unwrap().threshold(power, &mut threshold).unwrap();
    threshold
}

fn tone() -> [f32; 257] {
    std::array::from_fn(|bin| f32::from(bin == BIN))
}

#[test]
fn a_tone_masks_less_than_noise_of_the_same_power() {
    let (by_tone, by_noise) =
        (threshold(JOHNSTON, &tone()), threshold(JOHNSTON, &[1.0 / 257.0; 257]));
    assert!(by_tone.iter().sum::<f32>() < by_noise.iter().sum::<f32>() / 10.0);
    // Even in the tone's own band, where the noise has a fiftieth of its power.
    assert!(by_tone[BAND] < by_noise[BAND]);
}

#[test]
fn masking_reaches_further_upward_than_downward() {
    for config in [JOHNSTON, MaskingConfig::default()] {
        let threshold = threshold(config, &tone());
        assert!(threshold[BAND + 1] < threshold[BAND]);
        assert!((2..6).all(|distance| threshold[BAND + distance] > threshold[BAND - distance]));
    }
}

#[test]
fn equal_bands_lie_under_their_power_by_virags_table() {
    let table =
        [16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 25, 25, 25, 25, 25, 24, 23, 22, 19, 18, 18];
    let framing = Framing::new(16_000, 0.256, 0.128).unwrap();
    let bands = Bands::from_edges(framing, &CRITICAL_BAND_EDGES_HZ[..22]).unwrap();
    let density: Vec<f32> =
        CRITICAL_BAND_EDGES_HZ[..22].windows(2).map(|e| framing.bin_hz() / (e[1] - e[0])).collect();
    let (mut power, mut threshold) = (vec![0.0; framing.bins()], [0.0; 21]);
    bands.interpolate(&density, &mut power).unwrap();
    let mut model = MaskingThreshold::new(bands, &MaskingConfig::default()).unwrap();
    model.threshold(&power, &mut threshold).unwrap();
    let offsets = threshold.map(|threshold| -10.0 * threshold.log10());
    assert_relative_eq!(offsets[..], table.map(|db| db as f32), epsilon = 0.05);
}

#[test]
fn johnstons_threshold_matches_a_plain_reference() {
    let mut rng = Random::new(1);
    let power: Vec<f32> = (0..257).map(|_| (4.0 * rng.normal()).exp()).collect();
    let mean = |f: fn(f64) -> f64| power.iter().map(|&p| f(f64::from(p))).sum::<f64>() / 257.0;
    let tonality = (10.0 * (mean(f64::log10) - mean(|p| p).log10()) / -60.0).min(1.0);
    let energy =
        |band| bands().weights(band).zip(&power).map(|(w, &p)| f64::from(w * p)).sum::<f64>();
    let expected: Vec<f32> = (0..21)
        .map(|masked| {
            let reach = |masker: usize| {
                let d = f64::from(masked) - masker as f64 + 0.474;
                10f64.powf((15.81 + 7.5 * d - 17.5 * (1.0 + d * d).sqrt()) / 10.0)
            };
            let spread: f64 = (0..21).map(|masker| reach(masker) * energy(masker)).sum();
            let offset = tonality * (15.5 + f64::from(masked)) + (1.0 - tonality) * 5.5;
            (spread / 10f64.powf(offset / 10.0) / (0..21).map(reach).sum::<f64>()) as f32
        })
        .collect();
    at_every_level(|| {
        assert_relative_eq!(threshold(JOHNSTON, &power)[..], expected[..], max_relative = 1e-4);
    });
}

#[test]
fn silence_gives_the_threshold_in_quiet_only_at_a_known_playback_level() {
    let config = MaskingConfig { playback_db_spl: Some(90.0), ..MaskingConfig::default() };
    let in_quiet = threshold(config, &[0.0; 257]);
    // 3.37 dB SPL at 1 kHz; a full-scale sine sums to a quarter of the transform's length.
    assert_relative_eq!(10.0 * (in_quiet[BAND] / 128.0).log10(), 3.37 - 90.0, epsilon = 0.01);
    assert!(in_quiet[16] < in_quiet[BAND] && in_quiet[BAND] < in_quiet[0]);
    assert!(threshold(JOHNSTON, &[0.0; 257]).iter().all(|&power| power < 1e-29));
}

#[test]
fn nan_and_wrong_lengths_are_refused() {
    let config = MaskingConfig { playback_db_spl: Some(f32::NAN), ..JOHNSTON };
    assert!(matches!(MaskingThreshold::new(bands(), &config), Err(Error::OutOfRange { .. })));
    let refused =
        MaskingThreshold::new(bands(), &JOHNSTON).unwrap().threshold(&tone(), &mut [0.0; 3]);
    assert!(matches!(refused, Err(Error::Length { expected: 21, received: 3, .. })));
}
