//! A first noise spectrum for a clip, found by looking ahead.

use std::sync::OnceLock;

use clearband_core::simd::Aligned;
use clearband_core::{Framing, Result, check_len, power_ratio};

use super::is_silent;
use super::plateau::{Plateau, is_harmonic, stands_over};
use super::stretches::{Quantile, Stretch, Stretches};

/// Stretches this far under a steady floor are gaps in the noise.
const GAP_DB: f32 = 12.0;
/// Fewer stretches than this, a second, may be one word with no pause.
const WORD_STRETCHES: usize = 10;

/// Finds the noise under the opening of a clip, to [seed](crate::NoiseEstimator::seed) a tracker.
///
/// A tracker that starts inside a word takes the word for noise. This takes each bin's quietest
/// moments instead, wherever in the opening they fall. It passes over digital silence, and over
/// moments far under a steady floor that the rest shows: dithered silence, or a gate's pauses.
#[derive(Clone, Debug)]
pub struct NoiseSurvey {
    framing: Framing,
    stretches: Stretches,
    noise: OnceLock<Option<Aligned>>,
}

impl NoiseSurvey {
    /// How much of a clip to survey. Of more, only the last so many seconds count.
    pub const SECONDS: f32 = 3.0;

    /// A survey that has heard nothing yet.
    #[must_use]
    pub fn new(framing: Framing) -> Self {
        Self { framing, stretches: Stretches::new(framing), noise: OnceLock::new() }
    }

    /// Takes the next frame's `power`.
    ///
    /// # Errors
    /// Unless it has a value a bin.
    pub fn add(&mut self, power: &[f32]) -> Result<()> {
        check_len("the power spectrum", power, self.framing.bins())?;
        if !is_silent(power) && self.stretches.add(power) {
            self.noise.take();
        }
        Ok(())
    }

    /// The noise power in each bin. There is none for under a second of sound that is unsteady or
    /// harmonic, as it may be a word whose pauses were trimmed.
    #[must_use]
    pub fn noise(&self) -> Option<&[f32]> {
        self.noise.get_or_init(|| self.find_noise()).as_deref()
    }

    fn find_noise(&self) -> Option<Aligned> {
        let all = Vec::from_iter(self.stretches.newest_first());
        let plateau = |stretches: &[&Stretch]| {
            let mut plateau = Plateau::new(self.framing);
            stretches.iter().for_each(|stretch| plateau.add(stretch.levels));
            plateau
        };
        let mut quantile = Quantile::new(self.framing);

        let whole = plateau(&all);
        let bar = whole.lowest().map(|level| level * power_ratio(GAP_DB));
        let loud = clear_of_gaps(&all, |stretch| !stands_over(&stretch.levels, &bar));
        if plateau(&loud).is_steady_over(&bar) {
            let noise = quantile.noise(loud.into_iter());
            if !is_harmonic(self.framing, noise) {
                return Some(noise.into());
            }
        }
        let noise = quantile.noise(all.iter().copied());
        let is_word = all.len() < WORD_STRETCHES
            && (!whole.may_be_noise() || is_harmonic(self.framing, noise));
        (!is_word).then(|| noise.into())
    }
}

/// The `stretches` that are not gaps, nor next to one and so partly in it.
fn clear_of_gaps<'a>(
    stretches: &[&'a Stretch],
    is_gap: impl Fn(&Stretch) -> bool,
) -> Vec<&'a Stretch> {
    let near = |at: usize| &stretches[at.saturating_sub(1)..stretches.len().min(at + 2)];
    let clear = (0..stretches.len()).filter(|&at| !near(at).iter().any(|stretch| is_gap(stretch)));
    clear.map(|at| stretches[at]).collect()
}
