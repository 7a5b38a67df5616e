//! Bounded marginalisation under full covariances, a component a lane.
//!
//! The Gaussian is conditioned on one value after another, the known ones first. A known value does
//! so exactly. A bound truncates it, and the result is taken for the Gaussian of the same mean and
//! covariance (Mendell and Elston, 1974). With z = (x - μ) / σ and λ = φ(z) / Φ(z):
//!
//! | value | likelihood | its mean moves by | its variance shrinks by |
//! |---|---|---|---|
//! | known | φ(z) / σ | z σ | σ² |
//! | bound | Φ(z) | -λ σ | λ (λ + z) σ² |

use clearband_core::simd::Aligned;
use clearband_core::simd::prelude::*;
use clearband_core::vectorized;

use super::Full;
use super::triangular::{load, triangle};
use crate::components::LN_TAU;

/// 1 / √2π.
const PEAK_DENSITY: f32 = 0.398_942_3;

/// The scratch space for one block of components.
#[derive(Clone, Debug)]
pub(super) struct Conditioning {
    /// The dimensions, the known ones last. They are used up from the end.
    order: Vec<usize>,
    /// The means and the lower triangle of the covariances, in that order of dimensions.
    moments: Aligned,
}

impl Conditioning {
    pub(super) fn new(dimensions: usize) -> Self {
        let moments = Aligned::zeros((dimensions + triangle(dimensions)) * BLOCK);
        Self { order: Vec::with_capacity(dimensions), moments }
    }

    /// Writes each component's log joint probability with one `centred` frame.
    pub(super) fn log_joint(
        &mut self,
        mixture: &Full,
        centred: &[f32],
        present: &[bool],
        joint: &mut [f32],
    ) {
        self.order.clear();
        for known in [false, true] {
            self.order.extend((0..present.len()).filter(|&j| present[j] == known));
        }
        let (means, lower) = self.moments.as_chunks_mut().0.split_at_mut(present.len());
        let blocks = mixture.lanes.blocks().zip(joint.as_chunks_mut().0);
        vectorized!(simd => {
            for (block, ((own_means, own_lower), joint)) in blocks.enumerate() {
                for (i, &a) in self.order.iter().enumerate() {
                    means[i] = own_means[a];
                    for (value, &b) in lower[triangle(i)..].iter_mut().zip(&self.order[..=i]) {
                        *value = own_lower[triangle(a.max(b)) + a.min(b)];
                    }
                }
                let mut total = load(simd, &std::array::from_fn(|lane| mixture.components.log_weight(block * BLOCK + lane)));
                for (last, &j) in self.order.iter().enumerate().rev() {
                    let (rest, row) = lower.split_at_mut(triangle(last));
                    let variance = load(simd, &row[last]).max(f32::MIN_POSITIVE);
                    let deviation = variance.sqrt();
                    let z = (-load(simd, &means[last]) + centred[j]) / deviation;
                    let (log_likelihood, shift, shrinkage) = if present[j] {
                        ((z.mul_add(z, variance.ln()) + LN_TAU as f32) * -0.5, z, z.constant(1.0))
                    } else {
                        let (above, factor) = (z.max(0.0), z.split_normal_cdf().1);
                        let hazard = ((above * above * -0.5).max(-40.0).exp() * PEAK_DENSITY / factor).max(-z);
                        (z.ln_normal_cdf(), -hazard, (hazard * (hazard + z)).min(1.0))
                    };
                    total += log_likelihood;
                    for i in 0..last {
                        let covariance = load(simd, &row[i]);
                        covariance.mul_add(shift / deviation, load(simd, &means[i])).store_array(&mut means[i]);
                        let explained = covariance * (-shrinkage / variance);
                        for (value, other) in rest[triangle(i)..][..=i].iter_mut().zip(&*row) {
                            explained.mul_add(load(simd, other), load(simd, value)).store_array(value);
                        }
                    }
                }
                total.store_array(joint);
            }
        });
    }
}
