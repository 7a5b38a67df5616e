//! The usual band layouts. [`Bands::from_edges`] makes any other.

use clearband_core::{Bands, CRITICAL_BAND_EDGES_HZ, Framing, Result, check_range};

/// The 14 critical bands from 300 to 3700 Hz that Drygajlo and El-Maliki use for telephone speech.
#[must_use]
pub fn telephone_bands(framing: Framing) -> Bands {
    Bands::from_edges(framing, &CRITICAL_BAND_EDGES_HZ[3..=17])
        .expect("every sample rate reaches 3700 Hz")
}

/// `count` overlapping triangles, evenly spaced in mel from `low_hz` to `high_hz`. Each gives the
/// weighted mean of its bins.
///
/// # Errors
/// Unless `count` is from 1 to 256, and the corners lie from 0 Hz to half the rate and at least 1
/// Hz apart.
pub fn mel_bands(framing: Framing, count: usize, low_hz: f32, high_hz: f32) -> Result<Bands> {
    check_range("the top of the mel bands in Hz", high_hz, 0.0..=framing.nyquist_hz())?;
    Bands::from_triangles(framing, &mel_corners_hz(count, low_hz, high_hz)?)
}

/// The `count + 2` corners of the triangles of [`mel_bands`].
///
/// # Errors
/// Unless `count` is from 1 to 256, and `low_hz` from 0 to `high_hz`.
pub fn mel_corners_hz(count: usize, low_hz: f32, high_hz: f32) -> Result<Vec<f32>> {
    check_range("the number of mel bands", count, 1..=256)?;
    check_range("the bottom of the mel bands in Hz", low_hz, 0.0..=high_hz)?;
    // The mel scale is the log of the frequency plus this.
    const CORNER_HZ: f32 = 700.0;
    let span = (high_hz + CORNER_HZ) / (low_hz + CORNER_HZ);
    let corner =
        |i: usize| (low_hz + CORNER_HZ) * span.powf(i as f32 / (count + 1) as f32) - CORNER_HZ;
    Ok((0..count + 2).map(|i| corner(i).clamp(low_hz, high_hz)).collect())
}
