//! The mixtures and frames that we and the peers both work on.

use anyhow::Result;
use clearband::gmm::{DiagonalGmm, FullGmm};
use clearband_fixtures::Random;

/// Overlapping Gaussians of equal weight, frames around them, and a mask that hides half the values.
pub(crate) struct Problem {
    pub(crate) components: usize,
    pub(crate) dimensions: usize,
    pub(crate) means: Vec<f32>,
    /// For each component, its variances or its matrix.
    pub(crate) covariances: Vec<f32>,
    pub(crate) frames: Vec<f32>,
    pub(crate) present: Vec<bool>,
}

impl Problem {
    pub(crate) fn diagonal(components: usize, dimensions: usize, count: usize) -> Self {
        let (mut rng, size) = (Random::new(1), components * dimensions);
        // Any further apart, and the peers would be slowed by denormal posteriors.
        let means: Vec<f32> = (0..size).map(|_| 0.5 * rng.normal()).collect();
        let covariances = (0..size).map(|_| 0.75 + 0.5 * rng.uniform()).collect();
        let centres = means.iter().cycle().take(count * dimensions);
        let frames: Vec<f32> = centres.map(|mean| mean + rng.normal()).collect();
        let present = frames.iter().map(|_| rng.uniform() < 0.5).collect();
        Self { components, dimensions, means, covariances, frames, present }
    }

    pub(crate) fn full(components: usize, dimensions: usize, count: usize) -> Self {
        let diagonal = Self::diagonal(components, dimensions, count);
        let rows = diagonal.covariances.iter().enumerate().flat_map(|(row, &variance)| {
            (0..dimensions).map(move |j| if j == row % dimensions { variance } else { 0.1 })
        });
        Self { covariances: rows.collect(), ..diagonal }
    }

    pub(crate) fn count(&self) -> usize {
        self.frames.len() / self.dimensions
    }

    pub(crate) fn title(&self, job: &str) -> String {
        format!("{job}, {} × {}", self.components, self.dimensions)
    }

    pub(crate) fn diagonal_gmm(&self) -> Result<DiagonalGmm> {
        Ok(DiagonalGmm::new(&vec![1.0; self.components], &self.means, &self.covariances)?)
    }

    pub(crate) fn full_gmm(&self) -> Result<FullGmm> {
        Ok(FullGmm::new(&vec![1.0; self.components], &self.means, &self.covariances)?)
    }
}
