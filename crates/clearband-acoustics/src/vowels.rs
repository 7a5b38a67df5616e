//! Held vowels, and the machines that sound most like them. Each has a power of 1.

use std::f32::consts::TAU;

use clearband_core::Random;

use crate::noise::Wander;
use crate::wave::Wave;
use crate::{RATE, Response, Simulator, add_at_snr, amplitude, normalize};

impl Simulator {
    /// A vowel as a voice holds it: formants, a vibrato or a tremor, a little drift and breath.
    pub fn held_vowel(&mut self, len: usize) -> Vec<f32> {
        let (mut sound, random) = (vec![0.0; len], &mut self.random);
        let (hz, slope) = (random.log_between(85.0, 900.0), random.between(0.3, 1.6));
        let (vibrato_hz, depth) = (random.between(4.0, 7.0), random.log_between(0.007, 0.05));
        let tremor = random.chance(0.2).then(|| Wander::new(random, 5.0));
        let (drift, jitter) = (Wander::new(random, 0.5), Wander::new(random, 20.0));
        let (unsteadiness, seconds) =
            (random.between(-0.4, 1.0).max(0.0), len as f32 / RATE as f32);
        Wave::new(random, 1.1 * hz, |_, harmonic| harmonic.powf(-slope)).play(&mut sound, |at| {
            let waver = match &tremor {
                Some(tremor) => depth.min(0.015) * tremor.at(at),
                None => depth * (TAU * vibrato_hz * at).sin(),
            };
            let wobble = unsteadiness * (0.012 * drift.at(at) + 0.004 * jitter.at(at));
            let level = (at.min(seconds - at) / 0.04).min(1.0)
                * amplitude(unsteadiness * drift.at(at + 9.0));
            (hz * (1.0 + waver + wobble), level)
        });
        let breath_db = self.random.between(25.0, 70.0);
        self.resonate(sound, breath_db)
    }

    /// A motor in a housing: the pitch and the formants of a vowel, but nothing of its vibrato.
    pub fn drone(&mut self, len: usize) -> Vec<f32> {
        let (mut sound, random) = (vec![0.0; len], &mut self.random);
        for _ in 0..1 + usize::from(random.chance(0.3)) {
            let (hz, slope) = (random.log_between(50.0, 900.0), random.between(0.0, 1.6));
            let [load, rattle, flutter] = [0.15, 15.0, 4.0].map(|hz| Wander::new(random, hz));
            let (drift, jitter) = (random.log_between(1e-4, 0.02), random.log_between(5e-5, 2e-3));
            let flutter_db = random.between(-3.0, 3.0).max(0.0);
            Wave::timbre(random, 1.1 * hz, slope).play(&mut sound, |at| {
                let speed = 1.0 + drift * load.at(at) + jitter * rattle.at(at);
                (hz * speed, amplitude(flutter_db * flutter.at(at)))
            });
        }
        let hiss_db = self.random.between(-3.0, 50.0);
        self.resonate(sound, hiss_db)
    }

    /// Gears and turbines: a few unrelated tones that fade in and out, over a rush of air.
    pub fn whine(&mut self, len: usize) -> Vec<f32> {
        let (mut sound, random) = (vec![0.0; len], &mut self.random);
        for _ in 0..1 + random.below(7) {
            let (hz, slope) = (random.log_between(100.0, 5_000.0), random.between(0.5, 5.0));
            let (level, fading_db) = (random.log_between(0.15, 1.0), random.between(0.0, 5.0));
            let (fading_hz, drift) = (random.log_between(0.1, 6.0), random.log_between(1e-4, 5e-3));
            let [fading, load] = [fading_hz, 0.3].map(|hz| Wander::new(random, hz));
            Wave::new(random, hz.max(1_000.0), |_, harmonic| harmonic.powf(-slope)).play(
                &mut sound,
                |at| {
                    (hz * (1.0 + drift * load.at(at)), level * amplitude(fading_db * fading.at(at)))
                },
            );
        }
        let (air, under_db) = (self.coloured_noise(len), self.random.between(-10.0, 15.0));
        add_at_snr(&mut sound, &air, under_db);
        normalize(&mut sound);
        sound
    }

    /// Adds white noise `under_db` below a `source`, and passes both through four formants.
    fn resonate(&mut self, mut source: Vec<f32>, under_db: f32) -> Vec<f32> {
        let noise = self.white_noise(source.len());
        add_at_snr(&mut source, &noise, under_db);
        let tract = tract(&mut self.random);
        self.filter(&mut source, &tract);
        normalize(&mut source);
        source
    }
}

/// The response of a random vocal tract, with four formants.
pub(crate) fn tract(random: &mut Random) -> Response {
    let formants = [(280.0, 900.0), (600.0, 2_400.0), (2_300.0, 3_100.0), (3_200.0, 4_300.0)].map(
        |(low, high)| {
            (
                random.log_between(low, high),
                random.log_between(50.0, 200.0),
                random.log_between(0.3, 1.0),
            )
        },
    );
    let (valleys, slope) = (random.log_between(0.003, 0.3), random.between(0.5, 1.0));
    let peak = |hz: f32, (centre, width, height): (f32, f32, f32)| {
        height * (1.0 + ((hz - centre) / width).powi(2)).powf(-slope)
    };
    let pole = |hz: f32, (centre, width, _): (f32, f32, f32)| {
        centre * centre / (centre * centre - hz * hz).hypot(width * hz)
    };
    // Formants in cascade, as in a real tract, leave a dark vowel only two or three harmonics.
    let is_cascade = random.chance(0.6);
    Response::new(|hz| match is_cascade {
        true => formants.map(|formant| pole(hz, formant)).iter().product(),
        false => valleys + formants.map(|formant| peak(hz, formant)).iter().sum::<f32>(),
    })
    .then(&Response::band_pass(0.0, random.log_between(3_000.0, 12_000.0), 6.0))
}
