//! Estimates the embedding's back end on augmented crops of the training speakers.

use clearband_core::{Random, Result, parallel};

use super::corpus::Corpus;
use crate::Channel;
use crate::embedding::DIMENSION;
use crate::embedding::features::BAND_COUNT;
use crate::embedding::network::run_inference;
use crate::whitening::Whitening;

/// 3 s, a typical test.
const CROP_FRAME_COUNT: usize = 187;
const CROPS_PER_SPEAKER: usize = 32;
const MAX_CROP_COUNT: usize = 8_192;
/// In adaptation, the starting model's statistics weigh as much as this many speakers: a few speakers
/// cannot fill a covariance matrix.
const PRIOR_SPEAKER_COUNT: f32 = 200.0;

pub(super) fn estimate_whitening(
    corpus: &Corpus,
    parameters: &[f32],
    channel: Channel,
    prior: Option<&Whitening<DIMENSION>>,
) -> Result<Whitening<DIMENSION>> {
    let crop_count = (CROPS_PER_SPEAKER * corpus.speaker_count()).min(MAX_CROP_COUNT);
    let mut random = Random::new(0);
    let embeddings =
        parallel::map(&Vec::from_iter((0..crop_count).map(|_| random.fork())), |random| {
            let (mut random, mut frames) =
                (random.clone(), vec![[0.0; BAND_COUNT]; CROP_FRAME_COUNT]);
            corpus.draw_features(
                corpus.draw_unwarped_class(&mut random),
                channel,
                &mut frames,
                &mut random,
            );
            Ok(run_inference(parameters, &frames))
        })?;
    let estimated = Whitening::estimate(&embeddings)?;
    let Some(prior) = prior else { return Ok(estimated) };
    estimated.interpolate(
        prior,
        PRIOR_SPEAKER_COUNT / (PRIOR_SPEAKER_COUNT + corpus.speaker_count() as f32),
    )
}
