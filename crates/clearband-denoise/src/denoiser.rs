//! The plan that all tiers are made from.

use std::fmt;
use std::sync::Arc;

use clearband_core::{Framing, NoiseEstimator, Result, check_len};
use clearband_frontend::{NoiseProfile, PauseAverage, PresenceTracker, ProfileOrTracker};

use crate::channels::check_channel_count;
use crate::floor::{Floor, limit_gain};
use crate::recipe::Recipe;
use crate::recording::PIECE;
use crate::sample::convert;
use crate::{Config, Frames, NoiseTracking, Recording, Sample, Stream};

/// A checked [`Config`] for one sample rate. It is immutable, can be shared between threads, and
/// clones are cheap. Each source of audio needs a [`Stream`] or a [`Recording`] of its own.
#[derive(Clone)]
pub struct Denoiser {
    config: Config,
    recipe: Arc<Recipe>,
    profile: Option<NoiseProfile>,
}

impl Denoiser {
    /// Checks `config` and plans for `sample_rate`, which may be anything from 8 to 192 kHz.
    ///
    /// # Errors
    /// If the rate or a setting is out of range, or the speech model is for another method.
    pub fn new(sample_rate: u32, config: &Config) -> Result<Self> {
        limit_gain(config.limit_db)?;
        Ok(Self {
            config: config.clone(),
            recipe: Arc::new(Recipe::new(sample_rate, config)?),
            profile: None,
        })
    }

    /// Learns the noise once, from a clip of `noise` alone, and stops tracking it. The clip must
    /// have the same rate and gain as the speech. It must fill a frame; half a second or more is best.
    /// Tracking starts again only if the audio shows a steady noise 20 dB over the profile.
    ///
    /// # Errors
    /// If the clip has no whole frame of sound, or is dithered silence.
    pub fn with_noise_profile(self, noise: &[f32]) -> Result<Self> {
        Ok(Self { profile: Some(NoiseProfile::learn(&self.recipe.stft, noise)?), ..self })
    }

    /// The sizes of the frames and spectra.
    #[must_use]
    pub fn framing(&self) -> Framing {
        self.recipe.stft.framing()
    }

    /// The frame tier: one hop a call.
    #[must_use]
    pub fn frames(&self) -> Frames {
        self.try_frames().expect("the settings were checked")
    }

    /// The stream tier: chunks of any size.
    #[must_use]
    pub fn stream(&self) -> Stream {
        self.frames().into()
    }

    /// The stream tier for interleaved `channels`. It keeps the stereo image.
    ///
    /// # Errors
    /// Unless there are from 1 to 1024 channels.
    pub fn interleaved_stream(&self, channels: usize) -> Result<Stream> {
        check_channel_count(channels)?;
        Stream::interleaved((0..channels).map(|_| self.frames()).collect())
    }

    /// The clip tier. The result is aligned with `noisy`, and as long.
    ///
    /// # Errors
    /// None of our methods fails on any audio.
    pub fn clip(&self, noisy: &[f32]) -> Result<Vec<f32>> {
        let (mut recording, mut clean) = (self.recording(), Vec::with_capacity(noisy.len()));
        recording.push(noisy, &mut clean)?;
        recording.finish(&mut clean)?;
        Ok(clean)
    }

    /// The clip tier for interleaved `channels`, in place and with no delay. It keeps the stereo image.
    ///
    /// # Errors
    /// Unless there are from 1 to 1024 channels, and `samples` holds as many of each.
    pub fn interleaved_clip<S: Sample>(&self, samples: &mut [S], channels: usize) -> Result<()> {
        let mut recording = self.recording_of(self.interleaved_stream(channels)?);
        check_len("the interleaved clip", samples, samples.len().next_multiple_of(channels))?;
        let (mut noisy, mut clean, mut written) = (vec![0.0; PIECE], Vec::new(), 0);
        for start in (0..samples.len()).step_by(PIECE) {
            noisy.truncate(samples.len() - start);
            convert(&samples[start..], &mut noisy);
            recording.push(&noisy, &mut clean)?;
            // The output lags, so it overwrites only what has been read.
            convert(&clean, &mut samples[written..]);
            written += clean.len();
            clean.clear();
        }
        recording.finish(&mut clean)?;
        convert(&clean, &mut samples[written..]);
        Ok(())
    }

    /// The clip tier for audio that arrives in pieces, or does not fit in memory.
    #[must_use]
    pub fn recording(&self) -> Recording {
        self.recording_of(self.stream())
    }

    /// With a profile, there is no noise to look ahead for.
    fn recording_of(&self, stream: Stream) -> Recording {
        if self.profile.is_some() { Recording::live(stream) } else { stream.into() }
    }

    /// Like [`recording`](Self::recording), but with no look-ahead: what a live stream would get,
    /// with the delay removed.
    #[must_use]
    pub fn live_recording(&self) -> Recording {
        Recording::live(self.stream())
    }

    fn try_frames(&self) -> Result<Frames> {
        let framing = self.framing();
        let tracker = || PresenceTracker::with_config(framing, &self.recipe.tracking);
        let noise: Box<dyn NoiseEstimator + Send> =
            match (&self.profile, self.config.noise_tracking) {
                (Some(profile), _) => {
                    Box::new(ProfileOrTracker::new(framing, profile.clone(), tracker()?)?)
                }
                (None, NoiseTracking::Pauses) => Box::new(PauseAverage::new(framing)),
                (None, NoiseTracking::Presence) => Box::new(tracker()?),
            };
        let floor = Floor::new(framing, self.config.limit_db, self.recipe.spares_faint_noise)?;
        let mut frames =
            Frames::new(self.recipe.stft.clone(), noise, (self.recipe.rule)()?, floor)?;
        frames.rule_is_network = self.recipe.is_network;
        Ok(frames)
    }
}

impl fmt::Debug for Denoiser {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = out.debug_struct("Denoiser");
        fields
            .field("config", &self.config)
            .field("framing", &self.framing())
            .finish_non_exhaustive()
    }
}
