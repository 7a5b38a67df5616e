//! The capture path of a voice chat: 48 kHz stereo `i16` in callbacks of 10 ms, 20 ms late, with a
//! strength slider and a voice gate. A loop over synthetic speech stands in for the sound card.
//!
//!     cargo run --release --example capture

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU8};

use anyhow::Result;
use clearband::denoise::{Config, Denoiser, Gate, Sample};
use clearband_fixtures::{RATE, mean_square, mix, pink_noise, resample, speech};

const SAMPLE_RATE: u32 = 48_000;
const CHANNELS: usize = 2;
const SECOND: usize = CHANNELS * SAMPLE_RATE as usize;
const CALLBACK_LEN: usize = SECOND / 100;

/// What the user interface and the audio thread share, without a lock.
#[derive(Default)]
struct Controls {
    /// The slider: the most that the noise is turned down, in dB. 0 is off.
    strength_db: AtomicU8,
    /// The light that shows who is speaking.
    speaking: AtomicBool,
}

fn main() -> Result<()> {
    // Construction allocates, so it comes before the audio starts.
    let config = Config { frame_seconds: Some(0.02), ..Config::default() };
    let mut stream = Denoiser::new(SAMPLE_RATE, &config)?
        .interleaved_stream(CHANNELS)?
        .with_gate(Gate { mute: true, ..Gate::default() })?;
    println!("Latency: {} ms\n", 1000.0 * stream.latency() as f32 / SAMPLE_RATE as f32);

    // The callback never allocates, locks or panics, and can move to the audio thread.
    let controls = Arc::new(Controls::default());
    let shared = Arc::clone(&controls);
    let mut callback = move |samples: &mut [i16]| -> clearband::Result<()> {
        stream.set_limit_db(shared.strength_db.load(Relaxed).into())?;
        stream.process_interleaved(samples)?;
        shared.speaking.store(stream.is_speaking(), Relaxed);
        Ok(())
    };

    println!("slider  speaking     in    out (dBFS)");
    for (count, second) in microphone().chunks_exact_mut(SECOND).enumerate() {
        // The user pushes the slider up as the call goes on.
        let strength_db = 2 * count as u8;
        controls.strength_db.store(strength_db, Relaxed);
        let (before, mut percent_speaking) = (level_db(second), 0);
        for samples in second.chunks_mut(CALLBACK_LEN) {
            callback(samples)?;
            percent_speaking += u32::from(controls.speaking.load(Relaxed));
        }
        let after = level_db(second);
        println!("{strength_db:3} dB  {percent_speaking:7}%  {before:5.1}  {after:5.1}");
    }
    Ok(())
}

/// A voice between two pauses, a little to the left, with other noise in each channel.
fn microphone() -> Vec<i16> {
    let pause = vec![0.0; 2 * RATE as usize];
    let voice = [&pause[..], &speech(), &pause].concat();
    let [left, right] = [1, 2]
        .map(|seed| resample(&mix(&voice, &pink_noise(voice.len(), seed), 5.0), RATE, SAMPLE_RATE));
    left.iter()
        .zip(right)
        .flat_map(|(&left, right)| [left, 0.7 * right])
        .map(i16::nearest)
        .collect()
}

fn level_db(samples: &[i16]) -> f32 {
    let samples = Vec::from_iter(samples.iter().map(|&sample| f32::from(sample) / 32_768.0));
    10.0 * mean_square(&samples).log10()
}
