//! From impostor trials to the source of `thresholds.rs`.

use anyhow::{Result, ensure};
use clearband::speaker::{Channel, RawScores, Verifier};

use crate::trials::Trial;

const CHANNELS: [Channel; 2] = [Channel::Wideband, Channel::Telephone];
/// The score's unit is set so that this is the default threshold.
const DEFAULT_THRESHOLD: f32 = 4.0;
/// A threshold accepts this fraction of its nominal rate of these trials. Groups of speakers differ
/// widely: it was chosen so that the worst group in `docs/verification.md` is near the nominal rate.
const RATE_FRACTION: f32 = 1.0 / 6.0;
/// A tail's scores are fitted from this quantile up, as the few beyond the threshold would be noisy.
const TAIL_FRACTION: f32 = 0.05;
/// The embedding weighs this much more than the GMM. Chosen for the lowest equal error rate.
const EMBEDDING_EMPHASIS: f32 = 1.5;
/// Three in ten of these calls pass GSM or AMR, which widens their tail beyond that of calls in general.
/// Their scale is raised by this, chosen so that the worst groups of both channels have one rate.
const TELEPHONE_SCALE_FACTOR: f32 = 1.05;
const MIN_TRIAL_COUNT: usize = 500;

pub(crate) struct Calibration {
    embedding_weight: f32,
    /// Fused, then GMM alone; by channel; by length.
    scales: [[[f32; 3]; 2]; 2],
    tail_width: f32,
    session_margin: f32,
}

/// The score that the fraction `rate` of `scores` reach.
fn find_upper_quantile(scores: impl IntoIterator<Item = f32>, rate: f32) -> f32 {
    let mut scores = Vec::from_iter(scores);
    let index = (rate * scores.len() as f32) as usize;
    *scores.select_nth_unstable_by(index, |a, b| b.total_cmp(a)).1
}

/// The mean of the highest `TAIL_FRACTION` of `scores`.
fn compute_tail_mean(scores: &[f32]) -> f32 {
    let start = find_upper_quantile(scores.iter().copied(), TAIL_FRACTION);
    let tail = Vec::from_iter(scores.iter().filter(|&&score| score >= start));
    tail.iter().copied().sum::<f32>() / tail.len() as f32
}

fn select_scores(
    trials: &[Trial],
    channel: Channel,
    length_index: usize,
) -> impl Iterator<Item = RawScores> {
    trials
        .iter()
        .filter_map(move |trial| trial.by_length[length_index])
        .filter(move |scores| scores.channel == channel)
}

impl Calibration {
    pub(crate) fn fit(trials: &[Trial]) -> Result<Self> {
        for (channel, length_index) in
            CHANNELS.into_iter().flat_map(|channel| (0..3).map(move |index| (channel, index)))
        {
            let count = select_scores(trials, channel, length_index).count();
            ensure!(
                count >= MIN_TRIAL_COUNT,
                "{count} trials in {channel:?}, but {MIN_TRIAL_COUNT} are needed"
            );
        }
        // Each score is weighted by the inverse of its impostors' tail.
        let (gmm, embedding): (Vec<_>, Vec<_>) = trials
            .iter()
            .filter_map(|trial| Some((trial.by_length[1]?.gmm, trial.by_length[1]?.embedding?)))
            .unzip();
        let embedding_weight =
            EMBEDDING_EMPHASIS * compute_tail_mean(&gmm) / compute_tail_mean(&embedding);
        let mut calibration = Self {
            embedding_weight,
            scales: [[[1.0; 3]; 2]; 2],
            tail_width: 0.0,
            session_margin: 0.0,
        };
        let default_rate = RATE_FRACTION * Verifier::DEFAULT_FALSE_ACCEPT_RATE;
        calibration.scales = [0, 1].map(|kind| calibration.fit_scales(trials, kind, default_rate));

        let pooled = Vec::from_iter(
            trials.iter().flat_map(|trial| calibration.score_lengths(trial, 0)).flatten(),
        );
        // A Gaussian tail through two quantiles, as those of lower rates rest on a few trials.
        let [(strict, far), (lax, near)] = [default_rate, 2.0 * TAIL_FRACTION]
            .map(|rate| (find_upper_quantile(pooled.iter().copied(), rate), (-rate.ln()).sqrt()));
        calibration.tail_width = (strict - lax) / (far - near);
        // A session is accepted on its highest score. Only those that last to 11 s of speech count.
        let sessions =
            Vec::from_iter(trials.iter().filter(|trial| trial.session.len() >= 6).map(|trial| {
                Vec::from_iter(
                    trial
                        .session
                        .iter()
                        .map(|(seconds, scores)| calibration.fuse(scores, 0, *seconds)),
                )
            }));
        ensure!(
            sessions.len() >= MIN_TRIAL_COUNT,
            "{} sessions, but {MIN_TRIAL_COUNT} are needed",
            sessions.len()
        );
        let highest = sessions.iter().map(|scores| scores.iter().copied().fold(f32::MIN, f32::max));
        calibration.session_margin =
            compute_tail_mean(&Vec::from_iter(highest)) - compute_tail_mean(&sessions.concat());
        Ok(calibration)
    }

    /// Aligns the tails of all channels and lengths, then takes their common quantile to the threshold.
    fn fit_scales(&self, trials: &[Trial], kind: usize, rate: f32) -> [[f32; 3]; 2] {
        let mut aligned = Vec::new();
        let tails = CHANNELS.map(|channel| {
            [0, 1, 2].map(|length_index| {
                let sums = Vec::from_iter(
                    select_scores(trials, channel, length_index)
                        .map(|scores| self.sum(&scores, kind)),
                );
                let tail = compute_tail_mean(&sums);
                aligned.extend(sums.iter().map(|sum| sum / tail));
                tail
            })
        });
        let factor = DEFAULT_THRESHOLD / find_upper_quantile(aligned, rate);
        let [wideband, telephone] = tails;
        [(wideband, factor), (telephone, factor * TELEPHONE_SCALE_FACTOR)]
            .map(|(tails, factor)| tails.map(|tail| factor / tail))
    }

    /// `kind` is 0 for the fused score, and 1 for the GMM's alone.
    fn sum(&self, scores: &RawScores, kind: usize) -> f32 {
        scores.compute_sum(if kind == 0 { self.embedding_weight } else { 0.0 })
    }

    fn fuse(&self, scores: &RawScores, kind: usize, seconds: f32) -> f32 {
        self.sum(scores, kind)
            * RawScores::interpolate_scale(self.scales[kind][scores.channel as usize], seconds)
    }

    fn score_lengths(&self, trial: &Trial, kind: usize) -> [Option<f32>; 3] {
        std::array::from_fn(|index| {
            Some(self.fuse(&trial.by_length[index]?, kind, RawScores::CALIBRATED_SECONDS[index]))
        })
    }

    /// Prints each corpus's false-accept rate at the default threshold, in percent.
    pub(crate) fn print_rates(&self, trials: &[Trial], corpus_names: &[String]) {
        println!("| corpus | trials | fused | GMM alone |\n|---|--:|--:|--:|");
        for (index, name) in corpus_names.iter().enumerate() {
            let [(count, fused), (_, gmm)] = [0, 1].map(|kind| {
                let own = trials.iter().filter(|trial| trial.corpus_index == index);
                let scores =
                    Vec::from_iter(own.flat_map(|trial| self.score_lengths(trial, kind)).flatten());
                let accepted = scores.iter().filter(|&&score| score >= DEFAULT_THRESHOLD).count();
                (scores.len(), 100.0 * accepted as f32 / scores.len().max(1) as f32)
            });
            println!("| {name} | {count} | {fused:.1} | {gmm:.1} |");
        }
    }

    pub(crate) fn format_source(&self) -> String {
        let Self { embedding_weight, scales: [fused, gmm], tail_width, session_margin } = self;
        format!(
            "// Written by the `calibrate` example: see docs/embedded-models.md.\n\n\
             const DEFAULT_THRESHOLD: f32 = {DEFAULT_THRESHOLD:.1};\n\
             /// A threshold accepts this fraction of its nominal rate of the calibration's trials.\n\
             const RATE_FRACTION: f32 = {RATE_FRACTION:.3};\n\
             /// The width of the tail of impostors' scores.\n\
             const TAIL_WIDTH: f32 = {tail_width:.2};\n\
             /// The weight of the embedding's cosine beside the GMM's score.\n\
             pub(super) const EMBEDDING_WEIGHT: f32 = {embedding_weight:.2};\n\
             /// Fused, then GMM alone; by channel; by the test's length.\n\
             #[allow(clippy::approx_constant)]\n\
             pub(super) const SCALES: [[[f32; 3]; 2]; 2] = [\n    {fused:.3?},\n    {gmm:.3?},\n];\n\
             /// What a session adds to the threshold.\n\
             const SESSION_MARGIN: f32 = {session_margin:.2};\n"
        )
    }
}
