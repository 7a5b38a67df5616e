//! Whole files, in one call.

use std::path::Path;

use crate::{Downmixer, Reader, Result, SampleFormat, Spec, Writer};

/// A whole recording.
#[derive(Clone, Debug, PartialEq)]
pub struct Audio {
    /// In Hz.
    pub sample_rate: u32,
    /// The samples of each channel, with full scale at 1.0.
    pub channels: Vec<Vec<f32>>,
}

impl Audio {
    /// The mean of the channels, with any of opposite polarity inverted: see [`Downmixer`].
    #[must_use]
    pub fn mono(&self) -> Vec<f32> {
        Downmixer::default().mix_block(&self.channels)
    }
}

/// Reads a whole file.
///
/// # Errors
///
/// As [`Reader::open`] and [`Reader::read_to_end`].
pub fn read(path: impl AsRef<Path>) -> Result<Audio> {
    Reader::open(path)?.read_to_end()
}

/// Writes one channel in 16 bits: as FLAC if the name ends in `.flac`, and otherwise as WAV.
/// [`Writer`] has other depths and more channels.
///
/// # Errors
///
/// If the file cannot be written, or its header cannot state the rate.
pub fn write(path: impl AsRef<Path>, samples: &[f32], sample_rate: u32) -> Result<()> {
    let spec = Spec::new(sample_rate, 1, SampleFormat::Int16);
    let mut writer = Writer::create(path, Spec { len: Some(samples.len() as u64), ..spec })?;
    writer.write(&[samples])?;
    writer.finish()
}
