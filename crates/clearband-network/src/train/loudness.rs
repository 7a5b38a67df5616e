//! The loss's term for what is heard. It has the shape and the constants of the disturbance in
//! ITU-T P.862, on mel bands.
//!
//! Each frame's output is matched to the clean frame's total. Loudness is 0.187 power^0.23 (Zwicker),
//! and d is the difference in loudness, less a quarter of the smaller. A frame has the symmetric
//! disturbance D = 14 rms(d), and the asymmetric X = 21 mean(d h), in which h marks added sound.
//! Each is pooled by the 6-norm over a syllable and the 2-norm over the mixture, to 0.1 D + 0.014 X.
//! The standard has 0.031, with which the network cut into the speech, and scored worse on PESQ itself.

use clearband_core::simd::{dot, sum};
use clearband_core::{LEAST_POWER, lanewise};

use crate::bands::Triangles;
use crate::grid::{BINS, Bins};

const BANDS: usize = 48;
type PerBand = [f32; BANDS];

/// The mean power of a clean frame, and the threshold of hearing in a band on that scale.
const LISTENING_LEVEL: f32 = 2e7;
const THRESHOLD: f32 = 30.0;
/// The bands under 100 Hz are hardly heard.
const LOW_BAND_WEIGHTS: [f32; 5] = [0.0, 0.02, 0.28, 0.67, 0.87];
/// Totals under this are not matched, and the match is held to this range.
const QUIET_TOTAL: f32 = 5e3;
const LEAST_MATCH: f32 = 3e-4;
const GREATEST_MATCH: f32 = 5.0;
const ZWICKER_SCALE: f32 = 0.187;
const ZWICKER_POWER: f32 = 0.23;
const MASKED_SHARE: f32 = 0.25;
/// h is this times the ratio of the powers, faded in from a ratio of 2 to 3, up to its greatest.
const ASYMMETRY: f32 = 1.3;
const GREATEST_ASYMMETRY: f32 = 12.0;
/// For D and for X.
const FRAME_SCALES: [f32; 2] = [14.0, 21.0];
const MIXTURE_WEIGHTS: [f32; 2] = [0.1, 0.014];
const GREATEST_DISTURBANCE: f32 = 45.0;
/// 320 ms.
const SYLLABLE_FRAMES: usize = 20;

/// D and X of one frame.
#[derive(Clone)]
pub(super) struct Disturbance {
    /// The slope of each in the output's band powers.
    slopes: [PerBand; 2],
    values: [f32; 2],
    /// The slope of the mixture's term in each.
    factors: [f32; 2],
}

impl Disturbance {
    pub(super) const ZERO: Self =
        Self { slopes: [[0.0; BANDS]; 2], values: [0.0; 2], factors: [0.0; 2] };
}

pub(super) struct Loudness {
    triangles: Triangles<BANDS>,
    /// From a band's power to the listening level.
    scales: PerBand,
}

impl Loudness {
    pub(super) fn new() -> Self {
        Self { triangles: Triangles::new(), scales: [0.0; BANDS] }
    }

    /// Sets the level for a mixture whose speech has this `mean` spectrum.
    pub(super) fn start(&mut self, mean: &Bins) {
        let weights: PerBand =
            std::array::from_fn(|band| *LOW_BAND_WEIGHTS.get(band).unwrap_or(&1.0));
        let heard = dot(&weights, &self.triangles.sum([mean])[0]).max(0.01 * BINS as f32);
        self.scales = weights.map(|weight| weight * LISTENING_LEVEL / heard);
    }

    pub(super) fn measure(&self, clean: &Bins, output: &Bins, disturbance: &mut Disturbance) {
        let [mut clean, mut output] = self.triangles.sum([clean, output]);
        lanewise!((scale = self.scales) -> (clean, output) { (clean, output) = (clean * scale, output * scale) });
        let (clean_total, output_total) = (sum(&clean), sum(&output) + QUIET_TOTAL);
        let wanted = (clean_total + QUIET_TOTAL) / output_total;
        let matched = wanted.clamp(LEAST_MATCH, GREATEST_MATCH);

        let [mut squares, mut added] = [[0.0; BANDS]; 2];
        let [symmetric, asymmetric] = &mut disturbance.slopes;
        lanewise!((clean, output) -> (squares, added, symmetric, asymmetric) {
            let (zero, clean, output) = (clean.constant(0.0), clean + THRESHOLD, output.mul_add(matched, THRESHOLD));
            let wanted = (clean.ln() * ZWICKER_POWER).exp() * ZWICKER_SCALE;
            let heard = (output.ln() * ZWICKER_POWER).exp() * ZWICKER_SCALE;
            let d = ((heard - wanted).abs() - heard.min(wanted) * MASKED_SHARE).max(0.0);
            let side = heard.simd_gt(wanted).select(zero + 1.0, zero - 1.0 - MASKED_SHARE);
            let d_slope = d.simd_gt(0.0).select(side * heard * ZWICKER_POWER / output, zero);

            let ratio = output / clean;
            let fade = (ratio - 2.0).max(0.0).min(1.0);
            let h = (ratio * fade * ASYMMETRY).min(GREATEST_ASYMMETRY);
            let fading = (fade.simd_gt(0.0) & fade.simd_lt(1.0)).select(ratio, zero);
            let h_slope = h.simd_lt(GREATEST_ASYMMETRY).select((fade + fading) * ASYMMETRY / clean, zero);
            (squares, symmetric) = (d * d, d * d_slope);
            (added, asymmetric) = (d * h, d_slope * h + d * h_slope);
        });

        // A disturbance counts for a little more in a quiet frame.
        let weight = (0.01 + clean_total / 1e7).powf(-0.04);
        let rms = (sum(&squares) / BANDS as f32 + 1e-8).sqrt();
        let means = [(rms, 1.0 / rms), (sum(&added) / BANDS as f32, 1.0)];
        for (which, (mean, slope)) in means.into_iter().enumerate() {
            let (scale, slopes) = (weight * FRAME_SCALES[which], &mut disturbance.slopes[which]);
            disturbance.values[which] = (scale * mean).min(GREATEST_DISTURBANCE);
            let factor = f32::from(scale * mean < GREATEST_DISTURBANCE) * scale * slope * matched
                / BANDS as f32;
            // Raising one band lowers the match, and with it all the others.
            let through_match = f32::from(wanted == matched) * dot(slopes, &output) / output_total;
            lanewise!(() -> (slopes) { slopes = (slopes - through_match) * factor });
        }
    }

    /// The term for all the measured `frames`.
    pub(super) fn total(&self, frames: &mut [Disturbance]) -> f32 {
        let (count, mut total) = (frames.len().max(1) as f32, 0.0);
        for (which, weight) in MIXTURE_WEIGHTS.into_iter().enumerate() {
            let value = |frame: &Disturbance| frame.values[which];
            let norm = |syllable: &[Disturbance]| {
                let sixths: f32 = syllable.iter().map(|frame| value(frame).powi(6)).sum();
                (sixths / syllable.len() as f32 + LEAST_POWER).powf(1.0 / 6.0)
            };
            let squares = frames
                .chunks(SYLLABLE_FRAMES)
                .map(|syllable| syllable.len() as f32 * norm(syllable).powi(2));
            let pooled = (squares.sum::<f32>() / count + 1e-4).sqrt();
            for syllable in frames.chunks_mut(SYLLABLE_FRAMES) {
                let norm = norm(syllable);
                for frame in syllable {
                    frame.factors[which] =
                        weight * norm / pooled * (value(frame) / norm).powi(5) / count;
                }
            }
            total += weight * pooled;
        }
        total
    }

    /// Writes the term's slope in the output's power in each bin.
    pub(super) fn slopes(&self, disturbance: &Disturbance, slopes: &mut Bins) {
        let (Disturbance { slopes: [symmetric, asymmetric], factors: [d, x], .. }, mut bands) =
            (disturbance, self.scales);
        lanewise!((symmetric, asymmetric) -> (bands) { bands *= symmetric * *d + asymmetric * *x });
        self.triangles.spread(&[bands], std::array::from_mut(slopes));
    }
}
