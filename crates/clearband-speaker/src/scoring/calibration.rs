//! From a false-accept rate to a threshold, for one trial, a session, or many speakers at once.
//!
//! Impostors' scores have a Gaussian tail: the fraction over t is exp(-((t - origin) / width)²).

use std::ops::RangeInclusive;

use crate::Verifier;

include!("../../models/thresholds.rs");

/// The rates over which that tail was measured.
pub(crate) const RATES: RangeInclusive<f32> = 0.001..=0.5;

/// t - origin, at the threshold for `rate`.
fn compute_tail_distance(rate: f32) -> f32 {
    TAIL_WIDTH * (-(RATE_FRACTION * rate).ln()).sqrt()
}

pub(crate) fn threshold_for(rate: f32) -> f32 {
    let change =
        compute_tail_distance(rate) - compute_tail_distance(Verifier::DEFAULT_FALSE_ACCEPT_RATE);
    DEFAULT_THRESHOLD + change
}

/// A session decides many times, and each decision is another trial for an impostor.
pub(crate) fn for_session(threshold: f32) -> f32 {
    threshold + SESSION_MARGIN
}

/// The threshold t' at which `count` trials accept as many strangers as one does at t:
/// (t' - origin)² = (t - origin)² + width² ln(count).
pub(crate) fn for_many(threshold: f32, count: usize) -> f32 {
    let origin = DEFAULT_THRESHOLD - compute_tail_distance(Verifier::DEFAULT_FALSE_ACCEPT_RATE);
    let distance = (threshold - origin).max(0.0);
    threshold + (distance.hypot(TAIL_WIDTH * (count.max(1) as f32).ln().sqrt()) - distance)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn many_trials_need_the_threshold_of_a_rate_that_much_lower() {
        for count in [1, 10, 50] {
            let expected = threshold_for(0.05 / count as f32);
            assert!((for_many(threshold_for(0.05), count) - expected).abs() < 1e-4);
        }
    }
}
