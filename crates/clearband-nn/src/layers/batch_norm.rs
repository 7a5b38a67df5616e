//! y = (x - mean x) s for each column over a batch, with s = 1 / √(variance + ε) (Ioffe and
//! Szegedy, 2015). It has no gain or offset of its own.

use clearband_core::lanewise;

const EPSILON: f32 = 1e-4;

/// The statistics of each column.
#[derive(Clone, Debug)]
pub struct Statistics {
    /// The means.
    pub mean: Vec<f32>,
    /// s.
    pub scale: Vec<f32>,
}

/// Normalizes `rows` of `width` columns in place.
pub fn forward(rows: &mut [f32], width: usize) -> Statistics {
    let weight = width as f32 / rows.len() as f32;
    let (mut mean, mut scale) = (vec![0.0; width], vec![EPSILON; width]);
    for row in rows.chunks(width) {
        lanewise!((row) -> (mean) { mean += row * weight });
    }
    for row in rows.chunks_mut(width) {
        lanewise!((mean) -> (row, variance = scale) {
            row -= mean;
            variance += row * row * weight;
        });
    }
    scale.iter_mut().for_each(|variance| *variance = variance.sqrt().recip());
    for row in rows.chunks_mut(width) {
        lanewise!((scale) -> (row) { row *= scale });
    }
    Statistics { mean, scale }
}

/// Replaces `delta` by s (δ - mean δ - y mean(δ y)).
pub fn backward(output: &[f32], Statistics { scale, .. }: &Statistics, delta: &mut [f32]) {
    let (width, weight) = (scale.len(), scale.len() as f32 / output.len() as f32);
    let (mut mean, mut projection) = (vec![0.0; width], vec![0.0; width]);
    for (delta, output) in delta.chunks(width).zip(output.chunks(width)) {
        lanewise!((delta, output) -> (mean, projection) {
            mean += delta * weight;
            projection += delta * output * weight;
        });
    }
    for (delta, output) in delta.chunks_mut(width).zip(output.chunks(width)) {
        lanewise!((output, mean, projection, scale) -> (delta) {
            delta = (delta - mean - output * projection) * scale;
        });
    }
}
