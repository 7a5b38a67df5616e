//! Whether some audio makes some frames slow. A callback has to allow for the slowest.

use std::time::Duration;

use anyhow::Result;
use clearband::denoise::Method;
use clearband_fixtures::{RATE, white_noise};

use crate::audio::noisy_speech;
use crate::denoisers::{frame_tier, sonora};
use crate::{Table, Workload};

const SECONDS: usize = 60;
const RUNS: usize = 7;

struct Spread {
    name: String,
    median_micros: f64,
    slow_micros: f64,
}

pub(super) fn tables() -> Result<Vec<Table>> {
    let speech = noisy_speech(SECONDS, RATE);
    let noise = white_noise(speech.len(), 1).iter().map(|sample| 0.1 * sample).collect();
    // Averages that decay from a sound into digital silence are where denormals arise.
    let (mut ending, silence) = (speech.clone(), vec![0.0; speech.len()]);
    ending[RATE as usize..].fill(0.0);

    let mut spreads = Vec::new();
    for (signal, audio) in [
        ("speech", speech),
        ("noise", noise),
        ("silence", silence),
        ("1 s of speech, then silence", ending),
    ] {
        for &method in Method::ALL {
            spreads.push(spread(signal, || frame_tier(method, &audio, RATE))?);
        }
        spreads.push(spread(signal, || Ok(sonora(&audio)))?);
    }

    let rows = || spreads.iter();
    let mut table = Table::new("The slowest frames at 16 kHz", rows().map(|row| &row.name));
    table.column("median, µs", rows().map(|row| row.median_micros));
    table.column("99.9th percentile, µs", rows().map(|row| row.slow_micros));
    table.column("× the median", rows().map(|row| row.slow_micros / row.median_micros));
    Ok(vec![table])
}

/// Each frame keeps its best time from fresh runs: an interrupt strikes a different frame each
/// time, while slow audio slows the same one.
fn spread(signal: &str, fresh: impl Fn() -> Result<Workload>) -> Result<Spread> {
    let Workload { name, calls_per_pass: frames, .. } = fresh()?;
    let mut best = vec![Duration::MAX; frames];
    for _ in 0..RUNS {
        let mut workload = fresh()?;
        for best in &mut best {
            *best = workload.time(1)?.min(*best);
        }
    }
    best.sort();
    let micros = |rank: usize| best[rank].as_secs_f64() * 1e6;
    Ok(Spread {
        name: format!("{signal}: {name}"),
        median_micros: micros(frames / 2),
        slow_micros: micros(frames * 999 / 1000),
    })
}
