//! Plugs a noise estimator of your own into the denoiser, and compares it with the built-in one.
//!
//!     cargo run --release --example noise_estimator

use clearband::denoise::{Config, Denoiser, Frames, Recording};
use clearband::{Framing, NoiseEstimator, Result};
use clearband_fixtures::{RATE, mix, pink_noise, snr_db, speech};

/// Speech comes and goes while noise stays, so the noise lies along the dips of each bin's power.
/// This follows the dips: down at once, and up slowly.
struct Dips {
    smoothed: Vec<f32>,
    floor: Vec<f32>,
    smoothing: f32,
    rise: f32,
}

impl Dips {
    const SMOOTHING_SECONDS: f32 = 0.1;
    const RISE_DB_PER_SECOND: f32 = 5.0;
    /// The dips lie under the noise's mean, by about this factor.
    const BIAS: f32 = 1.8;
    /// Digital silence must not take the floor to 0, from where it could never rise.
    const LEAST_POWER: f32 = 1e-12;

    fn new(framing: Framing) -> Self {
        Self {
            smoothed: vec![Self::LEAST_POWER; framing.bins()],
            floor: vec![f32::INFINITY; framing.bins()],
            smoothing: framing.step(Self::SMOOTHING_SECONDS),
            rise: 10_f32.powf(Self::RISE_DB_PER_SECOND * framing.hop_seconds() / 10.0),
        }
    }
}

impl NoiseEstimator for Dips {
    fn update(&mut self, power: &[f32], noise: &mut [f32]) -> Result<()> {
        let bins = self.smoothed.iter_mut().zip(&mut self.floor);
        for ((smoothed, floor), (power, noise)) in bins.zip(power.iter().zip(noise)) {
            let step = if floor.is_finite() { self.smoothing } else { 1.0 };
            *smoothed += step * (power.max(Self::LEAST_POWER) - *smoothed);
            *floor = smoothed.min(*floor * self.rise);
            *noise = Self::BIAS * *floor;
        }
        Ok(())
    }

    fn reset(&mut self) {
        self.smoothed.fill(Self::LEAST_POWER);
        self.floor.fill(f32::INFINITY);
    }
}

fn main() -> anyhow::Result<()> {
    let speech = speech();
    let noisy = mix(&speech, &pink_noise(speech.len(), 1), 5.0);

    let denoiser = Denoiser::new(RATE, &Config::default())?;
    let custom = denoiser.frames().with_noise_estimator(Dips::new(denoiser.framing()));

    println!("SNR before:                  {:4.1} dB", snr_db(&speech, &noisy));
    println!("with the estimator above:    {:4.1} dB", snr_db(&speech, &clean(custom, &noisy)?));
    println!("with the built-in estimator: {:4.1} dB", snr_db(&speech, &denoiser.clip(&noisy)?));
    Ok(())
}

/// For live audio, make a `Stream::from(frames)` instead.
fn clean(frames: Frames, noisy: &[f32]) -> Result<Vec<f32>> {
    let (mut recording, mut clean) = (Recording::from(frames), Vec::new());
    recording.push(noisy, &mut clean)?;
    recording.finish(&mut clean)?;
    Ok(clean)
}
