//! Every sentence of the corpus in every noise of a folder.

use clearband_fixtures::{RATE, mix};

use crate::folders::{clips, corpus};

/// Pairs of a clean sentence and its mixture, at 0, 5, 10 and 15 dB by turns.
pub(crate) fn sentences_in(noises: &[Vec<f32>]) -> Vec<(Vec<f32>, Vec<f32>)> {
    let mut mixtures = Vec::new();
    for (i, clean) in clips(&corpus().join("sentences"), RATE).iter().enumerate() {
        for (j, noise) in noises.iter().enumerate() {
            let piece = &noise[i * 7_919 % (noise.len() - clean.len())..][..clean.len()];
            mixtures.push((clean.clone(), mix(clean, piece, 5.0 * ((i + j) % 4) as f32)));
        }
    }
    mixtures
}
