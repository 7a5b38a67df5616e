//! Audio in chunks: listeners and sessions.

use clearband_fixtures::{RATE, voices, white_noise};
use clearband_speaker::{Session, Verdict, Verifier};

use crate::{ENROLMENT_CLIPS, SECOND, clip, noisy, speakers, verify};

fn call(voice: usize) -> Vec<f32> {
    noisy(&voices()[voice].clips[ENROLMENT_CLIPS..].concat(), 20.0)
}

fn session() -> Session {
    Verifier::default().session(&speakers()[0], RATE).unwrap()
}

#[test]
fn any_chunking_gives_the_same_verdict() {
    let verifier = Verifier::default();
    for size in [1, 160, 257, 9_000] {
        let (mut listener, mut chunked, mut whole) =
            (verifier.listener(RATE).unwrap(), session(), session());
        clip().chunks(size).for_each(|chunk| listener.push(chunk).unwrap());
        assert_eq!(
            verifier.probe(listener.utterance()).verify(&speakers()[0]).unwrap(),
            verify(clip())
        );
        call(1).chunks(size).for_each(|chunk| _ = chunked.push(chunk).unwrap());
        assert_eq!(chunked.push(&[]), whole.push(&call(1)));
    }
}

#[test]
fn the_speaker_is_accepted_early_and_for_good() {
    let mut session = Verifier::default().session(&speakers()[1], RATE).unwrap();
    assert!(session.threshold() > Verifier::default().threshold());
    let verdicts =
        Vec::from_iter(call(1).chunks(SECOND / 10).map(|chunk| session.push(chunk).unwrap()));
    assert!(matches!(verdicts[9], Verdict::NoDecision { .. }));
    assert!(verdicts[44].is_accept() && session.is_over(), "{:?}", verdicts[44]);
    assert_eq!(session.push(&call(0)).unwrap(), verdicts[44]);
}

#[test]
fn another_voice_is_never_accepted_and_the_looks_end() {
    for voice in [1, 2] {
        let (mut session, call) = (session(), call(voice));
        for _ in 0..9 {
            assert!(matches!(session.push(&call).unwrap(), Verdict::Reject { .. }));
        }
        assert!(session.is_over());
    }
}

#[test]
fn finishing_scores_what_came_since_the_last_look() {
    let (mut session, call) = (session(), call(1));
    let earlier = session.push(&call).unwrap();
    let last = session.finish().unwrap();
    assert!(last.speech_seconds() > earlier.speech_seconds());
    assert_eq!(last.score(), verify(&call).score());
}

#[test]
fn long_audio_is_thinned_out_and_still_counts_in_full() {
    let (verifier, call) = (Verifier::default(), call(0));
    let mut listener = verifier.listener(RATE).unwrap();
    listener.push(&white_noise(60 * SECOND, 1)).unwrap();
    assert_eq!(listener.speech_seconds(), 0.0);
    (0..70).for_each(|_| listener.push(&call).unwrap());
    let verdict = verifier.probe(listener.utterance()).verify(&speakers()[0]).unwrap();
    let once = verify(&call);
    assert!(
        (verdict.speech_seconds() / (70.0 * once.speech_seconds()) - 1.0).abs() < 0.1,
        "{verdict:?}"
    );
    assert!(
        (verdict.score().unwrap() - once.score().unwrap()).abs() < 1.0,
        "{verdict:?} against {once:?}"
    );
}
