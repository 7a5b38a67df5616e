//! Symmetric score normalization (S-norm; Kenny, 2010) against the statistics of other speakers.
//!
//! Both supervectors are centred on the cohort's mean, and shrunk along its strongest directions,
//! which tell sex, language and line more than the person. Their cosine is then divided by the
//! standard deviation that each would have against the cohort: √(xᵀ C x), for a covariance C of low
//! rank plus a constant.

use clearband_core::model_file::{self, Reader, Writer};
use clearband_core::simd::{Aligned, Matrix, dot};
use clearband_core::{Random, Result, check_all, lanewise};
use nalgebra::{DMatrix, DVector};

use super::projection::Projection;
use crate::analysis::channel::{BANDS, PerBand};
use crate::vector::{add_weighted_columns, scale_to_unit_length};
use crate::whitening::Whitening;

/// The directions of the covariance that are kept. The stronger half of them is shrunk:
/// shrinking more raised the equal error rate.
const RANK: usize = 32;
/// A direction is estimated only for this many supervectors, or dimensions.
const VECTORS_PER_DIRECTION: usize = 8;
const SUBSPACE_ITERATION_COUNT: usize = 12;
/// The residual variance is estimated on the pairs among at most this many supervectors.
const MAX_PAIRED_COUNT: usize = 320;
const MIN_VARIANCE: f32 = 1e-6;
const SPECTRUM_NAMES: [&str; 2] = ["speaker_spectrum", "test_spectrum"];

/// Which side of a trial a supervector is on.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Side {
    Speaker,
    Test,
}

/// A supervector that is ready for trials.
#[derive(Clone, Debug)]
pub(crate) struct NormalizedSupervector {
    unit: Aligned,
    inverse_deviation: f32,
    /// Whitened, with a length of 1.
    pub(crate) spectrum: PerBand,
}

impl NormalizedSupervector {
    pub(crate) fn compute_score(&self, other: &Self) -> f32 {
        dot(&self.unit, &other.unit) * (self.inverse_deviation + other.inverse_deviation) / 2.0
    }
}

#[derive(Clone, Debug)]
pub(crate) struct CohortStatistics {
    /// By side, one after the other.
    means: Vec<f32>,
    /// Orthonormal columns, the strongest first. Those past the rank are 0.
    directions: Matrix,
    /// The variance along each direction, and last that along any other.
    variances: Vec<f32>,
    /// By side.
    spectra: Box<[Whitening<BANDS>; 2]>,
}

impl CohortStatistics {
    /// From projected supervectors of `speakers` and of `tests`. Without tests, the speakers stand for both.
    pub(crate) fn estimate(speakers: &[Projection], tests: &[Projection]) -> Result<Self> {
        let [speaker_spectra, test_spectra] =
            [speakers, if tests.is_empty() { speakers } else { tests }]
                .map(|side| Whitening::estimate(&Vec::from_iter(side.iter().map(|x| x.spectrum))));
        let size = speakers[0].supervector.len();
        let values = speakers.iter().chain(tests).flat_map(|x| x.supervector.iter().copied());
        let mut vectors = DMatrix::from_iterator(size, speakers.len() + tests.len(), values);
        let mut centre_columns = |start: usize, count: usize| -> DVector<f32> {
            let mut columns = vectors.columns_mut(start, count);
            let mean = columns.column_mean();
            columns.column_iter_mut().for_each(|mut column| column -= &mean);
            mean
        };
        let speaker_mean = centre_columns(0, speakers.len());
        let test_mean = match tests.len() {
            0 => speaker_mean.clone(),
            count => centre_columns(speakers.len(), count),
        };
        let rank = (vectors.ncols().min(size) / VECTORS_PER_DIRECTION).clamp(1, RANK);
        let directions = find_principal_directions(&vectors, rank);
        let coordinates = directions.transpose() * &vectors;
        let mut variances = Vec::from_iter(
            coordinates.row_iter().map(|row| row.norm_squared() / vectors.ncols() as f32),
        );
        variances.resize(RANK, 0.0);
        variances.push(estimate_residual_variance(&(vectors - &directions * coordinates)));
        Ok(Self {
            means: speaker_mean.iter().chain(&test_mean).copied().collect(),
            directions: Matrix::from_fn(size, RANK, |i, j| *directions.get((i, j)).unwrap_or(&0.0)),
            variances,
            spectra: Box::new([speaker_spectra?, test_spectra?]),
        })
    }

    /// None for a vector of zeros, which a clip gives if every feature is missing.
    pub(crate) fn normalize(
        &self,
        projection: Projection,
        side: Side,
    ) -> Option<NormalizedSupervector> {
        let Projection { supervector: mut unit, spectrum } = projection;
        if dot(&unit, &unit) < 0.5 {
            return None;
        }
        let mean = &self.means[side as usize * unit.len()..][..unit.len()];
        lanewise!((mean) -> (unit) { unit -= mean });
        let mut coordinates = [0.0; RANK];
        self.directions.multiply(&unit, 0, &mut coordinates);
        let (variances, residual_variance) = (&self.variances[..RANK], self.variances[RANK]);
        let rank = variances.iter().filter(|&&variance| variance > 0.0).count();
        let ceiling = variances[rank / 2].max(MIN_VARIANCE);
        let gains: [f32; RANK] =
            std::array::from_fn(|k| (ceiling / variances[k].max(ceiling)).sqrt());
        let changes = std::array::from_fn(|k| (gains[k] - 1.0) * coordinates[k]);
        add_weighted_columns(&mut unit, &self.directions, &changes);
        let length = scale_to_unit_length(&mut unit).max(1e-10);
        let excess_variance = (0..RANK).map(|k| {
            (gains[k] * coordinates[k] / length).powi(2)
                * (variances[k].min(ceiling) - residual_variance)
        });
        let variance = (residual_variance + excess_variance.sum::<f32>()).max(MIN_VARIANCE);
        let spectrum = self.spectra[side as usize].whiten(&spectrum);
        Some(NormalizedSupervector { unit, spectrum, inverse_deviation: variance.sqrt().recip() })
    }

    pub(crate) fn write(&self, file: &mut Writer, channel: &str) {
        let ([means, directions, variances], size) =
            (format_names(channel), self.directions.rows());
        file.floats(&means, &[2, size], &self.means);
        file.floats(&directions, &[size, RANK], self.directions.padded());
        file.floats(&variances, &[RANK + 1], &self.variances);
        for (spectrum, name) in self.spectra.iter().zip(SPECTRUM_NAMES) {
            spectrum.write(file, &format!("{channel}.{name}"));
        }
    }

    /// For supervectors of `size` values.
    pub(crate) fn read(
        file: &Reader<'_>,
        channel: &str,
        size: usize,
    ) -> Result<Self, model_file::Error> {
        let [means, directions, variances] = format_names(channel);
        let (means, directions) =
            (file.floats(&means, &[2, size])?, file.floats(&directions, &[size, RANK])?);
        let variances = file.floats(&variances, &[RANK + 1])?;
        check_all("a cohort's mean", &means, -2.0..=2.0)?;
        check_all("a cohort's direction", &directions, -2.0..=2.0)?;
        check_all("a cohort's variance", &variances, 0.0..=4.0)?;
        let [speaker, test] =
            SPECTRUM_NAMES.map(|name| Whitening::read(file, &format!("{channel}.{name}")));
        Ok(Self {
            spectra: Box::new([speaker?, test?]),
            means,
            directions: Matrix::from_fn(size, RANK, |i, j| directions[i * RANK + j]),
            variances,
        })
    }
}

fn format_names(channel: &str) -> [String; 3] {
    ["means", "directions", "variances"].map(|part| format!("{channel}.cohort_{part}"))
}

/// Subspace iteration. Each column converges to an eigenvector of the scatter matrix, in order.
fn find_principal_directions(vectors: &DMatrix<f32>, rank: usize) -> DMatrix<f32> {
    let (transposed, mut random) = (vectors.transpose(), Random::new(0));
    let mut basis = DMatrix::from_fn(vectors.nrows(), rank, |_, _| random.normal());
    for _ in 0..SUBSPACE_ITERATION_COUNT {
        basis = (vectors * (&transposed * basis)).qr().q();
    }
    basis
}

/// The mean of (rᵢ·rⱼ)² / |rᵢ|² over pairs of `residuals`. Their mean eigenvalue would be too low, as
/// speech fills some directions far more than others.
fn estimate_residual_variance(residuals: &DMatrix<f32>) -> f32 {
    let stride = residuals.ncols().div_ceil(MAX_PAIRED_COUNT);
    let sample = DMatrix::from_columns(&Vec::from_iter(residuals.column_iter().step_by(stride)));
    let gram = sample.transpose() * &sample;
    let off_diagonal = gram.norm_squared() - gram.diagonal().norm_squared();
    (off_diagonal / (gram.trace() * (gram.nrows() - 1) as f32)).max(MIN_VARIANCE)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn unrelated_vectors_score_zero_with_unit_variance_despite_a_common_offset_and_direction() {
        let mut random = Random::new(1);
        let mut draw_vector = |_| {
            let common = 4.0 * random.normal();
            let draw_value = |index| 0.5 + random.normal() + if index < 4 { common } else { 0.0 };
            let mut vector = Aligned::from_iter((0..256).map(draw_value));
            scale_to_unit_length(&mut vector);
            Projection { supervector: vector, spectrum: [0.0; BANDS] }
        };
        let statistics =
            CohortStatistics::estimate(&Vec::from_iter((0..2_000).map(&mut draw_vector)), &[])
                .unwrap();
        let scores = Vec::from_iter((0..2_000).map(|index| {
            let [speaker, test] = [Side::Speaker, Side::Test]
                .map(|side| statistics.normalize(draw_vector(index), side).unwrap());
            speaker.compute_score(&test)
        }));
        let [mean, square] =
            [scores.iter().sum(), dot(&scores, &scores)].map(|sum: f32| sum / 2_000.0);
        assert!(mean.abs() < 0.1 && (0.8..1.6).contains(&square), "{mean}, {square}");
        let missing = Projection { supervector: Aligned::zeros(256), spectrum: [0.0; BANDS] };
        assert!(statistics.normalize(missing, Side::Test).is_none());
    }
}
