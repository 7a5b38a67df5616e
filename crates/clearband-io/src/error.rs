//! What can go wrong with a file.

use std::path::{Path, PathBuf};

/// The result of reading or writing a file.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A file that could not be read or written, and why.
#[derive(Debug, thiserror::Error)]
#[error("{}: {cause}", path.display())]
#[non_exhaustive]
pub struct Error {
    /// The file, or the name that a stream was given.
    pub path: PathBuf,
    /// What went wrong.
    pub cause: Cause,
}

/// Why a file could not be read or written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Cause {
    /// The operating system refused.
    #[error(transparent)]
    System(#[from] std::io::Error),
    /// The file is empty, or is not audio in a known container and codec.
    #[error("not audio in a supported format ({0})")]
    Unsupported(String),
    /// The audio is of a known kind, which this names, but no decoder takes it.
    #[error("there is no decoder for {0}; convert it with `ffmpeg -i FILE out.wav`")]
    Undecodable(String),
    /// The audio is in a pipe, in a format that cannot be read or written in one pass.
    #[error("{0} cannot be piped; give it as a file")]
    Unpipeable(&'static str),
    /// The format is known, but the file breaks its rules.
    #[error("the audio is damaged ({0})")]
    Damaged(String),
    /// There is less audio than the file says that it has.
    #[error("the audio is cut short or damaged: only {found} samples a channel can be read")]
    Truncated {
        /// The samples in each channel that could be read.
        found: u64,
    },
    /// A gap in the timestamps, or a late start, takes the inserted silence past its limit.
    #[error(
        "there is no audio from {start_seconds:.3} to {end_seconds:.3} s, which exceeds the limit on \
         inserted silence; fill it with `ffmpeg -i FILE -af aresample=async=1:first_pts=0 out.wav`"
    )]
    GapTooLong {
        /// Where the gap starts.
        start_seconds: f64,
        /// Where the gap ends.
        end_seconds: f64,
    },
    /// FLAC cannot hold what this names.
    #[error("FLAC cannot hold {0}; write WAV instead")]
    NotForFlac(String),
    /// A WAV header cannot describe this audio.
    #[error("WAV cannot hold {channels} channels at {sample_rate} Hz")]
    Unwritable {
        /// The number of channels asked for.
        channels: usize,
        /// The rate asked for, in Hz.
        sample_rate: u32,
    },
    /// What was written differs from its [`Spec`](crate::Spec), or channels differ in length.
    #[error("expected {expected} {what}, got {received}")]
    Mismatch {
        /// What was counted.
        what: &'static str,
        /// The right count.
        expected: u64,
        /// The count that was given.
        received: u64,
    },
}

/// Adds the file's name to a failure.
pub(crate) trait InFile<T> {
    fn in_file(self, path: &Path) -> Result<T>;
}

impl<T, E: Into<Cause>> InFile<T> for Result<T, E> {
    fn in_file(self, path: &Path) -> Result<T> {
        self.map_err(|cause| Error { path: path.to_owned(), cause: cause.into() })
    }
}
