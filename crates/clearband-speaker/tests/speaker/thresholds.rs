use clearband_fixtures::{RATE, voices};
use clearband_speaker::{Utterance, Verifier};

use crate::{ENROLMENT_CLIPS, clip, noisy, speakers, verify};

/// Too few trials to measure a rate, which the corpus tests do, but enough to catch a score whose
/// scale moves with the noise.
#[test]
fn the_default_threshold_parts_the_voices_from_clean_to_0_db() {
    for (snr_db, min_accept_count) in [(100.0, 9), (18.0, 6), (12.0, 4), (6.0, 2), (0.0, 0)] {
        let mut accept_count = 0;
        // The shifted voices are left out: they are no other person's.
        for (talker, voice) in voices()[..3].iter().enumerate() {
            for clip in &voice.clips[ENROLMENT_CLIPS..] {
                let clip = Utterance::new(&noisy(clip, snr_db), RATE).unwrap();
                let probe = Verifier::default().probe(clip);
                let verdicts = [0, 1, 2].map(|claimed| probe.verify(&speakers()[claimed]).unwrap());
                accept_count += usize::from(verdicts[talker].is_accept());
                // Even where it is rejected, the talker has the highest score.
                for other in [1, 2].map(|offset| verdicts[(talker + offset) % 3]) {
                    let is_lower = other.score() < verdicts[talker].score();
                    assert!(is_lower && !other.is_accept(), "{snr_db} dB: {verdicts:?}");
                }
            }
        }
        assert!(accept_count >= min_accept_count, "{accept_count} accepts at {snr_db} dB");
    }
}

#[test]
fn a_lower_false_accept_rate_is_a_higher_threshold() {
    let threshold = |rate| Verifier::default().with_false_accept_rate(rate).unwrap().threshold();
    let thresholds = [0.001, 0.003, 0.01, 0.015, 0.03, 0.1, 0.5].map(threshold);
    assert!(thresholds.is_sorted_by(|strict, lax| strict > lax), "{thresholds:?}");
    assert_eq!(threshold(Verifier::DEFAULT_FALSE_ACCEPT_RATE), Verifier::default().threshold());
}

#[test]
fn a_score_at_the_threshold_is_accepted_and_one_under_it_is_not() {
    let score = verify(clip()).score().unwrap();
    for (threshold, accepted) in [(score, true), (score.next_up(), false)] {
        let verifier = Verifier::default().with_threshold(threshold).unwrap();
        assert_eq!(verifier.verify(&speakers()[0], clip(), RATE).unwrap().is_accept(), accepted);
    }
}

#[test]
fn unmeasured_rates_and_nan_are_refused() {
    for rate in [0.0, 1e-4, 0.6, f32::NAN] {
        assert!(Verifier::default().with_false_accept_rate(rate).is_err(), "{rate}");
    }
    assert!(Verifier::default().with_threshold(f32::NAN).is_err());
}
