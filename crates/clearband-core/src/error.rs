//! The error of all the crates, and the checks that raise it.

use std::ops::RangeInclusive;

/// The result of a stage.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed. Making one never allocates.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A value is NaN or outside its range.
    #[error("{name} must be {}, but is {}", Span(*min, *max), Short(*received))]
    OutOfRange {
        /// What the value is.
        name: &'static str,
        /// The least value allowed.
        min: f64,
        /// The greatest value allowed.
        max: f64,
        /// The value given.
        received: f64,
    },
    /// A clip that was to give a noise profile has no whole frame of sound.
    #[error("the noise clip is silent, or shorter than {needed_seconds} s")]
    NoNoise {
        /// The length of a frame.
        needed_seconds: f32,
    },
    /// A clip that was to give a noise profile is silence with dither, which says nothing of the noise.
    #[error("the noise clip is dithered silence, and holds no noise")]
    OnlyDither,
    /// A buffer has the wrong length.
    #[error("{name} must hold {expected} values, but holds {received}")]
    Length {
        /// What the buffer is.
        name: &'static str,
        /// The length needed.
        expected: usize,
        /// The length given.
        received: usize,
    },
    /// A Gaussian's covariance matrix has a direction with no variance, or less than none.
    #[error("the covariance of component {component} is not positive definite")]
    NotPositiveDefinite {
        /// Which Gaussian of the mixture, from 0.
        component: usize,
    },
    /// Enrolment or training was given too little speech.
    #[error("found {found_seconds:.1} s of speech, but at least {needed_seconds:.1} s is needed")]
    TooLittleSpeech {
        /// How much of the audio was speech.
        found_seconds: f32,
        /// How much is needed.
        needed_seconds: f32,
    },
    /// A speaker model met a background model other than the one that it was enrolled against.
    #[error("the speaker was enrolled against background model {enrolled:016x}, not {in_use:016x}")]
    WrongBackground {
        /// The identity of the background model at enrolment.
        enrolled: u64,
        /// The identity of the verifier's.
        in_use: u64,
    },
    /// A speaker model met an embedding model other than the one that it was enrolled with.
    #[error("the speaker was enrolled with embedding model {enrolled:016x}, not {in_use:016x}")]
    WrongEmbedding {
        /// The identity of the embedding model at enrolment.
        enrolled: u64,
        /// The identity of the verifier's.
        in_use: u64,
    },
    /// Speech that was to be added to a speaker does not verify as theirs.
    #[error(
        "the speech does not verify as this speaker's: score {score:.2}, threshold {threshold:.2}"
    )]
    WrongSpeaker {
        /// The score of all of the speech, or of the first part of it that is unlike the speaker.
        score: f32,
        /// The score that it needed.
        threshold: f32,
    },
    /// Two things that do not go together.
    #[error("{what} is not supported")]
    Unsupported {
        /// What was asked for.
        what: &'static str,
    },
}

/// Prints a range, leaving out an upper end that only the type sets.
struct Span(f64, f64);

impl std::fmt::Display for Span {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (min, max) = (Short(self.0), Short(self.1));
        if self.0 == self.1 {
            write!(out, "{min}")
        } else if [u32::MAX.into(), usize::MAX as f64, f64::INFINITY].contains(&self.1) {
            write!(out, "at least {min}")
        } else {
            write!(out, "from {min} to {max}")
        }
    }
}

/// Prints a number as its user wrote it: 0.1, and not the 0.10000000149 of a widened `f32`.
struct Short(f64);

impl std::fmt::Display for Short {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.0 {
            whole if whole.fract() == 0.0 && whole.abs() < 1e15 => write!(out, "{whole}"),
            other => write!(out, "{:?}", other as f32),
        }
    }
}

/// Checks that `value` lies in `range`. NaN lies in none.
///
/// # Errors
/// [`Error::OutOfRange`] if it does not.
pub fn check_range<T: Number>(
    name: &'static str,
    value: T,
    range: RangeInclusive<T>,
) -> Result<()> {
    if range.contains(&value) {
        return Ok(());
    }
    let [min, max, received] = [*range.start(), *range.end(), value].map(T::widen);
    Err(Error::OutOfRange { name, min, max, received })
}

/// Checks that all `values` lie in `range`.
///
/// # Errors
/// [`Error::OutOfRange`] for the first that does not.
pub fn check_all(name: &'static str, values: &[f32], range: RangeInclusive<f32>) -> Result<()> {
    // Without an early exit, the usual case is one pass of vector code.
    let (min, max) = (*range.start(), *range.end());
    if values.iter().fold(true, |all, &value| all & (value >= min) & (value <= max)) {
        return Ok(());
    }
    values.iter().try_for_each(|&value| check_range(name, value, min..=max))
}

/// Checks that `buffer` holds `expected` values.
///
/// # Errors
/// [`Error::Length`] if it does not.
#[inline]
pub fn check_len<T>(name: &'static str, buffer: &[T], expected: usize) -> Result<()> {
    match buffer.len() {
        received if received == expected => Ok(()),
        received => Err(Error::Length { name, expected, received }),
    }
}

/// Checks that there is enough speech.
///
/// # Errors
/// [`Error::TooLittleSpeech`] if `found_seconds` is under `needed_seconds`.
pub fn check_speech(found_seconds: f32, needed_seconds: f32) -> Result<()> {
    if found_seconds < needed_seconds {
        return Err(Error::TooLittleSpeech { found_seconds, needed_seconds });
    }
    Ok(())
}

/// The types that settings have.
pub trait Number: Copy + PartialOrd {
    fn widen(self) -> f64;
}

macro_rules! numbers {
    ($($number:ty),*) => {$(
        impl Number for $number {
            fn widen(self) -> f64 {
                self as f64
            }
        }
    )*};
}
numbers!(f32, f64, u32, usize);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn messages_hold_the_values_as_they_were_written() {
        let error = check_range("beta", 1.1_f32, 1e-12..=1.0).unwrap_err();
        assert_eq!(error.to_string(), "beta must be from 1e-12 to 1, but is 1.1");
        let error = check_len("power", &[0.0; 3], 257).unwrap_err();
        assert_eq!(error.to_string(), "power must hold 257 values, but holds 3");
    }

    #[test]
    fn nan_is_in_no_range() {
        assert!(check_range("limit", f32::NAN, f32::NEG_INFINITY..=f32::INFINITY).is_err());
    }
}
