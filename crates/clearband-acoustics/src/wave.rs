//! A wavetable oscillator.

use std::f32::consts::TAU;

use clearband_core::Random;

use crate::noise::{CONTROL_LEN, CONTROL_SECONDS};
use crate::{RATE, amplitude};

const TABLE_LEN: usize = 1_024;
pub(crate) const HIGHEST_HZ: f32 = 7_900.0;

/// One period of a waveform.
pub(crate) struct Wave([f32; TABLE_LEN + 1]);

impl Wave {
    /// Harmonics of these `heights`, as far as they fit over a fundamental of `highest_hz`.
    pub(crate) fn new(
        random: &mut Random,
        highest_hz: f32,
        heights: impl Fn(&mut Random, f32) -> f32,
    ) -> Self {
        let sine: Vec<f32> =
            (0..TABLE_LEN).map(|n| (TAU * n as f32 / TABLE_LEN as f32).sin()).collect();
        let mut table = [0.0; TABLE_LEN + 1];
        for harmonic in 1..=((HIGHEST_HZ / highest_hz) as usize).clamp(1, 100) {
            let (height, phase) = (heights(random, harmonic as f32), random.below(TABLE_LEN));
            for (n, value) in table.iter_mut().enumerate() {
                *value += height * sine[(n * harmonic + phase) % TABLE_LEN];
            }
        }
        Self(table)
    }

    /// Harmonics, even or uneven, that fall as the harmonic's number to the power of `-slope`.
    pub(crate) fn timbre(random: &mut Random, highest_hz: f32, slope: f32) -> Self {
        let even = if random.chance(0.25) { 0.1 } else { 1.0 };
        let spread_db = if random.chance(0.4) { 0.0 } else { random.between(2.0, 7.0) };
        let last = if random.chance(0.4) { random.log_between(2.0, 40.0) } else { f32::MAX };
        Self::new(random, highest_hz, |random, harmonic| {
            let parity = if harmonic % 2.0 == 0.0 { even } else { 1.0 };
            f32::from(harmonic <= last)
                * parity
                * harmonic.powf(-slope)
                * amplitude(spread_db * random.normal())
        })
    }

    /// Adds a note to `sound`. `course` gives its pitch in Hz and its amplitude at each time.
    pub(crate) fn play(&self, sound: &mut [f32], mut course: impl FnMut(f32) -> (f32, f32)) {
        let (mut phase, mut level) = (0_u32, 0.0);
        for (index, block) in sound.chunks_mut(CONTROL_LEN).enumerate() {
            let (hz, target) = course(index as f32 * CONTROL_SECONDS);
            let step = (hz / RATE as f32 * u32::MAX as f32) as u32;
            let ramp = (target - level) / CONTROL_LEN as f32;
            for sample in block {
                (phase, level) = (phase.wrapping_add(step), level + ramp);
                let (at, share) = ((phase >> 22) as usize, (phase << 10) as f32 / u32::MAX as f32);
                *sample += level * (self.0[at] + share * (self.0[at + 1] - self.0[at]));
            }
        }
    }
}
