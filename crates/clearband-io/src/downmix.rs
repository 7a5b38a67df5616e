//! Mixing channels down to one.

use clearband_core::simd::dot;

/// A channel whose correlation with the mix is under this has the opposite polarity. Independent
/// channels stay near 0, and a miswired copy is near -1.
const MAX_INVERTED_CORRELATION: f64 = -0.5;

/// Takes the mean of a recording's channels, block by block. A channel of opposite polarity, as from
/// a miswired cable, is inverted first, so that it does not cancel the others.
#[derive(Clone, Debug, Default)]
pub struct Downmixer {
    /// For each channel x and the mix m of those before it: Σ x m, Σ x² and Σ m², over all blocks.
    sums: Vec<[f64; 3]>,
}

impl Downmixer {
    /// Mixes the next block, which has the samples of each channel.
    pub fn mix_block(&mut self, channels: &[Vec<f32>]) -> Vec<f32> {
        let mut mix = vec![0.0; channels.first().map_or(0, Vec::len)];
        self.sums.resize(channels.len(), [0.0; 3]);
        for (channel, sums) in channels.iter().zip(&mut self.sums) {
            for (samples, mix) in channel.chunks(4_096).zip(mix.chunks(4_096)) {
                let len = samples.len().min(mix.len());
                let (samples, mix) = (&samples[..len], &mix[..len]);
                let products = [dot(samples, mix), dot(samples, samples), dot(mix, mix)];
                if products.iter().all(|product| product.is_finite()) {
                    sums.iter_mut().zip(products).for_each(|(sum, x)| *sum += f64::from(x));
                }
            }
            let is_inverted = sums[0] < MAX_INVERTED_CORRELATION * (sums[1] * sums[2]).sqrt();
            let weight = if is_inverted { -1.0 } else { 1.0 } / channels.len() as f32;
            mix.iter_mut().zip(channel).for_each(|(sum, sample)| *sum += weight * sample);
        }
        mix
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_inverted_channel_adds_up_and_an_independent_one_is_averaged() {
        let mut downmixer = Downmixer::default();
        let mix = downmixer.mix_block(&[vec![1.0, -0.5], vec![-1.0, 0.5]]);
        assert_eq!(mix, [1.0, -0.5]);
        // A faint block does not outweigh the earlier ones.
        assert_eq!(downmixer.mix_block(&[vec![0.25], vec![0.25]]), [0.0]);
        let mix = Downmixer::default().mix_block(&[vec![1.0, 1.0], vec![1.0, -1.0]]);
        assert_eq!(mix, [1.0, 0.0]);
    }
}
