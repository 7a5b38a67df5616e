//! Bands that a line or a filter has cut off are missing features.
//!
//! Left in, they would look alike in everyone who came over that line, and so let impostors in.

use std::ops::Range;

use clearband_core::lanewise;
use clearband_gmm::FullGmm;

use crate::Channel;
use crate::analysis::channel::{BANDS, PerBand};
use crate::gmm::features::{Features, GaussianStatistics};

/// An outer band this far under what speech usually has there is cut off: 20 dB, as a natural log.
const CUT_OFF: f32 = 4.6;
/// A log energy that no speech comes near.
const BURIED: f32 = 30.0;

/// The log of each band's mean energy in speech.
pub(crate) fn usual_levels(gmm: &FullGmm) -> PerBand {
    log_mean_energies(gmm.means().as_chunks().0.iter().zip(gmm.weights().iter().copied()))
}

fn log_mean_energies<'a>(frames: impl Iterator<Item = (&'a PerBand, f32)>) -> PerBand {
    let mut mean = [0.0; BANDS];
    for (frame, weight) in frames {
        lanewise!((frame) -> (mean) { mean += frame.exp() * weight });
    }
    mean.map(f32::ln)
}

/// The log of each band's mean energy in a clip.
pub(crate) fn own_levels(features: &Features) -> PerBand {
    let share = (features.frames().len() as f32).recip();
    log_mean_energies(features.frames().iter().map(|frame| (frame, share)))
}

/// The bands that a clip's `channel` carries whole.
pub(crate) fn carried(channel: Channel, own: &PerBand, usual: &PerBand) -> Range<usize> {
    let levels: PerBand = std::array::from_fn(|band| own[band] - usual[band]);
    // A level that still stands for the passband when more than half of the bands are gone.
    let typical = *{ levels }.select_nth_unstable_by(BANDS * 5 / 8, f32::total_cmp).1;
    let alive = |level: &f32| *level >= typical - CUT_OFF;
    let start = levels.iter().position(alive).unwrap_or(0);
    let end = levels.iter().rposition(alive).map_or(BANDS, |last| last + 1);

    // The band beside a cut is cut in part.
    let trusted = channel.trusted_bands();
    trusted.start.max(start + usize::from(start > 0))
        ..trusted.end.min(end - usize::from(end < BANDS))
}

/// Buries the bands that are not `carried` under a steady noise, which marginalises them.
pub(crate) fn marginalize_missing_bands(
    carried: &Range<usize>,
    frames: &mut [f32],
    noise: &mut GaussianStatistics,
) {
    for band in (0..BANDS).filter(|band| !carried.contains(band)) {
        frames.chunks_mut(BANDS).for_each(|frame| frame[band] = BURIED);
        noise.mean[band] = BURIED;
        noise.covariance[band * BANDS..][..BANDS].fill(0.0);
        noise.covariance.chunks_mut(BANDS).for_each(|row| row[band] = 0.0);
    }
}
