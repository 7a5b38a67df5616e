//! Filters, convolution and resampling, by Fourier transforms of whole clips.

use std::fmt;

use clearband_core::Random;
use realfft::RealFftPlanner;
use realfft::num_complex::Complex32;

use crate::{RATE, Response};

/// Makes and changes sounds. Filters are circular: what leaves a clip's end may come back at its
/// start, so that a noise can be looped.
pub struct Simulator {
    /// The source of every choice.
    pub random: Random,
    planner: RealFftPlanner<f32>,
}

impl Simulator {
    /// Keep one for each thread, and replace its [`random`](Self::random): it remembers its plans.
    #[must_use]
    pub fn new(random: Random) -> Self {
        Self { random, planner: RealFftPlanner::new() }
    }

    /// Passes `samples` through a zero-phase filter.
    pub fn filter(&mut self, samples: &mut [f32], response: &Response) {
        let mut spectrum = self.spectrum(samples, fast_len(samples.len()));
        let bin_hz = RATE as f32 / fast_len(samples.len()) as f32;
        for (index, bin) in spectrum.iter_mut().enumerate() {
            *bin *= response.at(index as f32 * bin_hz);
        }
        self.restore(spectrum, samples);
    }

    /// Linear convolution with `taps`. The output is cut to the length of `samples`.
    pub fn convolve(&mut self, samples: &mut [f32], taps: &[f32]) {
        let taps = &taps[..taps.len().min(samples.len())];
        let len = fast_len(samples.len() + taps.len());
        let mut spectrum = self.spectrum(samples, len);
        spectrum.iter_mut().zip(self.spectrum(taps, len)).for_each(|(bin, gain)| *bin *= gain);
        self.restore(spectrum, samples);
    }

    /// `len` samples of the `source` played at about `speed`, which moves pitch and formants alike.
    /// It is asked for as many samples as that takes.
    pub fn perturb_speed(
        &mut self,
        len: usize,
        speed: f32,
        source: impl FnOnce(&mut Random, usize) -> Vec<f32>,
    ) -> Vec<f32> {
        let (to, mut replayed) = (fast_len(len), vec![0.0; len]);
        let step = to.next_power_of_two() / 64;
        let from = ((to as f32 * speed / step as f32).round() as usize).max(1) * step;
        let original = source(&mut self.random, from);
        let mut spectrum = self.spectrum(&original, from);
        spectrum.resize(to / 2 + 1, Complex32::ZERO);
        self.restore(spectrum, &mut replayed);
        replayed
    }

    fn spectrum(&mut self, samples: &[f32], len: usize) -> Vec<Complex32> {
        let (fft, mut padded) = (self.planner.plan_fft_forward(len), samples.to_vec());
        padded.resize(len, 0.0);
        let mut spectrum = fft.make_output_vec();
        fft.process(&mut padded, &mut spectrum).expect("the buffers are the plan's");
        spectrum
    }

    fn restore(&mut self, mut spectrum: Vec<Complex32>, samples: &mut [f32]) {
        let last = spectrum.len() - 1;
        (spectrum[0].im, spectrum[last].im) = (0.0, 0.0);
        let fft = self.planner.plan_fft_inverse(2 * last);
        let (mut padded, scale) = (fft.make_output_vec(), (2.0 * last as f32).recip());
        fft.process(&mut spectrum, &mut padded).expect("the ends are real");
        samples.iter_mut().zip(padded).for_each(|(sample, value)| *sample = scale * value);
    }
}

/// The next length that is 4, 5, 6 or 7 times a power of two.
fn fast_len(len: usize) -> usize {
    len.max(1_024).next_multiple_of(len.max(1_024).next_power_of_two() / 8)
}

impl fmt::Debug for Simulator {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Simulator").field("random", &self.random).finish_non_exhaustive()
    }
}
