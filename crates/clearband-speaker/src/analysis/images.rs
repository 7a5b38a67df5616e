//! Detects 8 kHz audio that was upsampled without a proper filter.
//!
//! Linear interpolation and sample-and-hold leave an image of each frequency f at 8 kHz - f. It
//! fills the upper band, but tells nothing of the voice. The fine structure of the two halves then
//! agrees bin for bin, whereas in wide-band audio it is uncorrelated.

use std::ops::Range;

use clearband_core::{Framing, LEAST_POWER};

const MIRROR_HZ: f32 = 8_000.0;
/// Every line passes these frequencies, and their images are the strongest.
const SOURCE_HZ: Range<f32> = 2_400.0..3_400.0;
/// Bins this far apart are nearly independent under a Hann window.
const BIN_SPACING: usize = 2;
/// Over this mean correlation the upper band is an image. Wide-band speech gives 0 ± 0.04 in a
/// second, and an image over 0.8 until noise or a codec blurs it.
pub(super) const MIN_IMAGE_CORRELATION: f32 = 0.25;

/// The correlation of the spectrum's local contrast with that of its mirror image, from -1 to 1.
/// The sample rate must have room for the wide band.
pub(super) fn compute_mirror_correlation(framing: Framing, power: &[f32]) -> f32 {
    let [start, end, mirror] = [SOURCE_HZ.start, SOURCE_HZ.end, MIRROR_HZ]
        .map(|hz| (hz / framing.bin_hz()).round() as usize);
    let compute_contrast = |a: f32, b: f32| (a - b) / (a + b + LEAST_POWER);
    let (mut product, mut energy) = (0.0, 1e-6);
    for bin in (start..end).step_by(BIN_SPACING) {
        let source = compute_contrast(power[bin], power[bin + BIN_SPACING]);
        let image = compute_contrast(power[mirror - bin], power[mirror - bin - BIN_SPACING]);
        product += 2.0 * source * image;
        energy += source * source + image * image;
    }
    product / energy
}
