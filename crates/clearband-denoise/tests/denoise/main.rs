//! What every method must do, whatever it is given.

use approx::assert_abs_diff_eq;
use clearband_core::simd::{at_every_level, dot};
use clearband_core::{Error, SAMPLE_RATES};
use clearband_denoise::{Config, Denoiser, Method, NoiseTracking};
use clearband_fixtures::*;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const SECOND: usize = RATE as usize;

fn denoiser(method: Method, rate: u32) -> Denoiser {
    Denoiser::new(rate, &Config { method, ..Config::default() }).unwrap()
}

/// Runs `check` on each method's denoiser, and names the method if it fails.
fn for_each_method(check: impl Fn(&Denoiser)) {
    for &method in Method::ALL {
        println!("{method:?}");
        check(&denoiser(method, RATE));
    }
}

fn noisy(clean: &[f32], snr_db: f32) -> Vec<f32> {
    mix(clean, &white_noise(clean.len(), 1), snr_db)
}

/// In white noise at 10 dB, which differs with the `seed`.
fn in_noise(clean: &[f32], seed: u64) -> Vec<f32> {
    mix(clean, &white_noise(clean.len(), seed), 10.0)
}

fn interleaved(planes: &[Vec<f32>]) -> Vec<f32> {
    (0..planes[0].len()).flat_map(|n| planes.iter().map(move |plane| plane[n])).collect()
}

fn planes<const N: usize>(samples: &[f32]) -> [Vec<f32>; N] {
    std::array::from_fn(|channel| samples[channel..].iter().step_by(N).copied().collect())
}

/// What a stream gives, with its delay removed.
fn live(denoiser: &Denoiser, noisy: &[f32]) -> Vec<f32> {
    let (mut recording, mut clean) = (denoiser.live_recording(), Vec::new());
    recording.push(noisy, &mut clean).unwrap();
    recording.finish(&mut clean).unwrap();
    clean
}

fn both_tiers(denoiser: &Denoiser, noisy: &[f32]) -> [Vec<f32>; 2] {
    [denoiser.clip(noisy).unwrap(), live(denoiser, noisy)]
}

fn level_db(samples: &[f32], reference: &[f32]) -> f32 {
    10.0 * (mean_square(samples) / mean_square(reference)).log10()
}

macro_rules! assert_over {
    ($value:expr, $least:expr) => {{
        let (value, least) = ($value, $least);
        assert!(value > least, "{} is {value}, not over {least}", stringify!($value));
    }};
}

mod bad_input;
mod chunks;
mod edited_audio;
mod gate;
mod interleaved;
mod length_and_delay;
mod model;
mod model_files;
mod network;
mod noise_estimate;
mod odd_signals;
mod own_stages;
mod rates;
mod steady_sounds;
mod stereo_image;
mod strength;
mod voices;

#[test]
fn the_result_scales_with_the_input() {
    let input = noisy(&speech()[..64_000], 5.0);
    for_each_method(|denoiser| {
        let expected = denoiser.clip(&input).unwrap();
        for gain in [1e-6, 0.3, 32_767.0, 2e9] {
            let scaled: Vec<f32> = input.iter().map(|x| x * gain).collect();
            let output: Vec<f32> =
                denoiser.clip(&scaled).unwrap().iter().map(|x| x / gain).collect();
            assert_over!(snr_db(&expected, &output), 55.0);
        }
    });
}

#[test]
fn every_instruction_set_gives_the_same_result() {
    let input = noisy(&speech()[..32_000], 5.0);
    for_each_method(|denoiser| {
        let expected = denoiser.clip(&input).unwrap();
        at_every_level(|| assert_over!(snr_db(&expected, &denoiser.clip(&input).unwrap()), 55.0));
    });
}
