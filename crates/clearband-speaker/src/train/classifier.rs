//! The loss: an additive-margin softmax (Wang and others, 2018) over a sample of the classes
//! (An and others, 2021). For a unit embedding ê and class centres w, the logits are
//! s (ê·w - m), with the margin m for the true class alone.
//!
//! The centres take projected gradient steps within the unit ball, and so have no optimizer state.

use clearband_core::simd::{BLOCK, Matrix, Product, dot, maximum, sum};
use clearband_core::{Random, lanewise};

use crate::embedding::{DIMENSION, Vector};

/// s.
const LOGIT_SCALE: f32 = 24.0;
/// Scoring every class would cost a tenth of a step.
const MAX_SAMPLED_CLASS_COUNT: usize = 3_072;

/// The classes that one step tells apart.
pub(super) struct SampledClasses {
    /// Ascending.
    classes: Vec<usize>,
    /// A row for each class, padded with zeros to whole blocks.
    centres: Matrix,
    transposed: Matrix,
    margin: f32,
}

impl SampledClasses {
    /// The classes of the batch, and others at random.
    pub(super) fn draw(
        centres: &[Vector],
        labels: &[usize],
        margin: f32,
        random: &mut Random,
    ) -> Self {
        let probability = MAX_SAMPLED_CLASS_COUNT as f32 / centres.len() as f32;
        let mut is_sampled = Vec::from_iter(centres.iter().map(|_| random.chance(probability)));
        labels.iter().for_each(|&label| is_sampled[label] = true);
        let classes = Vec::from_iter((0..centres.len()).filter(|&class| is_sampled[class]));
        let mut sampled = Matrix::zeros(classes.len().next_multiple_of(BLOCK), DIMENSION);
        for (row, &class) in classes.iter().enumerate() {
            sampled.row_mut(row).copy_from_slice(&centres[class]);
        }
        let transposed = Matrix::from_fn(DIMENSION, sampled.rows(), |i, j| sampled.row(j)[i]);
        Self { classes, centres: sampled, transposed, margin }
    }

    /// Returns the summed loss, and replaces the `embeddings` by its gradient in them.
    pub(super) fn compute_loss(
        &self,
        embeddings: &mut [Vector],
        labels: &[usize],
    ) -> (f32, Errors) {
        let inverse_norms = Vec::from_iter(embeddings.iter_mut().map(|embedding| {
            let scale = (dot(embedding, embedding) + 1e-12).sqrt().recip();
            lanewise!(() -> (embedding) { embedding *= scale });
            scale
        }));
        let (stride, mut loss) = (self.transposed.stride(), 0.0);
        let mut errors = vec![0.0; labels.len() * stride];
        self.transposed.multiply(embeddings.as_flattened(), DIMENSION, &mut errors);
        for (row, label) in errors.chunks_mut(stride).zip(labels) {
            let row = &mut row[..self.classes.len()];
            let target = self.classes.binary_search(label).expect("every label is sampled");
            row[target] -= self.margin;
            let peak = maximum(row);
            lanewise!(() -> (row) { row = ((row - peak) * LOGIT_SCALE).max(-30.0).exp() });
            let scale = sum(row).recip();
            lanewise!(() -> (row) { row *= scale });
            loss -= row[target].ln();
            row[target] -= 1.0;
        }
        let units = embeddings.to_vec();
        self.centres.multiply(&errors, stride, embeddings.as_flattened_mut());
        for ((delta, unit), inverse_norm) in embeddings.iter_mut().zip(&units).zip(inverse_norms) {
            let (radial, scale) = (dot(delta, unit), LOGIT_SCALE * inverse_norm);
            lanewise!((unit) -> (delta) { delta = (delta - unit * radial) * scale });
        }
        (loss, Errors { errors, units })
    }

    /// w ← w - `rate` Σ (p - y) ê, scaled back into the unit ball.
    pub(super) fn update_centres(&mut self, centres: &mut [Vector], batch: Vec<Errors>, rate: f32) {
        for Errors { errors, mut units } in batch {
            lanewise!(() -> (unit = units.as_flattened_mut()) { unit *= -rate });
            Product {
                left: &errors,
                left_stride: self.transposed.stride(),
                right: units.as_flattened(),
                depth: units.len(),
                column_count: DIMENSION,
            }
            .add_transposed_to(self.centres.padded_mut());
        }
        for (row, &class) in self.classes.iter().enumerate() {
            let moved = self.centres.row(row);
            let scale = dot(moved, moved).sqrt().max(1.0).recip();
            lanewise!((moved) -> (centre = centres[class]) { centre = moved * scale });
        }
    }
}

/// What some examples ask of the centres.
pub(super) struct Errors {
    /// p - y: a row for each example, and a column for each sampled class.
    errors: Vec<f32>,
    /// ê.
    units: Vec<Vector>,
}
