//! Floats as interleaved little-endian samples.

use crate::SampleFormat;

/// Interleaves equally long `channels` into `bytes`, which has just the room for them.
pub(super) fn encode(format: SampleFormat, channels: &[impl AsRef<[f32]>], bytes: &mut [u8]) {
    match format {
        SampleFormat::Int8 => interleave(channels, bytes, |x| [quantize::<8>(x) as u8 ^ 0x80]),
        SampleFormat::Int16 => {
            interleave(channels, bytes, |x| (quantize::<16>(x) as i16).to_le_bytes());
        }
        SampleFormat::Int24 => interleave(channels, bytes, |x| {
            let [low, middle, high, _] = quantize::<24>(x).to_le_bytes();
            [low, middle, high]
        }),
        SampleFormat::Int32 => interleave(channels, bytes, |x| quantize::<32>(x).to_le_bytes()),
        SampleFormat::Float32 => interleave(channels, bytes, f32::to_le_bytes),
        SampleFormat::Float64 => interleave(channels, bytes, |x| f64::from(x).to_le_bytes()),
    }
}

fn interleave<const N: usize>(
    channels: &[impl AsRef<[f32]>],
    bytes: &mut [u8],
    convert: impl Fn(f32) -> [u8; N],
) {
    let (slots, _) = bytes.as_chunks_mut::<N>();
    // The loop for one channel has no stride, and so vectorises.
    if let [mono] = channels {
        slots.iter_mut().zip(mono.as_ref()).for_each(|(slot, &x)| *slot = convert(x));
        return;
    }
    for (index, channel) in channels.iter().enumerate() {
        for (frame, &x) in slots.chunks_exact_mut(channels.len()).zip(channel.as_ref()) {
            frame[index] = convert(x);
        }
    }
}

/// Rounds and saturates into the low `BITS` bits of the result. NaN becomes silence.
///
/// Adding 1.5 times the power of two at which floats are whole numbers leaves the rounded value in
/// the low bits. Unlike `round` and `as`, that vectorises on every processor.
#[inline]
fn quantize<const BITS: u32>(sample: f32) -> u32 {
    let sample = if sample.is_nan() { 0.0 } else { sample };
    let scale = (1_u64 << (BITS - 1)) as f32;
    if BITS <= 16 {
        ((sample * scale).clamp(-scale, scale - 1.0) + 1.5 / f32::EPSILON).to_bits()
    } else {
        let (sample, scale) = (f64::from(sample), f64::from(scale));
        ((sample * scale).clamp(-scale, scale - 1.0) + 1.5 / f64::EPSILON).to_bits() as u32
    }
}
