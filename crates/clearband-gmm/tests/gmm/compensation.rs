//! Noise compensation against its equations, and against a known corruption.

use approx::assert_relative_eq;
use clearband_core::simd::at_every_level;

use super::*;

const BANDS: usize = 6;
const NOISE_MEAN: [f32; BANDS] = [-3.0, -1.0, 0.0, 0.5, 1.0, -2.0];

fn corruption<'a>(noise_covariance: &'a [f32], refinements: usize) -> Corruption<'a> {
    Corruption {
        noise_mean: &NOISE_MEAN,
        noise_covariance,
        cross_variance: &[0.2; BANDS],
        channel_shapes: &[1.0; BANDS],
        refinements,
        refine_noise: true,
    }
}

#[test]
fn every_output_matches_the_equations() {
    let (gmm, frames, noise) = (full(19, BANDS), normals(200 * BANDS, 5), full(1, BANDS));
    let (clean, noise_covariance) = (Gaussian::of_full(&gmm), square(noise.covariances()));
    let (identity, inverse) =
        (DMatrix::identity(BANDS, BANDS), |m: &DMatrix<f64>| m.clone().try_inverse().unwrap());
    let (mut gain, mut noise_mean) = (0.0, vector(&NOISE_MEAN));
    let (mut gradient, mut shifts, mut length) = (Vec::<f64>::new(), Vec::<f64>::new(), 0.0);
    for pass in 0..2 {
        let (masks, noisy): (Vec<DMatrix<f64>>, Vec<Gaussian>) = (clean.iter())
            .map(|g| {
                let variance = g.covariance.diagonal() + noise_covariance.diagonal();
                let softness = variance.map(|v| (1.0 + std::f64::consts::FRAC_PI_8 * v).sqrt());
                let z = (g.mean.add_scalar(gain) - &noise_mean).component_div(&softness);
                let mask = DMatrix::from_diagonal(&z.map(|z| 1.0 / (1.0 + (-z).exp())));
                let missing = &identity - &mask;
                let mean = &noise_mean + softness.component_mul(&z.map(|z| z.exp().ln_1p()));
                let covariance = &mask * &g.covariance * &mask
                    + &missing * &noise_covariance * &missing
                    + &mask * &missing * 0.2
                    + &identity * 0.01;
                (mask, Gaussian { weight: g.weight, mean, covariance })
            })
            .unzip();
        let seen: Vec<_> = frames
            .chunks(BANDS)
            .map(|y| (vector(y), posteriors(&noisy, y, &[true; BANDS])))
            .collect();
        let (mut gain_pull, mut gain_curvature, mut noise_pull) = (0.0, 1.0, DVector::zeros(BANDS));
        let mut noise_curvature = inverse(&(&noise_covariance + &identity * 0.05)) * 30.0;
        for (i, (mask, g)) in masks.iter().zip(&noisy).enumerate() {
            let (precision, missing) = (inverse(&g.covariance), &identity - mask);
            let count: f64 = seen.iter().map(|(_, p)| p[i]).sum();
            let pull =
                &precision * seen.iter().map(|(y, p)| (y - &g.mean) * p[i]).sum::<DVector<f64>>();
            let curvature = mask * &precision * mask * count;
            (gain_pull, gain_curvature) =
                (gain_pull + (mask * &pull).sum(), gain_curvature + curvature.sum());
            noise_pull += &missing * &pull;
            noise_curvature += &missing * &precision * &missing * count;
            if pass == 1 {
                let clean_precision = inverse(&clean[i].covariance);
                let shift = inverse(&(curvature + &clean_precision * 8.0)) * mask * &pull;
                length += g.weight * shift.dot(&(clean_precision * &shift));
                gradient.extend(&(mask * &pull));
                shifts.extend(&shift);
            }
        }
        if pass == 0 {
            gain += gain_pull / gain_curvature;
            noise_mean += inverse(&noise_curvature) * noise_pull;
        }
    }
    at_every_level(|| {
        let ours = gmm.compensate(&frames, &corruption(noise.covariances(), 1)).unwrap();
        assert_relative_eq!(
            vector(&Vec::from_iter(ours.channel())),
            DVector::repeat(BANDS, gain),
            epsilon = 1e-4
        );
        assert_relative_eq!(vector(&Vec::from_iter(ours.noise_mean())), noise_mean, epsilon = 1e-4);
        assert_relative_eq!(vector(&ours.gradient()).as_slice(), &gradient[..], epsilon = 2e-3);
        let (our_shifts, our_length) = ours.mean_shift(8.0).unwrap();
        assert_relative_eq!(vector(&our_shifts).as_slice(), &shifts[..], epsilon = 2e-4);
        assert_relative_eq!(f64::from(our_length), length.sqrt(), max_relative = 1e-4);
    });
}

#[test]
fn a_known_gain_is_found_under_noise() {
    let identity = DMatrix::<f32>::identity(BANDS, BANDS) * 0.25;
    let gmm = FullGmm::new(
        &[1.0, 1.0],
        &[[-4.0; BANDS], [2.0; BANDS]].concat(),
        &identity.as_slice().repeat(2),
    )
    .unwrap();
    let (speech, noise) = (normals(600 * BANDS, 5), normals(600 * BANDS, 6));
    let noisy = |i: usize| {
        let speech = gmm.means()[i % (2 * BANDS)] + 0.5 * speech[i] + 1.5;
        (speech.exp() + (NOISE_MEAN[i % BANDS] + 0.5 * noise[i]).exp()).ln()
    };
    let frames: Vec<f32> = (0..speech.len()).map(noisy).collect();
    let fitted = gmm.compensate(&frames, &corruption(identity.as_slice(), 3)).unwrap();
    assert_relative_eq!(fitted.channel().next().unwrap(), 1.5, epsilon = 0.1);
}

#[test]
fn a_free_channel_leaves_no_pull_that_all_components_share() {
    let (gmm, noise) = (full(19, BANDS), full(1, BANDS));
    let frames: Vec<f32> = normals(900 * BANDS, 5)
        .iter()
        .zip([2.0, 0.0, 1.0].iter().cycle())
        .map(|(x, colour)| x + colour)
        .collect();
    let shared = |fitted: &Compensated| {
        fitted.gradient().chunks(BANDS).map(vector).sum::<DVector<f64>>().amax()
    };
    let mut fitted = gmm.compensate(&frames, &corruption(noise.covariances(), 1)).unwrap();
    let before = shared(&fitted);
    fitted.free_channel().unwrap();
    assert!(shared(&fitted) < before / 30.0, "{} from {before}", shared(&fitted));
}
