//! Tunes, bands and ensembles. Each has a power of 1.

use std::f32::consts::TAU;

use clearband_core::Random;

use crate::wave::Wave;
use crate::{Response, Room, Simulator, add_at_snr, normalize, samples_in};

impl Simulator {
    /// A tune on one instrument, or up to four of them, plucked, struck or bowed, and perhaps drums.
    pub fn music(&mut self, len: usize) -> Vec<f32> {
        let (mut sound, beat_seconds) = (vec![0.0; len], self.random.log_between(0.12, 0.6));
        let is_tune = self.random.chance(0.45);
        for _ in 0..if is_tune { 1 } else { 1 + self.random.below(4) } {
            instrument(&mut self.random, &mut sound, beat_seconds, is_tune, 1.0);
        }
        let depth_db = self.random.between(-2.0, 6.0).max(0.0);
        let body = Response::equalizer(&mut self.random, depth_db, 8);
        self.filter(&mut sound, &body);
        if !is_tune && self.random.chance(0.45) {
            let (drums, under_db) = (self.impacts(len), self.random.between(0.0, 15.0));
            add_at_snr(&mut sound, &drums, under_db);
        }
        normalize(&mut sound);
        sound
    }

    /// Slow music across a hall. Its unisons and echoes beat, which is easily taken for a vibrato.
    pub fn ensemble(&mut self, len: usize) -> Vec<f32> {
        let (mut sound, random) = (vec![0.0; len], &mut self.random);
        let beat_seconds = random.log_between(0.2, 1.0);
        for _ in 0..1 + random.below(3) {
            let (is_tune, detuning) = (random.chance(0.3), random.log_between(0.002, 0.015));
            // The same notes twice, a little out of tune.
            let mut second_player = random.clone();
            instrument(&mut second_player, &mut sound, beat_seconds, is_tune, 1.0 + detuning);
            instrument(random, &mut sound, beat_seconds, is_tune, 1.0);
        }
        let hall =
            Room { decay_seconds: random.between(0.4, 2.0), direct_db: random.between(-12.0, 6.0) };
        self.reverberate(&mut sound, hall);
        let (bustle, under_db) = (self.coloured_noise(len), self.random.between(-3.0, 30.0));
        add_at_snr(&mut sound, &bustle, under_db);
        normalize(&mut sound);
        sound
    }
}

/// A tune has one note at a time, in the range of a voice, where it is hardest to tell from one.
fn instrument(
    random: &mut Random,
    sound: &mut [f32],
    beat_seconds: f32,
    is_tune: bool,
    tuning: f32,
) {
    let (lowest_hz, slope, chord, sustain) = if is_tune {
        (
            random.log_between(80.0, 500.0),
            random.between(0.7, 1.8),
            1,
            random.between(0.7, 1.3).min(1.0),
        )
    } else {
        (
            random.log_between(50.0, 1_000.0),
            random.between(0.3, 2.8),
            1 + random.below(3),
            random.between(0.8, 3.0),
        )
    };
    let (wave, level) =
        (Wave::timbre(random, 2.0 * lowest_hz, slope), random.log_between(0.25, 1.0));
    let (attack_seconds, decay_seconds) =
        (random.log_between(0.001, 0.08), random.log_between(0.08, 20.0));
    let release_seconds = random.log_between(0.001, 0.05);
    // Strings and winds have a vibrato too, but shallower than a voice's.
    let depth = if random.chance(0.2) { random.log_between(0.001, 0.004) } else { 0.0 };
    let mut start = random.below(samples_in(beat_seconds));
    while start < sound.len() {
        let beats = (1 << random.below(3)) as f32;
        let seconds = beats * beat_seconds * sustain;
        for _ in 0..chord {
            let hz = tuning * lowest_hz * (random.below(13) as f32 / 12.0).exp2();
            let (level, end) =
                (level * random.between(0.5, 1.0), sound.len().min(start + samples_in(seconds)));
            wave.play(&mut sound[start..end], |at| {
                let edges = (at / attack_seconds).min((seconds - at) / release_seconds).min(1.0);
                (
                    hz * (1.0 + depth * (TAU * 5.5 * at).sin()),
                    level * edges * (-at / decay_seconds).exp(),
                )
            });
        }
        start += samples_in(beats * beat_seconds);
    }
}
