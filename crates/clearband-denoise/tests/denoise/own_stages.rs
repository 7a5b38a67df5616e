//! A user's gain rule in place of ours.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use clearband_core::{GainRule, Result};
use clearband_denoise::Stream;

use super::*;

/// A Wiener gain that notes the longest slice that it was given.
struct Wiener {
    batch: usize,
    longest: Arc<AtomicUsize>,
}

impl GainRule for Wiener {
    fn gain(&mut self, power: &[f32], noise: &[f32], gain: &mut [f32]) -> Result<()> {
        self.longest.fetch_max(power.len(), Relaxed);
        for ((gain, power), noise) in gain.iter_mut().zip(power).zip(noise) {
            *gain = (1.0 - noise / power).max(0.0);
        }
        Ok(())
    }

    fn batch(&self) -> usize {
        self.batch
    }
}

#[test]
fn a_rule_gets_the_batch_that_it_asks_for_and_the_result_is_the_same() {
    let input = noisy(&speech()[..32_000], 5.0);
    for_each_method(|denoiser| {
        let [single, batched] = [1, 7].map(|batch| {
            let (longest, mut output) = (Arc::default(), input.clone());
            let rule = Wiener { batch, longest: Arc::clone(&longest) };
            let mut stream = Stream::from(denoiser.frames().with_gain_rule(rule).unwrap());
            stream.process_in_place(&mut output).unwrap();
            assert_eq!(longest.load(Relaxed), batch * denoiser.framing().bins());
            output
        });
        assert!(single == batched);
    });
}

#[test]
fn a_batch_of_nothing_or_of_everything_is_refused() {
    for batch in [0, usize::MAX] {
        let frames = denoiser(Method::Subtraction, RATE).frames();
        let refused = frames.with_gain_rule(Wiener { batch, longest: Arc::default() });
        assert!(matches!(refused, Err(Error::OutOfRange { name: "the gain rule's batch", .. })));
    }
}
