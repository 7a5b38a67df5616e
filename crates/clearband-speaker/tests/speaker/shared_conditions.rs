//! What recordings share lets nobody in, and what is not speech changes nothing.

use approx::assert_abs_diff_eq;
use clearband_acoustics::{
    AugmentationProcessors, Bandwidth, Random, Simulator, StageSelection, add_scaled, mean_square,
    simulate_condition,
};
use clearband_fixtures::{RATE, mix, tone, typing, voices, white_noise};
use clearband_speaker::{Background, OffsetConfig, Utterance, Verifier};

use crate::{ENROLMENT_CLIPS, SECOND, clip, enrolment, noisy, small_background, verify};

/// The North American ringing tone, then a second of silence.
fn ring() -> Vec<f32> {
    let mut ring = vec![0.0; 3 * SECOND];
    [440.0, 480.0]
        .into_iter()
        .for_each(|hz| add_scaled(&mut ring, &tone(2 * SECOND, hz, RATE), 0.05));
    ring
}

/// Each of three voices' scores against the others, with all audio under one random condition.
fn impostors(verifier: &Verifier, channel: Bandwidth, seed: u64) -> Vec<f32> {
    let parts = voices()[..3]
        .iter()
        .flat_map(|voice| [enrolment(voice), voice.clips[ENROLMENT_CLIPS..].concat()]);
    let crowd = &Vec::from_iter(voices()[3..].iter().map(|voice| voice.clips.concat()));
    let mut recordings = Vec::from_iter(parts);
    let rate = simulate_condition(
        &mut recordings,
        channel,
        StageSelection::Single,
        crowd,
        AugmentationProcessors::default(),
        seed,
    )
    .unwrap();
    let speakers = [0, 2, 4].map(|index| verifier.enroll(&recordings[index], rate).unwrap());
    let pairs = [(0, 3), (0, 5), (1, 1), (1, 5), (2, 1), (2, 3)];
    let score = |(claimed, test): (usize, usize)| {
        verifier.verify(&speakers[claimed], &recordings[test], rate)
    };
    pairs.into_iter().filter_map(|pair| score(pair).unwrap().score()).collect()
}

#[test]
fn shared_rooms_noises_and_lines_let_no_other_voice_in() {
    let verifier = Verifier::default();
    for (seed, channel) in
        (0..16).zip([Bandwidth::WideBand, Bandwidth::Telephone].into_iter().cycle())
    {
        let scores = impostors(&verifier, channel, seed);
        assert!(
            scores.len() > 3 && scores.iter().all(|&score| score < verifier.threshold()),
            "{seed}: {scores:?}"
        );
    }
}

#[test]
fn a_simulated_cohort_keeps_the_identity_and_the_enrolled_speakers() {
    let clips = Vec::from_iter(
        voices().iter().flat_map(|voice| voice.clips[..4].chunks(2).map(<[_]>::concat)),
    );
    let plain = small_background(0);
    let learnt = plain.clone().with_offsets(&clips, &OffsetConfig::default()).unwrap();
    assert_eq!(learnt.identity(), plain.identity());
    assert_eq!(Background::from_bytes(&learnt.to_bytes()).unwrap(), learnt);
    assert!(plain.clone().with_offsets(&clips[..5], &OffsetConfig::default()).is_err());
    let verifiers = [plain, learnt].map(Verifier::new);
    let speaker = verifiers[0].enroll(&enrolment(&voices()[1]), RATE).unwrap();
    let [before, after] = verifiers.map(|verifier| {
        [1, 2].map(|talker| {
            let probe = verifier.probe(Utterance::new(&voices()[talker].clips[9], RATE).unwrap());
            probe.compute_raw_scores(&speaker).unwrap().unwrap().gmm
        })
    });
    assert!(before != after && after[0] > after[1] + 1.0, "{before:?} to {after:?}");
}

#[test]
fn a_ring_before_both_calls_lets_no_other_voice_in() {
    let verifier = Verifier::default();
    let speaker = verifier.enroll(&[ring(), enrolment(&voices()[0])].concat(), RATE).unwrap();
    for (talker, voice) in voices()[..3].iter().enumerate() {
        let verdict =
            verifier.verify(&speaker, &[&ring()[..], &voice.clips[9]].concat(), RATE).unwrap();
        assert_eq!(verdict.is_accept(), talker == 0, "{verdict:?}");
    }
}

#[test]
fn padding_a_tone_first_or_noise_afterwards_hardly_move_the_score() {
    let (test, dither) =
        (noisy(clip(), 15.0), Vec::from_iter(white_noise(SECOND, 3).iter().map(|x| x * 2e-5)));
    let gain = (mean_square(clip()) / 10f32.powf(1.5)).sqrt();
    let more_noise = Vec::from_iter(white_noise(30 * SECOND, 4).iter().map(|x| x * gain));
    let expected = verify(&test).score().unwrap();
    for parts in [
        [&dither[..], &test, &dither],
        [&ring()[..2 * SECOND], &test, &[]],
        [&[], &test, &more_noise],
    ] {
        assert_abs_diff_eq!(
            verify(&parts.concat()).score().unwrap(),
            expected,
            epsilon = 0.12 * expected
        );
    }
}

#[test]
fn keys_tones_music_and_machines_are_no_voice() {
    let (lax, len) = (Verifier::default().with_threshold(-1e6).unwrap(), 10 * SECOND);
    let kinds = [Simulator::call_tones, Simulator::music, Simulator::hum, Simulator::impacts];
    let made =
        (0..24).map(|seed| kinds[seed % 4](&mut Simulator::new(Random::new(seed as u64)), len));
    for (index, sound) in made.chain([typing(len, 1), ring().repeat(4)]).enumerate() {
        let sound = mix(&sound, &white_noise(len, 2), 45.0);
        assert!(lax.enroll(&sound, RATE).is_err(), "sound {index}");
        assert_eq!(
            lax.verify(&crate::speakers()[0], &sound, RATE).unwrap().score(),
            None,
            "sound {index}"
        );
    }
}
