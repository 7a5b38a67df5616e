//! From a speaker and a test to a score, a decision, and error rates.

pub(crate) mod calibration;
pub(crate) mod probe;
pub(crate) mod score;
pub(crate) mod session;
pub(crate) mod trials;
pub(crate) mod verdict;
