//! Output lines up with input.

use super::*;

#[test]
fn a_clip_comes_back_as_long_and_at_lag_0() {
    let clean = &speech()[..48_001];
    for_each_method(|denoiser| {
        for len in [0, 1, 2, 255, 256, 511, 512, 513, 47_999, 48_000] {
            assert_eq!(both_tiers(denoiser, &clean[..len]).map(|out| out.len()), [len; 2]);
        }
        let output = denoiser.clip(&noisy(clean, 15.0)).unwrap();
        let at_lag = |lag: usize| snr_db(&clean[1..48_000], &output[lag..lag + 47_999]);
        assert_over!(at_lag(1), at_lag(0).max(at_lag(2)) + 3.0);
    });
}

#[test]
fn the_first_and_last_samples_of_a_clip_survive() {
    let mut input: Vec<f32> = white_noise(20_000, 1).iter().map(|x| x * 1e-3).collect();
    (input[0], input[19_999]) = (1.0, -1.0);
    for &method in Method::ALL.iter().filter(|&&method| method != Method::Network) {
        let output = denoiser(method, RATE).clip(&input).unwrap();
        assert_over!(output[0].min(-output[19_999]), 0.7);
    }

    // The network removes clicks, so it gets speech that is cut off at two of its peaks.
    let speech = speech();
    let is_peak = |sample: &f32| *sample > 0.3;
    let cut = &speech
        [speech.iter().position(is_peak).unwrap()..=speech.iter().rposition(is_peak).unwrap()];
    let output = denoiser(Method::Network, RATE).clip(cut).unwrap();
    // Each cut is a click too, and a step without its treble is half as high at its edge.
    for end in [0, cut.len() - 1] {
        assert_over!(output[end] / cut[end], 0.45);
    }
    assert_over!(level_db(&output[..128], &cut[..128]), -1.0);
}

#[test]
fn the_stated_latency_is_the_measured_one() {
    for &method in Method::ALL {
        for rate in [8_000, 16_000, 44_100] {
            let mut stream = denoiser(method, rate).stream();
            let (mut click, mut tail) = ([1.0], vec![0.0; stream.latency()]);
            stream.process_in_place(&mut click).unwrap();
            stream.flush(&mut tail).unwrap();
            let loudest = (0..tail.len()).max_by(|&a, &b| tail[a].total_cmp(&tail[b]));
            assert_eq!(loudest.unwrap() + 1, stream.latency());
        }
    }
}
