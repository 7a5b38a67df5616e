//! Channels with one voice share a gain, and others do not.

use clearband_denoise::Stream;

use super::*;

fn scaled(samples: &[f32], gain: f32) -> Vec<f32> {
    samples.iter().map(|sample| sample * gain).collect()
}

/// The `voices`, each in a noise of its own that is `snr_db` under the first.
fn in_equal_noise<const N: usize>(voices: [&[f32]; N], snr_db: f32) -> [Vec<f32>; N] {
    let level = (mean_square(voices[0]) / 10_f32.powf(snr_db / 10.0)).sqrt();
    std::array::from_fn(|channel| {
        let noise = pink_noise(voices[0].len(), channel as u64);
        voices[channel].iter().zip(noise).map(|(voice, noise)| voice + level * noise).collect()
    })
}

fn cleaned<const N: usize>(denoiser: &Denoiser, noisy: &[Vec<f32>; N]) -> [Vec<f32>; N] {
    let mut samples = interleaved(noisy);
    denoiser.interleaved_clip(&mut samples, N).unwrap();
    planes(&samples)
}

/// How much of `voice` is in `samples`.
fn voice_db(voice: &[f32], samples: &[f32]) -> f32 {
    20.0 * (dot(voice, samples) / dot(voice, voice)).log10()
}

/// For each channel, the first that has had the same gain in the latest frame.
fn groups(stream: &Stream) -> Vec<usize> {
    let first_like = |gain| stream.reports().position(|other| other.gain == gain).unwrap();
    stream.reports().map(|report| first_like(report.gain)).collect()
}

#[test]
fn a_panned_voice_stays_where_it_is() {
    let left = &speech()[..6 * SECOND];
    // Panned by 6 and 12 dB, reaching a second microphone 1 ms later, and in opposite polarity.
    for (gain, delay) in [(0.5, 0), (0.25, 0), (0.5, 16), (-0.5, 0)] {
        let right = scaled(&[&vec![0.0; delay], &left[..left.len() - delay]].concat(), gain);
        let noisy = in_equal_noise([left, &right], 5.0);
        let moved_db = |[a, b]: [Vec<f32>; 2]| (voice_db(left, &a) - voice_db(&right, &b)).abs();
        for_each_method(|denoiser| {
            assert_over!(0.3, moved_db(cleaned(denoiser, &noisy)));
            assert_over!(
                moved_db(noisy.each_ref().map(|alone| denoiser.clip(alone).unwrap())),
                0.3
            );
        });
    }
}

#[test]
fn a_centred_voice_does_not_wobble() {
    let voice = speech();
    let input = interleaved(&in_equal_noise([&voice, &voice], 5.0));
    for (&method, frame_seconds) in Method::ALL.iter().flat_map(|m| [(m, None), (m, Some(0.01))]) {
        let config = Config { method, frame_seconds, ..Config::default() };
        let mut stream = Denoiser::new(RATE, &config).unwrap().interleaved_stream(2).unwrap();
        let mut samples = input.clone();
        // The voice starts at 0.3 s. From its first word on, through every pause, there is one gain.
        let (first_word, rest) = samples.split_at_mut(2 * SECOND * 6 / 10);
        stream.process_in_place(first_word).unwrap();
        for chunk in rest.chunks_mut(2 * stream.framing().hop_len()) {
            stream.process_in_place(chunk).unwrap();
            assert_eq!(groups(&stream), [0, 0], "{method:?}, {frame_seconds:?}");
        }
    }
}

#[test]
fn each_side_of_a_call_is_cleaned_as_it_would_be_alone() {
    let near = &speech()[..6 * SECOND];
    let far = voices()[1].clips[..2].concat();
    let late_and_loud = scaled(&[&vec![0.0; 3 * SECOND], &far[..3 * SECOND]].concat(), 5.0);
    for (far, snr_db) in [(&far, 0.0), (&far, 15.0), (&late_and_loud, 5.0)] {
        let noisy = [noisy(near, snr_db), mix(far, &rumble(far.len(), 2), snr_db)];
        for_each_method(|denoiser| {
            let together = cleaned(denoiser, &noisy);
            for ((clean, noisy), together) in [near, far].into_iter().zip(&noisy).zip(together) {
                let alone = denoiser.clip(noisy).unwrap();
                let [alone, together] = [alone, together].map(|output| si_sdr_db(clean, &output));
                assert_abs_diff_eq!(together, alone, epsilon = 0.5);
            }
        });
    }
}

#[test]
fn the_link_follows_the_audio_whatever_the_limit() {
    let [one, other] = [0, 1].map(|voice| voices()[voice].clips[..2].concat());
    for limit_db in [6.0, f32::INFINITY] {
        let denoiser = Denoiser::new(RATE, &Config { limit_db, ..Config::default() }).unwrap();
        let mut stream = denoiser.interleaved_stream(2).unwrap();
        for (right, expected) in [(&one, [0, 0]), (&other, [0, 1]), (&one, [0, 0])] {
            stream
                .process_in_place(&mut interleaved(&in_equal_noise([&one, right], 10.0)))
                .unwrap();
            assert_eq!(groups(&stream), expected);
        }
    }
}

#[test]
fn many_channels_fall_into_a_group_for_each_voice() {
    let talkers = [0, 1, 2].map(|voice| voices()[voice].clips[..2].concat());
    let voices: [&[f32]; 48] = std::array::from_fn(|channel| &talkers[channel % 3][..]);
    let mut stream = denoiser(Method::default(), RATE).interleaved_stream(48).unwrap();
    stream.process_in_place(&mut interleaved(&in_equal_noise(voices, 10.0))).unwrap();
    assert_eq!(groups(&stream), [0, 1, 2].repeat(16));
}

#[test]
fn a_dead_or_broken_channel_does_not_touch_its_neighbour() {
    let voice = noisy(&speech()[..2 * SECOND], 5.0);
    for_each_method(|denoiser| {
        for dead in [0.0, f32::NAN, f32::INFINITY] {
            let [left, right] = cleaned(denoiser, &[voice.clone(), vec![dead; voice.len()]]);
            assert!(left == denoiser.clip(&voice).unwrap());
            assert!(right.iter().all(|&sample| sample == 0.0));
        }
    });
}

#[test]
fn a_voice_on_two_channels_alike_is_cleaned_as_in_mono_at_any_level() {
    for level in [1e-6, 1.0, 2e9] {
        let voice = scaled(&noisy(&speech()[..2 * SECOND], 5.0), level);
        for_each_method(|denoiser| {
            let [left, right] = cleaned(denoiser, &[voice.clone(), voice.clone()]);
            assert!(left == right);
            assert_over!(snr_db(&denoiser.clip(&voice).unwrap(), &left), 100.0);
        });
    }
}

#[test]
fn a_noisy_channel_does_not_distort_a_clean_one_with_the_same_voice() {
    let voice = &speech()[..6 * SECOND];
    for (noise, snr_db) in [(white_noise(voice.len(), 1), 0.0), (pink_noise(voice.len(), 2), 10.0)]
    {
        let input = [voice.to_vec(), mix(voice, &noise, snr_db)];
        for_each_method(|denoiser| {
            let [linked, _] = cleaned(denoiser, &input);
            let alone = denoiser.clip(voice).unwrap();
            assert_over!(si_sdr_db(voice, &linked), si_sdr_db(voice, &alone) - 3.0);
        });
    }
}
