//! The trainer, on the bundled voices.

use clearband_fixtures::{RATE, hum, voices};
use clearband_network::train::{Trainer, TrainingConfig};
use clearband_network::{Error, Network};

fn speech() -> Vec<Vec<f32>> {
    voices()[..2].iter().map(|voice| voice.clips.concat()).collect()
}

fn trained(config: &TrainingConfig, noise: Vec<Vec<f32>>) -> (Network, [f32; 2]) {
    let mut trainer = Trainer::new(speech(), noise, config).unwrap();
    let before = trainer.validation_loss().unwrap();
    while !trainer.is_finished() {
        trainer.step().unwrap();
    }
    (trainer.network(), [before, trainer.validation_loss().unwrap()])
}

#[test]
fn a_few_steps_from_nothing_lower_the_validation_loss() {
    let config = TrainingConfig { steps: 12, learning_rate: 0.01, ..TrainingConfig::default() };
    let (network, [before, after]) = trained(&config, Vec::new());
    assert!(after < before - 0.3, "{before} to {after}");
    assert_eq!(Network::from_bytes(&network.to_bytes()).unwrap(), network);
}

#[test]
fn one_seed_gives_one_network_at_any_thread_count() {
    let [one, three, reseeded] = [(1, 0), (3, 0), (3, 1)].map(|(threads, seed)| {
        let config = TrainingConfig { seed, ..TrainingConfig::adapting(Network::default()) };
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| {
            let mut trainer = Trainer::new(speech(), vec![hum(RATE as usize, 1)], &config).unwrap();
            (0..2).for_each(|_| _ = trainer.step().unwrap());
            trainer.network().to_bytes()
        })
    });
    assert!(one == three && one != reseeded && one != Network::default().to_bytes());
}

#[test]
fn a_run_that_resumes_from_a_checkpoint_gives_the_same_network() {
    let steps = Trainer::RESUME_INTERVAL + 2;
    let config = TrainingConfig { steps, ..TrainingConfig::adapting(Network::default()) };
    let [mut original, mut resumed] =
        [(); 2].map(|()| Trainer::new(speech(), Vec::new(), &config).unwrap());
    (0..Trainer::RESUME_INTERVAL).for_each(|_| _ = original.step().unwrap());
    let checkpoint = original.save_checkpoint();
    assert!(resumed.restore_checkpoint(&checkpoint[..checkpoint.len() - 1]).is_err());
    assert!(resumed.restore_checkpoint(&original.network().to_bytes()).is_err());
    resumed.restore_checkpoint(&checkpoint).unwrap();
    while !original.is_finished() {
        assert_eq!(original.step().unwrap(), resumed.step().unwrap());
    }
    assert!(resumed.is_finished() && resumed.network() == original.network());

    let mut shorter =
        Trainer::new(speech(), Vec::new(), &TrainingConfig { steps: 1, ..config }).unwrap();
    let message = shorter.restore_checkpoint(&checkpoint).unwrap_err().to_string();
    assert!(message.contains("step count"), "{message}");
}

#[test]
fn silence_and_bad_settings_are_refused() {
    let silence = vec![vec![0.0; 60 * RATE as usize], vec![f32::NAN; 60 * RATE as usize], vec![]];
    let error = Trainer::new(silence, Vec::new(), &TrainingConfig::default()).unwrap_err();
    assert!(matches!(error, Error::TooLittleSpeech { found_seconds: 0.0, .. }));
    assert!(TrainingConfig { steps: 0, ..TrainingConfig::default() }.check().is_err());
    assert!(
        TrainingConfig { learning_rate: f32::NAN, ..TrainingConfig::default() }.check().is_err()
    );
}
