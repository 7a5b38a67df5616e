//! Scoring and fitting mixtures, beside scikit-learn and scipy.

use anyhow::Result;
use clearband::gmm::{DiagonalGmm, Evidence, FitConfig, FrameScorer, Regularization};

use crate::problem::Problem;
use crate::python::peer;
use crate::{Comparison, Workload};

/// Enough to spread the peers' cost for a call, and few enough for their arrays to stay in cache.
const BATCH: usize = 2_048;
const BATCHES: usize = 4;
const TRAINING_FRAMES: usize = 8_192;
/// As in `peers.py`.
const FIT_PASSES: usize = 20;

pub(super) fn comparisons() -> Result<Vec<Comparison>> {
    let [small, large] = [(32, 14), (256, 24)]
        .map(|(components, dimensions)| Problem::diagonal(components, dimensions, BATCH));
    Ok(vec![
        masked(&small)?,
        masked(&large)?,
        bounded(&small)?,
        bounded(&large)?,
        full(&Problem::full(64, 32, BATCH))?,
        em_pass(&Problem::diagonal(256, 32, TRAINING_FRAMES))?,
        fit(&Problem::diagonal(64, 32, TRAINING_FRAMES)),
    ])
}

fn masked(problem: &Problem) -> Result<Comparison> {
    let (gmm, marginal): (_, Reading) = (problem.diagonal_gmm()?, |mask| Evidence::Marginal(mask));
    let workloads = vec![
        scoring("half missing, batch", problem, gmm.scorer(), marginal, BATCH),
        scoring("half missing, a frame at a time", problem, gmm.scorer(), marginal, 1),
        scoring("none missing, batch", problem, gmm.scorer(), |_| Evidence::Complete, BATCH),
        peer("scikit-learn", "score", problem, BATCHES),
    ];
    Ok(per_frame(problem, "Diagonal scoring", BATCHES, workloads))
}

fn bounded(problem: &Problem) -> Result<Comparison> {
    let scorer = problem.diagonal_gmm()?.scorer();
    let workloads = vec![
        scoring("half bounded, batch", problem, scorer, |mask| Evidence::Bounded(mask), BATCH),
        peer("numpy and scipy", "score-bounded", problem, BATCHES),
        peer("scipy's log_ndtr alone", "bounds", problem, BATCHES),
    ];
    Ok(per_frame(problem, "Bounded scoring", BATCHES, workloads))
}

fn full(problem: &Problem) -> Result<Comparison> {
    let scorer = problem.full_gmm()?.scorer();
    let workloads = vec![
        scoring("none missing, batch", problem, scorer, |_| Evidence::Complete, BATCH),
        peer("scikit-learn", "score-full", problem, BATCHES),
    ];
    Ok(per_frame(problem, "Full-covariance scoring", BATCHES, workloads))
}

fn em_pass(problem: &Problem) -> Result<Comparison> {
    let gmm = problem.diagonal_gmm()?;
    let ours = Workload::returning("clearband", vec![problem.frames.clone()], move |frames| {
        gmm.maximize(&gmm.accumulate(frames)?, &Regularization::default())
    });
    let workloads = vec![ours, peer("scikit-learn", "em", problem, 1)];
    Ok(per_frame(problem, "One pass of diagonal EM", 1, workloads))
}

fn fit(problem: &Problem) -> Comparison {
    let Problem { components, dimensions, .. } = *problem;
    let config =
        FitConfig { components, max_passes: FIT_PASSES, tolerance: 0.0, ..FitConfig::default() };
    let ours = Workload::returning("clearband", vec![problem.frames.clone()], move |frames| {
        DiagonalGmm::fit(frames, dimensions, &config)
    });
    let workloads = vec![ours, peer("scikit-learn", "fit", problem, 1)];
    per_frame(problem, &format!("k-means++ and {FIT_PASSES} passes of diagonal EM"), 1, workloads)
}

/// What a mask is taken to mean.
type Reading = fn(&[bool]) -> Evidence<'_>;

/// Scores the problem's frames [`BATCHES`] times over, `at_once` in each call.
fn scoring(
    name: &str,
    problem: &Problem,
    mut scorer: impl FrameScorer + 'static,
    reading: Reading,
    at_once: usize,
) -> Workload {
    let (frames, present) = (problem.frames.clone(), problem.present.clone());
    let len = at_once * problem.dimensions;
    let starts = Vec::from_iter((0..frames.len()).step_by(len)).repeat(BATCHES);
    Workload::new(name, starts, vec![0.0; at_once], move |&start, scores| {
        scorer.score(&frames[start..][..len], reading(&present[start..][..len]), scores)
    })
}

fn per_frame(problem: &Problem, job: &str, repeats: usize, workloads: Vec<Workload>) -> Comparison {
    let units_per_pass = repeats * problem.count();
    Comparison { title: problem.title(job), unit: "frame", units_per_pass, workloads }
}
