//! Facts about hearing, as formulas.

use clearband_core::CRITICAL_BAND_EDGES_HZ;

/// How far a masker's effect has fallen `distance` critical bands above it (below, if negative),
/// in dB (Schroeder, Atal and Hall, 1979). It falls by 10 dB a band upward, and by 25 downward.
#[must_use]
pub fn spreading_db(distance: f32) -> f32 {
    let shifted = distance + 0.474;
    15.81 + 7.5 * shifted - 17.5 * shifted.hypot(1.0)
}

/// The quietest tone at `hz` that can be heard, in dB SPL (Terhardt, 1979).
#[must_use]
pub fn threshold_in_quiet_db(hz: f32) -> f32 {
    let khz = hz / 1_000.0;
    3.64 * khz.powf(-0.8) - 6.5 * (-0.6 * (khz - 3.3).powi(2)).exp() + 0.001 * khz.powi(4)
}

/// The number, from 1, of the critical band that holds `hz`.
pub(crate) fn critical_band(hz: f32) -> usize {
    CRITICAL_BAND_EDGES_HZ.partition_point(|&edge| edge <= hz)
}

/// Johnston's offset in dB: a tone masks far less than noise does.
pub(crate) fn johnston_offset_db(band: usize, tonality: f32) -> f32 {
    tonality * (14.5 + band as f32) + (1.0 - tonality) * 5.5
}

/// Virag's offset in dB: speech is taken to be tonal in the low bands and noisy in the high ones.
pub(crate) fn virag_offset_db(band: usize) -> f32 {
    match band {
        ..=10 => 15.0 + band as f32,
        11..=15 => 25.0,
        16 => 24.0,
        17 => 23.0,
        18 => 22.0,
        19 => 19.0,
        _ => 18.0,
    }
}
