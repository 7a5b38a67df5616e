//! Periodic sounds. Each has a power of 1.

use std::f32::consts::TAU;

use clearband_core::Random;

use crate::noise::Wander;
use crate::wave::{HIGHEST_HZ, Wave};
use crate::{Response, Simulator, add_at_snr, normalize, samples_in};

impl Simulator {
    /// A [hum](Self::hum), a [drone](Self::drone), a [whine](Self::whine), [music](Self::music), an
    /// [ensemble](Self::ensemble), a dog, a siren, birds, or an alarm.
    pub fn tones(&mut self, len: usize) -> Vec<f32> {
        let mut sound = vec![0.0; len];
        match self.random.below(21) {
            0..2 => return self.hum(len),
            2..4 => return self.drone(len),
            4..7 => return self.whine(len),
            7..13 => return self.music(len),
            13..17 => return self.ensemble(len),
            17 => return self.barks(len),
            18 => siren(&mut self.random, &mut sound),
            19 => chirps(&mut self.random, &mut sound),
            _ => signals(&mut self.random, &mut sound),
        }
        normalize(&mut sound);
        sound
    }

    /// What an exchange plays: dialled digits (ITU-T Q.23), or the ringing, dial and busy tones of
    /// various countries, or beeps.
    pub fn call_tones(&mut self, len: usize) -> Vec<f32> {
        const PROGRESS_HZ: [&[f32]; 7] = [
            &[440.0, 480.0],
            &[350.0, 440.0],
            &[480.0, 620.0],
            &[400.0, 450.0],
            &[425.0],
            &[1_000.0],
            &[1_400.0],
        ];
        const DTMF_HZ: [[f32; 4]; 2] =
            [[697.0, 770.0, 852.0, 941.0], [1_209.0, 1_336.0, 1_477.0, 1_633.0]];
        let (mut sound, random) = (vec![0.0; len], &mut self.random);
        let (sine, is_dialling) = (Wave::new(random, HIGHEST_HZ, |_, _| 1.0), random.chance(0.25));
        let longest_seconds = if is_dialling { 0.3 } else { 4.0 };
        let on_len = samples_in(random.log_between(longest_seconds / 10.0, longest_seconds));
        let (progress, detuning) =
            (PROGRESS_HZ[random.below(PROGRESS_HZ.len())], random.log_between(0.85, 1.15));
        for cycle in
            sound.chunks_mut(on_len + samples_in(random.log_between(0.05, longest_seconds / 2.0)))
        {
            let (digit, on_len) =
                (DTMF_HZ.map(|group| group[random.below(4)]), on_len.min(cycle.len()));
            for hz in if is_dialling { &digit } else { progress } {
                sine.play(&mut cycle[..on_len], |_| (hz * detuning, 1.0));
            }
        }
        normalize(&mut sound);
        sound
    }

    /// The mains, a motor or an engine: harmonics of a pitch that hardly moves, over some noise.
    pub fn hum(&mut self, len: usize) -> Vec<f32> {
        let (mut sound, random) = (vec![0.0; len], &mut self.random);
        for _ in 0..1 + random.below(2) {
            let hz = if random.chance(0.7) {
                random.log_between(15.0, 250.0)
            } else {
                random.log_between(250.0, 4_000.0)
            };
            let (wander, depth) = (Wander::new(random, 0.15), random.log_between(1e-4, 0.03));
            let slope = random.between(0.0, 2.0);
            Wave::timbre(random, 1.1 * hz, slope)
                .play(&mut sound, |seconds| (hz * (1.0 + depth * wander.at(seconds)), 1.0));
        }
        let (hiss, under_db) = (self.coloured_noise(len), self.random.between(-3.0, 30.0));
        add_at_snr(&mut sound, &hiss, under_db);
        normalize(&mut sound);
        sound
    }

    /// Short, hoarse calls whose pitch arches, all through one throat.
    fn barks(&mut self, len: usize) -> Vec<f32> {
        let (mut sound, random) = (vec![0.0; len], &mut self.random);
        let (usual_hz, usual_seconds) =
            (random.log_between(280.0, 900.0), random.log_between(0.09, 0.3));
        let (wave, roughness) =
            (Wave::timbre(random, 1.3 * usual_hz, 0.8), random.log_between(0.01, 0.15));
        let mut start = random.below(len / 8);
        while start < len {
            let (hz, seconds) =
                (usual_hz * random.between(0.9, 1.1), usual_seconds * random.between(0.8, 1.2));
            let end = len.min(start + samples_in(seconds));
            wave.play(&mut sound[start..end], |at| {
                let arch = (TAU / 2.0 * (at / seconds).sqrt()).sin();
                (hz * (0.6 + 0.5 * arch + roughness * random.normal()), arch * arch)
            });
            start = end + samples_in(random.log_between(0.08, 1.2));
        }
        let throat = Response::band_pass(0.8 * usual_hz, random.log_between(1_000.0, 3_000.0), 2.0);
        let throat = throat.then(&Response::equalizer(random, 5.0, 8));
        self.filter(&mut sound, &throat);
        normalize(&mut sound);
        sound
    }
}

/// A wail, a yelp, a sawtooth or two notes by turns.
fn siren(random: &mut Random, sound: &mut [f32]) {
    let (low_hz, range) = (random.log_between(420.0, 1_800.0), random.between(0.15, 1.2));
    let (sweep_hz, shape, offset) =
        (random.log_between(0.12, 6.0), random.below(3), random.uniform());
    let slope = random.between(0.5, 3.0);
    Wave::timbre(random, low_hz * (1.0 + range), slope).play(sound, |seconds| {
        let turn = (sweep_hz * seconds + offset).fract();
        let height = [0.5 + 0.5 * (TAU * turn).sin(), turn, turn.round()][shape];
        (low_hz * (1.0 + range * height), 1.0)
    });
}

/// Birds and squeaks.
fn chirps(random: &mut Random, sound: &mut [f32]) {
    let (usual_hz, usual_seconds) =
        (random.log_between(900.0, 5_000.0), random.log_between(0.03, 0.4));
    let wave = Wave::timbre(random, 1.5 * usual_hz, 2.5);
    let mut start = random.below(sound.len() / 8);
    while start < sound.len() {
        let seconds = usual_seconds * random.log_between(0.5, 2.0);
        let [from, to] = [(); 2].map(|()| usual_hz * random.log_between(0.7, 1.5));
        let (level, end) =
            (random.log_between(0.3, 1.0), sound.len().min(start + samples_in(seconds)));
        wave.play(&mut sound[start..end], |at| {
            (from + (to - from) * at / seconds, level * (TAU / 2.0 * at / seconds).sin())
        });
        start = end + samples_in(random.log_between(0.02, 1.0));
    }
}

/// Alarms, beeps and buzzers: one or two pitches, on and off.
fn signals(random: &mut Random, sound: &mut [f32]) {
    let (on_seconds, off_seconds) = (random.log_between(0.05, 3.0), random.log_between(0.04, 2.0));
    let (is_dialling, count) = (random.chance(0.3), 1 + random.below(2));
    let slope = if random.chance(0.6) { 12.0 } else { 1.0 };
    let (first, ratio) = (random.log_between(300.0, 3_000.0), random.log_between(1.04, 2.0));
    let wave = Wave::timbre(random, first * ratio, slope);
    let mut start = random.below(samples_in(off_seconds).min(sound.len()));
    while start < sound.len() {
        let end = sound.len().min(start + samples_in(on_seconds));
        for hz in [first, first * ratio].into_iter().take(count) {
            let hz = if is_dialling { hz * random.between(0.7, 1.0) } else { hz };
            wave.play(&mut sound[start..end], |_| (hz, 1.0));
        }
        start = end + samples_in(off_seconds);
    }
}
