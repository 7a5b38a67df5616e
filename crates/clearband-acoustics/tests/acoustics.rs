//! The sounds and what happens to them, against closed forms.

use std::f32::consts::TAU;

use clearband_acoustics::*;

fn tone(hz: f32, len: usize) -> Vec<f32> {
    (0..len).map(|n| (TAU * (hz * n as f32 / RATE as f32).fract()).sin()).collect()
}

fn db(samples: &[f32], reference: &[f32]) -> f32 {
    10.0 * (mean_square(samples) / mean_square(reference)).log10()
}

#[test]
fn a_filter_gives_a_tone_the_gain_of_its_response() {
    let mut simulator = Simulator::new(Random::new(0));
    let cases = [
        (Response::band_pass(500.0, 4_000.0, 8.0), 500.0, -3.01),
        (Response::band_pass(500.0, 4_000.0, 8.0), 250.0, -48.16),
        (Response::resonance(1_000.0, 3.0, 12.0), 1_000.0, 12.0),
        (Response::tilt(10.0, -6.0), 2_560.0, -48.0),
    ];
    for (response, hz, expected) in cases {
        let mut samples = tone(hz, 25_600);
        simulator.filter(&mut samples, &response);
        let measured = db(&samples[8_000..16_000], &tone(hz, 8_000));
        assert!((measured - expected).abs() < 0.1, "{measured} dB at {hz} Hz");
    }
}

#[test]
fn a_room_has_its_direct_share_and_its_decay() {
    let mut response = vec![0.0; RATE];
    response[0] = 1.0;
    Simulator::new(Random::new(1))
        .reverberate(&mut response, Room { decay_seconds: 0.6, direct_db: 6.0 });
    let energy = |samples: &[f32]| 10.0 * samples.iter().map(|x| x * x).sum::<f32>().log10();
    assert!((energy(&response[..1]) - energy(&response[1..]) - 6.0).abs() < 0.1);
    assert!((energy(&response[800..3_200]) - energy(&response[4_000..6_400]) - 20.0).abs() < 1.5);
}

#[test]
fn replaying_faster_raises_the_pitch() {
    let mut faster =
        Simulator::new(Random::new(0)).perturb_speed(16_384, 1.25, |_, len| tone(400.0, len));
    normalize(&mut faster);
    let expected = tone(500.0, 16_384);
    assert!(faster.iter().zip(expected).all(|(x, y)| (x - y * 2f32.sqrt()).abs() < 0.01));
}

#[test]
fn mu_law_leaves_noise_38_db_down_and_mixing_keeps_its_snr() {
    let original = tone(997.0, RATE);
    let (mut coded, mut noisy) = (original.clone(), original.clone());
    mu_law(&mut coded, 3.0);
    add_at_snr(&mut noisy, &tone(300.0, RATE), 17.0);
    for (mut error, expected, tolerance) in [(coded, -38.0, 1.5), (noisy, -17.0, 0.01)] {
        add_scaled(&mut error, &original, -1.0);
        assert!((db(&error, &original) - expected).abs() < tolerance, "{}", db(&error, &original));
    }
}

#[test]
fn every_sound_has_unit_power_and_follows_from_its_seed() {
    let sounds = [
        Simulator::coloured_noise,
        Simulator::impacts,
        Simulator::tones,
        Simulator::held_vowel,
        Simulator::drone,
        Simulator::whine,
        Simulator::ensemble,
        Simulator::laughter,
        Simulator::sighs,
    ];
    for (seed, len) in (0..40).zip([0, 1, 700, 2 * RATE].into_iter().cycle()) {
        for (index, sound) in sounds.into_iter().enumerate() {
            let [first, second] =
                [(); 2].map(|()| sound(&mut Simulator::new(Random::new(seed)), len));
            assert!(first == second && first.len() == len);
            // A shorter clip may end before the sound's first event.
            let min_power = if len < RATE { 0.0 } else { 0.999 };
            let power = mean_square(&first);
            assert!((min_power..1.001).contains(&power), "sound {index}, seed {seed}: {power}");
        }
    }
}

#[test]
fn convolution_is_linear_and_not_circular() {
    let mut samples = vec![0.0; 1_024];
    (samples[0], samples[1_023]) = (1.0, 2.0);
    Simulator::new(Random::new(0)).convolve(&mut samples, &[0.5, 0.0, -0.25]);
    let mut expected = vec![0.0; 1_024];
    (expected[0], expected[2], expected[1_023]) = (0.5, -0.25, 1.0);
    assert!(samples.iter().zip(expected).all(|(x, y)| (x - y).abs() < 1e-5));
}

/// The RT60 that the level's fall from 50-100 ms to 100-150 ms implies.
fn measure_decay_seconds(response: &ImpulseResponse) -> f32 {
    60.0 * 0.05 / db(&response.samples()[800..1_600], &response.samples()[1_600..2_400])
}

#[test]
fn the_early_target_keeps_10_ms_and_then_decays_in_150_ms() {
    let room = Room { decay_seconds: 0.8, direct_db: 0.0 };
    let response = ImpulseResponse::generate(&mut Random::new(2), room);
    let early = response.remove_late_reverberation();
    assert_eq!(early.samples()[..160], response.samples()[..160]);
    assert!((measure_decay_seconds(&early) - 0.15).abs() < 0.02);
}

#[test]
fn a_measured_response_is_aligned_and_fitted_to_a_room() {
    let room = Room { decay_seconds: 1.5, direct_db: 3.0 };
    let response = ImpulseResponse::generate(&mut Random::new(3), room);
    let recording = [&[0.0; 500], response.samples()];
    let measured = ImpulseResponse::from_recording(&recording.concat()).unwrap();
    let fitted = measured.fit_to(Room { decay_seconds: 0.3, direct_db: 0.0 });
    assert!((fitted.samples()[0].powi(2) - 0.5).abs() < 1e-3);
    assert!((measure_decay_seconds(&fitted) - 0.3).abs() < 0.05);
    assert!(ImpulseResponse::from_recording(&[1.0, 0.0].map(|x| [x; 30]).concat()).is_none());
}

#[test]
fn a_reflection_gives_peaks_and_notches_at_the_reciprocal_of_its_delay() {
    let comb = Response::comb(0.002, 0.5);
    for (hz, expected) in [(250.0, 0.5), (500.0, 1.5), (750.0, 0.5), (7_500.0, 1.5)] {
        assert!((comb.at(hz) - expected).abs() < 1e-3, "{hz} Hz");
    }
}

#[test]
fn a_whisper_keeps_the_formant_and_the_timing_but_not_the_pitch() {
    const PERIOD: usize = 100;
    let mut simulator = Simulator::new(Random::new(4));
    let is_pulse = |index: usize| index < RATE && index.is_multiple_of(PERIOD);
    let mut vowel = Vec::from_iter((0..2 * RATE).map(|index| f32::from(is_pulse(index))));
    simulator.filter(&mut vowel, &Response::resonance(2_000.0, 4.0, 30.0));
    let whisper = simulator.whisper(&vowel);
    let autocorrelate = |samples: &[f32], lag: usize| {
        let products = samples.iter().zip(&samples[lag..]).map(|(x, y)| x * y);
        products.sum::<f32>() / mean_square(samples) / samples.len() as f32
    };
    assert!(autocorrelate(&vowel, PERIOD) > 0.9 && autocorrelate(&whisper, PERIOD).abs() < 0.2);
    // Half a period of the formant is 4 samples.
    assert!(autocorrelate(&whisper, 4) < -0.4);
    assert!(db(&whisper[RATE + 1_000..2 * RATE - 1_000], &whisper[..RATE]) < -40.0);
}

#[test]
fn the_snr_estimate_compares_the_mean_with_the_pauses() {
    let mut samples = Simulator::new(Random::new(5)).white_noise(4 * RATE);
    samples[..2 * RATE].iter_mut().for_each(|sample| *sample *= amplitude(-33.0));
    samples.resize(8 * RATE, 0.0);
    assert!((estimate_snr_db(&samples) - 30.0).abs() < 1.0);
    assert_eq!(estimate_snr_db(&[]), 0.0);
}
