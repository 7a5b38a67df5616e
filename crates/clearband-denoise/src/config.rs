//! The denoiser's settings.

use crate::{Method, SpeechModel};

/// The settings of a [`Denoiser`](crate::Denoiser). They mean the same at every sample rate.
#[derive(Clone, Debug)]
pub struct Config {
    /// How the gain is worked out.
    pub method: Method,
    /// The most that any frequency is turned down, in dB. 0 returns the input; the default,
    /// `f32::INFINITY`, is no limit. Each method has a floor of its own, 17 to 40 dB down.
    pub limit_db: f32,
    /// How the noise is followed, unless there is a
    /// [profile](crate::Denoiser::with_noise_profile).
    pub noise_tracking: NoiseTracking,
    /// A stream's latency, from 0.008 to 0.128. The default is the method's own, and less cleans less
    /// well. It is the length of a frame, except that [`Method::Network`] always analyses 32 ms:
    /// there a lower value shortens the hop, and a higher one changes nothing.
    pub frame_seconds: Option<f32>,
    /// A model of your own, in place of the embedded one. If `method` is left at its default, the
    /// method is the one that this model is for.
    pub model: Option<SpeechModel>,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            method: Method::default(),
            limit_db: f32::INFINITY,
            noise_tracking: NoiseTracking::default(),
            frame_seconds: None,
            model: None,
        }
    }
}

/// How the noise is found in the noisy speech.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum NoiseTracking {
    /// In each bin, whenever speech is unlikely there. See
    /// [`PresenceTracker`](clearband_frontend::PresenceTracker).
    #[default]
    Presence,
    /// In the pauses only, as in Drygajlo and El-Maliki. See
    /// [`PauseAverage`](clearband_frontend::PauseAverage).
    Pauses,
}
