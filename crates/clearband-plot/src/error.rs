//! Why a picture could not be made.

use std::path::PathBuf;

use plotters::drawing::DrawingAreaErrorKind;

/// The result of drawing.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a picture could not be made.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The file's extension names no format.
    #[error("{}: a picture's name must end in .png or .svg", .0.display())]
    UnknownFormat(PathBuf),
    /// The figure breaks the rule that this states.
    #[error("{0}")]
    Invalid(&'static str),
    /// The drawing or encoding library failed.
    #[error("cannot draw the picture: {0}")]
    Drawing(String),
}

impl<E: std::error::Error + Send + Sync> From<DrawingAreaErrorKind<E>> for Error {
    fn from(error: DrawingAreaErrorKind<E>) -> Self {
        Self::Drawing(error.to_string())
    }
}

impl From<png::EncodingError> for Error {
    fn from(error: png::EncodingError) -> Self {
        Self::Drawing(error.to_string())
    }
}

pub(crate) fn require(holds: bool, rule: &'static str) -> Result<()> {
    holds.then_some(()).ok_or(Error::Invalid(rule))
}
