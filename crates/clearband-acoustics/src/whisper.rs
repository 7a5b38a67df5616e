//! Whispered speech from voiced speech, by linear prediction (Makhoul, 1975).

use std::f32::consts::PI;

use clearband_core::simd::dot;

use crate::{Response, Simulator, add_scaled, mean_square, normalize};

/// 24 ms, with an overlap of half.
const FRAME_LEN: usize = 384;
const LPC_ORDER: usize = 16;
/// Removes the glottal tilt, which a whisper lacks.
const PRE_EMPHASIS: f32 = 0.95;

impl Simulator {
    /// Excites the spectral envelope of `speech` with noise. The result has a power of 1.
    pub fn whisper(&mut self, speech: &[f32]) -> Vec<f32> {
        let previous = [0.0].iter().chain(speech);
        let emphasized = Vec::from_iter(
            speech.iter().zip(previous).map(|(x, before)| x - PRE_EMPHASIS * before),
        );
        // Its square overlap-adds to 1, as the powers of independent noises must.
        let window: [f32; FRAME_LEN] =
            std::array::from_fn(|index| (PI * (index as f32 + 0.5) / FRAME_LEN as f32).sin());
        // The open glottis widens the formants.
        let pole_radius = self.random.between(0.96, 0.995);
        let mut whisper = vec![0.0; speech.len()];
        for (index, frame) in emphasized.windows(FRAME_LEN).step_by(FRAME_LEN / 2).enumerate() {
            let frame = Vec::from_iter(frame.iter().zip(window).map(|(x, w)| x * w * w));
            let coefficients = compute_predictor(&frame, pole_radius);
            let mut noise = self.white_noise(FRAME_LEN);
            for end in LPC_ORDER..FRAME_LEN {
                let history = noise[end - LPC_ORDER..end].iter().rev();
                noise[end] += history.zip(coefficients).map(|(x, a)| x * a).sum::<f32>();
            }
            noise.iter_mut().zip(window).for_each(|(sample, weight)| *sample *= weight);
            let gain = (mean_square(&frame) / mean_square(&noise)).sqrt();
            add_scaled(&mut whisper[index * FRAME_LEN / 2..], &noise, gain);
        }
        let random = &mut self.random;
        let response = Response::band_pass(random.log_between(150.0, 800.0), f32::MAX, 2.0)
            .then(&Response::tilt(1_000.0, random.between(-6.0, 2.0)));
        self.filter(&mut whisper, &response);
        normalize(&mut whisper);
        whisper
    }
}

/// The a in x(n) ≈ Σ aₖ x(n - 1 - k), by the Levinson-Durbin recursion, with the poles scaled by
/// `pole_radius`.
fn compute_predictor(frame: &[f32], pole_radius: f32) -> [f32; LPC_ORDER] {
    let autocorrelation: [f64; LPC_ORDER + 1] =
        std::array::from_fn(|lag| dot(&frame[lag..], &frame[..frame.len() - lag]).into());
    // A noise floor at -40 dB keeps the recursion stable.
    let (mut predictor, mut error) = ([0.0; LPC_ORDER], 1.000_1 * autocorrelation[0] + 1e-30);
    for order in 0..LPC_ORDER {
        let predicted: f64 = (0..order).map(|k| predictor[k] * autocorrelation[order - k]).sum();
        let (reflection, previous) = ((autocorrelation[order + 1] - predicted) / error, predictor);
        (0..order).for_each(|k| predictor[k] -= reflection * previous[order - 1 - k]);
        predictor[order] = reflection;
        error *= 1.0 - reflection * reflection;
    }
    std::array::from_fn(|k| predictor[k] as f32 * pole_radius.powi(k as i32 + 1))
}
