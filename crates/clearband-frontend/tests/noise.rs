//! The noise estimators on noise of a known level.

use clearband_core::simd::at_every_level;
use clearband_fixtures::{mean_square, speech, white_noise};
use clearband_frontend::*;

fn stft() -> Stft {
    Stft::new(Framing::new(16_000, 0.032, 0.016).unwrap(), Window::SqrtHann)
}

fn estimators() -> [Box<dyn NoiseEstimator>; 2] {
    let framing = stft().framing();
    [Box::new(PresenceTracker::new(framing)), Box::new(PauseAverage::new(framing))]
}

fn mean_db(power: &[f32]) -> f32 {
    power.iter().map(|power| 10.0 * power.log10()).sum::<f32>() / power.len() as f32
}

/// The estimate's level after each frame.
fn track_db(estimator: &mut dyn NoiseEstimator, audio: &[f32]) -> Vec<f32> {
    let (mut noise, mut track) = ([0.0; 257], Vec::new());
    let follow =
        |power: &[f32]| estimator.update(power, &mut noise).map(|()| track.push(mean_db(&noise)));
    stft().for_each_power(audio, follow).unwrap();
    track
}

/// Speech 10 dB over noise of 0 dB.
fn noisy_speech() -> Vec<f32> {
    let speech = speech();
    let scale = (10.0 / mean_square(&speech)).sqrt();
    white_noise(speech.len(), 1).iter().zip(&speech).map(|(noise, x)| noise + scale * x).collect()
}

#[test]
fn the_noise_under_speech_is_found_within_2_db() {
    at_every_level(|| {
        for mut estimator in estimators() {
            let track = track_db(&mut *estimator, &noisy_speech());
            let worst = track[60..].iter().fold(0.0, |worst, db| db.abs().max(worst));
            assert!(worst < 2.0, "{worst} dB");
        }
    });
}

#[test]
fn a_rise_of_30_db_and_the_fall_back_are_followed() {
    let quiet = white_noise(80_000, 2);
    let loud: Vec<f32> = quiet.iter().map(|x| x * 1000f32.sqrt()).collect();
    for mut estimator in estimators() {
        let steady = track_db(&mut *estimator, &quiet).pop().unwrap();
        let risen = track_db(&mut *estimator, &loud).pop().unwrap();
        assert!((risen - steady - 30.0).abs() < 1.0, "{risen} dB");
        let fallen = track_db(&mut *estimator, &quiet)[160];
        assert!((fallen - steady).abs() < 1.0, "{fallen} dB against {steady}");
    }
}

#[test]
fn digital_silence_leaves_the_estimate_alone_and_reset_forgets_it() {
    for mut estimator in estimators() {
        let first = track_db(&mut *estimator, &noisy_speech());
        assert_eq!(track_db(&mut *estimator, &[0.0; 160_000]).last(), first.last());
        estimator.reset();
        assert_eq!(track_db(&mut *estimator, &noisy_speech()), first);
    }
}

#[test]
fn a_survey_that_starts_inside_a_word_finds_the_noise() {
    let mut survey = NoiseSurvey::new(stft().framing());
    assert_eq!(survey.noise(), None);
    stft().for_each_power(&noisy_speech()[9_000..57_000], |power| survey.add(power)).unwrap();
    assert!(mean_db(survey.noise().unwrap()).abs() < 1.5);
}

#[test]
fn a_profile_needs_sound() {
    for clip in [&[][..], &[0.5; 100], &[0.0; 16_000], &[f32::NAN; 16_000]] {
        let refused = NoiseProfile::learn(&stft(), clip).unwrap_err();
        assert_eq!(refused, Error::NoNoise { needed_seconds: 0.032 });
    }
}
