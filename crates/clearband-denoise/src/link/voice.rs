//! What one channel brings to a comparison.

use std::ops::Range;

use clearband_core::simd::{Aligned, sum};
use clearband_core::{LEAST_POWER, lanewise, vectorized};

use super::TRACE;
use crate::frames::Spectra;

/// Only the peaks of speech count: bins whose cleaned power is about this many times their mean
/// power, or more. Lower down, the phase would show whether the noise is shared, and not the voice.
/// The noise estimate is of no use here, as it starts far too low.
const PEAK_RATIO: f32 = 8.0;
/// The time constant of that mean.
const MEAN_SECONDS: f32 = 1.6;
/// A frame whose weights add up to less is a pause.
const LEAST_WEIGHT: f32 = 0.02;

/// A frame's unit phasor in each bin, and its weight w = (S / (S + k M))³, for the cleaned power S,
/// the mean power M and the [`PEAK_RATIO`] k.
#[derive(Clone, Debug)]
pub(super) struct Voice {
    pub(super) re: Aligned,
    pub(super) im: Aligned,
    pub(super) weight: Aligned,
    pub(super) is_pause: bool,
    bins: Range<usize>,
    mean_power: Aligned,
    /// The mean is of all frames so far, until they fill its time constant.
    frames: f32,
    most_frames: f32,
}

impl Voice {
    pub(super) fn new(bins: Range<usize>, interval_seconds: f32) -> Self {
        let [re, im, weight, mean_power] = [bins.len(); 4].map(Aligned::zeros);
        let most_frames = MEAN_SECONDS / interval_seconds;
        Self { re, im, weight, is_pause: true, bins, mean_power, frames: 0.0, most_frames }
    }

    pub(super) fn update(&mut self, frame: &Spectra<'_>) {
        let Self { re, im, weight, mean_power, bins, .. } = self;
        vectorized!(_ => {
            for ((re, im), bin) in re.iter_mut().zip(im.iter_mut()).zip(&frame.spectrum[bins.clone()]) {
                (*re, *im) = (bin.re, bin.im);
            }
        });
        let [power, gain] = [frame.power, frame.gain].map(|all| &all[bins.clone()]);
        // Digital silence is a gap, and the noise after it must not look like a peak.
        let step = if sum(power) > LEAST_POWER {
            self.frames = (self.frames + 1.0).min(self.most_frames);
            self.frames.recip()
        } else {
            0.0
        };
        lanewise!((power, gain) -> (re, im, weight, mean_power) {
            let scale = power.max(LEAST_POWER).sqrt().recip();
            (re, im) = (re * scale, im * scale);
            mean_power = mean_power.toward(power, step).max(LEAST_POWER);
            let gain = gain.max_precise(0.0).min(1.0);
            let speech = gain * gain * power;
            let share = (speech / mean_power.mul_add(PEAK_RATIO, speech)).max(TRACE);
            weight = (share * share).mul_add(share, TRACE);
        });
        self.is_pause = sum(weight) < LEAST_WEIGHT;
    }

    pub(super) fn reset(&mut self) {
        self.mean_power.fill(0.0);
        self.frames = 0.0;
    }
}
