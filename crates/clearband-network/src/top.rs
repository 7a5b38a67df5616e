//! The bins above 8 kHz, which the network does not see.
//!
//! They get a Wiener gain, which knows only the steady noise. It is steepened, to go as deep as the
//! network does. The network's gain g from 6 to 8 kHz holds it from both sides:
//!
//! - From above by √((Σ g² P + 2 p Σ N) / Σ P), for the speech probability p with its odds cubed. That is 1
//!   during speech in steady noise, and the network's own gain in a pause or on a sudden noise.
//! - From below by the gain at 8 kHz, fading out over the next 3 kHz, so that there is no seam.

use clearband_core::simd::{Aligned, dot, sum};
use clearband_core::{Framing, LEAST_POWER, Result, lanewise};
use clearband_frontend::UpperBand;

use crate::forward::Activations;
use crate::grid::{BINS, Bins};

/// From 6 to 8 kHz, and the last 500 Hz of that.
const GUIDE_BINS: usize = 64;
const EDGE_BINS: usize = 16;
const FADE_HZ: f32 = 3_000.0;
/// The tracker settles under the noise, and a frame's noise strays over its mean.
const NOISE_ALLOWANCE: f32 = 2.0;
/// Under this the Wiener gain falls twice as fast in dB, which takes its floor from -23 to -38 dB.
const KNEE: f32 = 0.4;

#[derive(Clone, Debug)]
pub(crate) struct Top {
    wiener: UpperBand,
    fade: Aligned,
}

impl Top {
    /// For the bins from `start` up, if there are more than one.
    pub(crate) fn new(framing: Framing, start: usize) -> Option<Self> {
        let count = framing.bins().checked_sub(start).filter(|&count| count > 1)?;
        let fade = (0..count).map(|bin| (1.0 - bin as f32 * framing.bin_hz() / FADE_HZ).max(0.0));
        Some(Self { wiener: UpperBand::new(framing, start).ok()?, fade: fade.collect() })
    }

    /// Takes what the network saw and made of it, then whole spectra, and writes the top of `gain`.
    pub(crate) fn gain(
        &mut self,
        seen: &Bins,
        seen_noise: &Bins,
        now: &Activations,
        power: &[f32],
        noise: &[f32],
        gain: &mut [f32],
    ) -> Result<()> {
        self.wiener.gain(power, noise, gain)?;
        let [seen, seen_noise, guide] =
            [seen, seen_noise, &now.gain].map(|bins| &bins[BINS - GUIDE_BINS..]);
        let mut kept = [0.0; GUIDE_BINS];
        lanewise!((seen, guide) -> (kept) { kept = seen * guide });
        let [speech, pause] =
            [now.speech_probability, 1.0 - now.speech_probability].map(|p| p.powi(3));
        let explained =
            dot(&kept, guide) + NOISE_ALLOWANCE * speech / (speech + pause) * sum(seen_noise);
        let ceiling = ((explained + LEAST_POWER) / (sum(seen) + LEAST_POWER)).sqrt();
        let edge = sum(&now.gain[BINS - EDGE_BINS..]) / EDGE_BINS as f32;
        let start = gain.len() - self.fade.len();
        lanewise!((fade = self.fade) -> (gain = gain[start..]) {
            gain = gain.min(gain * gain / KNEE).min(ceiling).max(fade * edge);
        });
        Ok(())
    }

    pub(crate) fn reset(&mut self) {
        self.wiener.reset();
    }
}
