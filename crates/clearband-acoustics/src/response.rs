//! Frequency responses.

use std::f32::consts::{PI, TAU};

use clearband_core::Random;

use crate::{RATE, amplitude};

const INTERVALS: usize = 512;
const NYQUIST_HZ: f32 = RATE as f32 / 2.0;

/// An amplitude gain for each frequency up to 8 kHz.
#[derive(Clone, Debug)]
pub struct Response(Vec<f32>);

impl Response {
    /// The response with this `gain` at each frequency in Hz.
    pub fn new(gain: impl Fn(f32) -> f32) -> Self {
        Self((0..=INTERVALS).map(|i| gain(i as f32 * NYQUIST_HZ / INTERVALS as f32)).collect())
    }

    /// Butterworth edges of any `order`: 6 dB an octave for each.
    #[must_use]
    pub fn band_pass(low_hz: f32, high_hz: f32, order: f32) -> Self {
        let edge = |ratio: f32| (1.0 + ratio.powf(2.0 * order).min(1e20)).sqrt().recip();
        Self::new(|hz| edge(low_hz / hz.max(1.0)) * edge(hz / high_hz))
    }

    /// A microphone or a tone control: a sum of `ripples` cosines over the mel scale, `rms_db` deep.
    pub fn equalizer(random: &mut Random, rms_db: f32, ripples: usize) -> Self {
        let waves: Vec<(f32, f32, f32)> = (1..=ripples)
            .map(|k| (k as f32, random.normal() / (k as f32).sqrt(), random.between(0.0, TAU)))
            .collect();
        let power: f32 = waves.iter().map(|(_, depth, _)| depth * depth / 2.0).sum();
        let scale = rms_db / power.max(1e-6).sqrt();
        Self::new(|hz| {
            let mel = (hz / 700.0).ln_1p() / (NYQUIST_HZ / 700.0).ln_1p();
            let wave = |&(k, depth, phase): &(f32, f32, f32)| depth * (PI * k * mel + phase).cos();
            amplitude(scale * waves.iter().map(wave).sum::<f32>())
        })
    }

    /// Flat up to `corner_hz`, then changing by `db_per_octave`.
    #[must_use]
    pub fn tilt(corner_hz: f32, db_per_octave: f32) -> Self {
        Self::new(|hz| amplitude(db_per_octave * (hz / corner_hz).hypot(1.0).log2()))
    }

    /// A peak or a dip of `db` at `centre_hz`, with the quality factor `q`.
    #[must_use]
    pub fn resonance(centre_hz: f32, q: f32, db: f32) -> Self {
        Self::new(|hz| {
            let detuning = q * (hz.max(1.0) / centre_hz - centre_hz / hz.max(1.0));
            detuning.hypot(amplitude(db / 2.0)) / detuning.hypot(amplitude(-db / 2.0))
        })
    }

    /// The spectrum of some noise: a tilt, ripples, and perhaps a few resonances.
    pub fn colour(random: &mut Random) -> Self {
        let tilt = Self::tilt(random.log_between(30.0, 2_000.0), random.between(-11.0, 2.0));
        let (depth_db, ripples) = (random.between(0.0, 9.0), 2 + random.below(12));
        let mut colour = tilt.then(&Self::equalizer(random, depth_db, ripples));
        while random.chance(0.3) {
            let (hz, q) = (random.log_between(60.0, 7_000.0), random.log_between(2.0, 40.0));
            colour = colour.then(&Self::resonance(hz, q, random.between(4.0, 22.0)));
        }
        if random.chance(0.4) {
            let low_hz = random.log_between(30.0, 500.0);
            colour = colour.then(&Self::band_pass(low_hz, f32::MAX, random.between(1.0, 3.0)));
        }
        colour
    }

    /// A telephone line, with edges of any steepness. Nothing passes over 4 kHz.
    pub fn telephone(random: &mut Random) -> Self {
        let low_hz = if random.chance(0.8) { random.between(180.0, 350.0) } else { 40.0 };
        let (high_hz, order) = (random.between(3_200.0, 3_900.0), random.log_between(3.0, 40.0));
        Self::band_pass(low_hz, high_hz, order).then(&Self::band_pass(0.0, 3_850.0, 120.0))
    }

    /// The comb filter |1 + g exp(-2πi f τ)| of one reflection with `gain` g and delay τ.
    #[must_use]
    pub fn comb(delay_seconds: f32, gain: f32) -> Self {
        Self::new(|hz| (1.0 + gain * gain + 2.0 * gain * (TAU * hz * delay_seconds).cos()).sqrt())
    }

    /// A desk, a wall or a screen near the microphone: one reflection after 0.3 to 5 ms.
    pub fn draw_reflection(random: &mut Random) -> Self {
        Self::comb(random.log_between(0.000_3, 0.005), random.between(0.2, 0.9))
    }

    /// A microphone: smooth ripples, and possibly broad resonances and a bass roll-off.
    pub fn draw_microphone(random: &mut Random) -> Self {
        let (rms_db, ripples) = (random.between(0.0, 5.0), 2 + random.below(7));
        let mut response = Self::equalizer(random, rms_db, ripples);
        while random.chance(0.25) {
            let (hz, q) = (random.log_between(200.0, 7_000.0), random.between(0.8, 3.0));
            response = response.then(&Self::resonance(hz, q, random.between(-9.0, 9.0)));
        }
        if random.chance(0.2) {
            let low_hz = random.log_between(40.0, 250.0);
            response = response.then(&Self::band_pass(low_hz, f32::MAX, 2.0));
        }
        response
    }

    /// A microphone's housing: two to six narrow peaks or dips of 3 to 10 dB each.
    pub fn draw_resonances(random: &mut Random) -> Self {
        (0..2 + random.below(5)).fold(Self::new(|_| 1.0), |response, _| {
            let (hz, q) = (random.log_between(250.0, 7_000.0), random.log_between(1.5, 12.0));
            let sign = if random.chance(0.6) { 1.0 } else { -1.0 };
            response.then(&Self::resonance(hz, q, sign * random.between(3.0, 10.0)))
        })
    }

    /// A wide-band codec or a resampler.
    pub fn draw_wide_band_limit(random: &mut Random) -> Self {
        let (low_hz, high_hz) = (random.log_between(20.0, 300.0), random.between(4_500.0, 8_000.0));
        Self::band_pass(low_hz, high_hz, random.log_between(1.0, 100.0))
    }

    /// A radio, a small loudspeaker or a muffled microphone. At least 1.3 octaves pass.
    pub fn draw_narrow_band_limit(random: &mut Random) -> Self {
        let (low_hz, max_high_hz) = match random.below(10) {
            0..3 => (random.log_between(20.0, 200.0), 4_000.0),
            3..8 => (random.between(350.0, 1_000.0), 4_500.0),
            _ => (random.between(350.0, 1_200.0), 12_000.0),
        };
        let high_hz = random.log_between((2.5 * low_hz).max(1_200.0), max_high_hz);
        Self::band_pass(low_hz, high_hz, random.log_between(2.0, 100.0))
    }

    /// This response followed by `other`.
    #[must_use]
    pub fn then(mut self, other: &Self) -> Self {
        self.0.iter_mut().zip(&other.0).for_each(|(gain, other)| *gain *= other);
        self
    }

    /// The gain at `hz`.
    #[must_use]
    pub fn at(&self, hz: f32) -> f32 {
        let place = hz * (INTERVALS as f32 / NYQUIST_HZ);
        let below = (place as usize).min(INTERVALS - 1);
        self.0[below] + (place - below as f32) * (self.0[below + 1] - self.0[below])
    }
}
