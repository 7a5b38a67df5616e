//! What a second thread gives the command line.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use anyhow::{Result, ensure};

use clearband_fixtures::{RATE, voices};

use super::command_line::{build, built, write_wav};
use crate::Table;
use crate::audio::noisy_speech;

const ROUNDS: usize = 3;
const JOBS: [(&str, &str); 4] = [
    ("denoise 2,000 files of 1 s", "denoise short out"),
    ("train prior on 30 minutes", "train prior speech --output model"),
    (
        "train background on 30 minutes, 20 conditions",
        "train background speech --conditions 20 --output model",
    ),
    ("train eigenspectrum on 30 minutes", "train eigenspectrum speech --output model"),
];

pub(super) fn tables() -> Result<Vec<Table>> {
    build("clearband-cli")?;
    let folder = tempfile::tempdir()?;
    fs::create_dir(folder.path().join("short"))?;
    fs::create_dir(folder.path().join("speech"))?;
    let second = noisy_speech(1, RATE);
    for file in 0..2_000 {
        write_wav(&folder.path().join(format!("short/{file}.wav")), &second, 1)?;
    }
    let readings = voices().iter().flat_map(|voice| voice.clips.chunks(5)).cycle();
    for (file, clips) in readings.take(120).enumerate() {
        write_wav(&folder.path().join(format!("speech/{file}.wav")), &clips.concat(), 1)?;
    }

    let mut rows = Vec::new();
    for (_, line) in JOBS {
        let mut best = [f64::INFINITY; 2];
        for _ in 0..ROUNDS {
            for (threads, best) in (1..).zip(&mut best) {
                *best = seconds(folder.path(), line, threads)?.min(*best);
            }
        }
        rows.push(vec![best[0] * 1e3, best[1] * 1e3, best[0] / best[1]]);
    }
    let headings = ["ms on one thread", "on two", "× the speed"];
    Ok(vec![Table::of_rows(
        "The command line's threads",
        JOBS.map(|(name, _)| name),
        &headings,
        &rows,
    )])
}

fn seconds(folder: &Path, line: &str, threads: usize) -> Result<f64> {
    let mut command = Command::new(built("clearband")?);
    command.current_dir(folder).args(line.split(' ')).env("RAYON_NUM_THREADS", threads.to_string());
    let start = Instant::now();
    let run = command.output()?;
    let seconds = start.elapsed().as_secs_f64();
    ensure!(run.status.success(), "{line}: {}", String::from_utf8_lossy(&run.stderr));
    // Replacing files costs more than making them.
    if folder.join("out").exists() {
        fs::remove_dir_all(folder.join("out"))?;
    }
    Ok(seconds)
}
