//! Error rates and thresholds from scored trials.

use clearband_core::{check_all, check_range};

use clearband_core::Result;

/// A rate needs enough trials to expect this many false accepts. With fewer, not even a run with
/// none would show it at 95% confidence: the rule of three.
const LEAST_FALSE_ACCEPTS: f64 = 3.0;

/// The scores of trials whose answers are known.
///
/// ```
/// use clearband_speaker::Trials;
///
/// // `None` is a trial with no decision, which counts as a rejection.
/// let targets = [Some(5.0), Some(4.0), Some(3.5), None];
/// let trials = Trials::new(targets, [3.8, 1.0, 0.0, -1.0])?;
/// assert_eq!(trials.equal_error_rate(), 0.25);
/// assert_eq!(trials.error_rates(4.0).miss_rate, 0.5);
/// # Ok::<(), clearband_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Trials {
    targets: Scores,
    impostors: Scores,
}

/// The errors made by accepting scores of `threshold` or more. Rates are shares, from 0 to 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ErrorRates {
    /// The least score that is accepted.
    pub threshold: f32,
    /// The share of impostor trials that is accepted.
    pub false_accept_rate: f32,
    /// The share of target trials that is not.
    pub miss_rate: f32,
}

impl Trials {
    /// Trials of the true speakers and of impostors, one or more of each. A score is a finite
    /// `f32`, or `None` where there was no decision.
    ///
    /// # Errors
    /// If there are no trials of a kind, or a score is not finite.
    pub fn new(
        targets: impl IntoIterator<Item = impl Into<Option<f32>>>,
        impostors: impl IntoIterator<Item = impl Into<Option<f32>>>,
    ) -> Result<Self> {
        Ok(Self {
            targets: Scores::new("the number of target trials", targets)?,
            impostors: Scores::new("the number of impostor trials", impostors)?,
        })
    }

    /// The errors at one `threshold`.
    #[must_use]
    pub fn error_rates(&self, threshold: f32) -> ErrorRates {
        ErrorRates {
            threshold,
            false_accept_rate: self.impostors.accepted(threshold) as f32,
            miss_rate: (1.0 - self.targets.accepted(threshold)) as f32,
        }
    }

    /// The detection error tradeoff: the errors at each distinct score, rising, and at infinity.
    #[must_use]
    pub fn det_points(&self) -> Vec<ErrorRates> {
        let mut thresholds =
            [&self.targets.rising[..], &self.impostors.rising, &[f32::INFINITY]].concat();
        thresholds.sort_by(f32::total_cmp);
        thresholds.dedup();
        thresholds.into_iter().map(|threshold| self.error_rates(threshold)).collect()
    }

    /// The rate at which misses equal false accepts, on straight lines between the
    /// [DET points](Self::det_points). If trials with no decision keep the misses above the false
    /// accepts at every threshold, it is the least miss rate.
    #[must_use]
    pub fn equal_error_rate(&self) -> f32 {
        let points = self.det_points();
        let excess = |point: &ErrorRates| point.false_accept_rate - point.miss_rate;
        let (lax, strict) = points.split_at(points.partition_point(|point| excess(point) > 0.0));
        // The point at infinity accepts nobody, so there is a strict one.
        let after = &strict[0];
        lax.last().map_or(after.miss_rate, |before| {
            let share = excess(before) / (excess(before) - excess(after));
            before.miss_rate + share * (after.miss_rate - before.miss_rate)
        })
    }

    /// The lowest threshold that accepts at most `false_accept_rate` of these impostors.
    ///
    /// # Errors
    /// If there are fewer than 3 / `false_accept_rate` impostor trials. Ten times as many pin the rate
    /// down to about a third of itself.
    pub fn threshold_for(&self, false_accept_rate: f32) -> Result<f32> {
        check_range("the false-accept rate", false_accept_rate, 1e-9..=0.5)?;
        // An `f32` such as 0.01 may lie just under the rate that it stands for.
        let rate = f64::from(false_accept_rate.next_up());
        let Scores { rising, trials } = &self.impostors;
        check_range(
            "the number of impostor trials for this false-accept rate",
            *trials,
            (LEAST_FALSE_ACCEPTS / rate).ceil() as usize..=usize::MAX,
        )?;
        let allowed = (rate * *trials as f64) as usize;
        check_range(
            "the number of impostor trials with a score",
            rising.len(),
            allowed + 1..=usize::MAX,
        )?;
        Ok(rising[rising.len() - 1 - allowed].next_up())
    }
}

#[derive(Clone, Debug, PartialEq)]
struct Scores {
    rising: Vec<f32>,
    /// Including those with no score.
    trials: usize,
}

impl Scores {
    fn new(
        name: &'static str,
        scores: impl IntoIterator<Item = impl Into<Option<f32>>>,
    ) -> Result<Self> {
        let scores: Vec<Option<f32>> = scores.into_iter().map(Into::into).collect();
        check_range(name, scores.len(), 1..=usize::MAX)?;
        let mut rising: Vec<f32> = scores.iter().flatten().copied().collect();
        check_all("a score", &rising, -1e30..=1e30)?;
        rising.sort_by(f32::total_cmp);
        Ok(Self { rising, trials: scores.len() })
    }

    fn accepted(&self, threshold: f32) -> f64 {
        let accepted = self.rising.len() - self.rejected(threshold);
        accepted as f64 / self.trials as f64
    }

    /// A NaN threshold rejects every score.
    fn rejected(&self, threshold: f32) -> usize {
        self.rising.partition_point(|&score| score < threshold || threshold.is_nan())
    }
}

#[cfg(test)]
mod tests {
    use approx::assert_abs_diff_eq;

    use super::*;

    fn ramp(scores: std::ops::Range<u16>) -> impl Iterator<Item = f32> {
        scores.map(f32::from)
    }

    #[test]
    fn uniform_scores_err_by_half_their_overlap() {
        let rate =
            |from| Trials::new(ramp(from..from + 100), ramp(0..100)).unwrap().equal_error_rate();
        for (from, expected) in [(0, 0.5), (75, 0.125), (100, 0.0)] {
            assert_abs_diff_eq!(rate(from), expected, epsilon = 1e-6);
        }
    }

    #[test]
    fn tied_scores_are_a_coin_toss() {
        assert_eq!(Trials::new([1.0; 3], [1.0; 7]).unwrap().equal_error_rate(), 0.5);
    }

    #[test]
    fn no_decision_is_a_rejection_at_every_threshold() {
        let trials = Trials::new([Some(1.0), None], [None, None, None, Some(0.0)]).unwrap();
        let points = trials.det_points();
        let rates: Vec<_> = points.iter().map(|at| (at.false_accept_rate, at.miss_rate)).collect();
        assert_eq!(rates, [(0.25, 0.5), (0.0, 0.5), (0.0, 1.0)]);
        assert_eq!(trials.equal_error_rate(), 0.5);
        assert_eq!(Trials::new([None], [None]).unwrap().equal_error_rate(), 1.0);
    }

    #[test]
    fn the_threshold_is_the_lowest_that_keeps_the_rate() {
        let trials = Trials::new([0.0], ramp(0..300)).unwrap();
        let threshold = trials.threshold_for(0.01).unwrap();
        assert_eq!(trials.error_rates(threshold).false_accept_rate, 0.01);
        assert!(trials.error_rates(threshold.next_down()).false_accept_rate > 0.01);
    }

    #[test]
    fn a_rate_that_the_trials_cannot_show_is_refused() {
        let error = Trials::new([0.0], ramp(0..299)).unwrap().threshold_for(0.01).unwrap_err();
        assert!(error.to_string().ends_with("must be at least 300, but is 299"), "{error}");
        assert!(Trials::new([0.0], [None; 300]).unwrap().threshold_for(0.01).is_err());
    }

    #[test]
    fn no_trials_and_nan_are_refused() {
        assert!(Trials::new([0.0; 0], [0.0]).is_err());
        assert!(Trials::new([0.0], [0.0; 0]).is_err());
        assert!(Trials::new([f32::NAN], [0.0]).is_err());
    }
}
