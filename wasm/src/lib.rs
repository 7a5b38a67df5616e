//! The denoiser as a WebAssembly module with no imports. `denoise.mjs` shows the calls.

#![expect(unsafe_code, reason = "a function is exported by `no_mangle`")]

use clearband::denoise::{Config, Denoiser, Stream};

/// One channel's stream, and the block of samples that it shares with JavaScript.
#[derive(Debug)]
pub struct Channel {
    stream: Stream,
    block: Vec<f32>,
}

/// A channel with the default settings, or null if the rate is not from 8 to 192 kHz.
#[unsafe(no_mangle)]
pub extern "C" fn clearband_open(sample_rate: u32, block_len: u16) -> Option<Box<Channel>> {
    let stream = Denoiser::new(sample_rate, &Config::default()).ok()?.stream();
    Some(Box::new(Channel { stream, block: vec![0.0; block_len.into()] }))
}

/// Where the block lies in the module's memory.
#[unsafe(no_mangle)]
pub extern "C" fn clearband_block(channel: &mut Channel) -> *mut f32 {
    channel.block.as_mut_ptr()
}

/// Cleans the block in place, and says whether it could.
#[unsafe(no_mangle)]
pub extern "C" fn clearband_process(channel: &mut Channel) -> bool {
    channel.stream.process_in_place(&mut channel.block).is_ok()
}

/// Frees a channel.
#[unsafe(no_mangle)]
pub extern "C" fn clearband_close(_channel: Option<Box<Channel>>) {}
