//! Which bands the channel carries.

use clearband_core::simd::sum;
use clearband_core::{Bands, LEAST_POWER, lanewise};
use clearband_gmm::DiagonalGmm;

use super::features::{BANDS, PerBand, TELEPHONE_BANDS};

/// The time constant of the long-term spectrum.
const MEMORY_SECONDS: f32 = 5.0;
/// The loss at which a band is half missing, as a natural log: 20 dB.
const HALF_MISSING: f32 = 4.5;
/// The width of the ramp from carried to missing: 9 dB.
const FADE: f32 = 2.0;

/// Finds the bands that a telephone line, a codec or a low sample rate has emptied. The prior would
/// take them for silence, and so miss the speech in the others.
///
/// The channel's response is the long-term spectrum over the prior's. A band's loss is how far that
/// lies under its mean in the telephone bands.
#[derive(Clone, Debug)]
pub(super) struct Channel {
    count: usize,
    step: f32,
    /// The prior's long-term spectrum, and this stream's over it.
    usual: PerBand,
    long_term: PerBand,
}

impl Channel {
    pub(super) fn new(bands: &Bands, mixture: &DiagonalGmm) -> Self {
        let components = || mixture.weights().iter().zip(mixture.means().chunks(BANDS));
        Self {
            count: bands.count(),
            step: bands.framing().step(MEMORY_SECONDS),
            usual: std::array::from_fn(|band| {
                components().map(|(weight, mean)| weight * mean[band].exp()).sum()
            }),
            long_term: [0.0; BANDS],
        }
    }

    /// Takes the next frame's `energies`, and returns how far each band is carried, from 0 to 1.
    pub(super) fn carried(&mut self, energies: &PerBand) -> PerBand {
        let (step, mut carried) = (self.step, [0.0; BANDS]);
        lanewise!((energies, usual = self.usual) -> (long_term = self.long_term, level = carried) {
            long_term = long_term.toward((energies / usual).min(1e36), step).max(LEAST_POWER);
            level = long_term.ln();
        });
        let expected = sum(&carried[TELEPHONE_BANDS]) / TELEPHONE_BANDS.len() as f32;
        lanewise!(() -> (carried) {
            carried = (carried - expected + HALF_MISSING).mul_add(FADE.recip(), 0.5).max(0.0).min(1.0);
        });
        carried[self.count..].fill(0.0);
        carried
    }

    pub(super) fn reset(&mut self) {
        self.long_term.fill(0.0);
    }
}
