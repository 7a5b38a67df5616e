//! The bins above a method's reach, at rates over 16 kHz.

use clearband_core::simd::Aligned;
use clearband_core::{Framing, LEAST_POWER, Result, check_len, check_range, lanewise};

/// The time constant of the a priori SNR.
const MEMORY_SECONDS: f32 = 0.25;
const LEAST_GAIN: f32 = 0.07;

/// A Wiener gain, with the decision-directed SNR of Ephraim and Malah (1984). Speech has no fine
/// structure up here for a costlier method to find.
#[derive(Clone, Debug)]
pub struct UpperBand {
    start: usize,
    step: f32,
    last_snr: Aligned,
}

impl UpperBand {
    /// A gain for the bins from `start` up.
    ///
    /// # Errors
    /// If `start` is more than the number of bins.
    pub fn new(framing: Framing, start: usize) -> Result<Self> {
        check_range("the upper band's first bin", start, 0..=framing.bins())?;
        Ok(Self {
            start,
            step: framing.step(MEMORY_SECONDS),
            last_snr: Aligned::zeros(framing.bins() - start),
        })
    }

    /// Takes whole spectra, and writes the top of `gain`.
    ///
    /// # Errors
    /// Unless each slice has a value a bin.
    pub fn gain(&mut self, power: &[f32], noise: &[f32], gain: &mut [f32]) -> Result<()> {
        let bins = self.start + self.last_snr.len();
        check_len("the power spectrum", power, bins)?;
        check_len("the noise spectrum", noise, bins)?;
        check_len("the gain", gain, bins)?;
        let (top, step) = (self.start.., self.step);
        lanewise!((power = power[top.clone()], noise = noise[top.clone()]) -> (gain = gain[top], last_snr = self.last_snr) {
            let ratio = (power / noise.max(LEAST_POWER)).min(1e9).max(1e-9);
            let snr = last_snr.toward((ratio - 1.0).max(0.0), step);
            gain = (snr / (snr + 1.0)).max(LEAST_GAIN);
            last_snr = gain * gain * ratio;
        });
        Ok(())
    }

    /// Forgets all frames so far.
    pub fn reset(&mut self) {
        self.last_snr.fill(0.0);
    }
}
