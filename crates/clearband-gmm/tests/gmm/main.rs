//! Mixtures against slow and obvious `f64` references.

mod compensation;
mod fitting;
mod scoring;
mod separation;

use clearband_fixtures::Random;
use clearband_gmm::*;
use nalgebra::{DMatrix, DVector};

fn normals(len: usize, seed: u64) -> Vec<f32> {
    clearband_fixtures::white_noise(len, seed)
}

fn mask(len: usize, seed: u64) -> Vec<bool> {
    normals(len, seed).iter().map(|&x| x > 0.0).collect()
}

fn diagonal(components: usize, dimensions: usize) -> DiagonalGmm {
    let positive = |len, seed| Vec::from_iter(normals(len, seed).iter().map(|x| (0.5 * x).exp()));
    let len = components * dimensions;
    DiagonalGmm::new(&positive(components, 1), &normals(len, 2), &positive(len, 3)).unwrap()
}

fn full(components: usize, dimensions: usize) -> FullGmm {
    let (base, mut rng) = (diagonal(components, dimensions), Random::new(4));
    let mut covariances = Vec::new();
    for _ in 0..components {
        let root = DMatrix::from_fn(dimensions, 3, |_, _| 0.6 * rng.normal());
        covariances
            .extend(&(&root * root.transpose() + DMatrix::identity(dimensions, dimensions) * 0.3));
    }
    FullGmm::new(base.weights(), base.means(), &covariances).unwrap()
}

fn vector(values: &[f32]) -> DVector<f64> {
    DVector::from_row_slice(values).cast()
}

fn square(values: &[f32]) -> DMatrix<f64> {
    DMatrix::from_row_slice(values.len().isqrt(), values.len().isqrt(), values).cast()
}

struct Gaussian {
    weight: f64,
    mean: DVector<f64>,
    covariance: DMatrix<f64>,
}

impl Gaussian {
    fn of_diagonal(gmm: &DiagonalGmm) -> Vec<Self> {
        let covariances =
            gmm.variances().chunks(gmm.dimensions()).map(|v| DMatrix::from_diagonal(&vector(v)));
        Self::all(gmm.weights(), gmm.means(), covariances)
    }

    fn of_full(gmm: &FullGmm) -> Vec<Self> {
        Self::all(
            gmm.weights(),
            gmm.means(),
            gmm.covariances().chunks(gmm.dimensions().pow(2)).map(square),
        )
    }

    fn all(
        weights: &[f32],
        means: &[f32],
        covariances: impl Iterator<Item = DMatrix<f64>>,
    ) -> Vec<Self> {
        let parts = weights.iter().zip(means.chunks(means.len() / weights.len())).zip(covariances);
        parts
            .map(|((&w, mean), covariance)| Self {
                weight: w.into(),
                mean: vector(mean),
                covariance,
            })
            .collect()
    }

    /// ln(weight × density), with the dimensions that are not `present` removed.
    fn log_joint(&self, frame: &[f32], present: &[bool]) -> f64 {
        let kept: Vec<usize> = (0..frame.len()).filter(|&j| present[j]).collect();
        if kept.is_empty() {
            return self.weight.ln();
        }
        let covariance = self.covariance.select_rows(&kept).select_columns(&kept);
        let error = (vector(frame) - &self.mean).select_rows(&kept);
        let distance = error.dot(&(covariance.clone().try_inverse().unwrap() * &error));
        self.weight.ln()
            - (distance + (covariance * std::f64::consts::TAU).determinant().ln()) / 2.0
    }
}

fn log_sum(logs: impl Iterator<Item = f64> + Clone) -> f64 {
    let greatest = logs.clone().fold(f64::MIN, f64::max);
    greatest + logs.map(|log| (log - greatest).exp()).sum::<f64>().ln()
}

fn posteriors(mixture: &[Gaussian], frame: &[f32], present: &[bool]) -> Vec<f64> {
    let joint: Vec<f64> =
        mixture.iter().map(|gaussian| gaussian.log_joint(frame, present)).collect();
    joint.iter().map(|log| (log - log_sum(joint.iter().copied())).exp()).collect()
}

fn scores(
    mut scorer: impl FrameScorer,
    frames: &[f32],
    evidence: Evidence<'_>,
    count: usize,
) -> Vec<f64> {
    let mut scores = vec![0.0; count];
    scorer.score(frames, evidence, &mut scores).unwrap();
    scores.into_iter().map(f64::from).collect()
}
