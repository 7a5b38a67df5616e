//! The default method keeps shouts, song and onsets, and removes music and babble.

use std::ops::Range;

use clearband_acoustics::{Response, Simulator, babble, compress};

use super::*;

const LEN: usize = 6 * SECOND;
/// 20 ms.
const FRAME_LEN: usize = 320;

fn get_talker(index: usize) -> Vec<f32> {
    voices()[index].clips[..2].concat()
}

/// The percentage of the frames within 15 dB of the 95th percentile that lose over 10 dB.
fn measure_suppression(input: &[f32], output: &[f32]) -> f32 {
    let [input, output] =
        [input, output].map(|x| Vec::from_iter(x.chunks_exact(FRAME_LEN).map(mean_square)));
    let mut sorted = input.clone();
    sorted.sort_by(f32::total_cmp);
    let threshold = sorted[sorted.len() * 95 / 100] / 30.0;
    let loud = Vec::from_iter(input.iter().zip(output).filter(|(power, _)| **power > threshold));
    let suppressed = loud.iter().filter(|(input, output)| *output < 0.1 * **input);
    100.0 * suppressed.count() as f32 / loud.len() as f32
}

/// The mean of `measure` over six sounds, each with a noise floor 50 dB down.
fn average_over_sounds(
    generate: impl Fn(&mut Simulator, usize) -> Vec<f32>,
    measure: impl Fn(&[f32]) -> f32,
) -> f32 {
    let values = (0..6).map(|index| {
        let sound = generate(&mut Simulator::new(Random::new(index as u64)), index);
        measure(&mix(&sound, &pink_noise(sound.len(), 1), 50.0))
    });
    values.sum::<f32>() / 6.0
}

#[track_caller]
fn assert_suppression(percent: Range<f32>, generate: impl Fn(&mut Simulator, usize) -> Vec<f32>) {
    let denoiser = denoiser(Method::Network, RATE);
    let actual = average_over_sounds(generate, |input| {
        measure_suppression(input, &denoiser.clip(input).unwrap())
    });
    println!("{actual:.1}% of the loud frames are suppressed");
    assert!(percent.contains(&actual), "expected {percent:?}");
}

/// The percentage of hops whose speech probability is over 0.5.
fn measure_speech_percent(input: &[f32]) -> f32 {
    let mut stream = denoiser(Method::Network, RATE).stream();
    let hops = input.chunks_exact(stream.framing().hop_len());
    let hop_count = hops.len();
    let speech_hops = hops.filter(|hop| {
        stream.process_in_place(&mut hop.to_vec()).unwrap();
        stream.report().details.speech_probability.unwrap() > 0.5
    });
    100.0 * speech_hops.count() as f32 / hop_count as f32
}

#[test]
fn shouting_is_kept() {
    assert_suppression(0.0..3.0, |simulator, index| {
        let mut shout = resample(&get_talker(index), RATE * 3 / 2, RATE);
        simulator.filter(&mut shout, &Response::band_pass(900.0, 4_000.0, 2.0));
        compress(&mut shout, 3.0, 0.05);
        shout
    });
}

#[test]
fn singing_is_kept() {
    assert_suppression(0.0..5.0, |simulator, _| {
        (0..6).flat_map(|_| simulator.held_vowel(SECOND)).collect()
    });
}

#[test]
fn a_word_that_starts_abruptly_after_a_pause_is_kept() {
    assert_suppression(0.0..3.0, |_, index| {
        let pause = vec![0.0; SECOND];
        get_talker(index).chunks(SECOND / 2).flat_map(|word| [&pause, word].concat()).collect()
    });
}

#[test]
fn instrumental_music_is_removed_and_is_not_speech() {
    let generate = |simulator: &mut Simulator, _| simulator.music(LEN);
    assert_suppression(85.0..101.0, generate);
    assert_over!(5.0, average_over_sounds(generate, measure_speech_percent));
}

#[test]
fn the_babble_of_a_crowd_is_not_speech() {
    let talkers = Vec::from_iter(voices().iter().map(|voice| voice.clips.concat()));
    let generate = |simulator: &mut Simulator, _| babble(&mut simulator.random, LEN, &talkers, 20);
    assert_over!(10.0, average_over_sounds(generate, measure_speech_percent));
}
