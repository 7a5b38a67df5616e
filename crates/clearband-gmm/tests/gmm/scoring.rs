//! Scores, top components and imputation.

use approx::assert_relative_eq;
use clearband_core::simd::at_every_level;
use clearband_fixtures::{CountingAllocator, allocations};

use super::*;

#[global_allocator]
static ALLOCATOR: CountingAllocator = CountingAllocator;

const SHAPES: [(usize, usize); 6] = [(1, 1), (5, 3), (32, 14), (37, 20), (220, 6), (3, 75)];
/// More than a block, and an odd number.
const FRAMES: usize = 71;

fn expected(mixture: &[Gaussian], frames: &[f32], present: &[bool]) -> Vec<f64> {
    let dimensions = mixture[0].mean.len();
    let frames = frames.chunks(dimensions).zip(present.chunks(dimensions));
    frames
        .map(|(frame, present)| log_sum(mixture.iter().map(|g| g.log_joint(frame, present))))
        .collect()
}

#[test]
fn a_masked_score_is_that_of_the_model_with_those_dimensions_removed() {
    for (components, dimensions) in SHAPES {
        let (diagonal, full) = (diagonal(components, dimensions), full(components, dimensions));
        let frames = normals(FRAMES * dimensions, 5);
        let [all, some, none] =
            [vec![true; frames.len()], mask(frames.len(), 6), vec![false; frames.len()]];
        for (evidence, present) in [
            (Evidence::Complete, &all),
            (Evidence::Marginal(&some), &some),
            (Evidence::Marginal(&none), &none),
        ] {
            let holed: Vec<f32> =
                frames.iter().zip(present).map(|(&x, &p)| if p { x } else { f32::NAN }).collect();
            let truths = [Gaussian::of_diagonal(&diagonal), Gaussian::of_full(&full)]
                .map(|m| expected(&m, &frames, present));
            at_every_level(|| {
                let ours = [
                    scores(diagonal.scorer(), &holed, evidence, FRAMES),
                    scores(full.scorer(), &holed, evidence, FRAMES),
                ];
                assert_relative_eq!(
                    ours.concat()[..],
                    truths.concat()[..],
                    epsilon = 2e-6,
                    max_relative = 1e-5
                );
            });
        }
    }
}

#[test]
fn a_bound_is_the_density_integrated_up_to_it() {
    let (gmm, frames) = (diagonal(7, 14), normals(5 * 14, 5));
    let present = mask(frames.len(), 6);
    let log_below = |z: f64| {
        let density = |i: i32| (-(z - (f64::from(i) + 0.5) * 2e-3).powi(2) / 2.0).exp();
        ((0..10_000).map(density).sum::<f64>() * 2e-3 / std::f64::consts::TAU.sqrt()).ln()
    };
    let truth: Vec<f64> = (frames.chunks(14).zip(present.chunks(14)))
        .map(|(frame, present)| {
            let joint = |g: &Gaussian| {
                let z = |j: usize| (f64::from(frame[j]) - g.mean[j]) / g.covariance[(j, j)].sqrt();
                g.log_joint(frame, present)
                    + (0..14).filter(|&j| !present[j]).map(|j| log_below(z(j))).sum::<f64>()
            };
            log_sum(Vec::from_iter(Gaussian::of_diagonal(&gmm).iter().map(joint)).into_iter())
        })
        .collect();
    at_every_level(|| {
        let ours = scores(gmm.scorer(), &frames, Evidence::Bounded(&present), 5);
        assert_relative_eq!(ours[..], truth[..], max_relative = 2e-5);
    });

    // The same Gaussians as full ones.
    let matrices =
        gmm.variances().chunks(14).map(|v| DMatrix::from_diagonal(&DVector::from_row_slice(v)));
    let covariances = Vec::from_iter(matrices.flat_map(|matrix| matrix.as_slice().to_vec()));
    let full = FullGmm::new(gmm.weights(), gmm.means(), &covariances).unwrap();
    at_every_level(|| {
        let ours = scores(full.scorer(), &frames, Evidence::Bounded(&present), 5);
        assert_relative_eq!(ours[..], truth[..], max_relative = 2e-5);
    });
}

#[test]
fn one_bound_under_full_covariances_is_the_integral_of_the_density() {
    let (gmm, frame) = (full(19, 7), normals(7, 5));
    let (mixture, step) = (Gaussian::of_full(&gmm), 1.0 / 32.0);
    let logs = Vec::from_iter((0..500).flat_map(|i| {
        let mut frame = frame.clone();
        frame[2] -= (i as f32 + 0.5) * step;
        mixture.iter().map(move |gaussian| gaussian.log_joint(&frame, &[true; 7]))
    }));
    let truth = log_sum(logs.into_iter()) + f64::from(step).ln();
    let present = [0, 1, 2, 3, 4, 5, 6].map(|j| j != 2);
    at_every_level(|| {
        let ours = scores(gmm.scorer(), &frame, Evidence::Bounded(&present), 1)[0];
        assert_relative_eq!(ours, truth, epsilon = 1e-3);
    });
}

#[test]
fn correlated_bounds_are_near_their_closed_form() {
    // With all correlations at 1/2, n values are all under their means once in n + 1 times.
    for n in [2, 5, 20] {
        let covariance = DMatrix::from_fn(n, n, |i, j| if i == j { 1.0 } else { 0.5 });
        let gmm = FullGmm::new(&[1.0], &vec![0.0; n], covariance.as_slice()).unwrap();
        let ours = scores(gmm.scorer(), &vec![0.0; n], Evidence::Bounded(&vec![false; n]), 1)[0];
        assert_relative_eq!(ours, -(n as f64 + 1.0).ln(), epsilon = 0.01 * n as f64);
    }
}

#[test]
fn a_point_100_sigma_out_has_its_closed_form() {
    let gmm = DiagonalGmm::new(&[1.0], &[0.0; 30], &[1.0; 30]).unwrap();
    let half_ln_tau = std::f64::consts::TAU.ln() / 2.0;
    let known = scores(gmm.scorer(), &[-100.0; 30], Evidence::Complete, 1)[0];
    assert_relative_eq!(known, 30.0 * (-5_000.0 - half_ln_tau), max_relative = 1e-6);
    let bounded = scores(gmm.scorer(), &[-100.0; 30], Evidence::Bounded(&[false; 30]), 1)[0];
    assert_relative_eq!(
        bounded,
        30.0 * (-5_000.0 - half_ln_tau - 100f64.ln()),
        max_relative = 1e-6
    );
}

#[test]
fn top_components_come_in_order_and_all_of_them_give_the_full_score() {
    let (gmm, frame, present) = (diagonal(37, 20), normals(20, 5), mask(20, 6));
    at_every_level(|| {
        for evidence in
            [Evidence::Complete, Evidence::Marginal(&present), Evidence::Bounded(&present)]
        {
            let (mut scorer, mut top) = (gmm.scorer(), [0; 37]);
            scorer.top_components(&frame, evidence, &mut top).unwrap();
            let posteriors = scorer.posteriors(&frame, evidence).unwrap().to_vec();
            assert!(top.is_sorted_by(|&a, &b| posteriors[a] >= posteriors[b]));
            let whole = scores(gmm.scorer(), &frame, evidence, 1)[0] as f32;
            for count in [1, 5, 37] {
                let share: f32 = top[..count].iter().map(|&i| posteriors[i]).sum();
                let score = scorer.score_top(&frame, evidence, &top[..count]).unwrap();
                assert_relative_eq!(score, whole + share.ln(), max_relative = 1e-5);
            }
        }
    });
}

#[test]
fn imputation_has_its_closed_forms() {
    let present = [true, false];
    let two = DiagonalGmm::new(&[1.0, 3.0], &[0.0, 0.0, 20.0, 8.0], &[1.0; 4]).unwrap();
    let mut frame = [0.5, f32::NAN];
    two.impute_mean(&mut frame, &present).unwrap();
    assert_eq!(frame, [0.5, 6.0]);
    two.scorer().impute_conditional_mean(&mut frame, &present).unwrap();
    assert_relative_eq!(frame[..], [0.5, 0.0], epsilon = 1e-5);

    // The regression line of one correlated Gaussian.
    let one = FullGmm::new(&[1.0], &[1.0, 2.0], &[4.0, 3.0, 3.0, 9.0]).unwrap();
    let mut frame = [5.0, f32::NAN];
    one.impute_conditional_mean(&mut frame, &present).unwrap();
    assert_relative_eq!(frame[..], [5.0, 2.0 + 3.0 / 4.0 * 4.0], epsilon = 1e-5);
}

#[test]
fn diagonal_scoring_allocates_nothing() {
    let (mut scorer, frames, present) = (diagonal(32, 14).scorer(), normals(280, 5), mask(280, 6));
    let count = allocations(|| {
        for evidence in
            [Evidence::Complete, Evidence::Marginal(&present), Evidence::Bounded(&present)]
        {
            scorer.score(&frames, evidence, &mut [0.0; 20]).unwrap();
            scorer.score_top(&frames[..14], evidence.slice(0..14), &[3, 4]).unwrap();
        }
    });
    assert_eq!(count, 0);
}

#[test]
fn bad_parameters_and_frames_are_refused() {
    assert!(DiagonalGmm::new(&[], &[], &[]).is_err());
    assert!(DiagonalGmm::new(&[0.0], &[0.0], &[1.0]).is_err());
    assert!(DiagonalGmm::new(&[1.0], &[0.0], &[0.0]).is_err());
    assert!(DiagonalGmm::new(&[1.0], &[f32::NAN], &[1.0]).is_err());
    assert!(DiagonalGmm::new(&[1.0, 1.0], &[0.0; 3], &[1.0; 3]).is_err());
    let indefinite =
        FullGmm::new(&[1.0, 1.0], &[0.0; 4], &[1.0, 0.0, 0.0, 1.0, 1.0, 2.0, 2.0, 1.0]);
    assert_eq!(indefinite, Err(Error::NotPositiveDefinite { component: 1 }));
    at_every_level(|| {
        for frame in [&[0.0, f32::NAN, 0.0][..], &[f32::INFINITY; 3], &[0.0; 4]] {
            assert!(diagonal(5, 3).scorer().score(frame, Evidence::Complete, &mut [0.0]).is_err());
            assert!(full(5, 3).scorer().score(frame, Evidence::Complete, &mut [0.0]).is_err());
        }
    });
}
