//! Impostor trials among speakers who share a corpus, a pitch and a simulated condition.

use anyhow::Result;
use clearband::speaker::{AugmentationProcessors, RawScores, Session, SpeakerModel, Verifier};
use clearband_acoustics::{Bandwidth, StageSelection, simulate_condition};
use rayon::prelude::*;

use crate::RATE;
use crate::pitch::estimate_pitch_period;

/// The cohort's conditions have other seeds.
const FIRST_SEED: u64 = 1 << 40;
/// A speaker with less audio would give a model that no deployment should use.
const MIN_AUDIO_LEN: usize = 10 * RATE as usize;
/// A corpus is cut by pitch into at least two groups, of at most this many speakers.
const MAX_GROUP_SIZE: usize = 14;
/// This fraction of each channel's conditions, in which impostors score highest, is left out. They are
/// mostly GSM, and would set the threshold for all the others.
const HARSH_FRACTION: f32 = 0.1;

/// One impostor against one speaker.
pub(crate) struct Trial {
    pub(crate) corpus_index: usize,
    /// At each of `RawScores::CALIBRATED_SECONDS` that the impostor's speech reaches.
    pub(crate) by_length: [Option<RawScores>; 3],
    /// The seconds of speech and the scores at a session's decisions. Only the first round has them.
    pub(crate) session: Vec<(f32, RawScores)>,
}

pub(crate) fn run_impostor_trials(
    verifier: &Verifier,
    mut corpora: Vec<Vec<Vec<f32>>>,
    processors: AugmentationProcessors<'_>,
    round_count: u64,
) -> Result<Vec<Trial>> {
    for voices in &mut corpora {
        voices.retain(|voice| voice.len() >= MIN_AUDIO_LEN);
        voices.sort_by_cached_key(|voice| estimate_pitch_period(voice));
    }
    let babble_voices = Vec::from_iter(corpora.iter().flatten());
    let mut jobs = Vec::new();
    for (corpus_index, voices) in corpora.iter().enumerate() {
        let group_count = voices.len().div_ceil(MAX_GROUP_SIZE).max(2);
        for group in voices.chunks(voices.len().div_ceil(group_count).max(1)) {
            for bandwidth in [Bandwidth::WideBand, Bandwidth::Telephone] {
                jobs.extend((0..round_count).map(|round| (corpus_index, group, bandwidth, round)));
            }
        }
    }
    let trials =
        jobs.into_par_iter().enumerate().map(|(index, (corpus_index, group, bandwidth, round))| {
            let (mut recordings, seed) = (group.to_vec(), FIRST_SEED + index as u64);
            let selection = StageSelection::Single;
            let sample_rate = simulate_condition(
                &mut recordings,
                bandwidth,
                selection,
                &babble_voices,
                processors,
                seed,
            )?;
            Ok((
                bandwidth,
                score_group(verifier, &recordings, sample_rate, corpus_index, round == 0)?,
            ))
        });
    let conditions = trials.collect::<Result<Vec<_>>>()?.into_iter();
    let (wideband, telephone): (Vec<_>, Vec<_>) =
        conditions.partition(|(bandwidth, _)| *bandwidth == Bandwidth::WideBand);
    let kept = [wideband, telephone].into_iter().flat_map(|mut conditions| {
        conditions.sort_by(|a, b| compute_mean_score(&a.1).total_cmp(&compute_mean_score(&b.1)));
        conditions.truncate(conditions.len() - (HARSH_FRACTION * conditions.len() as f32) as usize);
        conditions
    });
    Ok(kept.flat_map(|(_, trials)| trials).collect())
}

/// Of the GMM at the medium length.
fn compute_mean_score(trials: &[Trial]) -> f32 {
    let scores = Vec::from_iter(trials.iter().filter_map(|trial| Some(trial.by_length[1]?.gmm)));
    scores.iter().sum::<f32>() / scores.len().max(1) as f32
}

/// Each recording enrols its speaker, and its prefixes are tried against all the others.
fn score_group(
    verifier: &Verifier,
    recordings: &[Vec<f32>],
    sample_rate: u32,
    corpus_index: usize,
    has_sessions: bool,
) -> Result<Vec<Trial>> {
    let mut times = Vec::from(RawScores::CALIBRATED_SECONDS);
    times.extend(Session::DECISION_TIMES_SECONDS.iter().filter(|_| has_sessions));
    times.sort_by(f32::total_cmp);
    times.dedup();
    let (mut speakers, mut probes) = (Vec::<Option<SpeakerModel>>::new(), Vec::new());
    for recording in recordings {
        let (mut listener, mut prefixes) = (verifier.listener(sample_rate)?, Vec::new());
        for hop in recording.chunks(sample_rate as usize * 16 / 1_000) {
            listener.push(hop)?;
            if let Some(&seconds) =
                times.get(prefixes.len()).filter(|&&time| listener.speech_seconds() >= time)
            {
                prefixes.push((seconds, verifier.probe(listener.utterance())));
            }
        }
        // A speaker who cannot be enrolled accepts nobody.
        speakers.push(verifier.enroll_utterances(&[listener.utterance()]).ok());
        probes.push(prefixes);
    }
    let mut trials = Vec::new();
    for (talker_index, prefixes) in probes.iter().enumerate() {
        let others = speakers.iter().enumerate().filter(|(index, _)| *index != talker_index);
        for speaker in others.filter_map(|(_, speaker)| speaker.as_ref()) {
            let mut trial = Trial { corpus_index, by_length: [None; 3], session: Vec::new() };
            for (seconds, probe) in prefixes {
                let Some(scores) = probe.compute_raw_scores(speaker)? else { continue };
                if let Some(index) =
                    RawScores::CALIBRATED_SECONDS.iter().position(|time| time == seconds)
                {
                    trial.by_length[index] = Some(scores);
                }
                if has_sessions && Session::DECISION_TIMES_SECONDS.contains(seconds) {
                    trial.session.push((*seconds, scores));
                }
            }
            trials.push(trial);
        }
    }
    Ok(trials)
}
