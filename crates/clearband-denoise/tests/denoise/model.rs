//! What only the `model` method does.

use clearband_denoise::{Prior, PriorClip, PriorConfig, SpeechModel};

use super::*;

#[test]
fn it_beats_the_other_methods_without_a_network_in_every_steady_noise() {
    let clean = speech();
    for noise in [white_noise, pink_noise, hum, rumble].map(|noise| noise(clean.len(), 1)) {
        let noisy = mix(&clean, &noise, 5.0);
        let ours = si_sdr_db(&clean, &denoiser(Method::Model, RATE).clip(&noisy).unwrap());
        for &method in
            Method::ALL.iter().filter(|method| ![Method::Network, Method::Model].contains(method))
        {
            assert_over!(ours, si_sdr_db(&clean, &denoiser(method, RATE).clip(&noisy).unwrap()));
        }
    }
}

#[test]
fn noise_that_swells_is_followed() {
    let clean = speech();
    let swell = |n: usize| 10f32.powf(0.3 * (n as f32 / SECOND as f32 * 2.0).sin());
    let noise: Vec<f32> =
        white_noise(clean.len(), 1).iter().enumerate().map(|(n, x)| x * swell(n)).collect();
    assert_over!(
        snr_db(&clean, &live(&denoiser(Method::Model, RATE), &mix(&clean, &noise, 5.0))),
        11.0
    );
}

#[test]
fn the_speech_probability_tells_speech_from_noise_and_silence() {
    let clean = [speech(), vec![0.0; 5 * SECOND]].concat();
    let mut noisy = noisy(&clean, 10.0);
    noisy[clean.len() - SECOND..].fill(0.0);
    let (mut frames, mut output) = (denoiser(Method::Model, RATE).frames(), [0.0; 256]);
    let (mut in_speech, mut in_noise) = (Vec::new(), Vec::new());
    for (i, (hop, clean_hop)) in noisy.chunks_exact(256).zip(clean.chunks(256)).enumerate() {
        frames.process(hop, &mut output).unwrap();
        let probability = frames.report().details.speech_probability.unwrap();
        assert!((0.0..=1.0).contains(&probability));
        if level_db(clean_hop, &clean) > -10.0 {
            in_speech.push(f32::from(probability > 0.5));
        } else if i * 256 > clean.len() - 9 * SECOND / 2 {
            in_noise.push(f32::from(probability < 0.5));
        }
    }
    assert_over!(mean_square(&in_speech), 0.95);
    assert_over!(mean_square(&in_noise), 0.99);
}

#[test]
fn the_latency_is_32_ms_or_20_if_asked() {
    let clean = speech();
    for (frame_seconds, latency) in [(None, 1_536), (Some(0.02), 960)] {
        let config = Config { method: Method::Model, frame_seconds, ..Config::default() };
        assert_eq!(Denoiser::new(48_000, &config).unwrap().stream().latency(), latency);
        assert_over!(
            snr_db(&clean, &live(&Denoiser::new(RATE, &config).unwrap(), &noisy(&clean, 5.0))),
            11.0
        );
    }
}

#[test]
fn a_prior_of_ones_own_is_trained_saved_and_used() {
    let clips: Vec<PriorClip> =
        voices()[1].clips.iter().map(|clip| PriorClip::new(clip, RATE).unwrap()).collect();
    let own =
        SpeechModel::Prior(Prior::train(&clips, &PriorConfig { components: 8, seed: 1 }).unwrap());
    assert_eq!(SpeechModel::from_bytes(&own.to_bytes()).as_ref(), Ok(&own));

    let (clean, config) = (speech(), Config { model: Some(own), ..Config::default() });
    let output = Denoiser::new(RATE, &config).unwrap().clip(&noisy(&clean, 5.0)).unwrap();
    assert_over!(snr_db(&clean, &output), 11.0);
    assert!(output != denoiser(Method::Model, RATE).clip(&noisy(&clean, 5.0)).unwrap());
    let refused = Denoiser::new(RATE, &Config { method: Method::Klt, ..config });
    assert!(matches!(refused, Err(Error::Unsupported { .. })));
}

#[test]
fn a_prior_needs_enough_wide_band_speech() {
    let train = |clip: &[f32]| {
        Prior::train(&[PriorClip::new(clip, RATE).unwrap()], &PriorConfig::default())
    };
    for silence in [&[][..], &[0.0; 400_000]] {
        assert_eq!(
            train(silence),
            Err(Error::TooLittleSpeech { found_seconds: 0.0, needed_seconds: 16.0 })
        );
    }
    assert!(matches!(
        train(&speech()),
        Err(Error::TooLittleSpeech { found_seconds: 5.0..12.0, .. })
    ));
    assert!(matches!(PriorClip::new(&speech(), 8_000), Err(Error::OutOfRange { .. })));
}
