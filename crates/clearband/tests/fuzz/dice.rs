//! Random choices that follow from a seed.

use clearband_fixtures::Random;

pub(crate) struct Dice(Random);

impl Dice {
    pub(crate) fn new(seed: u64) -> Self {
        Self(Random::new(seed))
    }

    pub(crate) fn bits(&mut self) -> u64 {
        ((self.below(1 << 16) << 16) | self.below(1 << 16)) as u64
    }

    pub(crate) fn below(&mut self, end: usize) -> usize {
        (f64::from(self.0.uniform()) * end as f64) as usize
    }

    pub(crate) fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    pub(crate) fn between(&mut self, low: f32, high: f32) -> f32 {
        low + (high - low) * self.0.uniform()
    }

    /// Any float, and often one at an edge.
    pub(crate) fn float(&mut self) -> f32 {
        const EDGES: [f32; 8] =
            [0.0, 1e-45, f32::MIN_POSITIVE, 1.0, 999_999.0, f32::MAX, f32::INFINITY, f32::NAN];
        let size = match self.below(4) {
            0 => f32::from_bits(self.bits() as u32),
            1 => self.pick(&EDGES),
            2 => 10f32.powf(self.between(-25.0, 20.0)),
            _ => 10f32.powf(self.between(-6.0, 6.0)),
        };
        size * self.pick(&[1.0, 1.0, -1.0])
    }
}
