//! Every way into the denoiser, at every common rate, so that no slow corner can hide.

use std::time::Duration;

use anyhow::Result;
use clearband::denoise::{Method, SpeechModel};

use crate::audio::noisy_speech;
use crate::comparison::best_passes;
use crate::denoisers::{chunks, frame_tier, in_chunks, plan};
use crate::{Table, Workload};

const RATES: [u32; 4] = [8_000, 16_000, 44_100, 48_000];
const SECONDS: usize = 6;
const LEAST_TIME: Duration = Duration::from_millis(200);
const PATHS: [&str; 6] = ["frame", "stream of 1", "of 160", "of 4096", "clip", "clips of 0.1 s"];

pub(super) fn tables() -> Result<Vec<Table>> {
    let cases = || Method::ALL.iter().flat_map(|&method| RATES.map(|rate| (method, rate)));
    let names = || cases().map(|(method, rate)| format!("{}, {rate} Hz", method.name()));
    let running =
        cases().map(|(method, rate)| running(method, rate)).collect::<Result<Vec<_>>>()?;
    let starting =
        cases().map(|(method, rate)| starting(method, rate)).collect::<Result<Vec<_>>>()?;
    Ok(vec![
        Table::of_rows("Every path, in µs per frame", names(), &PATHS, &running),
        Table::of_rows(
            "Setting up, in µs",
            names(),
            &["Denoiser::new", "stream()", "reset()"],
            &starting,
        ),
        loading()?,
    ])
}

/// The microseconds for a frame on each of the `PATHS`.
fn running(method: Method, rate: u32) -> Result<Vec<f64>> {
    let (audio, framing) = (noisy_speech(SECONDS, rate), plan(method, rate)?.framing());
    let clips = |len| {
        let denoiser = plan(method, rate)?;
        anyhow::Ok(Workload::new("", chunks(&audio, len), Vec::new(), move |noisy, output| {
            denoiser.clip(noisy).map(|clean| *output = clean)
        }))
    };
    let short = rate as usize / 10;
    let mut workloads = vec![frame_tier(method, &audio, rate)?];
    for len in [1, 160, 4_096] {
        workloads.push(in_chunks(method, &audio, rate, len)?);
    }
    workloads.extend([clips(audio.len())?, clips(short)?]);
    // A clip takes a frame's worth of hops more than it has, to get its end out.
    let hops = |samples: usize| (samples / framing.hop_len()) as f64;
    let mut frames = [hops(audio.len()); PATHS.len()];
    frames[5] = (audio.len() / short) as f64 * hops(short + framing.frame_len());
    let passes = best_passes(&mut workloads, LEAST_TIME)?;
    Ok(passes.iter().zip(frames).map(|(pass, frames)| micros(pass) / frames).collect())
}

fn starting(method: Method, rate: u32) -> Result<Vec<f64>> {
    let denoiser = plan(method, rate)?;
    let mut workloads = [
        Workload::new("", vec![()], None, move |(), made| {
            plan(method, rate).map(|new| *made = Some(new))
        }),
        Workload::new("", vec![denoiser.clone()], None, |denoiser, made| {
            *made = Some(denoiser.stream());
            anyhow::Ok(())
        }),
        Workload::new("", vec![()], denoiser.stream(), |(), stream| {
            stream.reset();
            anyhow::Ok(())
        }),
    ];
    Ok(best_passes(&mut workloads, Duration::ZERO)?.iter().map(micros).collect())
}

fn loading() -> Result<Table> {
    let models = [
        SpeechModel::Prior(SpeechModel::general_prior()),
        SpeechModel::Eigenspectrum(SpeechModel::general_eigenspectrum()),
    ];
    let mut workloads = models.map(|model| {
        Workload::new("", vec![model.to_bytes()], model, |bytes, model| {
            SpeechModel::from_bytes(bytes).map(|read| *model = read)
        })
    });
    let mut table = Table::new("Loading a speech model", ["prior", "eigenspectrum"]);
    table.column("µs", best_passes(&mut workloads, LEAST_TIME)?.iter().map(micros));
    Ok(table)
}

fn micros(time: &Duration) -> f64 {
    time.as_secs_f64() * 1e6
}
