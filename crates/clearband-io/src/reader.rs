//! Reading audio block by block.
//!
//! The first bytes choose a [`Source`]: `wav`, `ogg`, or `container` for all that symphonia takes
//! apart. The reader trims what the source gives to its [`Length`], and deals with damage.

mod container;
mod decoder;
mod extent;
mod input;
mod layout;
mod length;
mod ogg;
mod opus;
mod pcm;
mod timeline;
mod vorbis;
mod wav;

use std::fmt;
use std::io::Read;
use std::ops::Range;
use std::path::{Path, PathBuf};

use self::input::Input;
use self::length::Length;
use crate::error::InFile;
use crate::{Audio, Cause, Metadata, Result, Spec};

/// A block of a file has about this many samples in all: few calls, yet it stays in the cache.
const BLOCK_SAMPLES: usize = 32_768;
/// A damaged header can claim tens of thousands, each of which costs the caller memory.
const MAX_CHANNELS: usize = 64;
/// The most silence that may be inserted for damage and gaps, over all channels: 87 s of stereo at
/// 48 kHz. A few bytes can claim a gap of years.
const MAX_CONCEALED_SAMPLES: u64 = 1 << 23;

/// One kind of file, as a run of samples.
trait Source: Send + Sync {
    /// Appends the next samples, which may be none, to each channel of `block`.
    fn read(&mut self, block: &mut [Vec<f32>]) -> Result<Step, Cause>;
}

enum Step {
    /// The samples that were appended follow `lost` samples that damage has destroyed.
    Audio { lost: u64 },
    /// The timestamps skip `sample_count` samples before the appended sample at `index` of the block.
    Gap { index: usize, sample_count: u64 },
    /// Nothing is left; `abruptly` if the bytes ran out before the format's own end.
    End { abruptly: bool },
}

struct Opened<'a> {
    source: Box<dyn Source + 'a>,
    spec: Spec,
    length: Length,
    metadata: Metadata,
}

/// Reads up to 64 channels block by block. Audio that is cut short is an error, and so is damage,
/// unless it is [concealed](Self::conceal_damage). A gap in the timestamps is read as silence, as is
/// the time by which the audio starts later than its video.
///
/// ```no_run
/// use clearband_io::{Reader, Writer};
///
/// let mut reader = Reader::open("in.opus")?;
/// let mut writer = Writer::create("out.flac", reader.spec())?;
/// while let Some(channels) = reader.next_block()? {
///     writer.write(channels)?;
/// }
/// writer.finish()?;
/// # Ok::<(), clearband_io::Error>(())
/// ```
pub struct Reader<'a> {
    path: PathBuf,
    file: Opened<'a>,
    report_damage: Option<Box<dyn FnMut(Range<u64>) + Send + Sync + 'a>>,
    /// Samples a channel so far, the encoder's delay included.
    decoded: u64,
    concealed: u64,
    /// All inserted silence: `concealed`, gaps and a late start.
    silence_len: u64,
    /// The silence for a late start, until the first block takes it.
    pending_silence_len: u64,
    ended: bool,
    block_len: usize,
    block: Vec<Vec<f32>>,
}

impl<'a> Reader<'a> {
    /// Opens a file, at its default audio track.
    ///
    /// # Errors
    ///
    /// If the file cannot be opened, is not audio that can be decoded, has a damaged header or more
    /// than 64 channels, or is a WAV file with less audio than it states.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        Self::new(Input::open(path).in_file(path)?, path).in_file(path)
    }

    /// Reads from a stream, such as a pipe, which errors will call `name`.
    ///
    /// # Errors
    ///
    /// As [`open`](Self::open), and with [`Cause::Unpipeable`] if the format cannot be read in one
    /// pass.
    pub fn from_stream(
        stream: impl Read + Send + Sync + 'a,
        name: impl AsRef<Path>,
    ) -> Result<Self> {
        Self::new(Input::Stream(Box::new(stream)), name.as_ref()).in_file(name.as_ref())
    }

    fn new(input: Input<'a>, path: &Path) -> Result<Self, Cause> {
        // A stream may be live, so its packets are handed on as they come.
        let block_samples = if matches!(input, Input::File(_)) { BLOCK_SAMPLES } else { 1 };
        let (opening, input) = input.peek()?;
        let file = match opening[..] {
            [] => return Err(Cause::Unsupported("the file is empty".into())),
            _ if wav::starts(&opening) => wav::open(input)?,
            [b'O', b'g', b'g', b'S', ..] => ogg::open(input)?,
            _ => container::open(input, &opening)?,
        };
        let Spec { channels, sample_rate, .. } = file.spec;
        if !(1..=MAX_CHANNELS).contains(&channels) {
            let reason = format!("{channels} channels, where the most is {MAX_CHANNELS}");
            return Err(Cause::Unsupported(reason));
        }
        if sample_rate == 0 {
            return Err(Cause::Damaged("its sample rate is 0".into()));
        }
        let start = file.length.start;
        if start > MAX_CONCEALED_SAMPLES / channels as u64 {
            let end_seconds = start as f64 / f64::from(sample_rate);
            return Err(Cause::GapTooLong { start_seconds: 0.0, end_seconds });
        }
        Ok(Self {
            path: path.to_owned(),
            file,
            silence_len: start,
            pending_silence_len: start,
            report_damage: None,
            decoded: 0,
            concealed: 0,
            ended: false,
            block_len: block_samples.div_ceil(channels),
            block: vec![Vec::new(); channels],
        })
    }

    /// Makes damaged packets in the middle of the audio read as silence of the same length.
    /// `report` is given the sample range of each, and of each gap in the timestamps.
    ///
    /// Damage is still an error if it reaches the end, takes most of the audio, or passes 2²³
    /// samples over all channels.
    #[must_use]
    pub fn conceal_damage(mut self, report: impl FnMut(Range<u64>) + Send + Sync + 'a) -> Self {
        self.report_damage = Some(Box::new(report));
        self
    }

    /// The rate, channels and sample format, and the length if the header has it.
    #[must_use]
    pub fn spec(&self) -> Spec {
        self.file.spec
    }

    /// The tags and broadcast chunks. Of a stream, only those that precede the audio.
    #[must_use]
    pub fn metadata(&self) -> &Metadata {
        &self.file.metadata
    }

    /// The next samples of each channel, with full scale at 1.0, or `None` at the end.
    ///
    /// # Errors
    ///
    /// If reading fails, or the audio is damaged, is cut short, or changes its rate or channels.
    pub fn next_block(&mut self) -> Result<Option<&[Vec<f32>]>> {
        self.fill(self.block_len)?;
        Ok((!self.block[0].is_empty()).then_some(&self.block))
    }

    /// All the audio that is left.
    ///
    /// # Errors
    ///
    /// As [`next_block`](Self::next_block).
    pub fn read_to_end(mut self) -> Result<Audio> {
        self.fill(usize::MAX)?;
        Ok(Audio { sample_rate: self.file.spec.sample_rate, channels: self.block })
    }

    fn fill(&mut self, len: usize) -> Result<()> {
        let silence_len = std::mem::take(&mut self.pending_silence_len) as usize;
        for channel in &mut self.block {
            channel.clear();
            channel.resize(silence_len, 0.0);
        }
        while !self.ended && self.block[0].len() < len {
            self.advance().in_file(&self.path)?;
        }
        Ok(())
    }

    fn advance(&mut self) -> Result<(), Cause> {
        let start = self.block[0].len();
        match self.file.source.read(&mut self.block)? {
            Step::Audio { lost: 0 } => {}
            Step::Audio { lost } => {
                self.insert_silence(start, start, lost, true)?;
                self.concealed += lost;
            }
            Step::Gap { index, sample_count } => {
                self.insert_silence(start, index, sample_count, false)?;
            }
            Step::End { abruptly } => return self.end(abruptly),
        }
        self.trim(start);
        Ok(())
    }

    /// Inserts silence at `index` of the block, whose samples from `start` on are not yet counted.
    fn insert_silence(
        &mut self,
        start: usize,
        index: usize,
        sample_count: u64,
        is_damage: bool,
    ) -> Result<(), Cause> {
        let (length, position) = (self.file.length, self.decoded + (index - start) as u64);
        let range = [position, position.saturating_add(sample_count)]
            .map(|sample| sample.saturating_sub(length.delay).saturating_add(length.start));
        let [start_seconds, end_seconds] =
            range.map(|sample| sample as f64 / f64::from(self.file.spec.sample_rate));
        self.silence_len = self.silence_len.saturating_add(sample_count);
        let exceeds_limit = self.silence_len > MAX_CONCEALED_SAMPLES / self.block.len() as u64;
        if is_damage && (exceeds_limit || self.report_damage.is_none()) {
            let reason = format!("nothing is left from {start_seconds:.3} to {end_seconds:.3} s");
            return Err(Cause::Damaged(reason));
        } else if exceeds_limit {
            return Err(Cause::GapTooLong { start_seconds, end_seconds });
        }
        if let Some(report) = &mut self.report_damage {
            report(range[0]..range[1]);
        }
        for channel in &mut self.block {
            channel.splice(index..index, std::iter::repeat_n(0.0, sample_count as usize));
        }
        Ok(())
    }

    /// Drops the encoder's delay and padding from what the block has gained since `start`.
    fn trim(&mut self, start: usize) {
        let (position, added) = (self.decoded, (self.block[0].len() - start) as u64);
        self.decoded += added;
        let index = |sample: u64| start + sample.saturating_sub(position).min(added) as usize;
        for channel in &mut self.block {
            for surplus in self.file.length.surplus() {
                channel.drain(index(surplus.start)..index(surplus.end));
            }
        }
    }

    fn end(&mut self, abruptly: bool) -> Result<(), Cause> {
        self.ended = true;
        // Any long file has bytes that pass for a packet of MP3.
        if self.concealed > self.decoded / 2 {
            return Err(Cause::Damaged("most of it cannot be decoded".into()));
        }
        self.file.length.check_end(self.decoded, abruptly)
    }
}

impl fmt::Debug for Reader<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Reader").field("path", &self.path).field("spec", &self.spec()).finish()
    }
}
