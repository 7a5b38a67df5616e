//! What must not move the score.

use approx::assert_abs_diff_eq;
use clearband_core::simd::at_every_level;
use clearband_fixtures::{RATE, voices};
use clearband_speaker::Verifier;

use crate::{SECOND, clip, enrolment, noisy, verify};

/// Enrols and verifies the first voice, at a gain each.
fn score(test: &[f32], enrolment_gain: f32, test_gain: f32) -> f32 {
    let scaled = |samples: &[f32], gain: f32| Vec::from_iter(samples.iter().map(|x| x * gain));
    let verifier = Verifier::default();
    let speaker = verifier.enroll(&scaled(&enrolment(&voices()[0]), enrolment_gain), RATE).unwrap();
    verifier.verify(&speaker, &scaled(test, test_gain), RATE).unwrap().score().unwrap()
}

#[test]
fn the_score_does_not_depend_on_gain() {
    for test in [clip(), &noisy(clip(), 6.0)] {
        let expected = score(test, 1.0, 1.0);
        for gain in [1e-5, 0.03, 32_767.0, 2e9] {
            assert_abs_diff_eq!(score(test, 1.0, gain), expected, epsilon = 0.01);
            assert_abs_diff_eq!(score(test, gain, 1.0), expected, epsilon = 0.01);
        }
    }
}

#[test]
fn every_instruction_set_gives_the_same_score() {
    for test in [clip(), &noisy(clip(), 6.0)] {
        let expected = score(test, 1.0, 1.0);
        at_every_level(|| assert_abs_diff_eq!(score(test, 1.0, 1.0), expected, epsilon = 0.01));
    }
}

#[test]
fn digital_silence_and_stray_non_finite_samples_barely_count() {
    let expected = verify(clip()).score().unwrap();
    let mut samples = [&[0.0; 4 * SECOND], clip(), &[0.0; 4 * SECOND]].concat();
    (samples[5 * SECOND], samples[6 * SECOND]) = (f32::NAN, f32::INFINITY);
    assert_abs_diff_eq!(verify(&samples).score().unwrap(), expected, epsilon = 0.1 * expected);
}
