//! Streams, on any floats and any order of calls.

use clearband::denoise::{Config, Denoiser, Method, NoiseTracking, Stream};
use clearband_fixtures::voices;

use crate::{Dice, all_finite, fuzz};

fn denoiser(dice: &mut Dice) -> Denoiser {
    let (any_rate, any_seconds) = (8_000 + dice.below(184_001) as u32, dice.between(0.008, 0.128));
    let config = Config {
        method: dice.pick(Method::ALL),
        noise_tracking: dice.pick(&[NoiseTracking::Presence, NoiseTracking::Pauses]),
        frame_seconds: dice.pick(&[None, None, Some(0.008), Some(0.128), Some(any_seconds)]),
        ..Config::default()
    };
    let rate = dice.pick(&[8_000, 11_025, 16_000, 16_000, 44_100, 48_000, 192_000, any_rate]);
    Denoiser::new(rate, &config).unwrap()
}

fn chunk(dice: &mut Dice, hop_len: usize) -> Vec<f32> {
    let longest = dice.pick(&[2, hop_len, 4 * hop_len, 40 * hop_len]);
    let any_len = dice.below(longest);
    let len = dice.pick(&[hop_len, any_len, any_len, any_len]);
    let (shape, any_level, step) = (dice.below(8), dice.float(), dice.between(0.0, 3.2));
    let level = dice.pick(&[1.0, any_level, any_level]);
    let speech = &voices()[0].clips[0];
    let sample = |index: usize| match shape {
        0 => f32::from_bits(dice.bits() as u32),
        1 => dice.float(),
        2 => level,
        3 => level * (step * index as f32).sin(),
        4 => level * (step * index as f32).sin().signum(),
        5 => level * f32::from(dice.below(hop_len) == 0),
        6 => level * speech[index % speech.len()],
        _ => level * dice.between(-1.0, 1.0),
    };
    (0..len).map(sample).collect()
}

/// Makes some calls that follow from `seed`, and returns all that came out.
fn exercise(stream: &mut Stream, seed: u64) -> Vec<f32> {
    let (dice, mut all) = (&mut Dice::new(seed), Vec::new());
    stream.set_limit_db(f32::INFINITY).unwrap();
    for _ in 0..dice.below(30) {
        let mut samples = chunk(dice, stream.framing().hop_len());
        stream.process_in_place(&mut samples).unwrap();
        all.extend(samples);
        match dice.below(16) {
            0 => {
                let mut tail = vec![0.0; stream.latency()];
                stream.flush(&mut tail).unwrap();
                all.extend(tail);
            }
            1 | 2 => {
                let limit_db = dice.float();
                assert_eq!(stream.set_limit_db(limit_db).is_ok(), limit_db >= 0.0, "{limit_db}");
            }
            _ => {}
        }
    }
    assert!(all_finite(&all), "the output is not finite: {stream:?}");
    all
}

#[test]
fn any_calls_give_finite_audio_and_reset_forgets_them() {
    fuzz(60, |dice| {
        let denoiser = denoiser(dice);
        let mut used = denoiser.stream();
        exercise(&mut used, dice.bits());
        used.reset();
        let seed = dice.bits();
        let forgot = exercise(&mut used, seed) == exercise(&mut denoiser.stream(), seed);
        assert!(forgot, "reset left a trace: {denoiser:?}");
    });
}
