//! Signals that are not speech, and samples that are not numbers.

use super::*;

#[test]
fn output_is_finite_normal_and_no_louder() {
    let tone = tone(SECOND * 3, 440.0, RATE);
    let fading = tone.iter().enumerate().map(|(n, x)| x * (-(n as f32) / 400.0).exp());
    let signals = [
        vec![0.0; SECOND],
        vec![1.0; SECOND * 3],
        vec![1e-40; SECOND],
        vec![f32::MAX; SECOND],
        tone.iter().map(|x| x.signum()).collect(),
        tone.iter().map(|x| x * 9e11).collect(),
        fading.chain([0.0; SECOND]).collect(),
        tone,
    ];
    for_each_method(|denoiser| {
        for signal in &signals {
            for output in both_tiers(denoiser, signal) {
                assert!(output.iter().all(|&x| x == 0.0 || x.is_normal()));
                assert!(mean_square(&output) <= 1.01 * mean_square(signal));
            }
        }
    });
}

#[test]
fn a_nan_or_an_infinity_counts_as_one_silent_sample() {
    let mut input = noisy(&speech()[..32_000], 5.0);
    for_each_method(|denoiser| {
        let with = |sample: f32| {
            let mut input = input.clone();
            input[9_000] = sample;
            denoiser.clip(&input).unwrap()
        };
        let expected = with(0.0);
        assert!([f32::NAN, f32::INFINITY, f32::MIN].iter().all(|&odd| with(odd) == expected));
    });
    input.fill(f32::NAN);
    assert_abs_diff_eq!(clearband_denoise::denoise(&input, RATE).unwrap()[..], [0.0; 32_000]);
}

#[test]
fn a_dc_offset_passes_and_does_not_harm_the_speech() {
    let (clean, input) = (speech(), noisy(&speech(), 5.0));
    let shift = |x: &[f32], offset: f32| Vec::from_iter(x.iter().map(|x| x + offset));
    for_each_method(|denoiser| {
        let shifted = shift(&denoiser.clip(&shift(&input, 0.3)).unwrap(), -0.3);
        assert_over!(
            snr_db(&clean, &shifted),
            snr_db(&clean, &denoiser.clip(&input).unwrap()) - 0.2
        );
    });
}

#[test]
fn a_click_is_not_smeared() {
    let mut input: Vec<f32> = white_noise(3 * SECOND, 1).iter().map(|x| x * 1e-3).collect();
    input[40_000] = 1.0;
    for &method in Method::ALL {
        // The network takes the click's treble away, and what is left is a millisecond wide.
        let end = if method == Method::Network { 40_000 - 16 } else { 40_000 };
        let output = denoiser(method, RATE).clip(&input).unwrap();
        assert!(output[39_000..end].iter().all(|before| before.abs() < 0.02), "{method:?}");
    }
}
