#![doc = include_str!("../README.md")]

mod audio;
mod downmix;
mod error;
mod files;
mod metadata;
mod output;
mod reader;
mod resample;
mod spec;
mod writer;

pub use audio::{Audio, read, write};
pub use downmix::Downmixer;
pub use error::{Cause, Error, Result};
pub use files::{audio_files, has_audio_extension};
pub use metadata::Metadata;
pub use output::{Output, write_atomically};
pub use reader::Reader;
pub use resample::resample;
pub use spec::{SampleFormat, Spec};
pub use writer::{Format, Writer};
