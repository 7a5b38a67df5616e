//! The training loop of the embedding, and its checkpoints.

use std::fmt;
use std::sync::{Mutex, PoisonError};

use clearband_core::model_file::{self, Kind, Reader, Writer};
use clearband_core::simd::Aligned;
use clearband_core::{Random, Result, check_range, lanewise, parallel};
use clearband_nn::{Optimizer, OptimizerConfig, Schedule, read_parameters, write_parameters};

use super::backward::{StepParameters, Workspace};
use super::classifier::SampledClasses;
use super::corpus::{CROP_FRAME_COUNT, Corpus};
use super::recordings::{TrainingNoise, TrainingSpeaker};
use super::whitening::estimate_whitening;
use crate::embedding::features::{BAND_COUNT, FRONT_END};
use crate::embedding::network::{POOLED_MEAN, POOLED_SCALE, initialize_parameters, list_tensors};
use crate::embedding::{DIMENSION, Vector};
use crate::{Channel, EmbeddingModel};

const CHECKPOINT: Kind = Kind { name: "embedding-checkpoint", front_end: FRONT_END, version: 1 };
const SHARD_CROP_COUNT: usize = 32;
const TELEPHONE_PROBABILITY: f32 = 0.35;
/// The margin rises to this over the first steps of a new network, which could not start with it.
const MARGIN: f32 = 0.2;
const MARGIN_WARMUP_STEP_COUNT: f32 = 2_500.0;
/// A misclassified crop moves its class's centre this far toward itself, at the peak learning rate.
const CENTRE_RATE: f32 = 0.15;
const RUNNING_STATISTICS_RATE: f32 = 0.01;
const SCHEDULE: Schedule = Schedule { warmup_fraction: 0.01, decay_fraction: 0.7 };
const OPTIMIZER: OptimizerConfig =
    OptimizerConfig { max_gradient_norm: 5.0, weight_decay: 0.05, adam_rate_ratio: 0.5 };

/// The settings of an [`EmbeddingTrainer`].
#[derive(Clone, Debug, PartialEq)]
pub struct EmbeddingConfig {
    /// The number of steps, each on [`EmbeddingTrainer::BATCH_CROP_COUNT`] crops.
    pub steps: usize,
    /// The peak learning rate.
    pub learning_rate: f32,
    /// One seed gives one model at any number of threads, on one kind of processor.
    pub seed: u64,
    /// The model to start from, in place of random parameters.
    pub start: Option<EmbeddingModel>,
}

impl Default for EmbeddingConfig {
    /// Training from random parameters, as the embedded model was.
    fn default() -> Self {
        Self { steps: 6_000, learning_rate: 0.008, seed: 0, start: None }
    }
}

impl EmbeddingConfig {
    /// A short run at a low learning rate, which adapts `start` to your own language or line.
    #[must_use]
    pub fn adapting(start: EmbeddingModel) -> Self {
        Self { steps: 300, learning_rate: 0.0005, seed: 0, start: Some(start) }
    }

    /// Checks the settings alone, before any audio is read.
    ///
    /// # Errors
    /// If one is out of range.
    pub fn check(&self) -> Result<()> {
        check_range("the number of steps", self.steps, 1..=10_000_000)?;
        check_range("the learning rate", self.learning_rate, 1e-6..=0.05)
    }
}

/// An embedding in training.
pub struct EmbeddingTrainer {
    config: EmbeddingConfig,
    corpus: Corpus,
    parameters: Aligned,
    class_centres: Vec<Vector>,
    optimizer: Optimizer,
    idle_workspaces: Mutex<Vec<Workspace>>,
}

impl EmbeddingTrainer {
    /// The number of crops in one step.
    pub const BATCH_CROP_COUNT: usize = 8 * SHARD_CROP_COUNT;

    /// Takes the `speakers`, each a different person, and any recorded `noises`. Generated noise is
    /// always used too. Speakers with under a second of speech are left out.
    ///
    /// # Errors
    /// If a setting is out of range, or there are not from 2 to 30,000 speakers.
    pub fn new(
        speakers: Vec<TrainingSpeaker>,
        noises: Vec<TrainingNoise>,
        config: &EmbeddingConfig,
    ) -> Result<Self> {
        config.check()?;
        let mut random = Random::new(config.seed);
        let corpus = Corpus::new(speakers, noises, &mut random)?;
        let start = config.start.as_ref().map(|start| Aligned::clone(&start.parameters));
        Ok(Self {
            config: config.clone(),
            parameters: start.unwrap_or_else(|| initialize_parameters(&mut random)),
            class_centres: vec![[0.0; DIMENSION]; corpus.class_count()],
            corpus,
            optimizer: Optimizer::new(&list_tensors(), OPTIMIZER),
            idle_workspaces: Mutex::default(),
        })
    }

    /// Learns from one batch, and returns its mean loss.
    ///
    /// # Errors
    /// If the training has diverged, which a lower learning rate prevents.
    pub fn step(&mut self) -> Result<f32> {
        // Seeded by the step, so that a checkpoint needs no generator state.
        let mut random =
            Random::new(Random::new(self.config.seed).bits() ^ self.step_count() as u64).fork();
        let labels = Vec::from_iter(
            (0..Self::BATCH_CROP_COUNT).map(|_| self.corpus.draw_class(&mut random)),
        );
        let mut classes =
            SampledClasses::draw(&self.class_centres, &labels, self.compute_margin(), &mut random);
        let shards =
            Vec::from_iter(labels.chunks(SHARD_CROP_COUNT).map(|shard| (shard, random.fork())));
        let parameters = StepParameters::new(&self.parameters);
        let lock_workspaces =
            || self.idle_workspaces.lock().unwrap_or_else(PoisonError::into_inner);
        let results = parallel::map(&shards, |(labels, random)| {
            let mut random = random.clone();
            let mut features = vec![[0.0; BAND_COUNT]; labels.len() * CROP_FRAME_COUNT];
            for (frames, &label) in features.chunks_mut(CROP_FRAME_COUNT).zip(*labels) {
                let channel = Channel::ALL[usize::from(random.chance(TELEPHONE_PROBABILITY))];
                self.corpus.draw_features(label, channel, frames, &mut random);
            }
            let idle = lock_workspaces().pop();
            let mut workspace =
                idle.unwrap_or_else(|| Workspace::new(labels.len(), CROP_FRAME_COUNT));
            let result = workspace.compute_gradient(&parameters, &classes, &features, labels);
            lock_workspaces().push(workspace);
            Ok(result)
        })?;

        let weight = (Self::BATCH_CROP_COUNT as f32).recip();
        let (mut gradient, mut loss, mut errors) =
            (Aligned::zeros(self.parameters.len()), 0.0, Vec::new());
        for result in results {
            lanewise!((shard = result.gradient) -> (gradient) { gradient += shard * weight });
            let [mean, scale] = self
                .parameters
                .get_disjoint_mut([POOLED_MEAN.range(), POOLED_SCALE.range()])
                .expect("tensors do not overlap");
            let statistics = result.pooled_statistics;
            lanewise!((new_mean = statistics.mean, new_scale = statistics.scale) -> (mean, scale) {
                mean = mean.toward(new_mean, RUNNING_STATISTICS_RATE);
                scale = scale.toward(new_scale, RUNNING_STATISTICS_RATE);
            });
            loss += result.loss * weight;
            errors.push(result.errors);
        }
        let factor = SCHEDULE.compute_factor(self.step_count(), self.config.steps);
        // With few classes each has many crops in a batch, whose steps add up.
        let crowding = (self.class_centres.len() as f32 * weight).min(1.0);
        // The centres start at 0, so they skip the warm-up.
        let centre_factor =
            if 2 * self.step_count() < self.config.steps { factor.max(0.7) } else { factor };
        self.optimizer.update(
            &mut self.parameters,
            &mut gradient,
            factor * self.config.learning_rate,
        )?;
        classes.update_centres(
            &mut self.class_centres,
            errors,
            CENTRE_RATE * crowding * centre_factor,
        );
        Ok(loss)
    }

    fn compute_margin(&self) -> f32 {
        let progress = self.step_count() as f32 / MARGIN_WARMUP_STEP_COUNT;
        MARGIN * if self.config.start.is_some() { 1.0 } else { progress.min(1.0) }
    }

    /// The number of steps so far, including those before a checkpoint.
    #[must_use]
    pub fn step_count(&self) -> usize {
        self.optimizer.step_count()
    }

    /// Whether all the configured steps have been taken.
    #[must_use]
    pub fn is_finished(&self) -> bool {
        self.step_count() >= self.config.steps
    }

    /// The model as it is now. Estimating its back end takes a few seconds.
    ///
    /// # Errors
    /// If the training has diverged.
    pub fn build_model(&self) -> Result<EmbeddingModel> {
        let [wideband, telephone] = Channel::ALL.map(|channel| {
            let prior = self.config.start.as_ref().map(|start| &start.whitening[channel as usize]);
            estimate_whitening(&self.corpus, &self.parameters, channel, prior)
        });
        Ok(EmbeddingModel::new(self.parameters.clone(), [wideband?, telephone?]))
    }

    /// The state from which [`restore_checkpoint`](Self::restore_checkpoint) resumes.
    #[must_use]
    pub fn save_checkpoint(&self) -> Vec<u8> {
        let mut file = Writer::default();
        write_parameters(&mut file, &list_tensors(), &self.parameters);
        let shape = [self.class_centres.len(), DIMENSION];
        file.floats("class_centres", &shape, self.class_centres.as_flattened());
        let step_count = self.optimizer.write_state(&mut file);
        let fingerprints = self.compute_fingerprints();
        file.finish(&CHECKPOINT, &[&[step_count], &fingerprints[..]].concat())
    }

    /// What a run must share with its checkpoint. The number of steps may change.
    fn compute_fingerprints(&self) -> [(&'static str, u64); 4] {
        let EmbeddingConfig { learning_rate, seed, start, .. } = &self.config;
        [
            ("hash of the training speakers", self.corpus.compute_fingerprint()),
            ("encoded learning rate", learning_rate.to_bits().into()),
            ("seed", *seed),
            ("starting model", start.as_ref().map_or(0, EmbeddingModel::identity)),
        ]
    }

    /// Resumes a run. With the same audio and settings, it ends exactly as if it had not stopped.
    ///
    /// # Errors
    /// If `bytes` are not a complete checkpoint of a run with these speakers and settings. Only the
    /// number of steps may differ.
    pub fn restore_checkpoint(&mut self, bytes: &[u8]) -> Result<(), model_file::Error> {
        let file = Reader::open(bytes, &CHECKPOINT)?;
        for (name, expected) in self.compute_fingerprints() {
            let [expected, received] =
                [expected, file.identity(name)?].map(|value| format!("{value:x}"));
            if expected != received {
                return Err(model_file::Error::Mismatch { name, expected, received });
            }
        }
        let parameters = read_parameters(&file, &list_tensors())?;
        let centres = file.floats("class_centres", &[self.class_centres.len(), DIMENSION])?;
        self.optimizer.read_state(&file)?;
        (self.parameters, self.class_centres) = (parameters, centres.as_chunks().0.into());
        Ok(())
    }
}

impl fmt::Debug for EmbeddingTrainer {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = out.debug_struct("EmbeddingTrainer");
        fields.field("config", &self.config).field("step_count", &self.step_count());
        fields.finish_non_exhaustive()
    }
}
