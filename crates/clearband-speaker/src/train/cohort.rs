//! Estimates a background's cohort under simulated rooms, noises and lines.

use std::sync::Arc;

use clearband_acoustics::{AugmentationProcessors, RATE, StageSelection, simulate_condition};
use clearband_core::{Random, Result, check_range, parallel};

use crate::analysis::listener::Plan;
use crate::gmm::channel_model::ChannelModel;
use crate::gmm::cohort::CohortStatistics;
use crate::gmm::projection::Projection;
use crate::gmm::stored_cohort::{COHORT_SIZES, StoredCohort};
use crate::{Background, Channel, Utterance};

/// The voices that pass through one condition.
const GROUP_SIZE: usize = 3;
const MIN_VOICE_COUNT: usize = 6;
/// More conditions than this for each voice add nothing.
const MAX_CONDITIONS_PER_VOICE: usize = 3;
const ENROLLMENT_LEN: usize = 16 * RATE;
const TEST_SECONDS: usize = 4;
const MIN_SPEECH_SECONDS: f32 = 0.5;
/// The probability that a condition has several stages.
const COMPOUND_PROBABILITY: f32 = 0.3;

/// The settings of [`Background::with_offsets`].
#[derive(Clone, Copy, Debug)]
pub struct OffsetConfig<'a> {
    /// How many conditions to draw for each channel, up to three for each voice.
    pub conditions: usize,
    /// One seed gives one model, on one kind of processor.
    pub seed: u64,
    /// Real denoisers and codecs to draw on.
    pub equipment: AugmentationProcessors<'a>,
}

impl Default for OffsetConfig<'_> {
    fn default() -> Self {
        Self { conditions: 700, seed: 0, equipment: AugmentationProcessors::default() }
    }
}

impl OffsetConfig<'_> {
    /// Checks the settings alone, before any audio is read.
    ///
    /// # Errors
    /// If there are not from 10 to 10,000 conditions.
    pub fn check(&self) -> Result<()> {
        check_range("the number of conditions", self.conditions, 10..=10_000)
    }
}

impl Background {
    /// Learns how rooms, noises, microphones and lines offset the supervectors of speakers in general,
    /// and normalizes scores against that in place of the clean training clips. The `voices` are speech
    /// at 16 kHz, one speaker in each, of which the first 16 s count. Needs the `train` feature.
    ///
    /// The [identity](Self::identity) stays, so speakers need not enrol again.
    ///
    /// # Errors
    /// If a setting is out of range, there are under six voices or too little speech, or a processor fails.
    pub fn with_offsets(
        self,
        voices: &[impl AsRef<[f32]> + Sync],
        config: &OffsetConfig<'_>,
    ) -> Result<Self> {
        config.check()?;
        check_range("the number of voices", voices.len(), MIN_VOICE_COUNT..=usize::MAX)?;
        let [wideband, telephone] = Channel::ALL.map(|channel| {
            let estimate = |model| estimate_cohort(model, channel, voices, config);
            self.channel(channel).map(estimate).transpose()
        });
        Ok(Self::assemble([wideband?, telephone?], Some(self.identity())))
    }
}

fn estimate_cohort(
    model: &ChannelModel,
    channel: Channel,
    voices: &[impl AsRef<[f32]> + Sync],
    config: &OffsetConfig<'_>,
) -> Result<ChannelModel> {
    let mut random = Random::new(config.seed ^ channel as u64).fork();
    let mut order = Vec::from_iter(voices.iter().map(AsRef::as_ref));
    order.sort_by_cached_key(|_| random.bits());
    let mut order = order.into_iter().cycle();
    let condition_count = config.conditions.min(MAX_CONDITIONS_PER_VOICE * voices.len());
    let groups = Vec::from_iter(
        (0..condition_count)
            .map(|_| (Vec::from_iter(order.by_ref().take(GROUP_SIZE)), random.fork())),
    );
    let supervectors = parallel::map(&groups, |(group, random)| {
        let mut random = random.clone();
        let mut recordings = Vec::from_iter(
            group.iter().map(|voice| voice[..voice.len().min(ENROLLMENT_LEN)].to_vec()),
        );
        let is_compound = random.chance(COMPOUND_PROBABILITY);
        let selection =
            if is_compound { StageSelection::Independent } else { StageSelection::Single };
        let (bandwidth, seed) = (channel.bandwidth(), random.bits());
        let sample_rate = simulate_condition(
            &mut recordings,
            bandwidth,
            selection,
            voices,
            config.equipment,
            seed,
        )?;
        project_recordings(model, channel, &recordings, sample_rate, &mut random)
    })?;
    let (speakers, tests): (Vec<_>, Vec<_>) = supervectors.into_iter().flatten().unzip();
    let name = "the number of simulated recordings with enough speech";
    check_range(name, speakers.len(), *COHORT_SIZES.start()..=usize::MAX)?;
    let statistics = CohortStatistics::estimate(&speakers, &tests)?;
    Ok(ChannelModel::new(model.ubm.clone(), StoredCohort::Statistics(statistics)))
}

/// Each recording as a speaker, and an excerpt of it as a test. Those with too little speech are dropped.
fn project_recordings(
    model: &ChannelModel,
    channel: Channel,
    recordings: &[Vec<f32>],
    sample_rate: u32,
    random: &mut Random,
) -> Result<Vec<(Projection, Projection)>> {
    let (plan, projector) = (Arc::new(Plan::new(sample_rate)?), model.projector());
    let mut pairs = Vec::new();
    for recording in recordings {
        let len = recording.len().min(TEST_SECONDS * sample_rate as usize);
        let excerpt = &recording[random.below(recording.len() - len)..][..len];
        let whole = Utterance::planned(recording, plan.clone())?;
        let test = Utterance::planned(excerpt, plan.clone())?;
        let is_usable =
            |clip: &Utterance| clip.fills(channel) && clip.speech_seconds() > MIN_SPEECH_SECONDS;
        if is_usable(&whole) && is_usable(&test) {
            pairs.push((
                projector.project_speaker(&model.ubm.enrol(&whole.features(channel))?.direction),
                projector.project_test(&model.ubm.gradient(&test.features(channel))?),
            ));
        }
    }
    Ok(pairs)
}
