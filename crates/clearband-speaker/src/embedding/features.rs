//! The embedding's input: 64 log mel energies, less each band's mean over time.

use std::ops::Range;

use clearband_core::simd::sum;
use clearband_core::{Bands, Framing, LEAST_POWER, Result, lanewise};
use clearband_frontend::mel_corners_hz;

use crate::Channel;

pub(crate) const FRONT_END: &str = "32 ms Hann frames every 16 ms; 64 mel bands, 60-7600 Hz";
pub(crate) const BAND_COUNT: usize = 64;
pub(crate) type MelFrame = [f32; BAND_COUNT];
/// The frames on either side of speech that the embedding also sees: 80 ms.
pub(crate) const CONTEXT_FRAME_COUNT: usize = 5;
/// The bands that are centred from 250 to 3700 Hz.
pub(crate) const TELEPHONE_BANDS: Range<usize> = 6..47;

/// Energies are floored this far under their mean: 50 dB.
const ENERGY_FLOOR: f32 = 1e-5;
/// Takes the features' standard deviation to about 1.
const FEATURE_SCALE: f32 = 0.5;

/// The bands under half the sample rate. With a `warp` over 1 they see the audio as if it were
/// played that much faster.
pub(crate) fn build_filterbank(framing: Framing, warp: f32) -> Result<Bands> {
    let (mut corners_hz, nyquist_hz) =
        (mel_corners_hz(BAND_COUNT, 60.0, 7_600.0)?, framing.nyquist_hz());
    corners_hz.retain(|&hz| hz <= nyquist_hz);
    // The top corners are squeezed together, where the warp would take them past half the rate.
    corners_hz.iter_mut().for_each(|hz| *hz = (*hz / warp).min(0.2 * *hz + 0.8 * nyquist_hz));
    Bands::from_triangles(framing, &corners_hz)
}

/// Replaces band energies by features. Subtracting the mean removes the gain and any fixed filter.
pub(crate) fn normalize_frames(frames: &mut [MelFrame], channel: Channel) {
    let bands = if channel == Channel::Telephone { TELEPHONE_BANDS } else { 0..BAND_COUNT };
    let scales: MelFrame =
        std::array::from_fn(|band| if bands.contains(&band) { FEATURE_SCALE } else { 0.0 });
    let weight = (frames.len() as f32).recip();
    let energy = sum(&compute_mean(frames, weight)[bands.clone()]) / bands.len() as f32;
    let gain = energy.max(LEAST_POWER).recip();
    lanewise!(() -> (value = frames.as_flattened_mut()) {
        value = value.mul_add(gain, ENERGY_FLOOR).min(1e9).ln();
    });
    let mean = compute_mean(frames, weight);
    for frame in frames {
        lanewise!((mean, scales) -> (frame) { frame = (frame - mean) * scales });
    }
}

fn compute_mean(frames: &[MelFrame], weight: f32) -> MelFrame {
    let mut mean = [0.0; BAND_COUNT];
    for frame in frames {
        lanewise!((frame) -> (mean) { mean = frame.mul_add(weight, mean) });
    }
    mean
}

/// Whether each frame is within [`CONTEXT_FRAME_COUNT`] of one that `is_speech`.
pub(crate) fn dilate_speech(is_speech: &[bool]) -> impl Iterator<Item = bool> {
    (0..is_speech.len()).map(|index| {
        let end = is_speech.len().min(index + CONTEXT_FRAME_COUNT + 1);
        is_speech[index.saturating_sub(CONTEXT_FRAME_COUNT)..end].contains(&true)
    })
}
