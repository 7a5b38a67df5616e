//! Fans and buzzes are noise, and a held vowel is not.

use std::f32::consts::TAU;

use clearband_core::simd::sum;

use super::*;

/// A sawtooth's harmonics up to 4 kHz, whose pitch swings by this share at 5.5 Hz, over faint noise.
fn harmonics(seconds: usize, hz: f32, vibrato: f32) -> Vec<f32> {
    let mut turn = 0.0_f32;
    let sample = |n: usize| {
        let swing = vibrato * (TAU * 5.5 * n as f32 / RATE as f32).sin();
        turn = (turn + hz * (1.0 + swing) / RATE as f32).fract();
        (1..(4_000.0 / hz) as u16).map(f32::from).map(|k| (TAU * k * turn).sin() / k).sum()
    };
    noisy(&Vec::from_iter((0..seconds * SECOND).map(sample)), 30.0)
}

fn faint_noise(len: usize) -> Vec<f32> {
    white_noise(len, 2).iter().map(|x| x * 0.003).collect()
}

#[test]
fn a_vowel_that_opens_a_clip_is_not_surveyed_as_noise() {
    let first = ..5 * SECOND / 4;
    for vowel in [harmonics(4, 120.0, 0.03), harmonics(4, 220.0, 0.02)] {
        for_each_method(|denoiser| {
            assert_over!(level_db(&denoiser.clip(&vowel).unwrap()[first], &vowel[first]), -1.0);
        });
    }
}

#[test]
fn a_buzz_that_opens_a_clip_is() {
    for buzz in [harmonics(4, 120.0, 0.0), hum(4 * SECOND, 1)] {
        for_each_method(|denoiser| {
            let (mut frames, hop_len) = (denoiser.frames(), denoiser.framing().hop_len());
            frames.look_ahead(&buzz[..3 * SECOND]).unwrap();
            for hop in buzz[..SECOND / 10].chunks_exact(hop_len) {
                frames.process(hop, &mut hop.to_vec()).unwrap();
            }
            let report = frames.report();
            assert_over!(sum(report.noise), 0.5 * sum(report.power));
        });
    }
}

#[test]
fn a_vowel_that_starts_is_not_taken_for_a_fan() {
    let (lead, first) = (faint_noise(SECOND / 2), ..3 * SECOND / 2);
    for vowel in [harmonics(3, 120.0, 0.03), harmonics(3, 220.0, 0.02)] {
        for_each_method(|denoiser| {
            let profiled = denoiser.clone().with_noise_profile(&lead).unwrap();
            let input = [&lead[..], &vowel].concat();
            for output in both_tiers(denoiser, &input) {
                assert_over!(level_db(&output[lead.len()..][first], &vowel[first]), -1.0);
            }
            assert_over!(level_db(&profiled.clip(&input).unwrap(), &input), -1.0);
        });
    }
}

#[test]
fn a_fan_that_switches_on_is_turned_down_in_0_6_s() {
    let (quiet, soon) = (faint_noise(4 * SECOND + 700), 6 * SECOND / 10..SECOND);
    for fan in [white_noise(SECOND, 1), pink_noise(SECOND, 1)] {
        for_each_method(|denoiser| {
            let down = |output: &[f32]| -level_db(&output[soon.clone()], &fan[soon.clone()]);
            for output in both_tiers(denoiser, &[&quiet[..], &fan].concat()) {
                assert_over!(down(&output[quiet.len()..]), 8.0);
            }
        });
    }
}

#[test]
fn so_is_a_rumble_unless_the_frames_are_short() {
    let (quiet, soon) = (faint_noise(4 * SECOND), 6 * SECOND / 10..SECOND);
    let rumble = rumble(SECOND, 1);
    // In the short, unwindowed frames of `klt`, a rumble's leakage is like a voice's.
    for &method in Method::ALL.iter().filter(|&&method| method != Method::Klt) {
        let output = live(&denoiser(method, RATE), &[&quiet[..], &rumble].concat());
        assert_over!(-level_db(&output[quiet.len()..][soon.clone()], &rumble[soon.clone()]), 6.0);
    }
}

#[test]
fn speech_after_a_fan_has_stopped_is_left_alone() {
    let clean = speech();
    let input = [&noisy(&clean, 0.0)[..4 * SECOND], &noisy(&clean, 40.0)].concat();
    for_each_method(|denoiser| {
        assert_over!(snr_db(&clean, &live(denoiser, &input)[4 * SECOND..]), 25.0);
    });
}
