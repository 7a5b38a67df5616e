//! Writing WAV and FLAC block by block.

mod flac;
mod pcm;
mod wav;

use std::fmt;
use std::io::Write;
use std::path::Path;

use self::flac::Flac;
use self::wav::Wav;
use crate::error::InFile;
use crate::{Cause, Metadata, Output, Result, Spec};

/// A file format that can be written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// WAV. A file becomes RF64 if it passes 4 GiB.
    #[default]
    Wav,
    /// FLAC, which holds up to 8 channels of 8 to 24-bit integers, and cannot be written to a stream.
    Flac,
}

impl Format {
    /// The format that a file's extension names, in any letter case.
    pub fn of(path: impl AsRef<Path>) -> Option<Self> {
        match path.as_ref().extension()?.to_ascii_lowercase().to_str()? {
            "wav" | "wave" => Some(Self::Wav),
            "flac" => Some(Self::Flac),
            _ => None,
        }
    }

    /// The usual extension, without its dot.
    #[must_use]
    pub fn extension(self) -> &'static str {
        match self {
            Self::Wav => "wav",
            Self::Flac => "flac",
        }
    }
}

/// Writes audio block by block. WAV is not buffered, so blocks should not be tiny.
///
/// ```no_run
/// use clearband_io::{Format, Output, Reader, Writer};
///
/// // Keeps the tags and the time code.
/// let mut reader = Reader::open("take-1.wav")?;
/// let output = Output::file("take-1.flac")?;
/// let mut writer = Writer::new(output, Format::Flac, reader.spec(), reader.metadata())?;
/// while let Some(channels) = reader.next_block()? {
///     writer.write(channels)?;
/// }
/// writer.finish()?;
/// # Ok::<(), clearband_io::Error>(())
/// ```
pub struct Writer<'a> {
    encoder: Encoder,
    output: Output<'a>,
    spec: Spec,
    written: u64,
    bytes: Vec<u8>,
}

enum Encoder {
    Wav(Wav),
    Flac(Box<Flac>),
}

impl<'a> Writer<'a> {
    /// Starts an [`Output::file`] without tags: FLAC if the name ends in `.flac`, and otherwise WAV.
    ///
    /// # Errors
    ///
    /// As [`Output::file`] and [`new`](Self::new).
    pub fn create(path: impl AsRef<Path>, spec: Spec) -> Result<Self> {
        let format = Format::of(&path).unwrap_or_default();
        Self::new(Output::file(path)?, format, spec, &Metadata::default())
    }

    /// Starts a stream of WAV without tags, which errors will call `name`.
    ///
    /// # Errors
    ///
    /// As [`new`](Self::new).
    pub fn to_stream(
        stream: impl Write + Send + 'a,
        name: impl AsRef<Path>,
        spec: Spec,
    ) -> Result<Self> {
        Self::new(Output::stream(stream, name), Format::Wav, spec, &Metadata::default())
    }

    /// Starts audio of any length, with as much of the `metadata` as the format holds. A stream's
    /// header has the length if `spec` does and it is under 4 GiB, and otherwise says "unknown".
    ///
    /// # Errors
    ///
    /// If the format cannot hold audio of this `spec` without loss, FLAC is to go to a stream, or
    /// the header cannot be written.
    pub fn new(
        mut output: Output<'a>,
        format: Format,
        spec: Spec,
        metadata: &Metadata,
    ) -> Result<Self> {
        let encoder = match format {
            Format::Wav => Wav::start(&mut output, &spec, metadata).map(Encoder::Wav),
            Format::Flac => Flac::start(&output, &spec, metadata).map(Box::new).map(Encoder::Flac),
        };
        let encoder = encoder.in_file(output.name())?;
        Ok(Self { encoder, output, spec, written: 0, bytes: Vec::new() })
    }

    /// Appends a block: one slice for each channel, all of one length.
    ///
    /// # Errors
    ///
    /// If the block has another shape, or the system refuses the bytes.
    pub fn write(&mut self, channels: &[impl AsRef<[f32]>]) -> Result<()> {
        self.append(channels).in_file(self.output.name())
    }

    fn append(&mut self, channels: &[impl AsRef<[f32]>]) -> Result<(), Cause> {
        check_count("channels", self.spec.channels as u64, channels.len() as u64)?;
        let len = channels[0].as_ref().len();
        for channel in channels {
            check_count("samples in every channel", len as u64, channel.as_ref().len() as u64)?;
        }
        self.bytes.resize(len * self.spec.stride(), 0);
        pcm::encode(self.spec.format, channels, &mut self.bytes);
        match &mut self.encoder {
            Encoder::Wav(_) => self.output.send(&self.bytes)?,
            Encoder::Flac(flac) => flac.append(self.spec.format, &mut self.bytes)?,
        }
        self.written += len as u64;
        Ok(())
    }

    /// Completes the audio, and puts a file in its place.
    ///
    /// # Errors
    ///
    /// If a stream got another length than its `spec` has, or the system refuses the last bytes or
    /// the renaming.
    pub fn finish(self) -> Result<()> {
        let Self { encoder, mut output, spec, written, .. } = self;
        if let (None, Some(len)) = (output.as_file(), spec.len) {
            check_count("samples a channel", len, written).in_file(output.name())?;
        }
        let outcome = match encoder {
            Encoder::Wav(wav) => wav.finish(&mut output, written),
            Encoder::Flac(flac) => flac.finish(),
        };
        outcome.in_file(output.name())?;
        output.finish()
    }
}

fn check_count(what: &'static str, expected: u64, received: u64) -> Result<(), Cause> {
    if expected == received { Ok(()) } else { Err(Cause::Mismatch { what, expected, received }) }
}

impl fmt::Debug for Writer<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let path = self.output.name();
        f.debug_struct("Writer").field("path", &path).field("spec", &self.spec).finish()
    }
}
