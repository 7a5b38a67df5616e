//! The eigensolver against nalgebra in `f64`.

use clearband_core::simd::at_every_level;
use clearband_fixtures::{speech, tone, white_noise};
use clearband_klt::{Error, ToeplitzEigen};
use nalgebra::{DMatrix, DVector};

fn autocorrelation(frame: &[f32], order: usize) -> Vec<f32> {
    (0..order).map(|lag| frame.iter().zip(&frame[lag..]).map(|(a, b)| a * b).sum()).collect()
}

/// Speech, and then the hard cases: silence, DC, white noise, tones, and rows that are no covariance.
fn rows(order: usize) -> Vec<f32> {
    let only = |at: usize| Vec::from_iter((0..order).map(|lag| f32::from(lag == at)));
    let cosine = |angle: f32| Vec::from_iter((0..order).map(|lag| (angle * lag as f32).cos()));
    let mut rows: Vec<Vec<f32>> =
        speech().chunks_exact(6_000).map(|x| autocorrelation(&x[..256], order)).collect();
    rows.extend([
        vec![0.0; order],
        only(0),
        only(1 % order),
        only(order - 1),
        white_noise(order, 1),
    ]);
    rows.extend([0.0, 1e-3, 0.3, std::f32::consts::FRAC_PI_2, std::f32::consts::PI].map(cosine));
    rows.push(autocorrelation(&tone(256, 1_000.0, 16_000), order));
    rows.push((0..order).map(|lag| 0.01_f32.powi(lag as i32)).collect());
    rows.extend(
        [1e-25, 1e20].map(|scale| Vec::from_iter(rows[3].iter().map(|entry| entry * scale))),
    );
    rows.concat()
}

fn solve(order: usize, rows: &[f32]) -> (Vec<f32>, Vec<f32>) {
    let (mut values, mut vectors) = (vec![0.0; rows.len()], vec![0.0; rows.len() * order]);
    ToeplitzEigen::new(order).unwrap().solve(rows, &mut values, &mut vectors).unwrap();
    (values, vectors)
}

#[test]
fn values_residuals_and_orthogonality_are_within_1e_5_of_the_norm() {
    for order in [1, 2, 3, 4, 5, 20, 24, 31, 32, 33, 64, 70] {
        let rows = rows(order);
        at_every_level(|| {
            let (values, vectors) = solve(order, &rows);
            let results = values.chunks(order).zip(vectors.chunks(order * order));
            for (case, (row, (values, vectors))) in rows.chunks(order).zip(results).enumerate() {
                let matrix = DMatrix::from_fn(order, order, |i, j| f64::from(row[i.abs_diff(j)]));
                let mut expected: Vec<f64> =
                    matrix.symmetric_eigenvalues().iter().copied().collect();
                let vectors = DMatrix::from_column_slice(order, order, vectors).cast::<f64>();
                let values = DVector::from_row_slice(values).cast::<f64>();
                let residual =
                    (&matrix * &vectors - &vectors * DMatrix::from_diagonal(&values)).amax();
                let skew =
                    (vectors.transpose() * &vectors - DMatrix::identity(order, order)).amax();
                expected.sort_by(|a, b| b.total_cmp(a));
                assert!(values.iter().is_sorted_by(|a, b| a >= b));
                let expected = DVector::from(expected);
                let (norm, error) = (expected.amax(), (values - expected).amax());
                let sound = residual <= 1e-5 * norm && error <= 1e-5 * norm && skew <= 1e-5;
                assert!(
                    sound,
                    "order {order}, case {case}: {residual:e}, {error:e} of {norm:e}; {skew:e}"
                );
            }
        });
    }
}

#[test]
fn a_matrix_gets_the_same_bits_alone_and_in_a_batch() {
    for order in [6, 17, 24, 64] {
        let rows = rows(order);
        at_every_level(|| {
            let (values, vectors): (Vec<_>, Vec<_>) =
                rows.chunks(order).map(|row| solve(order, row)).unzip();
            assert!((values.concat(), vectors.concat()) == solve(order, &rows));
        });
    }
}

#[test]
fn a_tridiagonal_matrix_has_its_closed_form() {
    for order in [10, 11, 255, 256] {
        let mut row = vec![0.0; order];
        row[..2].copy_from_slice(&[2.0, 1.0]);
        for (k, value) in solve(order, &row).0.iter().enumerate() {
            let angle = std::f32::consts::PI * (k + 1) as f32 / (order + 1) as f32;
            assert!((value - 2.0 - 2.0 * angle.cos()).abs() < if order < 20 { 3e-6 } else { 4e-5 });
        }
    }
}

#[test]
fn nan_and_wrong_lengths_are_refused() {
    assert!(ToeplitzEigen::new(0).is_err() && ToeplitzEigen::new(257).is_err());
    let mut solver = ToeplitzEigen::new(2).unwrap();
    assert!(solver.solve(&[1.0, f32::NAN], &mut [0.0; 2], &mut [0.0; 4]).is_err());
    let refused = solver.solve(&[1.0, 0.5], &mut [0.0; 2], &mut [0.0; 3]);
    assert!(matches!(refused, Err(Error::Length { expected: 4, received: 3, .. })));
}
