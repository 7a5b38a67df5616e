//! The paper's equations against plain `f64` matrices, and its claims on speech in white noise.

use std::sync::LazyLock;

use approx::assert_relative_eq;
use clearband_core::simd::at_every_level;
use clearband_fixtures::{RATE, mean_square, speech, voices, white_noise};
use clearband_klt::*;
use nalgebra::{DMatrix, DVector};

const K: usize = 64;

static MODEL: LazyLock<EigenspectrumModel> = LazyLock::new(|| {
    let config = TrainingConfig::default();
    let clips = voices()[..3].iter().flat_map(|voice| &voice.clips[..5]);
    let shapes: Vec<Shapes> = clips.map(|clip| Shapes::new(clip, RATE, &config).unwrap()).collect();
    EigenspectrumModel::train(&shapes, &config).unwrap()
});

fn transform() -> Klt {
    Klt::new(Klt::stft(RATE, 0.016).unwrap().framing(), K).unwrap()
}

/// The lags of each frame of `samples`.
fn lags(samples: &[f32]) -> Vec<[f32; K]> {
    let (mut klt, mut frames) = (transform(), Vec::new());
    let analyse = |power: &[f32]| {
        frames.push([0.0; K]);
        klt.autocorrelation(power, frames.last_mut().unwrap())
    };
    Klt::stft(RATE, 0.016).unwrap().for_each_power(samples, analyse).unwrap();
    frames
}

fn vector(values: &[f32]) -> DVector<f64> {
    DVector::from_row_slice(values).cast()
}

#[test]
fn covariance_energies_and_filter_match_plain_matrices() {
    let (frame, other) = (&white_noise(256, 1), &speech()[9_000..9_256]);
    let gains: Vec<f32> = (0..K).map(|k| (k % 7) as f32 / 6.0).collect();
    let lag = |x: &[f32], lag: usize| vector(&x[..256 - lag]).dot(&vector(&x[lag..])) / 256.0;
    let covariance = DMatrix::from_fn(K, K, |i, j| lag(other, i.abs_diff(j)));
    at_every_level(|| {
        let own = lags(frame)[0];
        assert_relative_eq!(
            vector(&own),
            DVector::from_fn(K, |i, _| lag(frame, i)),
            epsilon = 2e-6
        );

        let (mut klt, mut energies, mut response) = (transform(), [0.0; K], [0.0; 257]);
        klt.decompose(&own).unwrap();
        let mut directions = klt.directions(0).unwrap();
        directions.energies(&lags(other)[0], &mut energies).unwrap();
        directions.filter(&gains, &mut response).unwrap();
        let vectors = DMatrix::from_column_slice(K, K, directions.eigenvectors()).cast::<f64>();
        let expected = (vectors.transpose() * &covariance * &vectors).diagonal();
        assert_relative_eq!(vector(&energies), expected, epsilon = 1e-5 * expected.amax());

        let filter = &vectors * DMatrix::from_diagonal(&vector(&gains)) * vectors.transpose();
        for (bin, &response) in response.iter().enumerate() {
            let angle = std::f64::consts::PI * bin as f64 / 256.0;
            let wave = DMatrix::from_fn(K, K, |i, j| (angle * (i as f64 - j as f64)).cos());
            assert_relative_eq!(f64::from(response), filter.dot(&wave) / K as f64, epsilon = 1e-5);
        }
    });
}

/// A frame of speech in white noise of variance 1: z, the true y, and the clean frame's class.
struct Frame {
    noisy: Vec<f32>,
    truth: [f32; K],
    class: usize,
}

fn speech_frames(snr_db: f32) -> Vec<Frame> {
    let clean = speech();
    let scale = (10f32.powf(snr_db / 10.0) / mean_square(&clean)).sqrt();
    let clean: Vec<f32> = clean.iter().map(|x| x * scale).collect();
    let noisy: Vec<f32> =
        white_noise(clean.len(), 1).iter().zip(&clean).map(|(n, x)| n + x).collect();
    let (mut klt, pause) = (transform(), 0.01 * mean_square(&clean));
    let spoken = lags(&clean).into_iter().zip(lags(&noisy)).filter(|(clean, _)| clean[0] > pause);
    let frame = |(clean, noisy): ([f32; K], [f32; K])| {
        let (class, mut truth) =
            (MODEL.classify(klt.decompose(&clean).unwrap()).unwrap().class, [0.0; K]);
        let noisy = klt.decompose(&noisy).unwrap().to_vec();
        klt.directions(0).unwrap().energies(&clean, &mut truth).unwrap();
        Frame { noisy, truth, class }
    };
    spoken.map(frame).collect()
}

fn estimator(form: Form, class_rule: ClassRule) -> ModelEstimator {
    ModelEstimator::new(
        MODEL.clone(),
        &EstimatorConfig { form, class_rule, ..EstimatorConfig::default() },
    )
    .unwrap()
}

/// Equations 10 to 17 for one frame, with its vectors in order of falling z - w.
struct Reference {
    places: Vec<usize>,
    dct: DMatrix<f64>,
    noise: DVector<f64>,
    excess: DVector<f64>,
    /// Σw = D diag(k w²) Dᵀ.
    noise_covariance: DMatrix<f64>,
}

impl Reference {
    fn new(noisy: &[f32], noise: &[f32]) -> Self {
        let mut places: Vec<usize> = (0..K).collect();
        places.sort_by(|&a, &b| (noisy[b] - noise[b]).total_cmp(&(noisy[a] - noise[a])));
        let dct = DMatrix::from_fn(K, K, |j, i| {
            let scale = if j == 0 { 1.0 / 64.0 } else { 2.0 / 64.0_f64 }.sqrt();
            scale * (std::f64::consts::PI * j as f64 * (i as f64 + 0.5) / 64.0).cos()
        });
        let noise = vector(noise).select_rows(&places);
        let variances = DMatrix::from_diagonal(&noise.map(|w| 0.1 * w * w));
        Self {
            excess: vector(noisy).select_rows(&places) - &noise,
            noise_covariance: &dct * variances * dct.transpose(),
            places,
            dct,
            noise,
        }
    }

    /// c μ, and the diagonal of c² Σy.
    fn speech(class: usize, scale: f64) -> [DVector<f64>; 2] {
        let row = |all: &[f32], first: f32| {
            vector(&[&[first], &all[class * (K - 1)..][..K - 1]].concat())
        };
        let mixture = MODEL.mixture();
        [row(mixture.means(), 0.125) * scale, row(mixture.variances(), 0.0) * scale.powi(2)]
    }

    /// Of equation 10 with the class's weight, less a constant.
    fn log_likelihood(&self, class: usize, scale: f64) -> f64 {
        let [mean, variance] = Self::speech(class, scale);
        let (error, variance) =
            (&self.dct * &self.excess - mean, variance + self.noise_covariance.diagonal());
        let cost = error.zip_map(&variance, |e, v| e * e / v + v.ln()).sum();
        f64::from(MODEL.mixture().weights()[class]).ln() - cost / 2.0
    }

    fn estimate(&self, form: Form, Fit { class, scale }: Fit) -> DVector<f64> {
        let [mean, variance] = Self::speech(class, scale.into());
        let modelled = self.dct.tr_mul(&mean);
        let estimate = match form {
            Form::ModelOnly => modelled,
            Form::Diagonal => modelled.zip_zip_map(&self.excess, &self.noise, |y, excess, w| {
                (y * y * excess + w * w * y) / (y * y + w * w)
            }),
            Form::Full => {
                let (speech, noise) = (DMatrix::from_diagonal(&variance), &self.noise_covariance);
                let inverse = (&speech + noise).try_inverse().unwrap();
                let subtracted = &self.dct * &self.excess;
                self.dct.tr_mul(&(speech * &inverse * subtracted + noise * inverse * mean))
            }
        };
        estimate.map(|y| y.max(0.0))
    }
}

/// The greatest value of `function`: the best on a grid, and then on finer grids around it.
fn maximum(function: impl Fn(f64) -> f64, (mut low, mut high): (f64, f64)) -> f64 {
    for _ in 0..4 {
        let step = (high - low) / 40.0;
        let grid = (0..=40).map(|i| low + step * f64::from(i)).map(|x| (function(x), x));
        let (_, best) = grid.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap();
        (low, high) = (low.max(best - step), high.min(best + step));
    }
    function(low).max(function(high))
}

#[test]
fn the_class_and_scale_maximise_the_likelihood() {
    let (mut fitted, mut subtracted) = (0.0_f64, 0.0_f64);
    for Frame { noisy, .. } in speech_frames(5.0).iter().step_by(31) {
        let reference = Reference::new(noisy, &[1.0; K]);
        let scales = (0.1 * K as f64, 2.0 * vector(noisy).sum());
        let best = (0..15)
            .map(|class| maximum(|scale| reference.log_likelihood(class, scale), scales))
            .fold(f64::MIN, f64::max);
        let shortfall = |class, scale| best - reference.log_likelihood(class, scale);
        at_every_level(|| {
            let mut estimator = estimator(Form::Diagonal, ClassRule::NoisyLikelihood);
            estimator.estimate(noisy, &[1.0; K], &mut [0.0; K]).unwrap();
            let Fit { class, scale } = estimator.fit();
            fitted = fitted.max(shortfall(class, scale.into()).abs());
            subtracted = subtracted.max(shortfall(class, reference.excess.sum().max(scales.0)));
        });
    }
    // In nats. The sum of z - w, from which the estimator starts, would not pass.
    assert!(fitted < 0.2 && subtracted > 0.2, "{fitted} and {subtracted}");
}

#[test]
fn every_form_matches_its_equation_in_coloured_noise() {
    // Over 20 dB, so that Σw is far from diagonal.
    let noise: Vec<f32> = (0..K).map(|k| 0.05 * 100f32.powf(k as f32 / K as f32)).collect();
    for Frame { noisy, .. } in speech_frames(5.0).iter().step_by(97) {
        let reference = Reference::new(noisy, &noise);
        at_every_level(|| {
            for form in [Form::Diagonal, Form::Full, Form::ModelOnly] {
                let (mut estimator, mut speech, mut again) =
                    (estimator(form, ClassRule::NoisyLikelihood), [0.0; K], [0.0; K]);
                estimator.estimate(noisy, &noise, &mut speech).unwrap();
                let fit = estimator.fit();
                estimator.estimate_with(fit, noisy, &noise, &mut again).unwrap();
                for ours in [speech, again] {
                    assert_relative_eq!(
                        vector(&ours).select_rows(&reference.places),
                        reference.estimate(form, fit),
                        epsilon = 1e-4 * f64::from(fit.scale)
                    );
                }
            }
        });
    }
}

#[test]
fn equation_16_trusts_the_vectors_that_have_no_noise() {
    let Frame { noisy, .. } = &speech_frames(5.0)[100];
    let noise: [f32; K] = std::array::from_fn(|k| f32::from(k == 9));
    let mut speech = [0.0; K];
    estimator(Form::Full, ClassRule::default()).estimate(noisy, &noise, &mut speech).unwrap();
    for k in (0..K).filter(|&k| k != 9) {
        assert_relative_eq!(speech[k], noisy[k], max_relative = 1e-2);
    }
}

fn mean_error(mut estimator: impl EigenspectrumEstimator, frames: &[Frame]) -> f32 {
    let mut speech = [0.0; K];
    let error = |frame: &Frame| {
        estimator.estimate(&frame.noisy, &[1.0; K], &mut speech).unwrap();
        normalized_error(&speech, &frame.truth, &frame.noisy).unwrap()
    };
    frames.iter().map(error).sum::<f32>() / frames.len() as f32
}

#[test]
fn the_model_wins_in_strong_noise_subtraction_in_weak_and_equation_17_in_both() {
    for (snr_db, model_wins) in [(-15.0, true), (5.0, false)] {
        let frames = speech_frames(snr_db);
        let subtracted = mean_error(NoiseSubtraction, &frames);
        let [modelled, combined] = [Form::ModelOnly, Form::Diagonal]
            .map(|form| mean_error(estimator(form, ClassRule::default()), &frames));
        assert_eq!(modelled < subtracted, model_wins, "{modelled} against {subtracted}");
        assert!(combined < modelled.min(subtracted), "{combined}, {modelled}, {subtracted}");
    }
}

#[test]
fn the_class_rule_as_printed_is_right_less_often() {
    let frames = speech_frames(5.0);
    let [ours, printed] = [ClassRule::NoisyLikelihood, ClassRule::AsPrinted].map(|rule| {
        let mut estimator = estimator(Form::Diagonal, rule);
        let right = frames.iter().filter(|frame| {
            estimator.estimate(&frame.noisy, &[1.0; K], &mut [0.0; K]).unwrap();
            estimator.fit().class == frame.class
        });
        right.count() as f32 / frames.len() as f32
    });
    assert!(ours > 0.35 && printed < ours / 2.0, "{ours} against {printed}");
}

#[test]
fn a_gain_of_ones_own_is_applied_to_every_bin() {
    struct Half;
    impl DirectionGain for Half {
        fn gain(&mut self, _speech: &[f32], _noise: &[f32], gain: &mut [f32]) {
            gain.fill(0.5);
        }
    }
    let framing = Klt::stft(RATE, 0.016).unwrap().framing();
    let (power, mut gain) =
        (Vec::from_iter(white_noise(257 * 11, 1).iter().map(|x| x * x)), [0.0; 257 * 11]);
    KltFilter::new(framing, 20, NoiseSubtraction, Half)
        .unwrap()
        .gain(&power, &power, &mut gain)
        .unwrap();
    assert_relative_eq!(gain[..], [0.5; 257 * 11], epsilon = 1e-5);
    assert!(
        KltFilter::new(framing, 20, estimator(Form::Full, ClassRule::default()), Half).is_err()
    );
}

#[test]
fn training_on_too_little_speech_says_how_much_it_found_and_needs() {
    let config = TrainingConfig { order: 20, frame_seconds: 0.032, classes: 8, seed: 1 };
    let train = |clip: &[f32]| {
        EigenspectrumModel::train(&[Shapes::new(clip, RATE, &config).unwrap()], &config)
    };
    for silence in [&[][..], &[0.0; 160_000]] {
        assert_eq!(
            train(silence),
            Err(Error::TooLittleSpeech { found_seconds: 0.0, needed_seconds: 4.0 })
        );
    }
    let refused = train(&voices()[0].clips[0]).unwrap_err();
    assert!(matches!(refused, Error::TooLittleSpeech { found_seconds: 1.5..3.0, .. }));
    let model = train(&speech()).unwrap();
    assert_eq!(
        (model.order(), model.mixture().components(), model.frame_seconds()),
        (20, 8, 0.032)
    );
}
