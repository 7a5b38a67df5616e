//! Log band energies at a set level, and what they show of the noise.

use clearband_core::simd::{Matrix, sum};
use clearband_core::{LEAST_POWER, lanewise};

use crate::Channel;
use crate::analysis::channel::BANDS;

/// Energies are floored this far under their mean: 60 dB.
const ENERGY_FLOOR: f32 = 1e-6;
/// This share of the frames, the quietest, stands for the noise.
pub(crate) const QUIET_SHARE: f32 = 0.3;
/// The SNR is measured against this share.
const QUIETEST_SHARE: f32 = 0.1;
/// The speech is taken to have at least this share of the energy.
const LEAST_SPEECH_SHARE: f32 = 0.05;

/// Frames of log band energies, shifted so that the speech in them has a mean energy of 1.
#[derive(Clone, Debug)]
pub(crate) struct Features {
    pub(crate) values: Vec<f32>,
    /// The frames' numbers, the quietest first.
    by_loudness: Vec<usize>,
    /// Against the quietest frames.
    pub(crate) snr_db: f32,
    pub(crate) channel: Channel,
}

impl Features {
    /// Levels one clip's band `energies`.
    pub(crate) fn new(energies: Vec<f32>, channel: Channel) -> Self {
        let (scale, mut values) = (mean(&energies).max(LEAST_POWER).recip(), energies);
        lanewise!(() -> (values) { values = values.mul_add(scale, ENERGY_FLOOR).ln() });
        Self::level(values, channel)
    }

    /// Joins clips that were levelled one by one, and levels the whole.
    pub(crate) fn join(clips: impl Iterator<Item = Self>, channel: Channel) -> Self {
        Self::level(clips.flat_map(|clip| clip.values).collect(), channel)
    }

    fn level(mut values: Vec<f32>, channel: Channel) -> Self {
        let mut energies = values.clone();
        lanewise!(() -> (energies) { energies = energies.exp() });
        let energies: Vec<f32> = energies.chunks(BANDS).map(mean).collect();
        let loudness: Vec<f32> = values.chunks(BANDS).map(sum).collect();
        let mut by_loudness: Vec<usize> = (0..loudness.len()).collect();
        by_loudness.sort_by(|&a, &b| loudness[a].total_cmp(&loudness[b]));

        let energy_of = |share: f32| {
            mean(&Vec::from_iter(
                quietest(&by_loudness, share).iter().map(|&frame| energies[frame]),
            ))
        };
        let all = mean(&energies);
        let speech = (all - energy_of(QUIET_SHARE)).max(LEAST_SPEECH_SHARE * all).max(LEAST_POWER);
        let shift = speech.ln();
        lanewise!(() -> (values) { values -= shift });
        let snr_db = 10.0 * (speech / energy_of(QUIETEST_SHARE)).log10();
        Self { values, by_loudness, snr_db, channel }
    }

    pub(crate) fn frames(&self) -> &[[f32; BANDS]] {
        self.values.as_chunks().0
    }

    /// The frames that stand for the noise.
    pub(crate) fn quiet_frames(&self) -> impl ExactSizeIterator<Item = &[f32; BANDS]> {
        quietest(&self.by_loudness, QUIET_SHARE).iter().map(|&frame| &self.frames()[frame])
    }

    /// The frames to train on. Most quiet ones are left out, or pauses would claim many Gaussians.
    pub(crate) fn training_frames(&self) -> impl Iterator<Item = f32> {
        let (quiet, loud) = self.by_loudness.split_at(self.quiet_frames().len());
        quiet.iter().step_by(4).chain(loud).flat_map(|&frame| self.frames()[frame])
    }
}

fn quietest(by_loudness: &[usize], share: f32) -> &[usize] {
    &by_loudness[..(share * by_loudness.len() as f32).ceil() as usize]
}

fn mean(values: &[f32]) -> f32 {
    // In pieces, so that an hour's sum keeps its precision.
    (values.chunks(4_096).map(|piece| f64::from(sum(piece))).sum::<f64>()
        / values.len().max(1) as f64) as f32
}

/// The mean and the covariance matrix of some frames.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct GaussianStatistics {
    pub(crate) mean: [f32; BANDS],
    pub(crate) covariance: Vec<f32>,
}

impl GaussianStatistics {
    pub(crate) fn of<'a>(frames: impl Iterator<Item = &'a [f32; BANDS]>) -> Self {
        let frames: Vec<_> = frames.collect();
        let mut tracks = Matrix::from_fn(BANDS, frames.len().max(1), |band, i| {
            frames.get(i).map_or(0.0, |frame| frame[band])
        });
        let mean: [f32; BANDS] = std::array::from_fn(|band| mean(tracks.row(band)));
        for (band, &mean) in mean.iter().enumerate() {
            lanewise!(() -> (track = tracks.row_mut(band)) { track -= mean });
        }
        let count = tracks.columns();
        let centred = Matrix::from_fn(count, BANDS, |i, band| tracks.row(band)[i] / count as f32);
        let mut covariance = vec![0.0; BANDS * BANDS];
        centred.multiply(tracks.padded(), tracks.stride(), &mut covariance);
        Self { mean, covariance }
    }

    pub(crate) fn variances(&self) -> [f32; BANDS] {
        std::array::from_fn(|band| self.covariance[band * (BANDS + 1)])
    }
}
