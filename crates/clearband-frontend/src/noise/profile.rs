//! A noise spectrum that never changes.

use std::sync::Arc;

use clearband_core::{Error, LEAST_POWER, NoiseEstimator, Result, check_all, check_len};

use super::is_silent;
use crate::Stft;

/// A fixed noise spectrum: the best estimate of steady noise that was also recorded on its own.
#[derive(Clone, Debug, PartialEq)]
pub struct NoiseProfile(Arc<[f32]>);

impl NoiseProfile {
    /// The mean power spectrum of a clip of `noise` alone, leaving out any digital silence. The
    /// clip must fill a frame; half a second or more gives a smooth profile.
    ///
    /// # Errors
    /// [`Error::NoNoise`] if the clip has no whole frame of sound, and [`Error::OnlyDither`] if it
    /// is silence that was dithered as it was saved.
    pub fn learn(stft: &Stft, noise: &[f32]) -> Result<Self> {
        let (mut total, mut frames) = (vec![0.0; stft.framing().bins()], 0_u32);
        stft.for_each_power(noise, |power| {
            frames += u32::from(!is_silent(power));
            total.iter_mut().zip(power).for_each(|(total, &power)| *total += f64::from(power));
            Ok(())
        })?;
        if frames == 0 {
            let needed_seconds =
                stft.framing().frame_len() as f32 / stft.framing().sample_rate() as f32;
            return Err(Error::NoNoise { needed_seconds });
        }
        if is_dither(noise) {
            return Err(Error::OnlyDither);
        }
        let mean: Vec<f32> = total.iter().map(|total| (total / f64::from(frames)) as f32).collect();
        Self::from_power(&mean)
    }

    /// A profile with the given `power` in each bin.
    ///
    /// # Errors
    /// If a power is negative or not finite.
    pub fn from_power(power: &[f32]) -> Result<Self> {
        check_all("the noise power", power, 0.0..=f32::MAX)?;
        Ok(Self(power.iter().map(|power| power.max(LEAST_POWER)).collect()))
    }

    /// The power in each bin.
    #[must_use]
    pub fn power(&self) -> &[f32] {
        &self.0
    }
}

/// Triangular dither rounds three samples in four to 0, and the rest to one step either way.
fn is_dither(samples: &[f32]) -> bool {
    let mut steps = samples.iter().map(|sample| sample.abs()).filter(|&size| size > 0.0);
    let (count, first) = (steps.clone().count(), steps.next());
    2 * count < samples.len() && steps.all(|size| Some(size) == first)
}

impl NoiseEstimator for NoiseProfile {
    fn update(&mut self, _power: &[f32], noise: &mut [f32]) -> Result<()> {
        check_len("the noise spectrum", noise, self.0.len())?;
        noise.copy_from_slice(&self.0);
        Ok(())
    }
}
