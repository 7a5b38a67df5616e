//! Where EM starts: k-means++.

use clearband_core::simd::Matrix;
use clearband_core::{Random, Result, lanewise};

use crate::accumulator::usable_variance;
use crate::{DiagonalGmm, FitConfig};

/// k-means looks at this many frames for each component, or at all if there are fewer.
const FRAMES_PER_COMPONENT: usize = 128;
const LLOYD_PASSES: usize = 4;
/// With equal weights and this share of the data's variance, posteriors are all but 0 or 1. A pass
/// of EM is then a pass of k-means.
const HARD_VARIANCE: f32 = 1e-4;

/// A first mixture: the clusters of k-means++ (Arthur and Vassilvitskii, 2007).
pub(crate) fn first_mixture(
    frames: &[f32],
    dimensions: usize,
    config: &FitConfig,
) -> Result<DiagonalGmm> {
    let mut random = Random::new(config.seed);
    let count = frames.len() / dimensions;
    let wanted = count.min(FRAMES_PER_COMPONENT * config.components.max(32));
    // One frame from each of as many equal stretches.
    let picks = (0..wanted).map(|i| {
        let start = |i: usize| (i as u64 * count as u64 / wanted as u64) as usize;
        start(i) + random.below(start(i + 1) - start(i))
    });
    let sample: Vec<f32> =
        picks.flat_map(|i| &frames[i * dimensions..][..dimensions]).copied().collect();
    let columns = Matrix::from_fn(dimensions, wanted, |j, i| sample[i * dimensions + j]);
    let spread = usable_variance((0..dimensions).map(|j| variance(columns.row(j))).sum()) as f32;

    let means = spread_out(&columns, config.components, &mut random);
    let weights = vec![1.0; config.components];
    let hard = vec![spread * HARD_VARIANCE; means.len()];
    let mut clusters = DiagonalGmm::new(&weights, &means, &hard)?;
    for _ in 0..LLOYD_PASSES {
        clusters = clusters.adapt_means(&clusters.accumulate(&sample)?, 0.0)?;
    }
    clusters.maximize(&clusters.accumulate(&sample)?, &config.regularization)
}

/// Draws `count` frames, each with odds by its squared distance from the nearest drawn before.
fn spread_out(columns: &Matrix, count: usize, random: &mut Random) -> Vec<f32> {
    let frames = columns.columns();
    let (mut nearest, mut distance) = (vec![f32::MAX; frames], vec![0.0; frames]);
    let (mut means, mut drawn) = (Vec::new(), random.below(frames));
    for _ in 0..count {
        distance.fill(0.0);
        for column in (0..columns.rows()).map(|j| columns.row(j)) {
            let mean = column[drawn];
            means.push(mean);
            lanewise!((column) -> (distance) { distance += (column - mean) * (column - mean) });
        }
        lanewise!((distance) -> (nearest) { nearest = nearest.min(distance) });
        let mut left = random.uniform_f64() * nearest.iter().copied().map(f64::from).sum::<f64>();
        let reached = nearest.iter().position(|&odds| {
            left -= f64::from(odds);
            left < 0.0
        });
        // There may be fewer distinct frames than components.
        drawn = reached.unwrap_or_else(|| random.below(frames));
    }
    means
}

fn variance(values: &[f32]) -> f64 {
    let mean = |f: &dyn Fn(f64) -> f64| {
        values.iter().map(|&x| f(x.into())).sum::<f64>() / values.len() as f64
    };
    let centre = mean(&|x| x);
    mean(&|x| (x - centre).powi(2))
}
