//! Whole programs on long WAV files, with their reading and writing.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use clearband::denoise::Method;
use clearband::klt::TrainingConfig;
use clearband_fixtures::RATE;
use hound::{SampleFormat, WavReader, WavSpec, WavWriter};

use crate::Table;
use crate::audio::noisy_speech;
use crate::denoisers::in_i16_range;
use crate::eigensolvers::{covariances, klt_stft, nalgebra};

const ROUNDS: usize = 3;

struct Program {
    name: String,
    binary: &'static str,
    /// They come before the input and the output.
    arguments: Vec<&'static str>,
}

pub(super) struct Usage {
    pub(super) cpu_seconds: f64,
    peak_bytes: f64,
}

pub(super) fn tables() -> Result<Vec<Table>> {
    build("clearband-cli")?;
    build("clearband-benches")?;
    let mut programs = vec![Program {
        name: "sonora-ns with hound".into(),
        binary: "sonora-wav",
        arguments: Vec::new(),
    }];
    programs.extend(Method::ALL.iter().map(|method| Program {
        name: format!("clearband denoise, {}", method.name()),
        binary: "clearband",
        arguments: vec!["denoise", "--method", method.name()],
    }));

    let folder = tempfile::tempdir()?;
    let (input, output) = (folder.path().join("noisy.wav"), folder.path().join("clean.wav"));

    let minute = noisy_speech(60, RATE);
    write_wav(&input, &minute, 10)?;
    let mut best = vec![f64::INFINITY; programs.len()];
    let rows = covariances(&noisy_speech(1, RATE), TrainingConfig::default().order)?;
    let (mut decomposition, mut per_matrix) = (nalgebra(&rows), f64::INFINITY);
    for _ in 0..ROUNDS {
        // This is time on the clock, so short passes keep other programs out of it.
        for _ in 0..20 {
            let pass = decomposition.time(rows.len())?;
            per_matrix = per_matrix.min(pass.as_secs_f64() / rows.len() as f64);
        }
        for (program, best) in programs.iter().zip(&mut best) {
            *best = program.run(&input, &output)?.cpu_seconds.min(*best);
        }
    }

    write_wav(&input, &minute, 60)?;
    let on_an_hour = programs.iter().map(|program| program.run(&input, &output));
    let on_an_hour = on_an_hour.collect::<Result<Vec<_>>>()?;

    let title = "The command line, on 16-bit mono WAV at 16 kHz";
    let mut table = Table::new(title, programs.iter().map(|program| &program.name));
    table.column("CPU ms for 10 minutes", best.iter().map(|seconds| seconds * 1e3));
    table.column("× the speed of sonora-ns", best.iter().map(|seconds| best[0] / seconds));
    table.column("CPU ms for an hour", on_an_hour.iter().map(|usage| usage.cpu_seconds * 1e3));
    table.column("peak MB on an hour", on_an_hour.iter().map(|usage| usage.peak_bytes / 1e6));
    let klt = programs.iter().position(|program| program.arguments.contains(&Method::Klt.name()));
    Ok(vec![table, beside_nalgebra(best[klt.context("klt is a method")?], per_matrix)?])
}

/// Takes the seconds of `klt` for ten minutes, and of nalgebra for one matrix.
fn beside_nalgebra(klt: f64, nalgebra: f64) -> Result<Table> {
    let frames = 600 * RATE as usize / klt_stft()?.framing().hop_len();
    let times = [klt / frames as f64, nalgebra];
    let title = "The command line's klt, beside the decomposition alone";
    let mut table = Table::new(title, ["clearband denoise, klt", "nalgebra"]);
    table.column("µs per frame", times.iter().map(|seconds| seconds * 1e6));
    table.column("× the speed of nalgebra", times.iter().map(|seconds| nalgebra / seconds));
    Ok(table)
}

impl Program {
    fn run(&self, input: &Path, output: &Path) -> Result<Usage> {
        let mut arguments: Vec<_> = self.arguments.iter().map(PathBuf::from).collect();
        arguments.extend([input.into(), output.into()]);
        let usage = usage(&built(self.binary)?, &arguments).with_context(|| self.name.clone())?;
        let (given, written) = (WavReader::open(input)?.len(), WavReader::open(output)?.len());
        ensure!(written == given, "{} wrote {written} samples of {given}", self.name);
        fs::remove_file(output)?;
        Ok(usage)
    }
}

pub(super) fn usage(program: &Path, arguments: &[PathBuf]) -> Result<Usage> {
    let run = Command::new(built("resource-usage")?).arg(program).args(arguments).output()?;
    ensure!(run.status.success(), "{}", String::from_utf8_lossy(&run.stderr));
    let report = String::from_utf8(run.stdout)?;
    let (seconds, bytes) = report.trim().split_once(' ').context("expected two figures")?;
    Ok(Usage { cpu_seconds: seconds.parse()?, peak_bytes: bytes.parse()? })
}

pub(super) fn build(package: &str) -> Result<()> {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["build", "--release", "--quiet", "--package", package]);
    ensure!(cargo.status()?.success(), "could not build {package}");
    Ok(())
}

/// Cargo puts the workspace's programs side by side.
pub(super) fn built(binary: &str) -> Result<PathBuf> {
    Ok(env::current_exe()?.with_file_name(binary))
}

/// Writes `samples`, this many `times` over, as 16-bit WAV.
pub(super) fn write_wav(path: &Path, samples: &[f32], times: usize) -> Result<()> {
    let sample_format = SampleFormat::Int;
    let spec = WavSpec { channels: 1, sample_rate: RATE, bits_per_sample: 16, sample_format };
    let mut writer = WavWriter::create(path, spec)?;
    for &sample in in_i16_range(samples).iter().cycle().take(times * samples.len()) {
        writer.write_sample(sample as i16)?;
    }
    Ok(writer.finalize()?)
}
