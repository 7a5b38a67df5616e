//! Between interleaved samples and a plane for each channel. The interleaved slice sets the length.
//!
//! Stereo has loops of its own, as only a constant stride vectorises.

use std::ops::{Deref, DerefMut};

pub(crate) fn interleave(planes: &[impl Deref<Target = [f32]>], samples: &mut [f32]) {
    if let [left, right] = planes {
        for ((pair, &left), &right) in
            samples.as_chunks_mut().0.iter_mut().zip(&**left).zip(&**right)
        {
            *pair = [left, right];
        }
        return;
    }
    for (channel, plane) in planes.iter().enumerate() {
        for (instant, &sample) in samples.chunks_exact_mut(planes.len()).zip(&**plane) {
            instant[channel] = sample;
        }
    }
}

pub(crate) fn deinterleave(samples: &[f32], planes: &mut [impl DerefMut<Target = [f32]>]) {
    if let [left, right] = planes {
        for ((&pair, left), right) in
            samples.as_chunks().0.iter().zip(&mut **left).zip(&mut **right)
        {
            [*left, *right] = pair;
        }
        return;
    }
    let channels = planes.len();
    for (channel, plane) in planes.iter_mut().enumerate() {
        for (instant, sample) in samples.chunks_exact(channels).zip(&mut **plane) {
            *sample = instant[channel];
        }
    }
}
