use clearband_core::Error;
use clearband_fixtures::{RATE, resample, voices};
use clearband_speaker::{Background, BackgroundConfig, Channel, Utterance, Verifier};

use crate::{enrolment, small_background, utterances};

#[test]
fn one_seed_gives_one_file_at_any_thread_count() {
    let [one, two, five] = [1, 2, 5].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| small_background(7).to_bytes())
    });
    assert!(one == two && one == five);
}

#[test]
fn another_seed_gives_another_background() {
    assert_ne!(small_background(1).identity(), small_background(2).identity());
}

#[test]
fn a_background_of_calls_treats_all_speech_as_calls() {
    let clips = voices().iter().flat_map(|voice| &voice.clips[..2]);
    let calls = clips.map(|clip| Utterance::new(&resample(clip, RATE, 8_000), 8_000).unwrap());
    let config = BackgroundConfig { components: 4, seed: 0 };
    let background = Background::train(&Vec::from_iter(calls), &config).unwrap();
    assert_eq!(Background::from_bytes(&background.to_bytes()).unwrap(), background);

    let verifier = Verifier::new(background);
    let speaker = verifier.enroll(&enrolment(&voices()[0]), RATE).unwrap();
    assert_eq!(speaker.channel(), Channel::Telephone);
    let score = |voice: usize| {
        verifier.verify(&speaker, &voices()[voice].clips[9], RATE).unwrap().score().unwrap()
    };
    assert!(score(0) > score(1));
}

#[test]
fn too_little_to_train_on_is_refused() {
    let clips = utterances();
    let train = |clips, components| {
        Background::train(clips, &BackgroundConfig { components, seed: 0 }).unwrap_err()
    };
    assert!(matches!(train(&[], 2), Error::TooLittleSpeech { .. }));
    assert!(matches!(train(&clips, 64), Error::TooLittleSpeech { .. }));
    assert!(train(&clips[..7], 2).to_string().contains("the number of clips"));
    assert!(train(&clips, 0).to_string().contains("the number of components"));
}
