//! The systems of Drygajlo and El-Maliki, *Spectral subtraction and missing feature modeling for
//! speaker verification*, for telephone speech.
//!
//! They are here to be studied and compared. The crate's default verifier makes fewer errors, and
//! it tells speech from noise alone, which these do not.
//!
//! ```
//! use clearband_speaker::paper::{System, Verifier};
//! # type Clips = Vec<Vec<f32>>;
//! # fn check(many_voices: Clips, speech: Clips, call: &[f32]) -> clearband_core::Result<()> {
//!
//! let verifier = Verifier::train(System::C, &many_voices, 16_000)?;
//! let alice = verifier.enroll(&speech, 16_000)?;
//! let score = verifier.probe(call, 16_000)?.score(&alice)?;
//! # Ok(()) }
//! ```
//!
//! Each [`System`] is a preset of a [`Design`], which takes any detector of missing features.
//! [`Design::on_learnt_mask`] is system F, whose detector is the denoiser's network.

mod design;
mod detectors;
mod observation;
mod pauses;
mod probe;
mod spectrogram;
mod system;
mod verifier;

pub use design::{Design, Missing};
pub use probe::Probe;
pub use system::System;
pub use verifier::{Speaker, Verifier};
