//! Spoilt model files: each is refused, or can be used.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use clearband::denoise::{Config, Denoiser, SpeechModel};
use clearband::network::Network;
use clearband::speaker::{Background, EmbeddingModel, SpeakerModel, Utterance, Verifier};
use clearband_fixtures::{RATE, mix, resample, voices, white_noise};

use crate::mutation::mutate;
use crate::{Dice, all_finite, fuzz};

const PRIOR: &[u8] =
    include_bytes!("../../../clearband-denoise/tests/denoise/data/version-1.prior");
const EIGENSPECTRUM: &[u8] =
    include_bytes!("../../../clearband-denoise/tests/denoise/data/version-1.eigenspectrum");
const BACKGROUND: &[u8] =
    include_bytes!("../../../clearband-speaker/tests/speaker/data/version-1.background");
pub(crate) const SPEAKER: &[u8] =
    include_bytes!("../../../clearband-speaker/tests/speaker/data/version-1.speaker");

static NOISY: LazyLock<Vec<f32>> = LazyLock::new(|| {
    let speech = &voices()[0].clips[9];
    mix(speech, &white_noise(speech.len(), 1), 15.0)
});
static UTTERANCES: LazyLock<[Utterance; 2]> = LazyLock::new(|| {
    [RATE, 8_000].map(|rate| Utterance::new(&resample(&NOISY, RATE, rate), rate).unwrap())
});

// Each of these functions returns whether the model was accepted, so that its output was checked.

fn denoise_with(file: &[u8], dice: &mut Dice) -> bool {
    let Ok(model) = SpeechModel::from_bytes(file) else { return false };
    let config = Config { method: model.method(), model: Some(model), ..Config::default() };
    // A model may be sound and yet not suit a rate.
    let Ok(denoiser) = Denoiser::new(dice.pick(&[8_000, RATE, 48_000]), &config) else {
        return false;
    };
    assert!(all_finite(&denoiser.clip(&NOISY[..8_000]).unwrap()), "the output is not finite");
    true
}

fn verify(verifier: &Verifier, speaker: &SpeakerModel, dice: &mut Dice) -> bool {
    let probe = verifier.probe(UTTERANCES[dice.below(2)].clone());
    let Ok(verdict) = probe.verify(speaker) else { return false };
    assert!(verdict.score().is_none_or(f32::is_finite), "{verdict:?}");
    true
}

fn enroll_and_verify_with(file: &[u8], dice: &mut Dice) -> bool {
    let Ok(verifier) = Background::from_bytes(file).map(Verifier::new) else { return false };
    enroll_and_verify(&verifier, dice)
}

fn enroll_and_verify(verifier: &Verifier, dice: &mut Dice) -> bool {
    let utterances = vec![UTTERANCES[dice.below(2)].clone(); 3];
    let Ok(speaker) = verifier.enroll_utterances(&utterances) else { return false };
    verify(verifier, &SpeakerModel::from_bytes(&speaker.to_bytes()).unwrap(), dice)
}

fn verify_against(file: &[u8], dice: &mut Dice) -> bool {
    let Ok(speaker) = SpeakerModel::from_bytes(file) else { return false };
    verify(&Verifier::new(Background::from_bytes(BACKGROUND).unwrap()), &speaker, dice)
}

/// Mutations that are all refused would check no output, and ones that are all accepted no error.
fn assert_some_are_accepted(kind: &str, outcomes: &[bool]) {
    let (accepted_count, count) =
        (outcomes.iter().filter(|&&outcome| outcome).count(), outcomes.len());
    println!("{kind}: {accepted_count} of {count} were accepted");
    assert!((count / 10..count * 9 / 10).contains(&accepted_count), "{kind}");
}

#[test]
fn the_unspoilt_background_enrols_and_scores() {
    let verifier = Verifier::new(Background::from_bytes(BACKGROUND).unwrap());
    for clip in &*UTTERANCES {
        let speaker = verifier.enroll_utterances(&vec![clip.clone(); 3]).unwrap();
        assert!(verifier.probe(clip.clone()).verify(&speaker).unwrap().score().is_some());
    }
}

#[test]
fn a_spoilt_network_is_refused_or_gives_finite_results() {
    let outcomes =
        fuzz(30, |dice| denoise_with(&mutate(&Network::default().to_bytes(), dice), dice));
    assert_some_are_accepted("network", &outcomes);
}

#[test]
fn the_default_verifiers_mutated_models_are_refused_or_give_finite_results() {
    let speaker = Verifier::default().enroll_utterances(&UTTERANCES[..]).unwrap().to_bytes();
    let (background, embedding) =
        (Background::default().to_bytes(), EmbeddingModel::default().to_bytes());
    let outcomes = fuzz(90, |dice| match dice.below(3) {
        0 => enroll_and_verify_with(&mutate(&background, dice), dice),
        1 => EmbeddingModel::from_bytes(&mutate(&embedding, dice))
            .is_ok_and(|model| enroll_and_verify(&Verifier::default().with_embedding(model), dice)),
        _ => SpeakerModel::from_bytes(&mutate(&speaker, dice))
            .is_ok_and(|speaker| verify(&Verifier::default(), &speaker, dice)),
    });
    assert_some_are_accepted("the default verifier's", &outcomes);
}

fn any_kind(dice: &mut Dice) -> (&'static str, bool) {
    match dice.below(4) {
        0 => ("prior", denoise_with(&mutate(PRIOR, dice), dice)),
        1 => ("eigenspectrum", denoise_with(&mutate(EIGENSPECTRUM, dice), dice)),
        2 => ("background", enroll_and_verify_with(&mutate(BACKGROUND, dice), dice)),
        _ => ("speaker", verify_against(&mutate(SPEAKER, dice), dice)),
    }
}

#[test]
fn a_spoilt_model_is_refused_or_gives_finite_results() {
    let mut outcomes_by_kind = BTreeMap::<_, Vec<_>>::new();
    for (kind, is_accepted) in fuzz(300, any_kind) {
        outcomes_by_kind.entry(kind).or_default().push(is_accepted);
    }
    for (kind, outcomes) in outcomes_by_kind {
        assert_some_are_accepted(kind, &outcomes);
    }
}

#[test]
fn an_absurd_background_enrols_no_speaker_that_cannot_be_loaded() {
    any_kind(&mut Dice::new(323_737));
}
