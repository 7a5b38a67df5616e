//! What the network is told of a frame. Nothing here depends on the input's gain.
//!
//! P is the power and N the steady noise. Each feature is scaled to vary by about 1. A saved network
//! holds for these very constants, so a change needs a new `FRONT_END`.

use std::sync::Arc;

use clearband_core::simd::prelude::*;
use clearband_core::simd::sum;
use clearband_core::{Framing, LEAST_POWER, lanewise, vectorized};
use clearband_frontend::CosineTransform;

use crate::bands::{Triangles, fold_lanes};
use crate::grid::{BINS, Bins};
use crate::kernels::{BANDS, Row, load};

/// The hop that the network is mostly trained for.
pub(crate) const HOP_SECONDS: f32 = 0.016;

/// Powers are relative to their running mean, and floored 80 dB under it.
const LEVEL_SECONDS: f32 = 3.0;
const FLOOR: f32 = 1e-8;
/// What feeds that mean rises by at most 10 dB in 16 ms, so that a click does not deafen the network.
const FASTEST_RISE: f32 = 10.0;

/// Time constants: of Rs, of the mean of F, and of a band's log energy over a phrase and a phone.
const SNR_SECONDS: f32 = 0.04;
const FINE_SECONDS: f32 = 0.1;
const PHRASE_SECONDS: f32 = 1.0;
const PHONE_SECONDS: f32 = 0.03;

/// Harmonics are sought under 4 kHz, where they are strong and where every channel has them.
const VOICED_BINS: usize = 128;
/// The shortest pitch period, in quefrencies of 125 µs: 1.5 ms.
const SHORTEST_PERIOD: usize = 12;
/// A cepstral peak counts in full from this height: 2.3 deviations of white noise's cepstrum.
const PITCH_HEIGHT: f32 = 1.0 / 9.0;
/// The mean of F in noise. A glide is measured on what stands over it, as the valleys are random.
const FINE_OF_NOISE: f32 = 0.2;
/// Takes the glide of a singer's vibrato to about 1.
const GLIDE_SCALE: f32 = 6.0;

pub(crate) const BIN_FEATURES: usize = 4;
/// A band sees these of its neighbours too.
pub(crate) const SHARED_FEATURES: usize = 6;
pub(crate) const OWN_FEATURES: usize = 2;
pub(crate) const SPECTRUM_FEATURES: usize = 2 * BANDS + 4 * BLOCK;

/// One frame's input to the network.
#[derive(Clone, Debug)]
#[repr(C, align(64))]
pub(crate) struct Features {
    /// R = ln(P / N), the a-posteriori SNR; Rs, its recent mean; F, the fine structure, which is
    /// ln P less its envelope; and H, the harmonic part of F.
    pub(crate) bins: [Bins; BIN_FEATURES],
    /// Log energy; log SNR; log energy less its mean over a phrase; and the means of F, of H F, and
    /// of F times its own recent mean.
    pub(crate) shared: [Row; SHARED_FEATURES],
    /// Log energy less its mean over a phone, and the mean of Rs.
    pub(crate) own: [Row; OWN_FEATURES],
    /// The bands' energy and SNR; the cepstrum's peaks, with the log of the hop in place of the
    /// first; and for pairs of bands, the last two shared features and the [`glide`].
    pub(crate) spectrum: [f32; SPECTRUM_FEATURES],
}

impl Features {
    pub(crate) const ZERO: Self = Self {
        bins: [[0.0; BINS]; BIN_FEATURES],
        shared: [[0.0; BANDS]; SHARED_FEATURES],
        own: [[0.0; BANDS]; OWN_FEATURES],
        spectrum: [0.0; SPECTRUM_FEATURES],
    };
}

/// The running means of one stream.
#[derive(Clone, Debug)]
#[repr(C, align(64))]
struct Memory {
    snr: Bins,
    fine: Bins,
    phrase: Row,
    phone: Row,
    level: f32,
    admitted: f32,
    frames: f32,
}

impl Memory {
    const EMPTY: Self = Self {
        snr: [0.0; BINS],
        fine: [0.0; BINS],
        phrase: [0.0; BANDS],
        phone: [0.0; BANDS],
        level: 0.0,
        admitted: f32::INFINITY,
        frames: 0.0,
    };
}

/// Turns one stream's spectra into [`Features`].
#[derive(Clone, Debug)]
#[repr(C, align(64))]
pub(crate) struct Extractor {
    memory: Memory,
    scratch: [Bins; 3],
    /// One over the number of bins in each band.
    per_bin: Row,
    triangles: Arc<Triangles<BANDS>>,
    cosine: CosineTransform,
    /// The steps of the running means: level, SNR, fine structure, phrase and phone.
    steps: [f32; 5],
    fastest_rise: f32,
    log_hop: f32,
}

impl Extractor {
    pub(crate) fn new(framing: Framing, triangles: Arc<Triangles<BANDS>>) -> Self {
        let hop = framing.hop_seconds() / HOP_SECONDS;
        let seconds = [LEVEL_SECONDS, SNR_SECONDS, FINE_SECONDS, PHRASE_SECONDS, PHONE_SECONDS];
        Self {
            memory: Memory::EMPTY,
            scratch: [[0.0; BINS]; 3],
            per_bin: triangles.sum([&[1.0; BINS]])[0].map(f32::recip),
            triangles,
            cosine: CosineTransform::new(VOICED_BINS / 2),
            steps: seconds.map(|seconds| framing.step(seconds)),
            fastest_rise: FASTEST_RISE.powf(hop),
            log_hop: hop.log2().clamp(-2.0, 0.0),
        }
    }

    pub(crate) fn reset(&mut self) {
        self.memory = Memory::EMPTY;
    }

    /// Takes the next frame. Digital silence is a gap: it returns false, and changes nothing.
    pub(crate) fn update(&mut self, power: &Bins, noise: &Bins, features: &mut Features) -> bool {
        let mean = sum(power) / BINS as f32;
        if !(mean > LEAST_POWER && mean.is_finite()) {
            return false;
        }
        self.memory.frames = (self.memory.frames + 1.0).min(1e6);
        // A plain mean until a time constant has passed.
        let [level_step, snr_step, fine_step, phrase_step, phone_step] =
            self.steps.map(|step| step.max(self.memory.frames.recip()));
        let scale = self.follow_level(mean, level_step).recip();

        let [relative, floored, _] = &mut self.scratch;
        let [snr, smooth_snr, fine, harmonic] = &mut features.bins;
        lanewise!((power, noise) -> (relative, floored, snr, smooth_snr, memory = self.memory.snr) {
            relative = (power * scale).min(1e9) + FLOOR;
            // Twice the floor, so that an empty bin's SNR is not 0, and its mean never a denormal.
            floored = (noise * scale).max_precise(0.0).min(1e9) + 2.0 * FLOOR;
            snr = (relative / floored).ln().max(-4.0).min(12.0) * 0.25;
            memory = memory.toward(snr, snr_step);
            smooth_snr = memory;
        });
        let [mut energies, noises] = self.triangles.sum([relative, floored]);
        let [energy, band_snr, change, shared @ ..] = &mut features.shared;
        let [onset, mean_snr] = &mut features.own;
        lanewise!(
            (noises, per_bin = self.per_bin)
            -> (energies, energy, band_snr, change, onset, phrase = self.memory.phrase, phone = self.memory.phone) {
                band_snr = (energies / noises).ln().max(-6.0).min(12.0) * (1.0 / 3.0);
                energies *= per_bin;
                let log = energies.ln().min(10.0);
                (phrase, phone) = (phrase.toward(log, phrase_step), phone.toward(log, phone_step));
                (energy, change, onset) = ((log + 3.0) * 0.25, (log - phrase) * (1.0 / 3.0), log - phone);
            }
        );

        let envelope = std::array::from_mut(floored);
        self.triangles.spread(&[log_envelope(&energies)], envelope);
        lanewise!((relative, envelope = envelope[0]) -> (fine) {
            fine = (relative.ln() - envelope).max(-6.0).mul_add(0.5, 0.5);
        });
        let mut peaks = harmonic_part(&mut self.cosine, fine, harmonic);
        peaks[0] = self.log_hop;

        let [voicing, stability, movement] = &mut self.scratch;
        glide(fine, &self.memory.fine, movement);
        lanewise!((fine, harmonic) -> (voicing, stability, memory = self.memory.fine) {
            (voicing, stability) = (harmonic * fine, memory * fine);
            memory = memory.toward(fine, fine_step);
        });
        let mut means = self.triangles.sum([fine, voicing, stability, smooth_snr, movement]);
        for mean in &mut means {
            mean.iter_mut().zip(&self.per_bin).for_each(|(mean, per_bin)| *mean *= per_bin);
        }
        let [of_fine @ .., of_snr, movement] = &means;
        (*shared, *mean_snr) = (*of_fine, *of_snr);

        let (rows, blocks) = features.spectrum.split_at_mut(2 * BANDS);
        rows.copy_from_slice(features.shared[..2].as_flattened());
        let [.., voicing, stability] = &features.shared;
        let pairs = [peaks, in_pairs(voicing), in_pairs(stability), in_pairs(movement)];
        blocks.copy_from_slice(pairs.as_flattened());
        true
    }

    fn follow_level(&mut self, power: f32, step: f32) -> f32 {
        let Memory { level, admitted, .. } = &mut self.memory;
        *admitted = power.min(admitted.max(*level) * self.fastest_rise);
        *level = (*level + step * (*admitted - *level)).max(LEAST_POWER);
        *level
    }
}

/// The log of bands twice as wide, which resolve no harmonics.
fn log_envelope(energies: &Row) -> Row {
    let mut wide: Row = std::array::from_fn(|band| {
        let neighbours = energies[band.saturating_sub(1)] + energies[(band + 1).min(BANDS - 1)];
        0.5 * energies[band] + 0.25 * neighbours
    });
    lanewise!(() -> (wide) { wide = wide.ln() });
    wide
}

/// How far the harmonics have risen from their recent `mean` M: -(F - M) ∂M/∂f, as in optical flow
/// (Lucas and Kanade, 1981). A held vowel and an engine differ in little else.
fn glide(fine: &Bins, mean: &Bins, glide: &mut Bins) {
    const INNER: std::ops::Range<usize> = 1..BINS - 1;
    lanewise!((fine = fine[INNER], mean = mean[INNER], below = mean[..BINS - 2], above = mean[2..]) -> (glide = glide[INNER]) {
        let slope = below.max(FINE_OF_NOISE) - above.max(FINE_OF_NOISE);
        glide = (fine.max(FINE_OF_NOISE) - mean.max(FINE_OF_NOISE)) * slope * GLIDE_SCALE;
    });
}

fn in_pairs(row: &Row) -> [f32; BLOCK] {
    std::array::from_fn(|pair| row[2 * pair] + row[2 * pair + 1])
}

/// Lifters the `fine` structure: its cepstrum c is weighted by min(1, (c / `PITCH_HEIGHT`)²) where
/// it is positive, and transformed back. Returns the peak of c in each millisecond of quefrency.
fn harmonic_part(cosine: &mut CosineTransform, fine: &Bins, harmonic: &mut Bins) -> [f32; BLOCK] {
    const SCALE: f32 = 0.5 / VOICED_BINS as f32;
    let mut peaks = [0.0; BLOCK];
    harmonic[..=VOICED_BINS].copy_from_slice(&fine[..=VOICED_BINS]);
    cosine.apply(&mut harmonic[..=VOICED_BINS]).expect("the length is the transform's");
    harmonic[..SHORTEST_PERIOD].fill(0.0);
    harmonic[VOICED_BINS] = 0.0;
    vectorized!(simd => {
        let mut heights = [f32x16::splat(simd, 0.0); VOICED_BINS / BLOCK];
        for (height, block) in heights.iter_mut().zip(harmonic.as_chunks_mut().0) {
            let cepstrum = load(simd, block) * SCALE;
            *height = cepstrum.max(0.0) * PITCH_HEIGHT.recip();
            (cepstrum * (*height * *height).min(1.0)).store_array(block);
        }
        (fold_lanes(&heights, #[inline(always)] |a, b| a.max(b)) * 0.6).store_array(&mut peaks);
    });
    cosine.apply(&mut harmonic[..=VOICED_BINS]).expect("the length is the transform's");
    peaks
}

#[cfg(test)]
mod tests {
    use clearband_core::simd::at_every_level;

    use super::*;

    #[test]
    fn the_glide_of_a_ramp_is_its_shift_times_its_squared_slope() {
        let ramp = |shift: f32| std::array::from_fn(|bin| 1.0 + 0.01 * (bin as f32 - shift));
        at_every_level(|| {
            for shift in [-2.0, 0.0, 0.5] {
                let mut glides = [0.0; BINS];
                glide(&ramp(shift), &ramp(0.0), &mut glides);
                let expected = GLIDE_SCALE * 2.0 * 0.01 * 0.01 * shift;
                assert!(glides[1..BINS - 1].iter().all(|glide| (glide - expected).abs() < 1e-6));
            }
        });
    }
}
