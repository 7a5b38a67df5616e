//! The voice gate.

use clearband_denoise::{Gate, Stream};

use super::*;

/// The chunks that the gate is read after: 10 ms.
const CHUNK: usize = SECOND / 100;
const MUTING: Gate = Gate { threshold: 0.5, hold_seconds: 0.3, mute: true };

/// Noise throughout, and speech from 2 to 5 s of 8.
fn one_utterance() -> Vec<f32> {
    in_noise(
        &[&vec![0.0; 2 * SECOND][..], &voices()[0].clips[0], &vec![0.0; 3 * SECOND]].concat(),
        1,
    )
}

/// The output, and whether the gate was open after each chunk.
fn run(mut stream: Stream, input: &[f32]) -> (Vec<f32>, Vec<bool>) {
    let mut samples = input.to_vec();
    let open = samples.chunks_mut(CHUNK * stream.channels()).map(|chunk| {
        stream.process_in_place(chunk).unwrap();
        stream.is_speaking()
    });
    let open = open.collect();
    (samples, open)
}

fn gated(denoiser: &Denoiser, gate: Gate) -> (Vec<f32>, Vec<bool>) {
    run(denoiser.stream().with_gate(gate).unwrap(), &one_utterance())
}

#[test]
fn it_is_open_for_speech_and_shut_for_noise_with_every_method() {
    for_each_method(|denoiser| {
        let (output, open) = gated(denoiser, Gate::default());
        assert!(!open[100..200].contains(&true) && !open[600..].contains(&true));
        assert!(!open[230..500].contains(&false));
        assert!(output == run(denoiser.stream(), &one_utterance()).0, "it mutes only if asked");
    });
}

#[test]
fn the_hold_and_the_threshold_do_what_they_say() {
    let denoiser = denoiser(Method::default(), RATE);
    let open =
        |threshold, hold_seconds| gated(&denoiser, Gate { threshold, hold_seconds, mute: false }).1;
    let shuts_at = |hold_seconds| open(0.5, hold_seconds).iter().rposition(|&open| open).unwrap();
    assert!((shuts_at(1.0) - shuts_at(0.0)).abs_diff(100) <= 2);

    let open_chunks = |threshold| open(threshold, 0.0).iter().filter(|&&open| open).count();
    assert_over!(open_chunks(0.1), open_chunks(0.9));
    assert_eq!(open_chunks(1.0), 0);
}

#[test]
fn muting_silences_the_pauses_and_keeps_the_speech() {
    for_each_method(|denoiser| {
        let (muted, plain) = (gated(denoiser, MUTING).0, gated(denoiser, Gate::default()).0);
        assert!(muted[6 * SECOND..].iter().all(|&sample| sample == 0.0));
        let words = 2 * SECOND..5 * SECOND;
        assert_over!(snr_db(&plain[words.clone()], &muted[words]), 25.0);
    });
}

#[test]
fn muting_fades_and_does_not_click() {
    let denoiser = Denoiser::new(RATE, &Config { limit_db: 0.0, ..Config::default() }).unwrap();
    let (muted, plain) = (gated(&denoiser, MUTING).0, gated(&denoiser, Gate::default()).0);
    let gains = muted.iter().zip(&plain).filter(|(_, plain)| **plain != 0.0).map(|(m, p)| m / p);
    let gains = Vec::from_iter(gains.skip(SECOND));
    assert!(gains.contains(&0.0) && gains.contains(&1.0));
    // A rise takes 4 ms, and a fall 50.
    assert!(gains.windows(2).all(|pair| (-0.0013..0.016).contains(&(pair[1] - pair[0]))));
}

#[test]
fn speech_on_any_channel_opens_it() {
    let (speech, silence) = (one_utterance(), vec![0.0; 8 * SECOND]);
    let denoiser = denoiser(Method::default(), RATE);
    let stream = denoiser.interleaved_stream(2).unwrap().with_gate(MUTING).unwrap();
    let (output, open) = run(stream, &interleaved(&[silence, speech]));
    let [_, right] = planes(&output);
    assert!((right, open) == gated(&denoiser, MUTING));
}

#[test]
fn its_settings_are_checked_and_can_change_while_running() {
    let denoiser = denoiser(Method::default(), RATE);
    assert!(denoiser.stream().is_speaking(), "no gate is an open one");
    assert!(denoiser.stream().set_gate(MUTING).unwrap_err().to_string().contains("with_gate"));

    let mut stream = denoiser.stream().with_gate(Gate::default()).unwrap();
    for bad in [Gate { threshold: 1.5, ..MUTING }, Gate { hold_seconds: f32::NAN, ..MUTING }] {
        assert!(matches!(denoiser.stream().with_gate(bad), Err(Error::OutOfRange { .. })));
        assert!(matches!(stream.set_gate(bad), Err(Error::OutOfRange { .. })));
    }
    for mute in [false, true, false] {
        let mut noise = white_noise(2 * SECOND, 1);
        stream.set_gate(Gate { mute, ..MUTING }).unwrap();
        stream.process_in_place(&mut noise).unwrap();
        assert_eq!(mean_square(&noise[SECOND..]) == 0.0, mute);
    }
}
