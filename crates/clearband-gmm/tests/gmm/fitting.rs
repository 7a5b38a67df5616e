//! EM, MAP, and data that is hard on them.

use approx::assert_relative_eq;
use clearband_core::simd::at_every_level;

use super::*;

fn config(components: usize) -> FitConfig {
    FitConfig { components, ..FitConfig::default() }
}

/// One step of EM, as in the textbook.
fn next(mixture: &[Gaussian], frames: &[f32]) -> Vec<Gaussian> {
    let dimensions = mixture[0].mean.len();
    let seen: Vec<_> = frames
        .chunks(dimensions)
        .map(|x| (vector(x), posteriors(mixture, x, &vec![true; dimensions])))
        .collect();
    let component = |i: usize| {
        let count: f64 = seen.iter().map(|(_, p)| p[i]).sum();
        let mean = seen.iter().map(|(x, p)| x * p[i]).sum::<DVector<f64>>() / count;
        let scatter: DMatrix<f64> =
            seen.iter().map(|(x, p)| (x - &mean) * (x - &mean).transpose() * p[i]).sum();
        Gaussian { weight: count / seen.len() as f64, mean, covariance: scatter / count }
    };
    (0..mixture.len()).map(component).collect()
}

#[test]
fn one_pass_matches_the_textbook() {
    let (frames, diagonal, full) = (normals(2_500 * 3, 5), diagonal(5, 3), full(5, 3));
    let rules = Regularization { variance_floor: 1e-6, ..Regularization::default() };
    let mut expected = next(&Gaussian::of_diagonal(&diagonal), &frames);
    expected
        .iter_mut()
        .for_each(|g| g.covariance = DMatrix::from_diagonal(&g.covariance.diagonal()));
    expected.extend(next(&Gaussian::of_full(&full), &frames));
    at_every_level(|| {
        let mut ours = Gaussian::of_diagonal(
            &diagonal.maximize(&diagonal.accumulate(&frames).unwrap(), &rules).unwrap(),
        );
        ours.extend(Gaussian::of_full(
            &full.maximize(&full.accumulate(&frames).unwrap(), &rules).unwrap(),
        ));
        for (ours, expected) in ours.iter().zip(&expected) {
            assert_relative_eq!(ours.weight, expected.weight, epsilon = 1e-6);
            assert_relative_eq!(ours.mean, expected.mean, epsilon = 1e-5);
            assert_relative_eq!(ours.covariance, expected.covariance, epsilon = 3e-5);
        }
    });
}

#[test]
fn a_fit_finds_the_clusters_and_never_gets_worse() {
    // Three slanted clusters along the first axis, of 1/6, 2/6 and 3/6 of the frames.
    let centre = |i: usize| [0.0, 10.0, 10.0, 20.0, 20.0, 20.0][i % 6];
    let noise = normals(12_000, 5);
    let frames: Vec<f32> = noise
        .chunks(2)
        .enumerate()
        .flat_map(|(i, n)| [centre(i) + n[0], n[0] + 0.5 * n[1]])
        .collect();
    let (diagonal, first) = DiagonalGmm::fit(&frames, 2, &config(3)).unwrap();
    let (full, second) = FullGmm::fit(&frames, 2, &config(3)).unwrap();
    for (mut mixture, report, slant) in
        [(Gaussian::of_diagonal(&diagonal), first, 0.0), (Gaussian::of_full(&full), second, 1.0)]
    {
        assert!(report.converged && report.log_likelihoods.is_sorted_by(|a, b| a - 1e-3 < *b));
        mixture.sort_by(|a, b| a.weight.total_cmp(&b.weight));
        for (i, found) in mixture.iter().enumerate() {
            assert_relative_eq!(found.weight, (i + 1) as f64 / 6.0, epsilon = 1e-3);
            assert_relative_eq!(found.mean, vector(&[10.0 * i as f32, 0.0]), epsilon = 0.15);
            assert_relative_eq!(
                found.covariance,
                square(&[1.0, slant, slant, 1.25]),
                epsilon = 0.2
            );
        }
    }
}

#[test]
fn merged_accumulators_equal_one_over_all_frames() {
    let (gmm, frames) = (diagonal(5, 3), normals(3_000, 5));
    let (mut merged, whole) = (gmm.accumulate(&[]).unwrap(), gmm.accumulate(&frames).unwrap());
    frames.chunks(3 * 77).for_each(|part| merged.merge(&gmm.accumulate(part).unwrap()).unwrap());
    assert_eq!(merged.frames(), 1_000);
    let [merged_fit, whole_fit] =
        [&merged, &whole].map(|sums| gmm.maximize(sums, &Regularization::default()).unwrap());
    assert_relative_eq!(merged_fit.variances(), whole_fit.variances(), max_relative = 1e-5);
    assert!(merged.merge(&whole_fit.accumulate(&frames).unwrap()).is_err(), "another mixture's");
}

#[test]
fn map_moves_a_mean_halfway_at_the_relevance() {
    let gmm = DiagonalGmm::new(&[1.0, 1.0], &[0.0, 100.0], &[1.0, 1.0]).unwrap();
    let adapted = gmm.adapt_means(&gmm.accumulate(&[2.0; 16]).unwrap(), 16.0).unwrap();
    assert_relative_eq!(adapted.means(), &[1.0, 100.0][..], epsilon = 1e-5);
}

#[test]
fn one_seed_gives_one_model_at_any_thread_count() {
    let frames = normals(40_000, 5);
    let fit = |threads, seed| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| {
            FullGmm::fit(&frames, 4, &FitConfig { seed, max_passes: 3, ..config(8) }).unwrap()
        })
    };
    assert!(fit(1, 7) == fit(3, 7));
    assert!(fit(1, 7) != fit(1, 8));
}

#[test]
fn a_constant_column_and_a_huge_mean_with_a_tiny_spread_are_fitted() {
    let frames: Vec<f32> =
        normals(4_000, 5).chunks(2).flat_map(|n| [7.0, 1e6 + n[0], 1e-9 * n[1]]).collect();
    let diagonal = Gaussian::of_diagonal(&DiagonalGmm::fit(&frames, 3, &config(1)).unwrap().0);
    let full = Gaussian::of_full(&FullGmm::fit(&frames, 3, &config(1)).unwrap().0);
    for found in diagonal.iter().chain(&full) {
        assert_relative_eq!(found.mean, vector(&[7.0, 1e6, 0.0]), epsilon = 0.1);
        assert_relative_eq!(found.covariance[(1, 1)], 1.0, epsilon = 0.1);
        assert_relative_eq!(found.covariance[(2, 2)] * 1e18, 1.0, epsilon = 0.1);
    }
    assert!(
        DiagonalGmm::fit(&frames, 3, &config(8)).is_ok()
            && FullGmm::fit(&frames, 3, &config(8)).is_ok()
    );
}

#[test]
fn more_components_than_distinct_points_still_explain_them() {
    let frames = [0.0, 1.0, 5.0, -3.0].repeat(50);
    let diagonal = DiagonalGmm::fit(&frames, 2, &config(16)).unwrap().0;
    let full = FullGmm::fit(&frames, 2, &config(16)).unwrap().0;
    let test = [0.0, 1.0, 5.0, -3.0, 2.5, -1.0];
    for scores in [
        scores(diagonal.scorer(), &test, Evidence::Complete, 3),
        scores(full.scorer(), &test, Evidence::Complete, 3),
    ] {
        assert_relative_eq!(scores[0], scores[1], epsilon = 0.01);
        assert!(scores[2] < scores[0] - 100.0);
    }
}

#[test]
fn too_few_frames_and_nan_are_refused() {
    let refused = DiagonalGmm::fit(&[0.0; 20], 2, &config(16)).unwrap_err();
    assert_eq!(refused.to_string(), "the number of frames must be at least 16, but is 10");
    assert!(DiagonalGmm::fit(&[0.0, f32::NAN], 1, &config(1)).is_err());
    assert!(FullGmm::fit(&[0.0; 20], 0, &config(1)).is_err());
    assert!(FullGmm::fit(&[0.0; 20], 2, &config(0)).is_err());
}
