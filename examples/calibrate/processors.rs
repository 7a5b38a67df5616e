//! Our denoisers, and GSM and AMR from `sox`.

use std::io::{self, Write};
use std::process::{Command, Stdio};

use anyhow::{Context, Result};
use clearband::Error;
use clearband::denoise::{Config, Denoiser, Method};
use clearband::speaker::AugmentationProcessors;

use crate::RATE;

const RAW: [&str; 6] = ["-t", "f32", "-r", "8000", "-c", "1"];

pub(crate) fn run_with_processors(
    work: impl FnOnce(AugmentationProcessors<'_>) -> Result<()>,
) -> Result<()> {
    let [network, model, masking] =
        [Method::Network, Method::Model, Method::Masking].map(|method| {
            move |samples: &mut [f32]| {
                let clean =
                    Denoiser::new(RATE, &Config { method, ..Config::default() })?.clip(samples)?;
                samples.copy_from_slice(&clean);
                Ok(())
            }
        });
    // AMR's modes 7 and 2 are 12.2 and 5.9 kbit/s.
    let [gsm, amr, low_amr] =
        [("gsm", "0"), ("amr-nb", "7"), ("amr-nb", "2")].map(|(codec, mode)| {
            move |samples: &mut [f32]| {
                round_trip(samples, codec, mode)
                    .map_err(|_| Error::Unsupported { what: "a sox without GSM and AMR" })
            }
        });
    work(AugmentationProcessors {
        denoisers: &[&network, &network, &model, &masking],
        codecs: &[&gsm, &gsm, &amr, &low_amr],
    })
}

fn round_trip(samples: &mut [f32], codec: &str, mode: &str) -> Result<()> {
    let raw = Vec::from_iter(samples.iter().flat_map(|sample| sample.to_ne_bytes()));
    let coded = sox(&[&RAW[..], &["-", "-t", codec, "-C", mode, "-"]].concat(), &raw)?;
    let decoded = sox(&[&["-t", codec, "-"], &RAW[..], &["-"]].concat(), &coded)?;
    for (sample, bytes) in samples.iter_mut().zip(decoded.as_chunks().0) {
        *sample = f32::from_ne_bytes(*bytes);
    }
    Ok(())
}

fn sox(arguments: &[&str], input: &[u8]) -> Result<Vec<u8>> {
    let mut command = Command::new("sox");
    let mut child = command
        .args(["-V1", "-D"])
        .args(arguments)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()?;
    let mut stdin = child.stdin.take().context("sox has no input")?;
    let output = std::thread::scope(|scope| -> io::Result<_> {
        scope.spawn(move || stdin.write_all(input));
        child.wait_with_output()
    })?;
    anyhow::ensure!(output.status.success(), "sox failed");
    Ok(output.stdout)
}
