//! What only the default method does.

use std::f32::consts::TAU;

use clearband_denoise::{SpeechModel, denoise};
use clearband_network::Network;

use super::*;

fn network() -> Denoiser {
    denoiser(Method::Network, RATE)
}

/// Adds a hiss 50 dB under the bundled speech.
fn in_a_quiet_room(sound: &[f32]) -> Vec<f32> {
    let gain = (1e-5 * mean_square(&speech())).sqrt();
    sound.iter().zip(white_noise(sound.len(), 9)).map(|(x, hiss)| x + gain * hiss).collect()
}

/// `noise` at `level_db` against the bundled speech.
fn at_level(noise: &[f32], level_db: f32) -> Vec<f32> {
    let gain = (10f32.powf(level_db / 10.0) * mean_square(&speech()) / mean_square(noise)).sqrt();
    noise.iter().map(|x| x * gain).collect()
}

#[test]
fn it_is_the_default_and_a_model_chooses_its_own_method() {
    let input = noisy(&speech()[..SECOND], 5.0);
    let with = |model| {
        let config = Config { model: Some(model), ..Config::default() };
        Denoiser::new(RATE, &config).unwrap().clip(&input).unwrap()
    };
    let saved = SpeechModel::from_bytes(&Network::default().to_bytes()).unwrap();
    assert!(with(saved) == denoise(&input, RATE).unwrap());
    let prior = SpeechModel::Prior(SpeechModel::general_prior());
    assert!(with(prior) == denoiser(Method::Model, RATE).clip(&input).unwrap());
}

#[test]
fn it_beats_every_other_method_in_sudden_noise() {
    let clean = speech();
    for noise in [typing(clean.len(), 1), siren(clean.len())] {
        let noisy = in_a_quiet_room(&mix(&clean, &noise, 5.0));
        let si_sdr = |method| si_sdr_db(&clean, &denoiser(method, RATE).clip(&noisy).unwrap());
        for &method in &Method::ALL[1..] {
            assert_over!(si_sdr(Method::Network), si_sdr(method) + 2.0);
        }
    }
}

#[test]
fn typing_in_a_pause_goes_down_20_db_and_is_not_speech() {
    let keys = at_level(&typing(4 * SECOND, 2), -8.0);
    let input = in_a_quiet_room(&[speech(), keys].concat());
    let pause = input.len() - 7 * SECOND / 2..;
    for output in both_tiers(&network(), &input) {
        assert_over!(-level_db(&output[pause.clone()], &input[pause.clone()]), 20.0);
    }
    let mut stream = network().stream();
    let flags = input.chunks(256).map(|hop| {
        stream.process_in_place(&mut hop.to_vec()).unwrap();
        f32::from(stream.report().details.speech_probability.unwrap() > 0.5)
    });
    assert_over!(0.02, mean_square(&Vec::from_iter(flags)[pause.start / 256..]));
}

const AH: [f32; 3] = [700.0, 1_200.0, 2_600.0];
const OO: [f32; 3] = [350.0, 800.0, 2_700.0];

/// Five seconds through these `formants` in cascade, with a `vibrato` of that share of the pitch.
fn held_vowel(hz: f32, formants: [f32; 3], vibrato: f32) -> Vec<f32> {
    let height =
        |at: f32| formants.map(|peak| peak * peak / (peak * peak - at * at).hypot(110.0 * at));
    let heights = Vec::from_iter(
        (1..=(4_000.0 / hz) as u8)
            .map(f32::from)
            .map(|k| (k, height(k * hz).iter().product::<f32>() / k)),
    );
    let mut turns = 0.0;
    let sample = |n: usize| {
        turns = (turns
            + hz * (1.0 + vibrato * (TAU * 5.5 * n as f32 / RATE as f32).sin()) / RATE as f32)
            .fract();
        heights.iter().map(|(k, height)| height * (TAU * k * turns).sin()).sum()
    };
    at_level(&Vec::from_iter((0..5 * SECOND).map(sample)), 0.0)
}

#[test]
fn a_held_vowel_stays_within_3_db_even_if_it_opens_the_clip() {
    let pitches = [110.0, 170.0, 200.0, 260.0, 330.0, 440.0, 520.0];
    let vowels = pitches.into_iter().flat_map(|hz| [(hz, AH), (hz, OO)]);
    let sentence = &speech()[..3 * SECOND];
    for ((hz, formants), lead) in vowels.flat_map(|vowel| [(vowel, &[][..]), (vowel, sentence)]) {
        let input = in_a_quiet_room(&[lead, &held_vowel(hz, formants, 0.02)].concat());
        for output in both_tiers(&network(), &input) {
            for (output, input) in
                output[lead.len()..].chunks(SECOND / 2).zip(input[lead.len()..].chunks(SECOND / 2))
            {
                let kept_db = level_db(output, input);
                assert!(kept_db > -3.0, "{formants:?} at {hz} Hz: {kept_db} dB");
            }
        }
    }
}

#[test]
fn the_same_sound_without_a_vibrato_is_a_machine() {
    for (hz, formants) in [(110.0, AH), (200.0, OO), (440.0, AH)] {
        let input = in_a_quiet_room(&[speech(), held_vowel(hz, formants, 0.0)].concat());
        let settled = speech().len() + SECOND..;
        for output in both_tiers(&network(), &input) {
            assert_over!(-level_db(&output[settled.clone()], &input[settled.clone()]), 10.0);
        }
    }
}

#[test]
fn a_fan_that_switches_on_is_down_10_db_within_700_ms() {
    for noise in [white_noise, pink_noise, hum, rumble] {
        let input = in_a_quiet_room(&[speech(), at_level(&noise(3 * SECOND, 1), -10.0)].concat());
        let (output, from) = (live(&network(), &input), speech().len() + 6 * SECOND / 10);
        for (output, input) in
            output[from..].chunks_exact(SECOND / 10).zip(input[from..].chunks(SECOND / 10))
        {
            assert_over!(-level_db(output, input), 10.0);
        }
    }
}

#[test]
fn frame_seconds_sets_the_latency_at_a_small_cost() {
    let (clean, noisy) = (speech(), noisy(&speech(), 5.0));
    let best = snr_db(&clean, &live(&network(), &noisy));
    for (seconds, latency, cost_db) in
        [(0.064, 1_536, 0.001), (0.02, 960, 1.0), (0.01, 480, 2.0), (0.008, 384, 2.5)]
    {
        let config = Config { frame_seconds: Some(seconds), ..Config::default() };
        assert_eq!(Denoiser::new(48_000, &config).unwrap().stream().latency(), latency);
        assert_over!(
            snr_db(&clean, &live(&Denoiser::new(RATE, &config).unwrap(), &noisy)),
            best - cost_db
        );
    }
}

#[test]
fn the_gain_on_noise_has_no_seam_at_8_khz() {
    let mut stream = denoiser(Method::Network, 48_000).stream();
    let (edge, mut sides) = ((8_000.0 / stream.framing().bin_hz()) as usize, [0.0; 2]);
    let clean = resample(&speech(), RATE, 48_000);
    let mut input = noisy(&clean, 5.0);
    for hop in input.chunks_mut(768) {
        stream.process_in_place(hop).unwrap();
        let gain = stream.report().gain;
        sides = [
            sides[0] + mean_square(&gain[edge - 16..edge]),
            sides[1] + mean_square(&gain[edge..edge + 16]),
        ];
    }
    assert_over!(2.0, (10.0 * (sides[0] / sides[1]).log10()).abs());
}

#[test]
fn after_an_hour_it_cleans_as_well_as_in_the_first_minute() {
    let clean = speech();
    let (noisy, mut stream) = (mix(&clean, &pink_noise(clean.len(), 1), 5.0), network().stream());
    let delay = stream.latency();
    let mut output = noisy.clone();
    let pass = |_| {
        stream.process(&noisy, &mut output).unwrap();
        snr_db(&clean[..clean.len() - delay], &output[delay..])
    };
    let snrs = Vec::from_iter((0..3_600 * SECOND / clean.len()).map(pass));
    let minute = |snrs: &[f32]| snrs[..5].iter().sum::<f32>() / 5.0;
    assert_over!(minute(&snrs[snrs.len() - 5..]), minute(&snrs) - 0.1);
}
