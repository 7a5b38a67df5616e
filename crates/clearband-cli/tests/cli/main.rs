//! The `clearband` binary, run as a user would.

mod denoise;
mod folders;
mod formats;
mod output;
mod plot;
mod sandbox;
mod speakers;
mod speech_models;
