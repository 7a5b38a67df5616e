//! Adding to an enrolment, and telling which of many speakers is talking.

use approx::assert_relative_eq;
use clearband_core::Error;
use clearband_fixtures::{RATE, resample, voices};
use clearband_speaker::{Channel, Identification, SpeakerModel, Utterance, Verifier};

use crate::{ENROLMENT_CLIPS, clip, small_background, speakers};

/// Enrolled by 0.1.0. `data/README.md` says how.
const RELEASED: &[u8] = include_bytes!("data/version-1-embedded.speaker");

fn clips(range: std::ops::Range<usize>, rate: u32) -> Vec<Utterance> {
    let analyze = |clip: &Vec<f32>| Utterance::new(&resample(clip, RATE, rate), rate).unwrap();
    voices()[0].clips[range].iter().map(analyze).collect()
}

fn score(speaker: &SpeakerModel) -> f32 {
    Verifier::default().verify(speaker, clip(), RATE).unwrap().score().unwrap()
}

#[test]
fn adding_speech_is_about_as_good_as_enrolling_it_all_at_once() {
    let verifier = Verifier::default();
    let first = verifier.enroll_utterances(&clips(0..2, RATE)).unwrap();
    let saved = SpeakerModel::from_bytes(&first.to_bytes()).unwrap();
    let grown = verifier.add_to(&saved, &clips(2..ENROLMENT_CLIPS, RATE)).unwrap();
    let whole = verifier.enroll_utterances(&clips(0..ENROLMENT_CLIPS, RATE)).unwrap();
    assert_relative_eq!(score(&grown), score(&whole), max_relative = 0.05);
    assert!((score(&grown) - score(&whole)).abs() < (score(&first) - score(&whole)).abs());
}

#[test]
fn a_speaker_keeps_the_wide_band_and_gains_it_only_from_enough_speech() {
    let verifier = Verifier::default();
    let with_a_call = verifier.add_to_unchecked(&speakers()[0], &clips(7..9, 8_000)).unwrap();
    assert!(score(&with_a_call) == score(&speakers()[0]) && with_a_call != speakers()[0]);
    let caller = verifier.enroll_utterances(&clips(0..3, 8_000)).unwrap();
    let channel =
        |added| verifier.add_to_unchecked(&caller, &clips(added, RATE)).unwrap().channel();
    assert_eq!([3..4, 3..9].map(channel), [Channel::Telephone, Channel::Wideband]);
}

#[test]
fn another_persons_speech_is_refused_alone_or_among_the_speakers_unless_it_is_forced() {
    let (verifier, released) = (Verifier::default(), SpeakerModel::from_bytes(RELEASED).unwrap());
    let other = [7, 8].map(|index| Utterance::new(&voices()[2].clips[index], RATE).unwrap());
    let mixed = [&clips(0..ENROLMENT_CLIPS, RATE), &other[..1]].concat();
    let words =
        voices()[2].clips[7].chunks(RATE as usize).map(|word| Utterance::new(word, RATE).unwrap());
    let with_words = [clips(0..ENROLMENT_CLIPS, RATE), words.collect()].concat();
    for speaker in [&speakers()[0], &released] {
        for added in [&other[..], &mixed, &with_words] {
            let outcome = verifier.add_to(speaker, added);
            assert!(
                matches!(outcome, Err(Error::WrongSpeaker { score, threshold }) if score < threshold)
            );
        }
        assert!(verifier.add_to_unchecked(speaker, &other).unwrap() != *speaker);
    }
}

#[test]
fn a_released_speaker_gains_an_embedding_from_enough_speech_and_is_identified_among_new_ones() {
    let verifier = Verifier::default();
    let released = SpeakerModel::from_bytes(crate::model_files::EMBEDDED_SPEAKER).unwrap();
    let [little, much] =
        [7..8, 4..9].map(|added| verifier.add_to(&released, &clips(added, RATE)).unwrap());
    assert_eq!([&released, &little, &much].map(SpeakerModel::has_embedding), [false, false, true]);
    for first in [released, little, much] {
        let household = [first, speakers()[1].clone()];
        let identified = [0, 1, 2].map(|talker| {
            verifier
                .identify(&household, &voices()[talker].clips[7..].concat(), RATE)
                .unwrap()
                .index()
        });
        assert_eq!(identified, [Some(0), Some(1), None]);
    }
}

#[test]
fn nothing_is_added_without_speech_or_on_another_background() {
    assert!(matches!(
        Verifier::default().add_to(&speakers()[0], &[]),
        Err(Error::TooLittleSpeech { .. })
    ));
    let outcome = Verifier::new(small_background(0)).add_to(&speakers()[0], &clips(0..2, RATE));
    assert!(matches!(outcome, Err(Error::WrongBackground { .. })));
}

#[test]
fn a_speaker_that_the_first_release_enrolled_still_verifies_and_can_grow() {
    let (verifier, released) = (Verifier::default(), SpeakerModel::from_bytes(RELEASED).unwrap());
    assert!(released.to_bytes() == RELEASED);
    assert_relative_eq!(score(&released), score(&speakers()[0]), max_relative = 0.15);
    for speaker in [verifier.add_to(&released, &clips(7..9, RATE)).unwrap(), released] {
        for rate in [RATE, 8_000] {
            let [own, one, other] = [0, 1, 2].map(|voice| {
                let test = resample(&voices()[voice].clips[9..].concat(), RATE, rate);
                verifier.verify(&speaker, &test, rate).unwrap()
            });
            assert!(!one.is_accept() && !other.is_accept(), "{rate} Hz");
            // The GMM alone rejects this voice on a short call, so there it need only score highest.
            let lead = own.score().unwrap() - one.score().unwrap().max(other.score().unwrap());
            let is_recognized =
                if rate < RATE { lead > 0.1 } else { lead > 1.5 && own.is_accept() };
            assert!(is_recognized, "{own:?}, {lead} ahead at {rate} Hz");
        }
    }
}

#[test]
fn identify_names_the_talker_or_nobody() {
    let verifier = Verifier::default();
    let identify = |speakers, samples: &[f32]| verifier.identify(speakers, samples, RATE).unwrap();
    for (talker, voice) in voices()[..3].iter().enumerate() {
        assert_eq!(identify(&speakers()[..3], &voice.clips[8..].concat()).index(), Some(talker));
    }
    assert!(matches!(identify(&speakers()[1..3], clip()), Identification::Nobody { .. }));
    assert!(matches!(identify(&[], clip()), Identification::Nobody { .. }));
    assert!(matches!(identify(speakers(), &[0.0; 48_000]), Identification::NoDecision { .. }));
    let thresholds = [1, 2, 21, 1_000].map(|count| verifier.threshold_among(count));
    assert!(
        thresholds[0] == verifier.threshold() && thresholds.is_sorted_by(|few, many| few < many)
    );
}
