//! Cleans live audio in a callback. A loop over synthetic speech stands in for the sound card.
//!
//!     cargo run --release --example stream

use anyhow::Result;
use clearband::denoise::{Config, Denoiser};
use clearband_fixtures::{RATE, mix, pink_noise, snr_db, speech};

/// 10 ms. Any size will do, and it may change from call to call.
const BUFFER_LEN: usize = 160;

fn main() -> Result<()> {
    let speech = speech();
    let microphone = mix(&speech, &pink_noise(speech.len(), 1), 5.0);
    let mut loudspeaker = vec![0.0; microphone.len()];

    // Construction allocates, so it comes before the audio starts. The limit leaves a little
    // steady noise, so that a call does not sound dead in the pauses.
    let config = Config { limit_db: 18.0, ..Config::default() };
    let mut stream = Denoiser::new(RATE, &config)?.stream();
    let latency = stream.latency();

    // The callback never allocates, locks or panics.
    let mut callback = |input: &[f32], output: &mut [f32]| stream.process(input, output);
    for (input, output) in microphone.chunks(BUFFER_LEN).zip(loudspeaker.chunks_mut(BUFFER_LEN)) {
        callback(input, output)?;
    }

    // The output is `latency` samples late, so that many are still inside the stream.
    let mut tail = vec![0.0; latency];
    stream.flush(&mut tail)?;
    loudspeaker.extend(tail);

    println!("Latency:    {:4.1} ms", 1000.0 * latency as f32 / RATE as f32);
    println!("SNR before: {:4.1} dB", snr_db(&speech, &microphone));
    println!("SNR after:  {:4.1} dB", snr_db(&speech, &loudspeaker[latency..]));
    Ok(())
}
