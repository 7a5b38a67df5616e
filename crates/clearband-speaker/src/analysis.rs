//! From samples to the frames that both scores are computed on.

pub(crate) mod channel;
mod images;
pub(crate) mod listener;
mod segments;
pub(crate) mod utterance;
