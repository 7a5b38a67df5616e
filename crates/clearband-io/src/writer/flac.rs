//! FLAC, encoded by flac-codec.

use std::fs::File;
use std::io::{self, BufWriter, Seek, Write};

use flac_codec::byteorder::LittleEndian;
use flac_codec::encode::{FlacByteWriter, Options};

use crate::metadata::CHANNEL_MASK;
use crate::spec::usual_mask;
use crate::{Cause, Metadata, Output, SampleFormat, Spec};

const MAX_CHANNELS: usize = 8;
const MAX_RATE: u32 = (1 << 20) - 1;

pub(super) struct Flac {
    encoder: FlacByteWriter<BufWriter<File>, LittleEndian>,
    file: File,
}

impl Flac {
    pub(super) fn start(
        output: &Output<'_>,
        spec: &Spec,
        metadata: &Metadata,
    ) -> Result<Self, Cause> {
        let Spec { sample_rate, channels, format, channel_mask, .. } = *spec;
        if matches!(format, SampleFormat::Float32 | SampleFormat::Float64) {
            return Err(Cause::NotForFlac("floating-point samples".into()));
        }
        // RFC 9639 allows 32 bits, but ffmpeg 5.1 and libsndfile cannot read them.
        if format == SampleFormat::Int32 {
            return Err(Cause::NotForFlac("32-bit samples that common decoders can read".into()));
        }
        if !(1..=MAX_CHANNELS).contains(&channels) || !(1..=MAX_RATE).contains(&sample_rate) {
            return Err(Cause::NotForFlac(format!("{channels} channels at {sample_rate} Hz")));
        }
        // The encoder goes back to state the length and the checksum.
        let file = output.as_file().ok_or(Cause::Unpipeable("FLAC output"))?.try_clone()?;
        let tag = |options: Options, (name, value)| options.tag(name, value);
        let mut options = metadata.tags().fold(Options::default(), tag);
        // Without the tag, FLAC assigns loudspeakers by the number of channels.
        if channels > 2 || ![0, usual_mask(channels)].contains(&channel_mask) {
            options = options.tag(CHANNEL_MASK, format!("{channel_mask:#06x}"));
        }
        let (sink, bits) =
            (BufWriter::with_capacity(1 << 16, file.try_clone()?), 8 * format.bytes());
        let encoder =
            FlacByteWriter::new(sink, options, sample_rate, bits as u32, channels as u8, None);
        Ok(Self { encoder: encoder.map_err(cause)?, file })
    }

    /// Takes interleaved samples as WAV has them.
    pub(super) fn append(&mut self, format: SampleFormat, bytes: &mut [u8]) -> io::Result<()> {
        if format == SampleFormat::Int8 {
            bytes.iter_mut().for_each(|unsigned| *unsigned ^= 0x80);
        }
        self.encoder.write_all(bytes)
    }

    pub(super) fn finish(mut self) -> Result<(), Cause> {
        let has_samples = match self.encoder.finalize() {
            Err(flac_codec::Error::NoSamples) => false,
            outcome => outcome.map(|()| true).map_err(cause)?,
        };
        // The header's last bytes are flushed as the encoder is dropped, where a failure is lost.
        self.file.rewind()?;
        let header = flac_codec::metadata::read_info(io::BufReader::new(&self.file));
        if header.map_err(cause)?.md5.is_some() != has_samples {
            return Err(io::Error::other("the header could not be completed").into());
        }
        Ok(())
    }
}

fn cause(error: flac_codec::Error) -> Cause {
    match error {
        flac_codec::Error::Io(error) => Cause::System(error),
        other => Cause::NotForFlac(format!("this audio ({other})")),
    }
}
