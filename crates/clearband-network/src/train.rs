//! Trains a [`Network`], from nothing or on from another. Needs the `train` feature.
//!
//! Each step mixes 16 examples of five seconds from clean voices, generated noise and any noise of
//! your own, and learns from them by back-propagation through time.
//!
//! ```no_run
//! use clearband_network::Network;
//! use clearband_network::train::{Trainer, TrainingConfig};
//! # fn adapt(speech: Vec<Vec<f32>>, noise: Vec<Vec<f32>>) -> clearband_network::Result<Network> {
//!
//! let config = TrainingConfig::adapting(Network::default());
//! let mut trainer = Trainer::new(speech, noise, &config)?;
//! while !trainer.is_finished() {
//!     trainer.step()?;
//! }
//! println!("validation loss {}", trainer.validation_loss()?);
//! Ok(trainer.network())
//! # }
//! ```

mod backward;
mod example;
mod frame;
mod loss;
mod loudness;
mod resynthesis;
mod workspace;

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use clearband_acoustics::{Corpus, RATE, Source, SourceCache, Split, TrainingMixture};
pub use clearband_acoustics::{TrainingAudio, estimate_snr_db};
use clearband_core::model_file::{self, Kind, Reader, Writer};
use clearband_core::{Random, Result, check_range, lanewise};
use clearband_nn::{Optimizer, OptimizerConfig, Schedule, read_parameters, write_parameters};

use crate::Network;
use crate::bands::Triangles;
use crate::forward::Layers;
use crate::network::FRONT_END;
use crate::weights::{TENSORS, Weights, initialize_weights};
use backward::Transposed;
use example::StreamState;
use workspace::{Workspace, WorkspacePool};

/// The sample rate of all training audio, in Hz.
pub const SAMPLE_RATE: u32 = RATE as u32;

const BATCH_SIZE: usize = 16;
const VALIDATION_MIXTURE_COUNT: usize = 96;
/// The refills of the source cache before the first step.
const INITIAL_REFILL_COUNT: usize = 12;
/// Probability that an example starts from the state that the previous step left, so that training
/// includes long streams and sudden changes of noise.
const STATE_CARRYOVER_PROBABILITY: f32 = 0.4;
/// Probability that an example with carried-over state reuses the previous mixture, so that training
/// includes noise longer than 5 s.
const EXAMPLE_REPEAT_PROBABILITY: f32 = 0.3;
const SCHEDULE: Schedule = Schedule { warmup_fraction: 0.01, decay_fraction: 0.6 };
const OPTIMIZER: OptimizerConfig =
    OptimizerConfig { max_gradient_norm: 1.0, weight_decay: 0.02, adam_rate_ratio: 1.0 };
const CHECKPOINT_KIND: Kind = Kind { name: "network checkpoint", front_end: FRONT_END, version: 1 };

/// The settings of a [`Trainer`].
#[derive(Clone, Debug, PartialEq)]
pub struct TrainingConfig {
    /// The number of steps. Each trains on 80 s of audio.
    pub steps: usize,
    /// The highest learning rate.
    pub learning_rate: f32,
    /// The fraction of the mixtures whose main noise is one of your recordings, if there are any.
    pub recorded_share: f32,
    /// One seed gives one network at any number of threads, on one kind of processor.
    pub seed: u64,
    /// The network to go on from, in place of random weights.
    pub start: Option<Network>,
}

impl Default for TrainingConfig {
    /// Training from nothing.
    fn default() -> Self {
        Self { steps: 30_000, learning_rate: 0.004, recorded_share: 0.2, seed: 0, start: None }
    }
}

impl TrainingConfig {
    /// A short, gentle run that adapts `start` to your own noise or voices.
    #[must_use]
    pub fn adapting(start: Network) -> Self {
        Self {
            steps: 2_000,
            learning_rate: 0.001,
            recorded_share: 0.5,
            seed: 0,
            start: Some(start),
        }
    }

    /// Checks the settings alone, before any audio is read.
    ///
    /// # Errors
    /// If one is out of range.
    pub fn check(&self) -> Result<()> {
        check_range("the number of steps", self.steps, 1..=10_000_000)?;
        check_range("the learning rate", self.learning_rate, 1e-6..=0.05)?;
        check_range("the share of recorded noise", self.recorded_share, 0.0..=1.0)
    }
}

/// The independent sequences of random numbers that one seed gives.
#[derive(Clone, Copy)]
enum Sequence {
    Weights,
    Sources,
    Batches,
}

impl Sequence {
    /// Depends on nothing but its arguments, so a checkpoint needs no generator's state.
    fn create_generator(self, seed: u64, index: usize) -> Random {
        Random::new(Random::new(seed).bits() ^ ((self as u64) << 48) ^ index as u64).fork()
    }
}

/// A network in training.
pub struct Trainer {
    config: TrainingConfig,
    corpus: Corpus,
    cache: SourceCache,
    validation_mixtures: Vec<TrainingMixture>,
    /// The final state and the mixture of each example of the previous step.
    previous_batch: Vec<Option<(StreamState, Arc<TrainingMixture>)>>,
    pool: WorkspacePool,
    layers: Arc<Layers>,
    optimizer: Optimizer,
    frame_count: u64,
}

impl Trainer {
    /// A run that resumes from a checkpoint at a multiple of this many steps gives the same network
    /// as an uninterrupted run, because no stream state is carried over into such a step.
    pub const RESUME_INTERVAL: usize = 10;

    /// Takes clips of clean `speech`, and of `noise` without speech, all at [`SAMPLE_RATE`].
    ///
    /// # Errors
    /// As [`from_audio`](Self::from_audio).
    pub fn new(
        speech: Vec<Vec<f32>>,
        noise: Vec<Vec<f32>>,
        config: &TrainingConfig,
    ) -> Result<Self> {
        Self::from_audio(TrainingAudio { speech, noise, ..TrainingAudio::default() }, config)
    }

    /// Also takes other voices, music and rooms. Every 32nd clip of speech is held out for validation.
    ///
    /// # Errors
    /// If a setting is out of range, there are under ten seconds of speech, another kind of audio is
    /// given but lasts under half a second, or no given impulse response has reflections.
    pub fn from_audio(audio: TrainingAudio, config: &TrainingConfig) -> Result<Self> {
        config.check()?;
        let (corpus, pool) = (Corpus::new(audio)?, WorkspacePool::default());
        let create_cache = |split, seed| {
            generate_sources(&corpus, split, &pool, seed, 0..INITIAL_REFILL_COUNT)
                .map(SourceCache::new)
        };
        // The validation mixtures do not depend on the seed, so that runs can be compared.
        let cache = create_cache(Split::Validation, u64::MAX)?;
        let validation_mixtures =
            pool.map(Random::new(u64::MAX), &[(); VALIDATION_MIXTURE_COUNT], |(), workspace| {
                Ok(TrainingMixture::draw(&cache, config.recorded_share, &mut workspace.simulator))
            })?;
        let initialize_layers = || {
            let weights =
                initialize_weights(&mut Sequence::Weights.create_generator(config.seed, 0));
            Arc::new(Layers::new(weights, Arc::new(Triangles::new())))
        };
        Ok(Self {
            layers: config.start.as_ref().map_or_else(initialize_layers, |start| start.0.clone()),
            config: config.clone(),
            cache: create_cache(Split::Training, config.seed)?,
            corpus,
            validation_mixtures,
            previous_batch: vec![None; BATCH_SIZE],
            pool,
            optimizer: Optimizer::new(TENSORS, OPTIMIZER),
            frame_count: 0,
        })
    }

    /// Trains on one batch of mixtures, and returns their mean loss.
    ///
    /// # Errors
    /// If the training has diverged. A lower learning rate prevents that.
    pub fn step(&mut self) -> Result<f32> {
        let step = self.step_count();
        if step.is_multiple_of(Self::RESUME_INTERVAL) {
            self.previous_batch.fill(None);
        }
        let transposed = Transposed::new(&self.layers.weights);
        let random = Sequence::Batches.create_generator(self.config.seed, step);
        let examples = self.pool.map(random, &self.previous_batch, |previous, workspace| {
            let Workspace { simulator, tape } = workspace;
            let previous =
                previous.clone().filter(|_| simulator.random.chance(STATE_CARRYOVER_PROBABILITY));
            let (stream, mixture) = previous.unzip();
            let mixture = mixture.filter(|_| simulator.random.chance(EXAMPLE_REPEAT_PROBABILITY));
            let mixture = mixture.unwrap_or_else(|| {
                Arc::new(TrainingMixture::draw(&self.cache, self.config.recorded_share, simulator))
            });
            let stream =
                tape.run_forward_pass(&mixture, stream, &self.layers, &mut simulator.random)?;
            let loss = tape.loss(&stream)?;
            let gradient = tape.gradient(&stream, &self.layers, &transposed)?;
            Ok(((stream, mixture), loss, gradient, tape.len()))
        })?;

        let (mut mean_gradient, mut mean_loss) = (Weights::zeros(), 0.0);
        for (previous, (example, loss, gradient, frame_count)) in
            self.previous_batch.iter_mut().zip(examples)
        {
            let weight = 1.0 / BATCH_SIZE as f32;
            lanewise!((gradient = gradient.0) -> (mean = mean_gradient.0) { mean += gradient * weight });
            (*previous, mean_loss) = (Some(example), mean_loss + loss * weight);
            self.frame_count += frame_count as u64;
        }
        check_range("the training loss", mean_loss, -1e3..=1e3)?;
        let mut weights = self.layers.weights.clone();
        let rate = self.config.learning_rate * SCHEDULE.compute_factor(step, self.config.steps);
        self.optimizer.update(&mut weights.0, &mut mean_gradient.0, rate)?;
        self.set_weights(weights);
        self.refill_cache(1)?;
        Ok(mean_loss)
    }

    /// The mean loss on mixtures that are never trained on. Lower is better, and it may be negative.
    ///
    /// # Errors
    /// None is expected: it passes on those of the stages.
    pub fn validation_loss(&self) -> Result<f32> {
        let losses =
            self.pool.map(Random::new(0), &self.validation_mixtures, |mixture, workspace| {
                let Workspace { simulator, tape } = workspace;
                let stream =
                    tape.run_forward_pass(mixture, None, &self.layers, &mut simulator.random)?;
                tape.loss(&stream)
            })?;
        Ok(losses.iter().sum::<f32>() / losses.len() as f32)
    }

    /// The number of steps taken, including those before a restored checkpoint.
    #[must_use]
    pub fn step_count(&self) -> usize {
        self.optimizer.step_count()
    }

    /// Whether all the configured steps have been taken.
    #[must_use]
    pub fn is_finished(&self) -> bool {
        self.step_count() >= self.config.steps
    }

    /// The number of frames that this trainer has trained on.
    #[must_use]
    pub fn frames(&self) -> u64 {
        self.frame_count
    }

    /// The network as it is now.
    #[must_use]
    pub fn network(&self) -> Network {
        Network(self.layers.clone())
    }

    /// The weights, the optimizer's state and the step count, as a [file](model_file).
    #[must_use]
    pub fn save_checkpoint(&self) -> Vec<u8> {
        let mut file = Writer::default();
        write_parameters(&mut file, TENSORS, &self.layers.weights.0);
        let step_count = self.optimizer.write_state(&mut file);
        file.finish(&CHECKPOINT_KIND, &[step_count])
    }

    /// Resumes from what [`save_checkpoint`](Self::save_checkpoint) wrote. The audio and the settings
    /// stay those of this trainer.
    ///
    /// # Errors
    /// If `bytes` are not a complete and valid checkpoint.
    pub fn restore_checkpoint(&mut self, bytes: &[u8]) -> Result<(), model_file::Error> {
        let file = Reader::open(bytes, &CHECKPOINT_KIND)?;
        let (weights, mut optimizer) = (read_parameters(&file, TENSORS)?, self.optimizer.clone());
        optimizer.read_state(&file)?;
        check_range("the checkpoint's step count", optimizer.step_count(), 0..=self.config.steps)?;
        self.optimizer = optimizer;
        self.set_weights(Weights(weights));
        self.previous_batch.fill(None);
        Ok(self.refill_cache(self.step_count().min(SourceCache::CAPACITY))?)
    }

    fn set_weights(&mut self, weights: Weights) {
        self.layers = Arc::new(Layers::new(weights, self.layers.triangles.clone()));
    }

    /// Inserts the sources of the latest `refill_count` steps.
    fn refill_cache(&mut self, refill_count: usize) -> Result<()> {
        let end = INITIAL_REFILL_COUNT + self.step_count();
        let (seed, refills) = (self.config.seed, end - refill_count..end);
        self.cache.insert(generate_sources(
            &self.corpus,
            Split::Training,
            &self.pool,
            seed,
            refills,
        )?);
        Ok(())
    }
}

/// The sources of each of the numbered `refills` of a cache.
fn generate_sources(
    corpus: &Corpus,
    split: Split,
    pool: &WorkspacePool,
    seed: u64,
    refills: Range<usize>,
) -> Result<Vec<Source>> {
    let mut sources = Vec::new();
    for index in refills {
        let random = Sequence::Sources.create_generator(seed, index);
        sources.extend(pool.map(random, &SourceCache::REFILL_KINDS, |&kind, workspace| {
            Ok(Source::generate(kind, corpus, split, &mut workspace.simulator))
        })?);
    }
    Ok(sources)
}

impl fmt::Debug for Trainer {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = out.debug_struct("Trainer");
        fields.field("config", &self.config).field("step_count", &self.step_count());
        fields.finish_non_exhaustive()
    }
}
