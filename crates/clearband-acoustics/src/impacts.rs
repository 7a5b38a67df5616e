//! Keys, steps, doors and dishes.

use std::f32::consts::TAU;

use clearband_core::Random;

use crate::{RATE, Response, Simulator, add_at_snr, add_scaled, amplitude, normalize, samples_in};

/// A sound is followed for this many of its time constants: 60 dB.
const TIME_CONSTANTS: f32 = 7.0;

struct Strike {
    start: usize,
    strength: f32,
}

impl Simulator {
    /// Things that are struck, 0.4 to 25 times a second: bursts of noise, and ringing modes.
    pub fn impacts(&mut self, len: usize) -> Vec<f32> {
        let rate = self.random.log_between(0.4, 25.0);
        let strikes = strikes(&mut self.random, len, rate);
        let mut sound = vec![0.0; len];
        for _ in 0..1 + self.random.below(3) {
            let mut part = if self.random.chance(0.7) {
                self.bursts(len, &strikes, rate)
            } else {
                ringing(&mut self.random, len, &strikes, rate)
            };
            normalize(&mut part);
            add_scaled(&mut sound, &part, amplitude(self.random.between(-12.0, 0.0)));
        }
        if self.random.chance(0.3) {
            // The desk or the floor carries each strike to the microphone as a thump.
            let mut thumps = self.bursts(len, &strikes, rate);
            let band = Response::band_pass(10.0, self.random.log_between(30.0, 200.0), 3.0);
            self.filter(&mut thumps, &band);
            add_at_snr(&mut sound, &thumps, self.random.between(-6.0, 10.0));
        }
        normalize(&mut sound);
        sound
    }

    fn bursts(&mut self, len: usize, strikes: &[Strike], rate: f32) -> Vec<f32> {
        let (mut sound, random) = (vec![0.0; len], &mut self.random);
        let usual_seconds = random.log_between(0.001, (0.5 / rate).min(0.2));
        // A scrape or a footstep swells, where a click starts at once.
        let attack = if random.chance(0.25) { random.log_between(1e-3, 3e-2) } else { 1.0 };
        for strike in strikes {
            let seconds = usual_seconds * random.log_between(0.6, 1.6);
            let decay = (-1.0 / (seconds * RATE as f32)).exp();
            let (mut level, mut risen) = (strike.strength * random.log_between(0.5, 1.5), 0.0);
            for sample in
                sound[strike.start..].iter_mut().take(samples_in(TIME_CONSTANTS * seconds))
            {
                (level, risen) = (level * decay, risen + attack * (1.0 - risen));
                *sample += level * risen * random.between(-1.0, 1.0);
            }
        }
        let brightness = Response::tilt(300.0, random.between(0.0, 6.0));
        let colour = Response::colour(random).then(&brightness);
        self.filter(&mut sound, &colour);
        sound
    }
}

/// Regular as a clock or steps, or random as typing. Some come in pairs, as a key's press and release.
fn strikes(random: &mut Random, len: usize, rate: f32) -> Vec<Strike> {
    let (is_regular, spread_db) = (random.chance(0.3), random.between(1.0, 8.0));
    let echo = random.chance(0.4).then(|| random.log_between(0.01, 0.15));
    let (mut strikes, mut start) = (Vec::new(), random.below(samples_in(1.0 / rate).min(len)));
    while start < len {
        let strength = amplitude(spread_db * random.normal().min(2.0));
        strikes.push(Strike { start, strength });
        if let Some(seconds) = echo {
            let start = start + samples_in(seconds * random.between(0.7, 1.3));
            let strength = strength * random.log_between(0.15, 1.0);
            strikes.extend((start < len).then_some(Strike { start, strength }));
        }
        let gap = if is_regular {
            random.between(0.93, 1.07)
        } else {
            0.1 - random.between(1e-3, 1.0).ln()
        };
        start += samples_in(gap / rate);
    }
    strikes
}

/// A few objects, each a set of damped sinusoids, of which every strike hits one.
fn ringing(random: &mut Random, len: usize, strikes: &[Strike], rate: f32) -> Vec<f32> {
    let usual_seconds = random.log_between(0.004, (1.5 / rate).min(0.6));
    let lowest_hz = random.log_between(60.0, 3_000.0);
    let objects: Vec<Vec<f32>> = (0..1 + random.below(6))
        .map(|_| {
            let mut object = vec![0.0; samples_in(TIME_CONSTANTS * usual_seconds).min(len)];
            for _ in 0..1 + random.below(8) {
                let hz = random.log_between(lowest_hz, (12.0 * lowest_hz).min(7_800.0));
                let decay =
                    (-1.0 / (usual_seconds * random.log_between(0.3, 1.0) * RATE as f32)).exp();
                let turn =
                    realfft::num_complex::Complex32::from_polar(decay, TAU * hz / RATE as f32);
                let mut phasor = turn * random.log_between(0.1, 1.0);
                for sample in &mut object {
                    *sample += phasor.im;
                    phasor *= turn;
                }
            }
            object
        })
        .collect();
    let mut sound = vec![0.0; len];
    for strike in strikes {
        add_scaled(
            &mut sound[strike.start..],
            &objects[random.below(objects.len())],
            strike.strength,
        );
    }
    sound
}
