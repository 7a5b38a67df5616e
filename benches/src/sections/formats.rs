//! Reading and writing each format, beside ffmpeg.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use clearband_fixtures::RATE;

use super::command_line::{build, built, usage, write_wav};
use crate::Table;
use crate::audio::noisy_speech;

const ROUNDS: usize = 5;
const MINUTES: usize = 5;

/// A row's name, its input, ffmpeg's options for making that, and its output.
const CASES: [(&str, &str, &str, &str); 9] = [
    ("WAV, 16-bit mono at 16 kHz", "mono.wav", "", "out.wav"),
    ("WAV, 24-bit stereo at 48 kHz", "deep.wav", "-ar 48000 -ac 2 -c:a pcm_s24le", "out.wav"),
    ("FLAC, 16 kHz", "in.flac", "", "out.wav"),
    ("MP3, 44.1 kHz", "in.mp3", "-ar 44100 -b:a 96k -compression_level 9", "out.wav"),
    ("AAC in M4A, 44.1 kHz", "in.m4a", "-ar 44100 -b:a 96k -aac_coder fast", "out.wav"),
    ("Ogg Vorbis, 44.1 kHz", "in.ogg", "-ar 44100 -c:a libvorbis", "out.wav"),
    (
        "Opus, 16 kbit/s in Ogg",
        "in.opus",
        "-b:a 16k -application voip -compression_level 2",
        "out.wav",
    ),
    ("Opus, 96 kbit/s in WebM", "in.webm", "-ar 48000 -b:a 96k -compression_level 2", "out.wav"),
    ("WAV to FLAC, 16 kHz", "mono.wav", "", "out.flac"),
];

pub(super) fn tables() -> Result<Vec<Table>> {
    build("clearband-benches")?;
    let folder = tempfile::tempdir()?;
    let path = |name: &str| folder.path().join(name);
    write_wav(&path("speech.wav"), &noisy_speech(60, RATE), MINUTES)?;
    write_wav(&path("empty.wav"), &[0.0], 1)?;

    let mut figures = Vec::new();
    for (_, input, options, output) in CASES {
        let mut encoder = Command::new("ffmpeg");
        encoder.args(ffmpeg_arguments(&path("speech.wav"), options, &path(input)));
        ensure!(encoder.status().context("ffmpeg")?.success(), "ffmpeg could not make {input}");
        let depth = if input == "deep.wav" { "-c:a pcm_s24le" } else { "" };
        let [own, peer, start_up] = best_of([
            (built("transcode")?, vec![path(input), path(output)]),
            ("ffmpeg".into(), ffmpeg_arguments(&path(input), depth, &path(output))),
            ("ffmpeg".into(), ffmpeg_arguments(&path("empty.wav"), "", &path(output))),
        ])?;
        figures.push(vec![own * 1e3, peer * 1e3, peer / own, (peer - start_up) / own]);
    }
    let title = format!("Files of {MINUTES} minutes, copied to WAV; mono unless stated");
    let headings = ["CPU ms", "ffmpeg's", "× the speed of ffmpeg", "without ffmpeg's start-up"];
    let mut tables = vec![Table::of_rows(&title, CASES.map(|case| case.0), &headings, &figures)];
    if let Some(baseline) = env::var_os("CLEARBAND_BASELINE") {
        tables.push(beside_baseline(baseline.into(), folder.path())?);
    }
    Ok(tables)
}

/// The whole command with its cheapest method, so that the files count for most.
fn beside_baseline(baseline: PathBuf, folder: &Path) -> Result<Table> {
    build("clearband-cli")?;
    let cases = &CASES[..2];
    let mut figures = Vec::new();
    for (_, input, _, output) in cases {
        let mut arguments = ["denoise", "--method", "subtraction"].map(PathBuf::from).to_vec();
        arguments.extend([folder.join(input), folder.join(output)]);
        let [own, other] =
            best_of([(built("clearband")?, arguments.clone()), (baseline.clone(), arguments)])?;
        figures.push(vec![own * 1e3, other * 1e3, other / own]);
    }
    let title = "clearband denoise, subtraction, beside another build";
    let headings = ["CPU ms", "the baseline's", "× the speed of the baseline"];
    Ok(Table::of_rows(title, cases.iter().map(|case| case.0), &headings, &figures))
}

fn ffmpeg_arguments(input: &Path, options: &str, output: &Path) -> Vec<PathBuf> {
    let words = |line: &str| line.split_whitespace().map(PathBuf::from).collect();
    let before = words("-nostdin -v error -y -threads 1 -i");
    [before, vec![input.into()], words(options), vec![output.into()]].concat()
}

/// The least CPU seconds of each program, whose last argument is its output. They take turns.
fn best_of<const N: usize>(programs: [(PathBuf, Vec<PathBuf>); N]) -> Result<[f64; N]> {
    let mut best = [f64::INFINITY; N];
    for _ in 0..ROUNDS {
        for ((program, arguments), best) in programs.iter().zip(&mut best) {
            *best = usage(program, arguments)?.cpu_seconds.min(*best);
            fs::remove_file(arguments.last().context("an output")?)?;
        }
    }
    Ok(best)
}
