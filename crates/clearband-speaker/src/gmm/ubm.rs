//! The mixture of clean speech, fitted to one clip's noise and channel.

use std::f32::consts::LN_10;

use clearband_gmm::{Compensated, Corruption, FullGmm};

use crate::Channel;
use crate::analysis::channel::BANDS;
use crate::gmm::features::{Features, GaussianStatistics};
use crate::gmm::passband::{carried, marginalize_missing_bands, own_levels, usual_levels};
use crate::gmm::projection::SupervectorProjector;
use crate::gmm::supervector::{EnrollmentStatistics, SpeakerSupervector};
use clearband_core::{Framing, Random, Result, check_len, check_range};
use clearband_frontend::{Stft, Window};

/// Above this SNR the quiet frames are more speech than noise, so the noise is no longer refined.
const CLEAN_DB: f32 = 25.0;
/// Over this much more, the noise mean is lowered by up to `CLEAN_DROP`, which turns the
/// compensation off.
const CLEAN_RANGE_DB: f32 = 5.0;
const CLEAN_DROP: f32 = 6.0;
/// But only in bands whose own SNR is over this. A hiss or a clatter can fill some bands of a clip that
/// is clean overall. Chosen for the fewest false accepts in such noise that cost clean speech nothing.
const CLEAN_BAND_DB: f32 = 18.0;
const REFINEMENTS: usize = 1;
/// A speaker's mean is trusted as much as the background's once it has this many frames.
const RELEVANCE: f32 = 16.0;
/// One long vowel is not many pieces of evidence: a Gaussian's say levels off at this many frames.
const SATURATION_FRAMES: f32 = 8.0;
/// Past this many frames of one Gaussian, new speech takes the place of old.
const MOST_FRAMES: f32 = 1e5;
/// A few dozen quiet frames cannot fill a covariance matrix, so white noise's makes up the rest.
const OWN_NOISE_SHARE: f32 = 0.25;

#[derive(Debug, PartialEq)]
pub(crate) struct UniversalBackgroundModel {
    pub(crate) gmm: FullGmm,
    /// How the features of white noise vary.
    pub(crate) white: GaussianStatistics,
}

impl UniversalBackgroundModel {
    pub(crate) fn size(&self) -> usize {
        self.gmm.means().len()
    }

    /// A speaker: the way that their speech moves the means.
    pub(crate) fn enrol(&self, features: &Features) -> Result<SpeakerSupervector> {
        // The enrolment's colour is part of the voice; only the test clip's is explained away.
        let fitted = self.compensate(features, &[1.0; BANDS])?;
        let (shift, length) = fitted.mean_shift(RELEVANCE)?;
        voice(
            shift,
            EnrollmentStatistics {
                counts: fitted.counts().to_vec(),
                length,
                snr_db: features.snr_db,
            },
        )
    }

    /// The voice that the speech behind both would have given. For c frames with a mean offset Δ, the
    /// MAP shift is δ = c Δ / (c + r), so the sums c Δ can be had back and added.
    pub(crate) fn combine(
        &self,
        projector: &SupervectorProjector,
        old: &SpeakerSupervector,
        new: &SpeakerSupervector,
    ) -> Result<SpeakerSupervector> {
        check_len("the speaker model", &old.direction, self.size())?;
        let usual = EnrollmentStatistics {
            counts: self.gmm.weights().iter().map(|weight| weight * old.frames()).collect(),
            length: new.support.as_ref().map_or(1.0, |support| support.length),
            snr_db: old.snr_db(),
        };
        let parts =
            [old, new].map(|voice| (&voice.direction, voice.support.as_ref().unwrap_or(&usual)));
        let counts = Vec::from_iter(
            parts[0].1.counts.iter().zip(&parts[1].1.counts).map(|(old, new)| old + new),
        );
        let shift = Vec::from_iter((0..self.size()).map(|place| {
            let sums = parts.map(|(direction, support)| {
                direction[place] * support.length * (support.counts[place / BANDS] + RELEVANCE)
            });
            (sums[0] + sums[1]) / (counts[place / BANDS] + RELEVANCE)
        }));
        let length = projector.compute_length(&shift);
        let share = new.frames() / (old.frames() + new.frames());
        let snr_db = old.snr_db() + share * (new.snr_db() - old.snr_db());
        voice(shift, EnrollmentStatistics { counts, length, snr_db })
    }

    /// A test clip: its dot product with a voice's direction is a raw score.
    pub(crate) fn gradient(&self, features: &Features) -> Result<Vec<f32>> {
        let fitted = self.compensate(features, &features.channel.shapes())?;
        let mut gradient = fitted.gradient();
        for (slopes, count) in gradient.chunks_mut(BANDS).zip(fitted.counts()) {
            let share = SATURATION_FRAMES / (SATURATION_FRAMES + count);
            slopes.iter_mut().for_each(|slope| *slope *= share);
        }
        Ok(gradient)
    }

    fn compensate(&self, features: &Features, channel_shapes: &[f32]) -> Result<Compensated> {
        let (mut frames, mut noise) =
            (features.values.clone(), GaussianStatistics::of(features.quiet_frames()));
        let (levels, cleanness) = (own_levels(features), ramp(features.snr_db - CLEAN_DB));
        for (mean, level) in noise.mean.iter_mut().zip(levels) {
            let band_snr_db = (level - *mean) * 10.0 / LN_10;
            *mean -= CLEAN_DROP * cleanness * ramp(band_snr_db - CLEAN_BAND_DB);
        }
        marginalize_missing_bands(
            &carried(features.channel, &levels, &usual_levels(&self.gmm)),
            &mut frames,
            &mut noise,
        );

        let covariances = noise.covariance.iter().zip(&self.white.covariance);
        let corruption = Corruption {
            noise_mean: &noise.mean,
            noise_covariance: &Vec::from_iter(
                covariances.map(|(own, white)| white + OWN_NOISE_SHARE * (own - white)),
            ),
            cross_variance: &self.white.variances(),
            channel_shapes,
            refinements: REFINEMENTS,
            refine_noise: features.snr_db < CLEAN_DB,
        };
        self.gmm.compensate(&frames, &corruption)
    }
}

/// From 0 to 1 over the first `CLEAN_RANGE_DB`.
fn ramp(db: f32) -> f32 {
    (db / CLEAN_RANGE_DB).clamp(0.0, 1.0)
}

/// Scales a `shift` to a length of 1.
fn voice(mut shift: Vec<f32>, mut support: EnrollmentStatistics) -> Result<SpeakerSupervector> {
    support.counts.iter_mut().for_each(|count| *count = count.min(MOST_FRAMES));
    shift.iter_mut().for_each(|value| *value /= support.length.max(f32::MIN_POSITIVE));
    // An absurd background could give a speaker that no model file can hold.
    for &value in shift.iter().chain([&support.length]) {
        check_range("a speaker's shift from the background", value, -1e5..=1e5)?;
    }
    Ok(SpeakerSupervector { direction: shift, support: Some(support) })
}

/// The spread of a `channel`'s features over two minutes of white noise.
pub(crate) fn white_noise(channel: Channel) -> Result<GaussianStatistics> {
    let mut random = Random::new(1);
    let samples: Vec<f32> = (0..120 * 16_000).map(|_| random.between(-1.0, 1.0)).collect();
    let framing = Framing::overlapping(16_000, 0.032, 2)?;
    let (bands, mut energies) = (channel.bands(framing)?, Vec::new());
    Stft::new(framing, Window::Hann).for_each_power(&samples, |power| {
        let start = energies.len();
        energies.resize(start + BANDS, 0.0);
        bands.energies(power, &mut energies[start..])
    })?;
    let features = Features::new(energies, channel);
    Ok(GaussianStatistics {
        mean: [0.0; BANDS],
        ..GaussianStatistics::of(features.frames().iter())
    })
}
