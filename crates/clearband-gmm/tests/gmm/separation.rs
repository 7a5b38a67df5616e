//! The frame-by-frame separation against its equations.

use approx::assert_relative_eq;
use clearband_core::simd::at_every_level;

use super::*;

#[test]
fn posteriors_shares_and_slopes_match_the_equations() {
    const BANDS: usize = 20;
    let gmm = diagonal(5, BANDS);
    let [energies, noise, channel] = [5, 6, 7].map(|seed| normals(BANDS, seed));
    let carried: Vec<f32> = mask(BANDS, 8).into_iter().map(f32::from).collect();
    let sigmoid = |x: f64| 1.0 / (1.0 + (-x).exp());
    // For one Gaussian and band: the cost, the speech's share, and the two slopes.
    let terms = |g: &Gaussian, j: usize| {
        let (s, n, mean) =
            (g.covariance[(j, j)], f64::from(noise[j]), g.mean[j] + f64::from(channel[j]));
        let softness = (1.0 + std::f64::consts::FRAC_PI_8 * 0.36 * (s + 0.5)).sqrt();
        let z = (mean - n) / softness;
        let (mask, error) = (sigmoid(z), f64::from(energies[j]) - n - softness * z.exp().ln_1p());
        let v = mask * mask * s + (1.0 - mask).powi(2) * 0.5 + mask * (1.0 - mask) * 0.25 + 0.02;
        let (for_speech, for_noise) = (mask * error / v, (1.0 - mask) * error / v);
        let share = sigmoid(0.68 * (mean + s * for_speech - n - 0.5 * for_noise));
        [(error * error / v + v.ln()) * f64::from(carried[j]), share, for_speech, for_noise]
    };
    let mixture = Gaussian::of_diagonal(&gmm);
    let joint = mixture
        .iter()
        .map(|g| g.weight.ln() - 0.05 * (0..BANDS).map(|j| terms(g, j)[0]).sum::<f64>());
    let posteriors: Vec<f64> =
        joint.clone().map(|log| (log - log_sum(joint.clone())).exp()).collect();
    let expected = |term: usize| {
        DVector::from_fn(BANDS, |j, _| {
            mixture.iter().zip(&posteriors).map(|(g, p)| p * terms(g, j)[term]).sum::<f64>()
        })
    };
    at_every_level(|| {
        let mut separator = Separator::new(&gmm, &[0.5; BANDS], &[0.25; BANDS]).unwrap();
        let frame =
            NoisyFrame { energies: &energies, noise: &noise, channel: &channel, carried: &carried };
        let mut probabilities = gmm.weights().to_vec();
        let seen = separator.separate(frame, 0.1, &mut probabilities).unwrap();
        assert_relative_eq!(vector(&probabilities).as_slice(), &posteriors[..], epsilon = 1e-5);
        assert_relative_eq!(vector(seen.speech_share), expected(1), epsilon = 1e-5);
        assert_relative_eq!(vector(seen.channel_slope), expected(2), epsilon = 1e-4);
        assert_relative_eq!(vector(seen.noise_slope), expected(3), epsilon = 1e-4);
    });
}
