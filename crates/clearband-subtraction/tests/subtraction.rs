//! Equations 5 and 6 against a plain reference, and their control by a known threshold.

use approx::assert_relative_eq;
use clearband_core::simd::at_every_level;
use clearband_fixtures::Random;
use clearband_subtraction::*;

/// Three bands of 40 bins each.
fn bands() -> Bands {
    let framing = Framing::new(16_000, 0.032, 0.016).unwrap();
    Bands::from_edges(framing, &[9.5, 49.5, 89.5, 129.5].map(|bin| bin * 31.25)).unwrap()
}

/// A masking model that is not the usual one: it gives a set threshold.
struct Set(Bands, [f32; 3]);

impl MaskingModel for Set {
    fn bands(&self) -> &Bands {
        &self.0
    }

    fn threshold(&mut self, _speech: &[f32], threshold: &mut [f32]) -> Result<()> {
        threshold.copy_from_slice(&self.1);
        Ok(())
    }
}

fn control(threshold: [f32; 3], mapping: Mapping) -> MaskingControl {
    let config = ControlConfig { mapping, ..ControlConfig::default() };
    MaskingControl::new(Set(bands(), threshold), &config).unwrap()
}

#[test]
fn speech_mask_and_gain_match_a_plain_reference() {
    let mut rng = Random::new(1);
    let [power, noise] =
        [(); 2].map(|()| Vec::from_iter((0..257).map(|_| (2.0 * rng.normal()).exp())));
    at_every_level(|| {
        let mut subtraction = Subtraction::per_bin(257, Factors::default()).unwrap();
        let (mut speech, mut present, mut gain) = ([0.0; 257], [false; 257], [0.0; 257]);
        subtraction.detect(&power, &noise, &mut speech, &mut present).unwrap();
        subtraction.gain(&power, &noise, &mut gain).unwrap();
        for bin in 0..257 {
            let (power, noise) = (f64::from(power[bin]), f64::from(noise[bin]));
            let expected = (power - 3.0 * noise).max(0.001 * noise);
            assert_eq!(present[bin], power - 3.0 * noise > 0.001 * noise);
            assert_relative_eq!(
                f64::from(speech[bin]),
                expected,
                epsilon = 1e-6 * power,
                max_relative = 1e-6
            );
            assert_relative_eq!(
                f64::from(gain[bin]),
                (expected / power).sqrt().min(1.0),
                epsilon = 1e-5
            );
        }
    });
}

#[test]
fn per_band_subtraction_works_on_the_sums() {
    let power: Vec<f32> = (0..257).map(|bin| if bin < 50 { 4.0 } else { 2.0 }).collect();
    let mut subtraction = Subtraction::per_band(bands(), Factors::default()).unwrap();
    let (mut speech, mut present, mut gain) = ([0.0; 3], [false; 3], [0.0; 257]);
    subtraction.detect(&power, &[1.0; 257], &mut speech, &mut present).unwrap();
    subtraction.gain(&power, &[1.0; 257], &mut gain).unwrap();
    assert_relative_eq!(speech[..], [40.0, 0.04, 0.04], max_relative = 1e-5);
    assert_eq!(present, [true, false, false]);
    assert_relative_eq!(gain[30], 0.5, max_relative = 1e-5);
}

#[test]
fn both_mappings_span_the_papers_limits() {
    // The noise sums to 40 in each band.
    let cases = [(Mapping::Audibility, [400.0, 4.0, 0.004]), (Mapping::Linear, [9.0, 5.0, 1.0])];
    at_every_level(|| {
        for (mapping, threshold) in cases {
            let per_bin = Subtraction::per_bin(257, control(threshold, mapping)).unwrap();
            let per_band = Subtraction::per_band(bands(), control(threshold, mapping)).unwrap();
            for (mut subtraction, features) in [(per_bin, [30, 70, 110]), (per_band, [0, 1, 2])] {
                subtraction.gain(&[5.0; 257], &[1.0; 257], &mut [0.0; 257]).unwrap();
                let details = subtraction.details();
                let pick =
                    |values: Option<&[f32]>| features.map(|feature| values.unwrap()[feature]);
                assert_relative_eq!(
                    pick(details.over_subtraction)[..],
                    [1.5, 2.75, 4.0],
                    epsilon = 1e-5
                );
                assert_relative_eq!(
                    pick(details.spectral_floor)[..],
                    [0.001, 0.0105, 0.02],
                    epsilon = 1e-7
                );
                let per_bin = threshold.map(|sum| sum / 40.0);
                assert_relative_eq!(
                    pick(details.masking_threshold)[..],
                    per_bin,
                    max_relative = 1e-5
                );
            }
        }
    });
}

#[test]
fn factors_outside_the_papers_ranges_are_refused_with_their_values() {
    let refused = |over_subtraction, spectral_floor| match Subtraction::per_bin(
        257,
        Factors { over_subtraction, spectral_floor },
    ) {
        Err(Error::OutOfRange { received, .. }) => received,
        other => panic!("{other:?}"),
    };
    assert_eq!([refused(0.5, 0.1), refused(3.0, 0.0), refused(3.0, 1.5)], [0.5, 0.0, 1.5]);
    assert!(refused(f32::NAN, 0.1).is_nan() && refused(3.0, f32::NAN).is_nan());

    let ControlConfig { mildest, strongest, mapping } = ControlConfig::default();
    let swapped = ControlConfig { mildest: strongest, strongest: mildest, mapping };
    assert!(MaskingControl::new(Set(bands(), [1.0; 3]), &swapped).is_err());
}

#[test]
fn wrong_lengths_are_refused() {
    let mut subtraction = Subtraction::per_bin(257, Factors::default()).unwrap();
    let refused = subtraction.gain(&[1.0; 256], &[1.0; 257], &mut [0.0; 257]);
    assert!(matches!(refused, Err(Error::Length { expected: 257, received: 256, .. })));
    assert!(Subtraction::per_bin(129, control([1.0; 3], Mapping::Linear)).is_err());
}

#[test]
fn the_log_spectral_gain_is_within_1_percent_of_its_integral() {
    // E₁(v) is the integral of exp(-v eᵘ) over u > 0.
    let integral = |v: f64| {
        (0..40_000).map(|i| (-v * ((f64::from(i) + 0.5) * 1e-3).exp()).exp() * 1e-3).sum::<f64>()
    };
    for snr in [1e-3_f32, 0.1, 0.5, 1.0, 3.0, 100.0] {
        let ratios = [1e-3_f32, 0.1, 0.5, 1.0, 2.0, 4.0, 9.0, 1e9];
        let wiener = f64::from(snr / (1.0 + snr));
        let expected = ratios
            .map(|ratio| (wiener.ln() + integral(wiener * f64::from(ratio)) / 2.0).min(0.0) as f32);
        at_every_level(|| {
            let mut gain = [snr; 8];
            clearband_core::lanewise!((ratios) -> (gain) { gain = log_spectral_gain(gain, ratios) });
            assert_relative_eq!(gain[..], expected[..], epsilon = 0.01);
        });
    }
}
