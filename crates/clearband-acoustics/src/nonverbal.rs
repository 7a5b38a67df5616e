//! Laughs and sighs, from a source and a vocal tract. Each has a power of 1.

use std::f32::consts::PI;

use crate::noise::{Wander, modulate};
use crate::vowels::tract;
use crate::wave::Wave;
use crate::{RATE, Response, Simulator, add_scaled, amplitude, normalize, samples_in};

/// The glottal source at one instant.
struct Excitation {
    pitch_hz: f32,
    voicing: f32,
    aspiration: f32,
}

impl Simulator {
    /// Bouts of aspirated calls at 3.5 to 7 a second, whose pitch and level fall (Bachorowski,
    /// Smoski and Owren, 2001).
    pub fn laughter(&mut self, len: usize) -> Vec<f32> {
        let base_hz = self.random.log_between(130.0, 550.0);
        self.repeat_sound(len, |simulator| {
            let random = &mut simulator.random;
            let (call_hz, duty_cycle) = (random.between(3.5, 7.0), random.between(0.35, 0.8));
            let calls = Vec::from_iter(
                (0..2 + random.below(9))
                    .map(|_| (random.log_between(0.85, 1.2), random.log_between(0.5, 1.0))),
            );
            let (seconds, fall) = (calls.len() as f32 / call_hz, random.between(0.0, 0.35));
            let (arch, aspiration) = (random.between(0.05, 0.3), random.log_between(0.05, 1.5));
            simulator.phonate(seconds, 1.6 * base_hz, |time| {
                let (pitch_ratio, level) = calls[((time * call_hz) as usize).min(calls.len() - 1)];
                let (phase, decline) = ((time * call_hz).fract(), 1.0 - fall * time / seconds);
                let pulse = (PI * (phase / duty_cycle).min(1.0).powf(0.7)).sin().max(0.0);
                Excitation {
                    pitch_hz: base_hz * pitch_ratio * decline * (1.0 + arch * pulse),
                    voicing: level * decline.powi(3) * pulse,
                    aspiration: aspiration * level * decline.powi(3) * (0.25 + 0.75 * pulse),
                }
            })
        })
    }

    /// Exhalations of about a second, which may start with a falling, breathy voice.
    pub fn sighs(&mut self, len: usize) -> Vec<f32> {
        let base_hz = self.random.log_between(110.0, 350.0);
        self.repeat_sound(len, |simulator| {
            let random = &mut simulator.random;
            let (seconds, skew) = (random.log_between(0.5, 2.0), random.between(0.3, 0.8));
            let voicing = f32::from(random.chance(0.6)) * random.log_between(0.3, 8.0);
            let (voiced_fraction, fall) = (random.between(0.3, 1.0), random.between(0.1, 0.45));
            simulator.phonate(seconds, base_hz, |time| {
                let progress = time / seconds;
                let level = (PI * progress.powf(skew)).sin().powi(2);
                Excitation {
                    pitch_hz: base_hz * (1.0 - fall * progress),
                    voicing: voicing * level * (1.0 - progress / voiced_fraction).max(0.0),
                    aspiration: level,
                }
            })
        })
    }

    /// Sounds from `generate` with pauses between them, all through one vocal tract.
    fn repeat_sound(&mut self, len: usize, generate: impl Fn(&mut Self) -> Vec<f32>) -> Vec<f32> {
        let (mut sound, mut start) = (vec![0.0; len], self.random.below(len / 8));
        while start < len {
            let part = generate(self);
            add_scaled(&mut sound[start..], &part, amplitude(self.random.between(-8.0, 0.0)));
            start += part.len() + samples_in(self.random.log_between(0.2, 1.5));
        }
        let radiation = Response::band_pass(self.random.log_between(80.0, 600.0), f32::MAX, 1.0);
        let response = tract(&mut self.random).then(&radiation);
        self.filter(&mut sound, &response);
        normalize(&mut sound);
        sound
    }

    /// Harmonics with jitter, plus aspiration noise. `excitation` takes the time in seconds.
    fn phonate(
        &mut self,
        seconds: f32,
        max_pitch_hz: f32,
        excitation: impl Fn(f32) -> Excitation,
    ) -> Vec<f32> {
        let mut sound = self.white_noise((seconds * RATE as f32) as usize);
        modulate(&mut sound, |time| excitation(time).aspiration);
        let random = &mut self.random;
        let (slope, jitter_depth) = (random.between(0.5, 1.8), random.log_between(0.003, 0.03));
        let jitter = Wander::new(random, 30.0);
        Wave::new(random, max_pitch_hz, |_, harmonic| harmonic.powf(-slope)).play(
            &mut sound,
            |time| {
                let Excitation { pitch_hz, voicing, .. } = excitation(time);
                (pitch_hz * (1.0 + jitter_depth * jitter.at(time)), voicing)
            },
        );
        sound
    }
}
