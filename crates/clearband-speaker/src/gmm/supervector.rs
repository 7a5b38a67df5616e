//! What an enrolment keeps of a voice in one channel.

use clearband_core::model_file::{Error, Reader, Writer};

use crate::analysis::channel::BANDS;

/// A speaker whose file does not say is taken to have been enrolled on this many frames: 20 s.
const USUAL_FRAMES: f32 = 1_250.0;
/// And at this SNR, which errs on the safe side.
const USUAL_SNR_DB: f32 = 25.0;

/// How a voice moves the background's means.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct SpeakerSupervector {
    /// The MAP shift δ of each mean, scaled to a length √(Σ w δᵀ S⁻¹ δ) of 1.
    pub(crate) direction: Vec<f32>,
    /// A file need not have it.
    pub(crate) support: Option<EnrollmentStatistics>,
}

/// What a direction rests on, so that more speech can be added to it.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct EnrollmentStatistics {
    /// The frames that fell to each Gaussian.
    pub(crate) counts: Vec<f32>,
    /// The length of δ before it was scaled.
    pub(crate) length: f32,
    /// Of the speech, against its quietest frames.
    pub(crate) snr_db: f32,
}

impl SpeakerSupervector {
    /// How many frames it was learnt from.
    pub(crate) fn frames(&self) -> f32 {
        self.support.as_ref().map_or(USUAL_FRAMES, |support| support.counts.iter().sum())
    }

    pub(crate) fn snr_db(&self) -> f32 {
        self.support.as_ref().map_or(USUAL_SNR_DB, |support| support.snr_db)
    }

    pub(crate) fn write(&self, file: &mut Writer, channel: &str) {
        file.floats(channel, &[self.direction.len() / BANDS, BANDS], &self.direction);
        if let Some(EnrollmentStatistics { counts, length, snr_db }) = &self.support {
            file.floats(&format!("{channel}.counts"), &[counts.len()], counts);
            file.floats(&format!("{channel}.length"), &[1], &[*length]);
            file.floats(&format!("{channel}.snr_db"), &[1], &[*snr_db]);
        }
    }

    pub(crate) fn read(file: &Reader<'_>, channel: &str) -> Result<Self, Error> {
        let components = file.size(channel, 0)?;
        let direction = file.floats(channel, &[components, BANDS])?;
        let names = ["counts", "length", "snr_db"].map(|part| format!("{channel}.{part}"));
        if names.iter().all(|name| file.size(name, 0).is_err()) {
            return Ok(Self { direction, support: None });
        }
        let counts = file.floats(&names[0], &[components])?;
        let (length, snr_db) = (file.floats(&names[1], &[1])?[0], file.floats(&names[2], &[1])?[0]);
        for &value in counts.iter().chain([&length]) {
            clearband_core::check_range(
                "a speaker's count of frames, or length",
                value,
                0.0..=1e6,
            )?;
        }
        Ok(Self { direction, support: Some(EnrollmentStatistics { counts, length, snr_db }) })
    }
}
