//! A temporary folder to run the command in.

use std::path::PathBuf;
use std::process::{Command, Output};

use clearband::io::{self, Format, Metadata, SampleFormat, Spec, Writer};
use clearband_fixtures::{RATE, mix, speech, white_noise};
use tempfile::TempDir;

pub(crate) struct Sandbox(TempDir);

impl Sandbox {
    pub(crate) fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Writes float WAV, which loses nothing, under any name.
    pub(crate) fn write(&self, name: &str, rate: u32, channels: &[impl AsRef<[f32]>]) {
        let spec = Spec::new(rate, channels.len(), SampleFormat::Float32);
        let output = io::Output::file(self.path(name)).unwrap();
        let mut writer = Writer::new(output, Format::Wav, spec, &Metadata::default()).unwrap();
        writer.write(channels).unwrap();
        writer.finish().unwrap();
    }

    pub(crate) fn read(&self, name: &str) -> Vec<Vec<f32>> {
        io::read(self.path(name)).unwrap().channels
    }

    /// The names in a folder, hidden ones included, sorted.
    pub(crate) fn list(&self, folder: &str) -> Vec<String> {
        let entries = self.path(folder).read_dir().unwrap();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// `line` is the arguments, with spaces between them.
    pub(crate) fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_clearband"));
        command.current_dir(&self.0).args(line.split(' '));
        command
    }

    /// Expects a silent success, and returns standard output.
    pub(crate) fn run(&self, line: &str) -> Vec<u8> {
        let output = self.command(line).output().unwrap();
        assert_eq!(String::from_utf8_lossy(&output.stderr), "");
        assert!(output.status.success());
        output.stdout
    }

    pub(crate) fn fails(&self, line: &str, message: &str) {
        assert_error(&self.command(line).output().unwrap(), message);
    }
}

pub(crate) fn assert_error(output: &Output, message: &str) {
    let errors = String::from_utf8_lossy(&output.stderr);
    assert_eq!(output.status.code(), Some(2), "{errors}");
    assert!(errors.contains(message), "{errors}");
}

/// Four seconds at 5 dB SNR.
pub(crate) fn noisy_speech(seed: u64) -> Vec<f32> {
    let len = 4 * RATE as usize;
    mix(&speech()[..len], &white_noise(len, seed), 5.0)
}
