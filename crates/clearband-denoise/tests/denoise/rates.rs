//! Any sample rate.

use super::*;

#[test]
fn speech_is_cleaned_at_any_rate() {
    let clean = &speech()[..4 * SECOND];
    let noisy = noisy(clean, 5.0);
    for rate in [8_000, 11_025, 12_345, 22_050, 44_100, 48_000, 96_000, 192_000] {
        let [clean, noisy] = [clean, &noisy].map(|x| resample(x, RATE, rate));
        for &method in Method::ALL {
            println!("{method:?} at {rate} Hz");
            let output = denoiser(method, rate).clip(&noisy).unwrap();
            assert_over!(snr_db(&clean, &output), snr_db(&clean, &noisy) + 3.0);
        }
    }
}

#[test]
fn full_band_audio_keeps_its_top_octaves_while_the_noise_there_goes_down() {
    let top = |x: &[f32]| -> Vec<f32> {
        let low = resample(&resample(x, 48_000, 18_000), 18_000, 48_000);
        x.iter().zip(low).map(|(x, low)| x - low).collect()
    };
    // Moving a copy of the speech up by 14 kHz gives it something to lose up there.
    let speech = resample(&speech()[..5 * SECOND], RATE, 48_000);
    let carrier = tone(speech.len(), 14_000.0, 48_000);
    let clean: Vec<f32> = speech.iter().zip(carrier).map(|(x, c)| x * (1.0 + 0.4 * c)).collect();
    let noisy = noisy(&clean, 10.0);
    for &method in Method::ALL {
        let output = top(&denoiser(method, 48_000).clip(&noisy).unwrap());
        assert_over!(level_db(&output, &top(&clean)), -2.0);
        assert_over!(snr_db(&top(&clean), &output), snr_db(&top(&clean), &top(&noisy)) + 5.0);
    }
}

#[test]
fn a_call_comes_out_as_well_whatever_rate_it_was_saved_at() {
    let call = |x: &[f32]| resample(&telephone(x, RATE), RATE, 8_000);
    let (clean, noisy) = (call(&speech()), call(&noisy(&speech(), 5.0)));
    for method in [Method::Network, Method::Model] {
        let [narrow, wide, full] = [8_000, 16_000, 48_000].map(|rate| {
            let output = denoiser(method, rate).clip(&resample(&noisy, 8_000, rate)).unwrap();
            snr_db(&clean, &resample(&output, rate, 8_000))
        });
        assert_over!(narrow, snr_db(&clean, &noisy) + 5.0);
        assert_over!(wide.min(full), narrow - 0.3);
    }
}
