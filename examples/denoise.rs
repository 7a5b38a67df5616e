//! Cleans a clip: a bundled sample of synthetic speech, or a file of your own.
//!
//!     cargo run --release --example denoise
//!     cargo run --release --example denoise -- INPUT OUTPUT

use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Result, bail};
use clearband::io;
use clearband_fixtures::{RATE, mix, pink_noise, snr_db, speech};

fn main() -> Result<()> {
    let paths: Vec<PathBuf> = env::args_os().skip(1).map(PathBuf::from).collect();
    match &paths[..] {
        [] => clean_the_sample(),
        [input, output] => clean_a_file(input, output),
        _ => bail!("give an INPUT and an OUTPUT file, or nothing to clean the bundled sample"),
    }
}

fn clean_a_file(input: &Path, output: &Path) -> Result<()> {
    let audio = io::read(input)?;
    let clean = clearband::denoise(&audio.mono(), audio.sample_rate)?;
    io::write(output, &clean, audio.sample_rate)?;
    println!("Wrote {}", output.display());
    Ok(())
}

fn clean_the_sample() -> Result<()> {
    let speech = speech();
    let noisy = mix(&speech, &pink_noise(speech.len(), 1), 5.0);

    let clean = clearband::denoise(&noisy, RATE)?;

    println!("SNR before: {:4.1} dB", snr_db(&speech, &noisy));
    println!("SNR after:  {:4.1} dB", snr_db(&speech, &clean));
    fs::create_dir_all("target")?;
    for (path, samples) in [("target/noisy.wav", &noisy), ("target/denoised.wav", &clean)] {
        io::write(path, samples, RATE)?;
        println!("Wrote {path}");
    }
    Ok(())
}
