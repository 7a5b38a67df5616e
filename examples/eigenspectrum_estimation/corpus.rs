//! The speech and the noises of the experiment: files, or the bundled ones.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clearband::io;
use clearband_fixtures as fixtures;

pub(crate) const RATE: u32 = fixtures::RATE;
/// The length of the extracts in figures 1 to 3, and so the least that a test or a noise needs.
const EXTRACT_SECONDS: usize = 4;
pub(crate) const EXTRACT_LEN: usize = EXTRACT_SECONDS * RATE as usize;

pub(crate) struct Corpus {
    pub(crate) train: Vec<Vec<f32>>,
    /// The test clips, one after another.
    pub(crate) test: Vec<f32>,
}

pub(crate) struct Noise {
    pub(crate) name: String,
    pub(crate) samples: Vec<f32>,
}

impl Corpus {
    pub(crate) fn read(folder: &Path) -> Result<Self> {
        let clips = |part| -> Result<Vec<_>> {
            io::audio_files([folder.join(part)])?.iter().map(|file| read(file)).collect()
        };
        let test = with_extract(clips("test")?.concat(), &folder.join("test"))?;
        Ok(Self { train: clips("train")?, test })
    }

    pub(crate) fn synthetic() -> Self {
        let (train, test) = fixtures::voices()[0].clips.split_at(7);
        Self { train: train.to_vec(), test: test.concat() }
    }
}

/// White noise, then the `files`, or two more made noises if there are none.
pub(crate) fn noises(files: &[PathBuf], len: usize) -> Result<Vec<Noise>> {
    let noise = |name: &str, samples| Noise { name: name.escape_debug().to_string(), samples };
    let mut noises = vec![noise("white", fixtures::white_noise(len, 1))];
    if files.is_empty() {
        noises.push(noise("pink", fixtures::pink_noise(len, 2)));
        noises.push(noise("rumble", fixtures::rumble(len, 3)));
    }
    for file in files {
        let name = file.file_stem().unwrap_or_default().to_string_lossy();
        noises.push(noise(&name, with_extract(read(file)?, file)?));
    }
    Ok(noises)
}

fn read(file: &Path) -> Result<Vec<f32>> {
    let audio = io::read(file)?;
    io::resample(&audio.mono(), audio.sample_rate, RATE).with_context(|| file.display().to_string())
}

fn with_extract(samples: Vec<f32>, source: &Path) -> Result<Vec<f32>> {
    let source = source.display();
    ensure!(samples.len() >= EXTRACT_LEN, "{source} holds less than {EXTRACT_SECONDS} s of audio");
    let sounds = fixtures::mean_square(&samples[..EXTRACT_LEN]).is_normal();
    ensure!(sounds, "the first {EXTRACT_SECONDS} s of {source} are silent or not finite");
    Ok(samples)
}
