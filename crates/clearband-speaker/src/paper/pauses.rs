//! Where the speech pauses. The paper averages the noise there, but does not say how it finds them.
//!
//! The front end's `PauseAverage` follows a stream. This has the whole clip, so it also knows the
//! noise before the first pause, and it looks at the verifier's bands alone.

use std::collections::BTreeSet;

use clearband_core::{LEAST_POWER, power_ratio};

/// A pause lasts this many frames, or 64 ms. Three seconds of speech often have no longer one.
const LEAST_FRAMES: usize = 3;
/// It is within this of the quietest such stretch. Steady noise varies by about as much.
const MARGIN_DB: f32 = 1.5;

/// The numbers of the frames that lie in pauses, from each frame's energy.
pub(super) fn pauses(energies: &[f32]) -> Vec<usize> {
    // A frame that reaches into digital silence understates the noise.
    let whole = |frame: &usize| {
        let near = frame.saturating_sub(1)..energies.len().min(frame + 2);
        energies[near].iter().all(|&energy| energy > LEAST_POWER)
    };
    let frames = Vec::from_iter((0..energies.len()).filter(whole));
    let stretches = frames.windows(LEAST_FRAMES.min(frames.len()).max(1));
    let energy = |stretch: &[usize]| mean(stretch.iter().map(|&frame| energies[frame]));
    let limit = stretches.clone().map(energy).fold(f32::MAX, f32::min) * power_ratio(MARGIN_DB);
    let quiet = stretches.filter(|stretch| energy(stretch) <= limit);
    Vec::from_iter(BTreeSet::from_iter(quiet.flatten().copied()))
}

/// 0 if there are no `values`.
pub(super) fn mean(values: impl ExactSizeIterator<Item = f32>) -> f32 {
    let count = values.len().max(1);
    (values.map(f64::from).sum::<f64>() / count as f64) as f32
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn weak_speech_and_short_gaps_are_not_pauses_however_rare_pauses_are() {
        let (pause, word, weak, gap) = ([1.0; 8], [100.0; 40], [4.0; 40], [1.0; 2]);
        let clip = [&word[..], &pause, &weak, &gap, &word, &pause].concat();
        assert_eq!(pauses(&clip), Vec::from_iter((40..48).chain(130..138)));
    }

    #[test]
    fn digital_silence_and_its_edges_are_not_pauses() {
        assert_eq!(pauses(&[0.0, 0.0, 0.0, 0.01, 1.0, 1.0, 1.0, 9.0]), [4, 5, 6]);
    }

    #[test]
    fn a_clip_shorter_than_a_pause_is_all_pause() {
        assert!(pauses(&[]).is_empty());
        assert_eq!(pauses(&[1.0, 9.0]), [0, 1]);
    }
}
