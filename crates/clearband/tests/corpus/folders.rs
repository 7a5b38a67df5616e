//! Where the corpus keeps its speech.

use std::path::{Path, PathBuf};

use clearband::io;
use clearband_fixtures::resample;

/// The folders of a speaker's test clips: from the enrolment's recording, and from another.
const RECORDINGS: [&str; 2] = ["same", "other"];

pub(crate) fn corpus() -> PathBuf {
    std::env::var_os("CLEARBAND_CORPUS").expect("CLEARBAND_CORPUS is not set").into()
}

pub(crate) fn speakers() -> Vec<PathBuf> {
    let entries = corpus().join("speakers").read_dir().expect("the corpus has no speakers");
    let mut folders: Vec<PathBuf> = entries.map(|entry| entry.unwrap().path()).collect();
    folders.sort();
    folders
}

pub(crate) fn recordings(speaker: &Path) -> impl Iterator<Item = &'static str> {
    RECORDINGS.into_iter().filter(|name| speaker.join(name).exists())
}

pub(crate) fn read(file: &Path, rate: u32) -> Vec<f32> {
    let audio = io::read(file).unwrap();
    resample(&audio.mono(), audio.sample_rate, rate)
}

pub(crate) fn clips(folder: &Path, rate: u32) -> Vec<Vec<f32>> {
    io::audio_files([folder]).unwrap().iter().map(|file| read(file, rate)).collect()
}
