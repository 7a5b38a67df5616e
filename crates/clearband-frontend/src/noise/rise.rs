//! A noise that starts.

use clearband_core::{Framing, power_ratio};

use super::plateau::{Plateau, is_harmonic, stands_over};
use super::stretches::{Quantile, Stretches};

/// Watches for a steady, broadband floor far over a noise estimate. It needs 0.4 s of the noise
/// alone, and more under speech.
#[derive(Clone, Debug)]
pub(super) struct Rise {
    framing: Framing,
    least_ratio: f32,
    /// Since the sound last came near the estimate.
    stretches: Stretches,
    quantile: Quantile,
}

impl Rise {
    /// Watches for a rise of `least_db` or more.
    pub(super) fn new(framing: Framing, least_db: f32) -> Self {
        Self {
            framing,
            least_ratio: power_ratio(least_db),
            stretches: Stretches::new(framing),
            quantile: Quantile::new(framing),
        }
    }

    /// Takes the next frame's `power`. Returns the new noise, if this frame shows one.
    pub(super) fn update(&mut self, power: &[f32], estimate: &[f32]) -> Option<&[f32]> {
        if !self.stretches.add(power) {
            return None;
        }
        let bar = self.stretches.levels(estimate).map(|level| level * self.least_ratio);
        if !stands_over(&self.stretches.newest_first().next()?.levels, &bar) {
            self.stretches.clear();
            return None;
        }
        // The noise may have started inside a word, so try each start, and take the earliest.
        let (mut plateau, mut longest) = (Plateau::new(self.framing), None);
        for (age, stretch) in self.stretches.newest_first().enumerate() {
            plateau.add(stretch.levels);
            longest = plateau.is_steady_over(&bar).then_some(age + 1).or(longest);
        }
        let noise = self.quantile.noise(self.stretches.newest_first().take(longest?));
        if is_harmonic(self.framing, noise) {
            return None;
        }
        self.stretches.clear();
        Some(noise)
    }

    pub(super) fn reset(&mut self) {
        self.stretches.clear();
    }
}
