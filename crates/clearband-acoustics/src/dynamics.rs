//! What amplifiers, gates and codecs do to the waveform.

use crate::level::peak;
use crate::{RATE, amplitude, mean_square};

/// The power of `samples` at each moment, averaged with a time constant of `seconds`.
pub(crate) fn envelope(samples: &[f32], seconds: f32) -> Vec<f32> {
    let (step, mut power) = ((seconds * RATE as f32).recip(), 0.0);
    let follow = |sample: &f32| {
        power += step * (sample * sample + 1e-30 - power);
        power
    };
    samples.iter().map(follow).collect()
}

/// Cuts off whatever is within `db` of the peak.
pub fn clip(samples: &mut [f32], db: f32) {
    let ceiling = peak(samples) * amplitude(-db);
    samples.iter_mut().for_each(|sample| *sample = sample.min(ceiling).max(-ceiling));
}

/// A compressor of this `ratio`, with a time constant of `seconds` and a knee 26 dB under the mean.
pub fn compress(samples: &mut [f32], ratio: f32, seconds: f32) {
    let (mean, exponent) = (mean_square(samples), (ratio.recip() - 1.0) / 2.0);
    let powers = envelope(samples, seconds);
    for (sample, power) in samples.iter_mut().zip(powers) {
        *sample *= (power / mean + 0.0025).powf(exponent);
    }
}

/// The gain at each sample of a gate that is `depth_db` down unless `speech` is within 20 dB of its
/// mean power, or was in the last `hold_seconds`.
#[must_use]
pub fn gate(speech: &[f32], depth_db: f32, hold_seconds: f32) -> Vec<f32> {
    let (threshold, closed) = (0.01 * mean_square(speech), amplitude(-depth_db));
    let (mut held, mut gain) = (0, closed);
    let follow = |power: f32| {
        held = if power > threshold {
            crate::samples_in(hold_seconds) + 1
        } else {
            held.saturating_sub(1)
        };
        gain += 0.015 * (if held > 0 { 1.0 } else { closed } - gain);
        gain
    };
    envelope(speech, 0.005).into_iter().map(follow).collect()
}

/// Rounds to the 255 steps of the µ-law curve, with the peak `headroom_db` under full scale.
pub fn mu_law(samples: &mut [f32], headroom_db: f32) {
    const MU: f32 = 255.0;
    let (full_scale, step) = (peak(samples) * amplitude(headroom_db), MU.ln_1p() / 127.0);
    for sample in samples {
        let code = ((MU * sample.abs() / full_scale).ln_1p() / step).round();
        *sample = ((code * step).exp_m1() * full_scale / MU).copysign(*sample);
    }
}
