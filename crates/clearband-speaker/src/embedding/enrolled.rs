//! What a speaker model keeps of the embedding in one channel.

use clearband_core::model_file::{Error, Reader, Writer};
use clearband_core::{check_range, lanewise};

use super::{DIMENSION, Vector};
use crate::Channel;

/// Past this much speech, new speech gradually replaces the old.
const MAX_SECONDS: f32 = 36_000.0;

/// The mean embedding of a speaker's speech, before whitening.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct EnrolledEmbedding {
    pub(crate) mean: Vector,
    /// The speech behind the mean, which is its weight when more is added.
    pub(crate) speech_seconds: f32,
}

impl EnrolledEmbedding {
    pub(crate) fn combine(mut self, added: &Self) -> Self {
        let total_seconds = self.speech_seconds + added.speech_seconds;
        let fraction = added.speech_seconds / total_seconds;
        lanewise!((added = added.mean) -> (mean = self.mean) { mean = mean.toward(added, fraction) });
        Self { speech_seconds: total_seconds.min(MAX_SECONDS), ..self }
    }

    pub(crate) fn write(&self, file: &mut Writer, channel: Channel) {
        let [mean, seconds] = format_tensor_names(channel);
        file.floats(&mean, &[DIMENSION], &self.mean);
        file.floats(&seconds, &[1], &[self.speech_seconds.min(MAX_SECONDS)]);
    }

    /// A speaker need not have an embedding in a channel.
    pub(crate) fn read(file: &Reader<'_>, channel: Channel) -> Result<Option<Self>, Error> {
        let names = format_tensor_names(channel);
        if names.iter().all(|name| file.size(name, 0).is_err()) {
            return Ok(None);
        }
        let mean = file.floats(&names[0], &[DIMENSION])?.as_chunks().0[0];
        let speech_seconds = file.floats(&names[1], &[1])?[0];
        check_range("the seconds of speech in an embedding", speech_seconds, 0.0..=MAX_SECONDS)?;
        Ok(Some(Self { mean, speech_seconds }))
    }
}

fn format_tensor_names(channel: Channel) -> [String; 2] {
    ["embedding", "embedding_seconds"].map(|part| format!("{}.{part}", channel.name()))
}
