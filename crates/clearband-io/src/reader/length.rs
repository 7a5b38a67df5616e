//! Which of the decoded samples are the audio, and how its end is known.

use std::ops::Range;

use crate::Cause;

/// What a container says about the length of its audio, in samples a channel.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Length {
    /// How much later than the video the audio starts. Only `End::Marked` counts it.
    pub(super) start: u64,
    /// The encoder's delay, which precedes the audio.
    pub(super) delay: u64,
    pub(super) end: End,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) enum End {
    /// After exactly this many samples. Any more are padding, or were edited out.
    Exact(u64),
    /// Like `Exact`, in a format that has no more.
    Counted(u64),
    /// An MP3 with its encoder's tag: like `Exact`, and then `padding`. More may follow that, as
    /// MP3s are joined by putting one after another.
    Tagged { len: u64, padding: u64 },
    /// The header's number stands for "unknown", but the decoder will stop there.
    Placeholder(u64),
    /// The format marks its own end. Without the mark, at least this many samples will do.
    Marked { enough: u64 },
    /// The audio ends where the bytes do.
    #[default]
    Unknown,
}

impl End {
    /// The mark is needed.
    pub(super) const MARKED: Self = Self::Marked { enough: u64::MAX };
}

impl Length {
    /// The decoded samples that are no part of the audio, the later ones first.
    pub(super) fn surplus(self) -> [Range<u64>; 2] {
        let after = |len| self.delay.saturating_add(len);
        let tail = match self.end {
            End::Exact(len) | End::Counted(len) => after(len)..u64::MAX,
            End::Tagged { len, padding } => after(len)..after(len).saturating_add(padding),
            _ => 0..0,
        };
        [tail, 0..self.delay]
    }

    /// Judges audio that ended after `decoded` samples; `abruptly` if the bytes ran out.
    pub(super) fn check_end(self, decoded: u64, abruptly: bool) -> Result<(), Cause> {
        let found = decoded.saturating_sub(self.delay);
        match self.end {
            End::Exact(len) | End::Counted(len) | End::Tagged { len, .. } if found < len => {
                Err(Cause::Truncated { found })
            }
            End::Counted(len) if found > len => Err(overlong()),
            End::Placeholder(len) if found >= len => {
                Err(Cause::Unsupported("it goes on past the 2 GiB that its header states".into()))
            }
            End::Marked { enough } if abruptly && found + self.start < enough => {
                Err(Cause::Truncated { found })
            }
            _ if found == 0 && decoded > self.delay.min(MAX_DELAY) => {
                Err(Cause::Damaged("all of it is marked as the encoder's delay".into()))
            }
            _ => Ok(()),
        }
    }
}

pub(super) fn overlong() -> Cause {
    Cause::Damaged("it goes on past the size that its header states".into())
}

/// No encoder's is longer. Opus has 16 bits for it.
const MAX_DELAY: u64 = 1 << 16;

/// Whether audio of this stated size is really of unknown size: sox and arecord state
/// about 2 GiB when they write to a pipe. A file of just that size, tags aside, means what it says.
pub(super) fn is_placeholder(stated_bytes: u64, file_bytes: Option<u64>) -> bool {
    (0x7eff_0000..=0x8000_0000).contains(&stated_bytes)
        && file_bytes.is_none_or(|bytes| bytes.abs_diff(stated_bytes) > 1 << 16)
}
