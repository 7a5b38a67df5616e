use clearband_core::Error;
use clearband_fixtures::{RATE, hum, pink_noise, rumble, tone, voices, white_noise};
use clearband_speaker::{Utterance, Verdict, Verifier};

use crate::{SECOND, clip, enrolment, noisy, speakers, verify};

fn without_speech() -> Vec<(&'static str, Vec<f32>)> {
    let len = 5 * SECOND;
    let clicks: Vec<f32> = (0..len).map(|n| f32::from(n % 3_001 == 1_000)).collect();
    vec![
        ("empty", Vec::new()),
        ("shorter than a frame", clip()[..100].to_vec()),
        ("silence", vec![0.0; len]),
        ("DC", vec![0.5; len]),
        ("NaN", vec![f32::NAN; len]),
        ("denormals", white_noise(len, 1).iter().map(|sample| sample * 1e-40).collect()),
        ("tone", tone(len, 440.0, RATE)),
        ("square wave", tone(len, 130.0, RATE).into_iter().map(f32::signum).collect()),
        ("white noise", white_noise(len, 1)),
        ("pink noise", pink_noise(len, 2)),
        ("rumble", rumble(len, 3)),
        ("hum", hum(len, 4)),
        ("noise after silence", [vec![0.0; len], white_noise(len, 5)].concat()),
        ("clicks over hiss", noisy(&clicks, 10.0)),
        ("clicks", clicks),
        ("buried speech", noisy(clip(), -30.0)),
    ]
}

#[test]
fn audio_without_speech_gets_no_decision_at_any_threshold() {
    let lax = Verifier::default().with_threshold(-1e6).unwrap();
    for (name, samples) in without_speech() {
        let verdict = lax.verify(&speakers()[0], &samples, RATE).unwrap();
        assert!(matches!(verdict, Verdict::NoDecision { .. }), "{name}: {verdict:?}");
    }
}

#[test]
fn audio_without_speech_does_not_enrol() {
    for (name, samples) in without_speech() {
        let outcome = Verifier::default().enroll(&samples, RATE).map(drop);
        assert!(matches!(outcome, Err(Error::TooLittleSpeech { .. })), "{name}: {outcome:?}");
    }
    assert!(Verifier::default().enroll_utterances(&[]).is_err());
}

#[test]
fn a_fraction_of_a_second_gets_no_decision_however_it_is_padded() {
    let word = &clip()[..SECOND / 2];
    let padded = [&[0.0; 2 * SECOND], word, &[0.0; 2 * SECOND]].concat();
    for samples in [word, &padded, &noisy(&padded, 40.0)] {
        assert_eq!(verify(samples).score(), None);
    }
}

#[test]
fn a_clip_of_one_second_gets_a_safe_decision() {
    let mut accept_count = 0;
    for (talker, voice) in voices()[..3].iter().enumerate() {
        for command in voice.clips[7..].concat().chunks(SECOND) {
            let verdict = verify(command);
            assert!(
                verdict.score().is_some() && (talker == 0 || !verdict.is_accept()),
                "{verdict:?}"
            );
            accept_count += usize::from(verdict.is_accept());
        }
    }
    assert!(accept_count >= 3, "{accept_count} of 9");
}

#[test]
fn one_word_in_a_clip_of_one_second_gets_a_decision() {
    let padding = [0.0; 3 * SECOND / 10];
    let command = noisy(&[&padding, &clip()[..4 * SECOND / 10], &padding].concat(), 40.0);
    let verdict = verify(&command);
    assert!(verdict.score().is_some() && verdict.speech_seconds() < 0.5, "{verdict:?}");
}

#[test]
fn a_refused_enrolment_says_how_much_speech_it_found() {
    let error = Verifier::default().enroll(&clip()[..3 * SECOND / 2], RATE).unwrap_err();
    let Error::TooLittleSpeech { found_seconds, .. } = error else { panic!("{error}") };
    assert!((0.7..1.5).contains(&found_seconds), "{error}");
    assert!(error.to_string().contains(&format!("found {found_seconds:.1} s")));
}

#[test]
fn enrolment_passes_over_clips_without_speech() {
    let clips = [white_noise(3 * SECOND, 1), enrolment(&voices()[0]), Vec::new()];
    let clips = clips.map(|clip| Utterance::new(&clip, RATE).unwrap());
    assert_eq!(Verifier::default().enroll_utterances(&clips).unwrap(), speakers()[0]);
}
