//! Levels and mixing.

use clearband_core::simd::dot;
use clearband_core::{LEAST_POWER, lanewise, power_ratio};

/// The amplitude ratio that `db` decibels stand for.
#[must_use]
pub fn amplitude(db: f32) -> f32 {
    power_ratio(db / 2.0)
}

/// The power of `samples`, and at least [`LEAST_POWER`].
#[must_use]
pub fn mean_square(samples: &[f32]) -> f32 {
    (dot(samples, samples) / samples.len().max(1) as f32).max(LEAST_POWER)
}

/// The greatest magnitude in `samples`. It is never 0.
pub(crate) fn peak(samples: &[f32]) -> f32 {
    samples.iter().fold(f32::MIN_POSITIVE, |peak, sample| peak.max(sample.abs()))
}

/// The mean power of the 32 ms frames of `speech` over their 10th percentile, in dB. It estimates
/// the SNR of speech with pauses in steady noise. Frames of digital silence are not counted.
#[must_use]
pub fn estimate_snr_db(speech: &[f32]) -> f32 {
    // Pre-emphasis discounts inaudible rumble.
    let emphasized = Vec::from_iter(speech.windows(2).map(|pair| pair[1] - 0.9 * pair[0]));
    let powers = emphasized.chunks_exact(512).map(mean_square);
    let mut powers = Vec::from_iter(powers.filter(|&power| power > LEAST_POWER));
    powers.sort_by(f32::total_cmp);
    let mean = powers.iter().sum::<f32>() / powers.len() as f32;
    powers.get(powers.len() / 10).map_or(0.0, |floor| 10.0 * (mean / floor).log10())
}

/// Scales `samples` to a power of 1. Silence stays silent.
pub fn normalize(samples: &mut [f32]) {
    let gain = mean_square(samples).sqrt().recip();
    lanewise!(() -> (samples) { samples *= gain });
}

/// Adds `gain` times `sound` to `mix`, over the length of the shorter.
pub fn add_scaled(mix: &mut [f32], sound: &[f32], gain: f32) {
    let len = mix.len().min(sound.len());
    lanewise!((sound = sound[..len]) -> (mix = mix[..len]) { mix = sound.mul_add(gain, mix) });
}

/// Adds `noise` to `signal`, `snr_db` under it in power.
pub fn add_at_snr(signal: &mut [f32], noise: &[f32], snr_db: f32) {
    let gain = mean_square(signal).sqrt() / mean_square(noise).sqrt() * amplitude(-snr_db);
    add_scaled(signal, noise, gain);
}
