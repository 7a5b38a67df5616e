//! Broadband noises. Each has a power of 1.

use std::f32::consts::TAU;

use clearband_core::Random;

use crate::{RATE, Response, Simulator, add_scaled, amplitude, normalize};

/// Levels and pitches move once in this many samples.
pub(crate) const CONTROL_LEN: usize = 16;
pub(crate) const CONTROL_SECONDS: f32 = CONTROL_LEN as f32 / RATE as f32;

/// A smooth random curve with a variance of 1.
pub(crate) struct Wander([(f32, f32); 4]);

impl Wander {
    /// One that turns about `hz` times a second.
    pub(crate) fn new(random: &mut Random, hz: f32) -> Self {
        Self(std::array::from_fn(|_| {
            (TAU * hz * random.log_between(0.3, 2.0), TAU * random.uniform())
        }))
    }

    pub(crate) fn at(&self, seconds: f32) -> f32 {
        self.0.iter().map(|(speed, phase)| (speed * seconds + phase).sin()).sum::<f32>()
            * 0.5_f32.sqrt()
    }
}

/// Multiplies `samples` by a `gain` that depends on the time in seconds.
pub(crate) fn modulate(samples: &mut [f32], mut gain: impl FnMut(f32) -> f32) {
    for (index, block) in samples.chunks_mut(CONTROL_LEN).enumerate() {
        let gain = gain(index as f32 * CONTROL_SECONDS);
        block.iter_mut().for_each(|sample| *sample *= gain);
    }
}

impl Simulator {
    /// White noise.
    pub fn white_noise(&mut self, len: usize) -> Vec<f32> {
        (0..len).map(|_| self.random.between(-1.0, 1.0) * 3_f32.sqrt()).collect()
    }

    /// Steady noise of this `colour`.
    pub fn steady_noise(&mut self, len: usize, colour: &Response) -> Vec<f32> {
        let mut noise = self.white_noise(len);
        self.filter(&mut noise, colour);
        normalize(&mut noise);
        noise
    }

    /// Fans, traffic, wind and machines: one or two colours, whose levels may wander or flutter.
    pub fn coloured_noise(&mut self, len: usize) -> Vec<f32> {
        let mut noise = vec![0.0; len];
        for _ in 0..1 + usize::from(self.random.chance(0.6)) {
            let colour = Response::colour(&mut self.random);
            let (mut layer, random) = (self.steady_noise(len, &colour), &mut self.random);
            if random.chance(0.45) {
                let (hz, depth_db) = (random.log_between(0.1, 5.0), random.log_between(1.0, 8.0));
                let wander = Wander::new(random, hz);
                modulate(&mut layer, |seconds| amplitude(depth_db * wander.at(seconds)));
            }
            if random.chance(0.15) {
                let (hz, depth_db) = (random.log_between(1.5, 60.0), random.between(1.0, 9.0));
                modulate(&mut layer, |seconds| amplitude(depth_db * (TAU * hz * seconds).sin()));
            }
            add_scaled(&mut noise, &layer, amplitude(random.between(-12.0, 0.0)));
        }
        normalize(&mut noise);
        noise
    }
}

/// A crowd of `talkers`, each a random stretch of one of the `voices`. It is silent without any.
pub fn babble(
    random: &mut Random,
    len: usize,
    voices: &[impl AsRef<[f32]>],
    talkers: usize,
) -> Vec<f32> {
    let mut crowd = vec![0.0; len];
    for _ in 0..talkers {
        let voice = voices.get(random.below(voices.len())).map_or(&[][..], AsRef::as_ref);
        let gain = amplitude(random.between(-5.0, 0.0)) / crate::mean_square(voice).sqrt();
        let (mut from, mut done) = (random.below(voice.len()), 0);
        while done < len && !voice.is_empty() {
            add_scaled(&mut crowd[done..], &voice[from..], gain);
            (done, from) = (done + voice.len() - from, 0);
        }
    }
    normalize(&mut crowd);
    crowd
}
