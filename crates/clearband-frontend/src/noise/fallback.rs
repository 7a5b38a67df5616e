//! A profile that gives way when it is plainly wrong.

use std::ops::Range;

use clearband_core::{Framing, NoiseEstimator, Result, check_len, power_ratio};

use super::rise::Rise;
use super::{NoiseProfile, SPEECH_BAND_HZ, bins_in, is_silent, share_over};

/// A steady noise this far over the profile starts the tracker.
const START_DB: f32 = 20.0;
/// From then on, the tracker is used while it stands this far over the profile in half of the bins.
const USE_DB: f32 = 10.0;

/// A [`NoiseProfile`], with a tracker to fall back on if the audio shows a steady noise 20 dB over it.
///
/// A profile of faint dither, or one recorded at another gain, would otherwise remove nothing.
#[derive(Clone, Debug)]
pub struct ProfileOrTracker<T> {
    profile: NoiseProfile,
    tracker: T,
    is_tracking: bool,
    rise: Rise,
    speech_band: Range<usize>,
}

impl<T: NoiseEstimator> ProfileOrTracker<T> {
    /// Joins a `profile` and a `tracker` for the spectra of `framing`.
    ///
    /// # Errors
    /// Unless the profile has a value a bin.
    pub fn new(framing: Framing, profile: NoiseProfile, tracker: T) -> Result<Self> {
        check_len("the noise profile", profile.power(), framing.bins())?;
        Ok(Self {
            profile,
            tracker,
            is_tracking: false,
            rise: Rise::new(framing, START_DB),
            speech_band: bins_in(framing, SPEECH_BAND_HZ),
        })
    }
}

impl<T: NoiseEstimator> NoiseEstimator for ProfileOrTracker<T> {
    fn update(&mut self, power: &[f32], noise: &mut [f32]) -> Result<()> {
        let profile = self.profile.power();
        check_len("the power spectrum", power, profile.len())?;
        if self.is_tracking {
            self.tracker.update(power, noise)?;
            if share_over(noise, profile, power_ratio(USE_DB), &self.speech_band) > 0.5 {
                return Ok(());
            }
        } else if !is_silent(power)
            && let Some(risen) = self.rise.update(power, profile)
        {
            self.tracker.seed(risen)?;
            self.is_tracking = true;
        }
        self.profile.update(power, noise)
    }

    fn reset(&mut self) {
        self.tracker.reset();
        self.rise.reset();
        self.is_tracking = false;
    }
}
