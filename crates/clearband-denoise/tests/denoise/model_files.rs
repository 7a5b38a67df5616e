//! The files of speech models.

use clearband_core::model_file::{Error, Kind, Writer};
use clearband_denoise::{Config, Denoiser, SpeechModel};
use clearband_fixtures::{RATE, voices};
use clearband_network::Network;
use clearband_network::train::{Trainer, TrainingConfig};

const EIGENSPECTRUM: &[u8] = include_bytes!("data/version-1.eigenspectrum");

#[test]
fn a_version_1_eigenspectrum_opens_whole() {
    let model = SpeechModel::from_bytes(EIGENSPECTRUM).unwrap();
    assert_eq!(model.to_bytes(), EIGENSPECTRUM);
    let SpeechModel::Eigenspectrum(model) = model else { panic!("another kind: {model:?}") };
    assert_eq!((model.order(), model.mixture().components(), model.frame_seconds()), (8, 2, 0.02));
}

#[test]
fn a_file_cut_anywhere_is_refused() {
    for len in 0..EIGENSPECTRUM.len() {
        assert!(SpeechModel::from_bytes(&EIGENSPECTRUM[..len]).is_err(), "{len}");
    }
}

#[test]
fn a_flipped_bit_is_refused() {
    let mut bytes = EIGENSPECTRUM.to_vec();
    bytes[EIGENSPECTRUM.len() - 4] ^= 1;
    assert!(matches!(SpeechModel::from_bytes(&bytes), Err(Error::Damaged { .. })));
}

#[test]
fn a_speaker_is_not_a_speech_model() {
    let speaker =
        &Writer::default().finish(&Kind { name: "speaker", front_end: "", version: 1 }, &[]);
    assert!(matches!(SpeechModel::from_bytes(speaker), Err(Error::Mismatch { name: "kind", .. })));
}

#[test]
fn a_version_1_prior_opens_whole() {
    let bytes = include_bytes!("data/version-1.prior");
    let model = SpeechModel::from_bytes(bytes).unwrap();
    assert!(matches!(model, SpeechModel::Prior(_)));
    assert_eq!(model.to_bytes(), bytes);
}

const NETWORK: &[u8] = include_bytes!("data/version-1.network");

fn decode_s16le(bytes: &[u8]) -> Vec<f32> {
    bytes.as_chunks().0.iter().map(|&pair| f32::from(i16::from_le_bytes(pair)) / 32_768.0).collect()
}

#[test]
fn a_version_1_network_denoises_as_in_release_0_2_0() {
    let model = SpeechModel::from_bytes(NETWORK).unwrap();
    assert_eq!(model.to_bytes(), NETWORK);
    let denoiser = Denoiser::new(RATE, &Config { model: Some(model), ..Config::default() });
    let output = denoiser.unwrap().clip(&decode_s16le(include_bytes!("data/noisy.s16le"))).unwrap();
    let expected = decode_s16le(include_bytes!("data/version-1-denoised.s16le"));
    approx::assert_abs_diff_eq!(output[..], expected[..], epsilon = 1e-4);
}

#[test]
fn a_version_1_network_can_be_adapted() {
    let start = Network::from_bytes(NETWORK).unwrap();
    let config =
        TrainingConfig { steps: 6, learning_rate: 0.004, ..TrainingConfig::adapting(start) };
    let speech = vec![voices()[0].clips.concat()];
    let mut trainer = Trainer::new(speech, Vec::new(), &config).unwrap();
    assert_eq!(trainer.network().to_bytes(), NETWORK);
    let initial_loss = trainer.validation_loss().unwrap();
    while !trainer.is_finished() {
        trainer.step().unwrap();
    }
    assert_over!(initial_loss, trainer.validation_loss().unwrap());
}
