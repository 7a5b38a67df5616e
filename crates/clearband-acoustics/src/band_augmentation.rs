//! The pipeline's stages, approximated on band powers. A speaker embedding trains on so many crops
//! that transforming each waveform would cost more than learning from it.
//!
//! The probabilities and ranges are meant to be wider than what users bring.

use clearband_core::simd::sum;
use clearband_core::{Bands, LEAST_POWER, Random, Result, lanewise, power_ratio};

use crate::Response;

/// Filters of each kind are drawn once, as evaluating a response costs more than a whole crop.
const FILTER_COUNT: usize = 512;
const NORMAL_TABLE_LEN: usize = 1 << 16;

/// Applies a random microphone, noise, processing and line to frames of band powers.
#[derive(Clone, Debug)]
pub struct BandAugmenter {
    band_count: usize,
    /// Power gains: `FILTER_COUNT` rows each.
    microphones: Vec<f32>,
    resonances: Vec<f32>,
    reflections: Vec<f32>,
    band_passes: Vec<f32>,
    telephone_lines: Vec<f32>,
    /// Standard normal values.
    normals: Vec<f32>,
}

impl BandAugmenter {
    /// The most values that [`augment`](Self::augment) takes at once.
    pub const MAX_VALUE_COUNT: usize = NORMAL_TABLE_LEN / 2;

    /// An augmenter for `bands` that average the bins of 16 kHz audio.
    ///
    /// # Errors
    /// None is expected: it passes on those of `bands`.
    pub fn new(bands: &Bands, random: &mut Random) -> Result<Self> {
        let mut draw_filters = |draw: fn(&mut Random) -> Response| -> Result<Vec<f32>> {
            let (framing, mut gains) = (bands.framing(), vec![0.0; FILTER_COUNT * bands.count()]);
            for gains in gains.chunks_mut(bands.count()) {
                let response = draw(random);
                let compute_gain = |bin| response.at(bin as f32 * framing.bin_hz()).powi(2) + 1e-9;
                bands.energies(&Vec::from_iter((0..framing.bins()).map(compute_gain)), gains)?;
            }
            Ok(gains)
        };
        Ok(Self {
            band_count: bands.count(),
            microphones: draw_filters(Response::draw_microphone)?,
            resonances: draw_filters(Response::draw_resonances)?,
            reflections: draw_filters(Response::draw_reflection)?,
            band_passes: draw_filters(Response::draw_wide_band_limit)?,
            telephone_lines: draw_filters(Response::telephone)?,
            normals: (0..NORMAL_TABLE_LEN).map(|_| random.normal()).collect(),
        })
    }

    /// Augments `frames` of speech in place. `draw_noise` fills a buffer of the same size with frames
    /// of some noise, at any level.
    ///
    /// # Panics
    /// If there are over [`MAX_VALUE_COUNT`](Self::MAX_VALUE_COUNT) values.
    pub fn augment(
        &self,
        frames: &mut [f32],
        is_telephone: bool,
        random: &mut Random,
        draw_noise: impl FnOnce(&mut [f32], &mut Random),
    ) {
        self.apply_filter(frames, &self.microphones, random);
        if random.chance(0.55) {
            let mut noise = vec![0.0; frames.len()];
            draw_noise(&mut noise, random);
            self.apply_filter(&mut noise, &self.microphones, random);
            self.add_noise(frames, &mut noise, random);
            if random.chance(0.3) {
                self.subtract_noise(frames, &noise, random);
            }
        }
        for (filters, probability) in [(&self.resonances, 0.35), (&self.reflections, 0.25)] {
            if random.chance(probability) {
                self.apply_filter(frames, filters, random);
            }
        }
        if random.chance(0.15) {
            self.compress_frames(frames, random);
        }
        if random.chance(0.1) {
            self.add_clipping_distortion(frames, random);
        }
        if is_telephone && random.chance(0.8) {
            self.apply_filter(frames, &self.telephone_lines, random);
        } else if random.chance(0.25) {
            self.apply_filter(frames, &self.band_passes, random);
        }
        if random.chance(if is_telephone { 0.45 } else { 0.25 }) {
            self.add_codec_noise(frames, random);
        }
    }

    fn apply_filter(&self, frames: &mut [f32], filters: &[f32], random: &mut Random) {
        let gains = &filters[random.below(FILTER_COUNT) * self.band_count..][..self.band_count];
        for frame in frames.chunks_mut(self.band_count) {
            lanewise!((gains) -> (frame) { frame *= gains });
        }
    }

    fn draw_normals(&self, len: usize, random: &mut Random) -> &[f32] {
        &self.normals[random.below(NORMAL_TABLE_LEN - Self::MAX_VALUE_COUNT)..][..len]
    }

    /// |S + N|² = |S|² + |N|² + 2 |S| |N| cos φ, with a random cos φ. `noise` is left at its new level.
    fn add_noise(&self, frames: &mut [f32], noise: &mut [f32], random: &mut Random) {
        let snr_db =
            if random.chance(0.8) { random.between(0.0, 22.0) } else { random.between(22.0, 40.0) };
        let gain = (sum(frames) / sum(noise).max(LEAST_POWER)).min(1e20) * power_ratio(-snr_db);
        lanewise!((normal = self.draw_normals(frames.len(), random)) -> (frames, noise) {
            noise *= gain;
            let cosine = (normal * 0.4).max(-0.9).min(0.9);
            frames += noise + (frames * noise).sqrt() * cosine * 2.0;
        });
    }

    /// Spectral subtraction of the mean `noise`, as a phone's suppressor does.
    fn subtract_noise(&self, frames: &mut [f32], noise: &[f32], random: &mut Random) {
        let weight = random.between(1.0, 3.0) * self.band_count as f32 / noise.len() as f32;
        let (mut estimate, floor) = (vec![0.0; self.band_count], random.log_between(0.003, 0.2));
        for noise in noise.chunks(self.band_count) {
            lanewise!((noise) -> (estimate) { estimate += noise * weight });
        }
        for frame in frames.chunks_mut(self.band_count) {
            lanewise!((estimate) -> (frame) { frame = (frame - estimate).max(frame * floor) });
        }
    }

    fn compress_frames(&self, frames: &mut [f32], random: &mut Random) {
        let mean = (sum(frames) * self.band_count as f32 / frames.len() as f32).max(LEAST_POWER);
        let (exponent, smoothing) = (random.between(-0.8, -0.3), random.between(0.15, 0.8));
        let mut level = 1.0;
        for frame in frames.chunks_mut(self.band_count) {
            level += smoothing * (sum(frame) / mean - level);
            let gain = (level + 0.0025_f32).powf(exponent);
            lanewise!(() -> (frame) { frame *= gain });
        }
    }

    /// Frames over a ceiling are compressed, and gain distortion that falls with frequency.
    fn add_clipping_distortion(&self, frames: &mut [f32], random: &mut Random) {
        let peak = frames.chunks(self.band_count).map(sum).fold(LEAST_POWER, f32::max);
        let ceiling = peak * power_ratio(-random.between(4.0, 20.0));
        let compute_level = |band| power_ratio(-24.0 - 26.0 * band as f32 / self.band_count as f32);
        let shape = Vec::from_iter((0..self.band_count).map(compute_level));
        for frame in frames.chunks_mut(self.band_count) {
            let power = sum(frame).max(LEAST_POWER);
            let gain = ceiling / (ceiling + power);
            let distortion = gain * power * (1.0 - gain).powi(2);
            lanewise!((shape, normal = self.draw_normals(self.band_count, random)) -> (frame) {
                frame = frame * gain + shape * (normal * 0.6).exp() * distortion;
            });
        }
    }

    /// A perceptual codec's noise lies under the spectral envelope, and fills its valleys.
    fn add_codec_noise(&self, frames: &mut [f32], random: &mut Random) {
        let (gain, decay) = (power_ratio(-random.between(8.0, 26.0)), random.between(0.4, 0.85));
        let (jitter, mut envelope) = (random.between(0.0, 0.4), vec![0.0; self.band_count]);
        for frame in frames.chunks_mut(self.band_count) {
            let mut level = 0.0_f32;
            for (envelope, &power) in envelope.iter_mut().zip(&*frame) {
                level = power.max(level * decay);
                *envelope = level;
            }
            for envelope in envelope.iter_mut().rev() {
                level = envelope.max(level * decay);
                *envelope = level;
            }
            let [first, second] = [(); 2].map(|()| self.draw_normals(self.band_count, random));
            lanewise!((envelope, first, second) -> (frame) {
                frame = frame * (first * jitter).exp() + envelope * (second * 0.7).exp() * gain;
            });
        }
    }
}
