//! What a prior describes: log mel band energies, less the log of the speech level.
//!
//! Every saved prior was trained on these features. To change a constant here spoils them all, and
//! needs a new version of the model format.

use std::ops::Range;

use clearband_core::{Bands, Framing, LEAST_POWER, Result, lanewise};
use clearband_frontend::mel_corners_hz;

use crate::peak::{Ballistics, PeakLevel};

pub(crate) const FRAME_SECONDS: f32 = 0.032;
/// The mel bands, from 0 Hz to the top.
pub(super) const BANDS: usize = 32;
const TOP_HZ: f32 = 8_000.0;
/// Those from 300 to 3400 Hz, which every channel carries.
pub(super) const TELEPHONE_BANDS: Range<usize> = 4..22;
/// The floor of a feature, as a natural log: 74 dB under the speech level.
pub(super) const LOWEST: f32 = -17.0;
/// How the speech level follows the energy of the telephone bands.
const LEVEL: Ballistics = Ballistics {
    attack_seconds: 0.045,
    fastest_rise: 90.0,
    decay: 0.25,
    hold_range: 3.5,
    hold_seconds: 1.5,
    release: 3.0,
};

pub(super) type PerBand = [f32; BANDS];

/// Those of the mel bands that the sample rate has room for.
pub(super) fn bands(framing: Framing) -> Result<Bands> {
    let mut corners = mel_corners_hz(BANDS, 0.0, TOP_HZ)?;
    corners.retain(|&hz| hz <= framing.nyquist_hz());
    Bands::from_triangles(framing, &corners)
}

/// Turns band energies into features. The level is that of the telephone bands, and so the same
/// whatever else the channel carries.
#[derive(Clone, Debug)]
pub(super) struct Leveller(PeakLevel);

impl Leveller {
    pub(super) fn new(framing: Framing) -> Self {
        Self(PeakLevel::new(framing, LEVEL))
    }

    /// Replaces the next frame's `energies` with its features, and returns the log of the level.
    pub(super) fn apply(&mut self, energies: &mut PerBand) -> f32 {
        let level = self.0.update(energies[TELEPHONE_BANDS].iter().sum::<f32>().max(LEAST_POWER));
        lanewise!(() -> (energies) { energies = (energies.ln() - level).max(LOWEST) });
        level
    }

    pub(super) fn reset(&mut self) {
        self.0.reset();
    }
}
