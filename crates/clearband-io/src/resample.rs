//! Changing the sample rate.

use clearband_core::check_range;
use rubato::audioadapter_buffers::direct::InterleavedSlice;
use rubato::{Fft, FixedSync, Resampler, WindowFunction};

/// Takes one channel from one rate to another, each from 1 to 768 kHz. The result is aligned with
/// the input and lasts as long.
///
/// # Errors
///
/// If a rate is outside that range.
pub fn resample(samples: &[f32], from: u32, to: u32) -> clearband_core::Result<Vec<f32>> {
    for rate in [from, to] {
        check_range("the sample rate to resample", rate as f32, 1_000.0..=768_000.0)?;
    }
    if from == to || samples.is_empty() {
        return Ok(samples.to_vec());
    }
    // The delay is half a chunk, which has to be whole at both rates to be trimmed exactly.
    let period = (from / greatest_common_divisor(from, to)) as usize;
    let chunk = 2 * 512_usize.next_multiple_of(period);
    let window = WindowFunction::BlackmanHarris2;
    let mut resampler =
        Fft::new_custom(from as usize, to as usize, chunk, 1, 1, window, FixedSync::Both)
            .expect("the rates were checked");
    let input = InterleavedSlice::new(samples, 1, samples.len()).expect("one channel fits");
    Ok(resampler.process_all(&input, samples.len(), None).expect("the sizes agree").take_data())
}

fn greatest_common_divisor(a: u32, b: u32) -> u32 {
    if b == 0 { a } else { greatest_common_divisor(b, a % b) }
}
