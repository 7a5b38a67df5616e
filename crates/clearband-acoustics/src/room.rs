//! Room impulse responses, generated or measured.

use clearband_core::Random;

use crate::level::peak;
use crate::{RATE, Simulator, amplitude, normalize, samples_in};

/// The early-reflection target keeps this much of an impulse response unchanged.
const EARLY_SECONDS: f32 = 0.01;
/// After that it decays with this RT60, which is heard as dry. A hard cut would be an unnatural
/// target (Zhou and others, 2023).
const TARGET_DECAY_SECONDS: f32 = 0.15;
/// The duration of the direct sound in a measured response.
const DIRECT_SECONDS: f32 = 0.0025;
const MIN_DECAY_SECONDS: f32 = 0.016;
const MAX_DECAY_SECONDS: f32 = 4.0;

/// The reverberation at a microphone.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Room {
    /// RT60: the time in which it falls by 60 dB.
    pub decay_seconds: f32,
    /// The direct-to-reverberant ratio, in dB.
    pub direct_db: f32,
}

impl Room {
    /// Anything from a desk in an office to the far side of a hall.
    pub fn draw(random: &mut Random) -> Self {
        Self { decay_seconds: random.between(0.15, 0.9), direct_db: random.between(-4.0, 12.0) }
    }
}

/// A room's impulse response, with an energy of 1. The first sample is the direct sound.
#[derive(Clone, Debug)]
pub struct ImpulseResponse {
    samples: Vec<f32>,
    decay_seconds: f32,
}

impl ImpulseResponse {
    /// A random position in `room`: exponentially decaying noise (Polack, 1988), whose echo density
    /// grows with the square of time until the mixing time.
    pub fn generate(random: &mut Random, room: Room) -> Self {
        let decay_seconds = room.decay_seconds.clamp(MIN_DECAY_SECONDS, MAX_DECAY_SECONDS);
        let mut tail = vec![0.0; samples_in(decay_seconds)];
        let first_reflection = samples_in(random.between(0.002, 0.012));
        let mixing_index = random.between(0.005, 0.04) * RATE as f32;
        let (low_pass_pole, mut filtered) = (0.7 * random.uniform(), 0.0);
        for (index, sample) in tail.iter_mut().enumerate().skip(first_reflection) {
            let density = (index as f32 / mixing_index).powi(2).clamp(0.02, 1.0);
            let echo = f32::from(random.chance(density)) * random.between(-1.0, 1.0);
            // Walls absorb high frequencies.
            filtered = low_pass_pole * filtered + echo / density.sqrt();
            *sample = filtered;
        }
        shorten_decay(&mut tail, f32::INFINITY, decay_seconds);
        Self::from_tail(tail, Room { decay_seconds, ..room })
    }

    /// A measured response at 16 kHz. Returns `None` if nothing follows its direct sound.
    #[must_use]
    pub fn from_recording(recording: &[f32]) -> Option<Self> {
        let threshold = 0.5 * peak(recording);
        let onset = recording.iter().position(|sample| sample.abs() > threshold)?;
        let mut tail = recording[onset..].to_vec();
        tail.truncate(samples_in(MAX_DECAY_SECONDS));
        tail.get_mut(..samples_in(DIRECT_SECONDS))?.fill(0.0);
        let decay_seconds = estimate_decay_seconds(&tail)?;
        Some(Self::from_tail(tail, Room { decay_seconds, direct_db: 0.0 }))
    }

    /// These reflections, with the direct-to-reverberant ratio of `room` and at most its RT60.
    #[must_use]
    pub fn fit_to(&self, room: Room) -> Self {
        let decay_seconds = room.decay_seconds.max(MIN_DECAY_SECONDS).min(self.decay_seconds);
        let mut tail = self.samples.clone();
        tail.truncate(samples_in(decay_seconds));
        shorten_decay(&mut tail, self.decay_seconds, decay_seconds);
        Self::from_tail(tail, Room { decay_seconds, ..room })
    }

    /// The direct sound and the early reflections: the target of dereverberation.
    #[must_use]
    pub fn remove_late_reverberation(&self) -> Self {
        let decay_seconds = self.decay_seconds.min(TARGET_DECAY_SECONDS);
        let mut samples = self.samples.clone();
        let early_len = samples_in(EARLY_SECONDS).min(samples.len());
        shorten_decay(&mut samples[early_len..], self.decay_seconds, decay_seconds);
        Self { samples, decay_seconds }
    }

    /// The taps of the filter.
    #[must_use]
    pub fn samples(&self) -> &[f32] {
        &self.samples
    }

    /// Replaces the first sample of `tail` by the direct sound.
    fn from_tail(mut tail: Vec<f32>, room: Room) -> Self {
        tail[0] = 0.0;
        normalize(&mut tail);
        let tail_energy = tail.len() as f32;
        tail[0] = amplitude(room.direct_db) * tail_energy.sqrt();
        let scale = (tail[0].powi(2) + tail_energy).sqrt().recip();
        tail.iter_mut().for_each(|sample| *sample *= scale);
        Self { samples: tail, decay_seconds: room.decay_seconds }
    }
}

impl Simulator {
    /// Convolves `samples` with a new [generated](ImpulseResponse::generate) response of `room`.
    pub fn reverberate(&mut self, samples: &mut [f32], room: Room) {
        let response = ImpulseResponse::generate(&mut self.random, room);
        self.convolve(samples, response.samples());
    }
}

/// Applies the exponential window that takes an RT60 of `from_seconds` to `to_seconds`.
fn shorten_decay(samples: &mut [f32], from_seconds: f32, to_seconds: f32) {
    let factor = amplitude(-60.0 * (to_seconds.recip() - from_seconds.recip()) / RATE as f32);
    let mut gain = 1.0_f32;
    for sample in samples {
        // The floor avoids denormals.
        gain = (gain * factor).max(1e-10);
        *sample *= gain;
    }
}

/// RT60 from the fall of Schroeder's (1965) energy decay curve from -5 to -25 dB.
fn estimate_decay_seconds(tail: &[f32]) -> Option<f32> {
    let energies = || tail.iter().map(|&sample| f64::from(sample).powi(2));
    let total: f64 = energies().sum();
    let [start, end] = [0.316, 0.003_16].map(|fraction| {
        let mut remaining = total;
        energies().position(|energy| {
            remaining -= energy;
            remaining < fraction * total
        })
    });
    let seconds = 3.0 * (end? - start?) as f32 / RATE as f32;
    Some(seconds.clamp(MIN_DECAY_SECONDS, MAX_DECAY_SECONDS))
}
