//! The embedding's trainer, on the bundled voices.

use clearband_core::{Error, model_file};
use clearband_fixtures::{RATE, voices};
use clearband_speaker::train::{EmbeddingConfig, EmbeddingTrainer, TrainingSpeaker};
use clearband_speaker::{EmbeddingModel, Verifier};

use crate::{clip, enrolment, speakers};

fn create_trainer(speaker_count: usize, config: &EmbeddingConfig) -> EmbeddingTrainer {
    let voices = voices()[..speaker_count].iter();
    let speakers = voices.map(|voice| TrainingSpeaker::from_recordings(&voice.clips[..3]).unwrap());
    EmbeddingTrainer::new(speakers.collect(), Vec::new(), config).unwrap()
}

#[test]
fn a_run_that_resumes_with_other_threads_ends_in_the_same_state_and_its_loss_falls() {
    let config = EmbeddingConfig { steps: 3, ..EmbeddingConfig::default() };
    let [one, three] =
        [1, 3].map(|count| rayon::ThreadPoolBuilder::new().num_threads(count).build().unwrap());
    let (mut original, mut resumed) = (create_trainer(3, &config), create_trainer(3, &config));
    let first_loss = original.step().unwrap();
    // The class centres start at 0, so each of the 9 classes is equally likely.
    assert!((first_loss - 9_f32.ln()).abs() < 1e-3, "{first_loss}");
    original.step().unwrap();
    resumed.restore_checkpoint(&original.save_checkpoint()).unwrap();
    let last_loss = one.install(|| original.step()).unwrap();
    assert_eq!(three.install(|| resumed.step()), Ok(last_loss));
    assert!(resumed.is_finished() && resumed.save_checkpoint() == original.save_checkpoint());
    assert!(last_loss < first_loss, "{first_loss} to {last_loss}");

    let outcome = create_trainer(2, &config).restore_checkpoint(&original.save_checkpoint());
    assert!(matches!(
        outcome,
        Err(model_file::Error::Mismatch { name: "hash of the training speakers", .. })
    ));
}

#[test]
fn an_adapted_embedding_serves_only_its_own_speakers() {
    let config =
        EmbeddingConfig { steps: 2, ..EmbeddingConfig::adapting(EmbeddingModel::default()) };
    let mut trainer = create_trainer(3, &config);
    while !trainer.is_finished() {
        trainer.step().unwrap();
    }
    let model = EmbeddingModel::from_bytes(&trainer.build_model().unwrap().to_bytes()).unwrap();
    let (enrolled, in_use) = (EmbeddingModel::default().identity(), model.identity());
    let verifier = Verifier::default().with_embedding(model);
    assert_eq!(verifier.check(&speakers()[0]), Err(Error::WrongEmbedding { enrolled, in_use }));
    let speaker = verifier.enroll(&enrolment(&voices()[0]), RATE).unwrap();
    let accepts = [clip(), &voices()[2].clips[9]]
        .map(|clip| verifier.verify(&speaker, clip, RATE).unwrap().is_accept());
    assert_eq!(accepts, [true, false]);
}

#[test]
fn speakers_without_speech_and_bad_settings_are_refused() {
    let recordings = [vec![0.0; 48_000], vec![f32::NAN; 48_000], Vec::new()];
    let silent = TrainingSpeaker::from_recordings(&recordings).unwrap();
    let error = EmbeddingTrainer::new(vec![silent; 3], Vec::new(), &EmbeddingConfig::default())
        .unwrap_err();
    assert!(
        error.to_string().ends_with("a second of speech must be from 2 to 30000, but is 0"),
        "{error}"
    );
    assert!(EmbeddingConfig { steps: 0, ..EmbeddingConfig::default() }.check().is_err());
}
