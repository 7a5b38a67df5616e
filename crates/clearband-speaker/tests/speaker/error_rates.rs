//! Error rates against a distribution whose tails are known.

use approx::assert_abs_diff_eq;
use clearband_fixtures::white_noise;
use clearband_speaker::Trials;

#[test]
fn normal_scores_two_deviations_apart_give_the_normal_tails() {
    let targets = white_noise(100_000, 1).into_iter().map(|score| score + 2.0);
    let trials = Trials::new(targets, white_noise(100_000, 2)).unwrap();
    assert_abs_diff_eq!(trials.equal_error_rate(), 0.1587, epsilon = 0.003);
    assert_abs_diff_eq!(trials.threshold_for(0.01).unwrap(), 2.326, epsilon = 0.04);
    let rates = trials.error_rates(2.0);
    assert_abs_diff_eq!(rates.false_accept_rate, 0.02275, epsilon = 0.002);
    assert_abs_diff_eq!(rates.miss_rate, 0.5, epsilon = 0.005);
}
