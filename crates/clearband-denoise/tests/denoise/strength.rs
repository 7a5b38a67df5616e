//! The limit in dB, and clean speech.

use super::*;

#[test]
fn a_limit_of_0_returns_the_very_input() {
    let input = noisy(&speech()[..20_000], 0.0);
    for &method in Method::ALL {
        let config = Config { method, limit_db: 0.0, ..Config::default() };
        assert!(Denoiser::new(RATE, &config).unwrap().clip(&input).unwrap() == input);
    }
}

#[test]
fn the_limit_holds_and_can_change_while_running() {
    let noise = white_noise(2 * SECOND, 1);
    for_each_method(|denoiser| {
        let mut stream = denoiser.stream();
        stream.process_in_place(&mut noise.clone()).unwrap();
        for limit_db in [6.0, 0.0, 3.0] {
            let mut output = noise.clone();
            stream.set_limit_db(limit_db).unwrap();
            stream.process_in_place(&mut output).unwrap();
            let turned_down = -level_db(&output[SECOND..], &noise[SECOND..]);
            assert!((limit_db - 0.8..limit_db + 0.05).contains(&turned_down), "{turned_down}");
        }
    });
}

#[test]
fn a_limit_over_24_db_does_little_more_except_with_the_network() {
    let noise = white_noise(4 * SECOND, 1);
    for &method in Method::ALL {
        let [limited, unlimited] = [24.0, f32::INFINITY].map(|limit_db| {
            let denoiser = Denoiser::new(RATE, &Config { method, limit_db, ..Config::default() });
            -level_db(&live(&denoiser.unwrap(), &noise)[3 * SECOND..], &noise)
        });
        let expected = match method {
            Method::Network => 30.0..40.5,
            Method::Masking | Method::Subtraction => 11.0..14.0,
            _ => limited - 0.01..limited + 5.0,
        };
        assert!(expected.contains(&unlimited), "{method:?}: {limited} and {unlimited} dB");
    }
}

#[test]
fn clean_speech_passes_nearly_untouched() {
    let clean = speech();
    for_each_method(|denoiser| {
        for output in both_tiers(denoiser, &clean) {
            assert_over!(snr_db(&clean, &output), 25.0);
            assert_over!(level_db(&output, &clean), -0.2);
        }
    });
}
