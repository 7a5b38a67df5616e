//! The audio that the workloads run on.

use clearband_fixtures::{RATE, mix, pink_noise, resample, speech};

/// The bundled speech, looped, in pink noise at an SNR of 5 dB.
pub(crate) fn noisy_speech(seconds: usize, rate: u32) -> Vec<f32> {
    let len = seconds * rate as usize;
    let speech: Vec<f32> = resample(&speech(), RATE, rate).into_iter().cycle().take(len).collect();
    mix(&speech, &pink_noise(len, 1), 5.0)
}
