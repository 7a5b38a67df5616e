//! Speakers and tests as unit supervectors in one space.
//!
//! For a Gaussian of weight w and covariance L Lᵀ, a speaker's shift δ of its mean becomes
//! e = √w L⁻¹ δ, and a test's gradient b becomes t = Lᵀ b / √w, so that e·t = δ·b. Two things that
//! recordings share are then removed from both:
//!
//! - The Gaussians of pauses, which would recognise the room's tone and a denoiser's residue.
//! - A fixed filter, which adds one vector u to every mean. That is the subspace √w L⁻¹ u, and it is
//!   projected out (nuisance attribute projection: Solomonoff, Campbell and Boardman, 2005). The
//!   coordinates in it are the long-term spectrum, of voice and microphone together, and are kept apart.

use clearband_core::simd::{Aligned, Matrix, dot};
use clearband_gmm::FullGmm;
use nalgebra::SMatrix;

use crate::analysis::channel::{BANDS, PerBand};
use crate::vector::{add_weighted_columns, scale_to_unit_length};

/// A Gaussian is of pauses if its mean energy is under this, against the speech's: -28 dB.
const PAUSE_ENERGY: f32 = 0.0016;
/// With fewer Gaussians of speech, projecting out a filter would leave too little of the voice.
const MIN_PROJECTED_COMPONENT_COUNT: usize = 4;

type Square = SMatrix<f64, BANDS, BANDS>;

/// A speaker or a test.
#[derive(Clone, Debug)]
pub(crate) struct Projection {
    /// With a length of 1, or 0 if every feature is missing.
    pub(crate) supervector: Aligned,
    pub(crate) spectrum: PerBand,
}

#[derive(Debug)]
pub(crate) struct SupervectorProjector {
    /// By Gaussian, to multiply row vectors by.
    for_speakers: Vec<Matrix>,
    for_tests: Vec<Matrix>,
    is_pause: Vec<bool>,
    /// An orthonormal basis of the filter subspace, as columns.
    filter_basis: Option<Matrix>,
}

impl SupervectorProjector {
    pub(crate) fn new(gmm: &FullGmm) -> Self {
        let compute_energy =
            |mean: &[f32]| mean.iter().map(|log| log.exp()).sum::<f32>() / BANDS as f32;
        let is_pause = Vec::from_iter(
            gmm.means().chunks(BANDS).map(|mean| compute_energy(mean) < PAUSE_ENERGY),
        );
        let (mut for_speakers, mut for_tests, mut gram) = (Vec::new(), Vec::new(), Square::zeros());
        let components = gmm.covariances().chunks(BANDS * BANDS).zip(gmm.weights()).zip(&is_pause);
        for ((covariance, weight), is_pause) in components {
            let covariance = Square::from_iterator(covariance.iter().map(|&value| value.into()));
            let lower = compute_cholesky_factor(covariance) / f64::from(weight.max(1e-12)).sqrt();
            let inverse = lower.solve_lower_triangular_unchecked(&Square::identity());
            for_speakers.push(Matrix::from_fn(BANDS, BANDS, |i, j| inverse[(j, i)] as f32));
            for_tests.push(Matrix::from_fn(BANDS, BANDS, |i, j| lower[(i, j)] as f32));
            if !is_pause {
                gram += inverse.transpose() * inverse;
            }
        }
        let mut projector = Self { for_speakers, for_tests, is_pause, filter_basis: None };
        if projector.is_pause.iter().filter(|is_pause| !**is_pause).count()
            >= MIN_PROJECTED_COMPONENT_COUNT
        {
            projector.filter_basis = Some(projector.build_filter_basis(gram));
        }
        projector
    }

    /// A R⁻ᵀ, for the stacked matrices A = √w L⁻¹ and the Cholesky factor R of their `gram` matrix.
    fn build_filter_basis(&self, gram: Square) -> Matrix {
        let inverse =
            compute_cholesky_factor(gram).solve_lower_triangular_unchecked(&Square::identity());
        let transposed = Matrix::from_fn(BANDS, BANDS, |i, j| inverse[(j, i)] as f32);
        let mut basis = Matrix::zeros(self.is_pause.len() * BANDS, BANDS);
        let blocks = basis.padded_mut().chunks_mut(BANDS * BANDS).zip(&self.for_speakers);
        for ((block, factor), _) in blocks.zip(&self.is_pause).filter(|(_, is_pause)| !**is_pause) {
            let stacked = Matrix::from_fn(BANDS, BANDS, |i, j| factor.row(j)[i]);
            transposed.multiply(stacked.padded(), BANDS, block);
        }
        basis
    }

    pub(crate) fn project_speaker(&self, direction: &[f32]) -> Projection {
        self.remove_nuisance(multiply_blocks(&self.for_speakers, direction))
    }

    pub(crate) fn project_test(&self, gradient: &[f32]) -> Projection {
        self.remove_nuisance(multiply_blocks(&self.for_tests, gradient))
    }

    /// The length of a speaker's `shift`, before it is scaled.
    pub(crate) fn compute_length(&self, shift: &[f32]) -> f32 {
        let whitened = multiply_blocks(&self.for_speakers, shift);
        dot(&whitened, &whitened).sqrt()
    }

    fn remove_nuisance(&self, mut vector: Aligned) -> Projection {
        let blocks = vector.chunks_mut(BANDS).zip(&self.is_pause);
        blocks.filter(|(_, is_pause)| **is_pause).for_each(|(block, _)| block.fill(0.0));
        scale_to_unit_length(&mut vector);
        let mut spectrum = [0.0; BANDS];
        if let Some(basis) = &self.filter_basis {
            basis.multiply(&vector, 0, &mut spectrum);
            add_weighted_columns(&mut vector, basis, &spectrum.map(|value| -value));
            scale_to_unit_length(&mut vector);
        }
        Projection { supervector: vector, spectrum }
    }
}

/// The mixture has checked that there is a factor, but with its own rounding.
fn compute_cholesky_factor(matrix: Square) -> Square {
    matrix.cholesky().map_or_else(Square::identity, |factor| factor.l())
}

fn multiply_blocks(factors: &[Matrix], vector: &[f32]) -> Aligned {
    let mut product = Aligned::zeros(vector.len());
    let blocks = vector.chunks(BANDS).zip(product.chunks_mut(BANDS));
    for (factor, (block, product)) in factors.iter().zip(blocks) {
        factor.multiply(block, 0, product);
    }
    product
}

#[cfg(test)]
mod tests {
    use clearband_core::Random;
    use clearband_core::simd::at_every_level;

    use super::*;
    use crate::{Background, Channel};

    #[test]
    fn one_offset_added_to_every_mean_does_not_move_a_speaker() {
        let (background, mut random) = (Background::default(), Random::new(1));
        let ubm = &background.channel(Channel::Wideband).unwrap().ubm;
        let shift = Vec::from_iter((0..ubm.size()).map(|_| 0.3 * random.normal()));
        let filter: [f32; BANDS] = std::array::from_fn(|_| random.normal());
        let filtered = Vec::from_iter(shift.iter().zip(filter.iter().cycle()).map(|(x, u)| x + u));
        at_every_level(|| {
            let projector = SupervectorProjector::new(&ubm.gmm);
            let [plain, filtered] =
                [&shift, &filtered].map(|x| projector.project_speaker(x).supervector);
            let cosine = dot(&plain, &filtered);
            assert!((cosine - 1.0).abs() < 1e-4, "{cosine}");
        });
    }
}
