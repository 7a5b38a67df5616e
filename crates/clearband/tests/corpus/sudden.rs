//! The default denoiser as a stream, in noises that come and go.

use clearband::denoise::{Config, Denoiser};
use clearband_fixtures::{RATE, mean_square, mix};

use crate::folders::{clips, corpus, read};
use crate::mixtures::sentences_in;

const SECOND: usize = RATE as usize;

/// For each hop of `noisy`, whether the speech probability is over 0.5. Also the length of a hop.
fn flags(noisy: &[f32]) -> (Vec<bool>, usize) {
    let mut stream = Denoiser::new(RATE, &Config::default()).unwrap().stream();
    let hop_len = stream.framing().hop_len();
    let flag = |hop: &[f32]| {
        stream.process_in_place(&mut hop.to_vec()).unwrap();
        stream.report().details.speech_probability.unwrap() > 0.5
    };
    (noisy.chunks_exact(hop_len).map(flag).collect(), hop_len)
}

fn percent(flags: &[bool]) -> f32 {
    100.0 * flags.iter().filter(|&&flag| flag).count() as f32 / flags.len() as f32
}

#[test]
#[ignore = "needs CLEARBAND_CORPUS"]
fn the_speech_probability_finds_speech_and_passes_over_sudden_noise() {
    let noises = clips(&corpus().join("sudden"), RATE);
    let mut in_speech = Vec::new();
    for (clean, noisy) in sentences_in(&noises) {
        let (flags, hop_len) = flags(&noisy);
        // A frame of speech is within 20 dB of its sentence's mean power.
        let least = 0.01 * mean_square(&clean);
        let frames = clean.windows(2 * hop_len).step_by(hop_len).zip(&flags[1..]);
        in_speech
            .extend(frames.filter(|(frame, _)| mean_square(frame) > least).map(|(_, flag)| flag));
    }
    let in_noise = Vec::from_iter(noises.iter().flat_map(|noise| flags(noise).0));
    let (found, flagged) = (percent(&in_speech), percent(&in_noise));
    println!(
        "speech frames found: {found:.1}%; frames flagged in sudden noise alone: {flagged:.1}%"
    );
    // Just beyond the 91% and 0.6% that docs/benchmarks.md states.
    assert!(found >= 90.0 && flagged <= 0.8);
}

#[test]
#[ignore = "needs CLEARBAND_CORPUS"]
fn typing_and_doors_go_down_in_a_pause() {
    let (sentences, denoiser) = (
        clips(&corpus().join("sentences"), RATE),
        Denoiser::new(RATE, &Config::default()).unwrap(),
    );
    for name in ["typing", "door"] {
        let noise = read(&corpus().join(format!("sudden/{name}.flac")), RATE);
        // The noise runs under a sentence and the 2 s after it, or starts in that pause.
        let [throughout, starting] = [true, false].map(|is_under_speech| {
            let mut drops = Vec::from_iter(sentences.iter().enumerate().map(|(i, sentence)| {
                let clean = [sentence, &[0.0; 2 * SECOND][..]].concat();
                let mut piece =
                    noise[i * 17_919 % (noise.len() - clean.len())..][..clean.len()].to_vec();
                let pause = sentence.len() + SECOND / 2;
                if !is_under_speech {
                    piece[..pause].fill(0.0);
                }
                let noisy = mix(&clean, &piece, 10.0);
                10.0 * (mean_square(&noisy[pause..])
                    / mean_square(&denoiser.clip(&noisy).unwrap()[pause..]))
                .log10()
            }));
            *drops.select_nth_unstable_by(sentences.len() / 2, f32::total_cmp).1
        });
        println!(
            "{name} in a pause: down by {throughout:.1} dB, or {starting:.1} dB if it starts there"
        );
        assert!(throughout.min(starting) >= 20.0);
    }
}
