//! One channel's half of a background: its mixture and its cohort, their training and their tensors.

use std::sync::{Arc, OnceLock};

use clearband_core::model_file::{self, Reader, Writer};
use clearband_core::{Result, check_range, check_speech, parallel};
use clearband_gmm::{FitConfig, FullGmm, Regularization};

use super::cohort::{CohortStatistics, NormalizedSupervector, Side};
use super::features::{Features, GaussianStatistics};
use super::projection::SupervectorProjector;
use super::stored_cohort::{COHORT_SIZES, StoredCohort};
use super::ubm::{UniversalBackgroundModel, white_noise};
use crate::analysis::channel::BANDS;
use crate::{BackgroundConfig, Channel, Utterance};

const REGULARIZATION: Regularization =
    Regularization { variance_floor: 1e-6, added_variance: 0.01, shrinkage: 32.0 };
const FULL_PASSES: usize = 4;
/// Training clips take turns over lines of these strengths, so that no one line's edges look like a voice.
const LINES: [f32; 4] = [0.0, 0.25, 0.75, 1.25];
/// Training needs this much speech for each Gaussian.
const SECONDS_PER_COMPONENT: f32 = 1.0;
/// The cohort is made of the clips with the most speech, at least this much in each.
const COHORT_CLIP_SECONDS: f32 = 1.0;

#[derive(Debug)]
pub(crate) struct ChannelModel {
    pub(crate) ubm: Arc<UniversalBackgroundModel>,
    pub(crate) cohort: StoredCohort,
    /// Computed for the first trial, as many programs use one channel only.
    projector: OnceLock<SupervectorProjector>,
    statistics: OnceLock<Result<CohortStatistics>>,
}

impl ChannelModel {
    pub(crate) fn new(ubm: Arc<UniversalBackgroundModel>, cohort: StoredCohort) -> Self {
        Self { ubm, cohort, projector: OnceLock::new(), statistics: OnceLock::new() }
    }

    pub(crate) fn projector(&self) -> &SupervectorProjector {
        self.projector.get_or_init(|| SupervectorProjector::new(&self.ubm.gmm))
    }

    fn statistics(&self) -> Result<&CohortStatistics> {
        self.statistics
            .get_or_init(|| self.cohort.compute_statistics(self.projector()))
            .as_ref()
            .map_err(Clone::clone)
    }

    pub(crate) fn normalize_speaker(
        &self,
        direction: &[f32],
    ) -> Result<Option<NormalizedSupervector>> {
        Ok(self.statistics()?.normalize(self.projector().project_speaker(direction), Side::Speaker))
    }

    pub(crate) fn normalize_test(
        &self,
        features: &Features,
    ) -> Result<Option<NormalizedSupervector>> {
        let projected = self.projector().project_test(&self.ubm.gradient(features)?);
        Ok(self.statistics()?.normalize(projected, Side::Test))
    }

    pub(crate) fn train(
        clips: &[Utterance],
        channel: Channel,
        config: &BackgroundConfig,
    ) -> Result<Self> {
        let mut clips = parallel::map(
            &Vec::from_iter(clips.iter().zip(LINES.iter().cycle())),
            |(clip, line)| {
                let features = clip.features_over_line(channel, **line);
                Ok((clip.speech_seconds(), features))
            },
        )?;
        let found_seconds = clips.iter().fold(0.0, |total, (seconds, _)| total + seconds);
        check_speech(found_seconds, SECONDS_PER_COMPONENT * config.components as f32)?;
        clips.retain(|(seconds, _)| *seconds >= COHORT_CLIP_SECONDS);
        check_range(
            "the number of clips with a second of speech",
            clips.len(),
            *COHORT_SIZES.start()..=usize::MAX,
        )?;

        let frames: Vec<f32> = clips.iter().flat_map(|(_, clip)| clip.training_frames()).collect();

        let fit = FitConfig {
            components: config.components,
            seed: config.seed,
            max_passes: FULL_PASSES,
            tolerance: 0.0,
            regularization: REGULARIZATION,
        };
        let ubm = UniversalBackgroundModel {
            gmm: FullGmm::fit(&frames, BANDS, &fit)?.0,
            white: white_noise(channel)?,
        };

        clips.sort_by(|(a, _), (b, _)| b.total_cmp(a));
        clips.truncate(*COHORT_SIZES.end());
        let directions = parallel::map(&clips, |(_, clip)| Ok(ubm.enrol(clip)?.direction))?;
        Ok(Self::new(ubm.into(), StoredCohort::quantize_speakers(&directions)))
    }

    pub(crate) fn write(&self, file: &mut Writer, channel: &str) {
        let (UniversalBackgroundModel { gmm, white }, name) =
            (&*self.ubm, |part: &str| format!("{channel}.{part}"));
        let components = gmm.components();
        file.floats(&name("weights"), &[components], gmm.weights());
        file.floats(&name("means"), &[components, BANDS], gmm.means());
        file.floats(&name("covariances"), &[components, BANDS, BANDS], gmm.covariances());
        file.floats(&name("white_covariance"), &[BANDS, BANDS], &white.covariance);
        self.cohort.write(file, channel);
    }

    pub(crate) fn read(file: &Reader<'_>, channel: &str) -> Result<Self, model_file::Error> {
        let name = |part: &str| format!("{channel}.{part}");
        let components = file.size(&name("weights"), 0)?;
        let gmm = FullGmm::new(
            &file.floats(&name("weights"), &[components])?,
            &file.floats(&name("means"), &[components, BANDS])?,
            &file.floats(&name("covariances"), &[components, BANDS, BANDS])?,
        )?;
        let white = GaussianStatistics {
            mean: [0.0; BANDS],
            covariance: file.floats(&name("white_covariance"), &[BANDS, BANDS])?,
        };
        FullGmm::new(&[1.0], &white.mean, &white.covariance)?;
        let cohort = StoredCohort::read(file, channel, components * BANDS)?;
        Ok(Self::new(UniversalBackgroundModel { gmm, white }.into(), cohort))
    }
}
