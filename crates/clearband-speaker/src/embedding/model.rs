//! A trained embedding, and its file.

use std::fmt;
use std::sync::{Arc, LazyLock};

use clearband_core::model_file::{self, Kind, Reader, Writer};
use clearband_core::simd::Aligned;
use clearband_core::{Result, lanewise};
use clearband_nn::{read_parameters, write_parameters};

use super::features::{FRONT_END, MelFrame, normalize_frames};
use super::network::{STEM_FRAME_COUNT, list_tensors, run_inference};
use super::{DIMENSION, Vector};
use crate::Channel;
use crate::whitening::Whitening;

const KIND: Kind = Kind { name: "embedding", front_end: FRONT_END, version: 1 };
/// Longer speech is embedded in equal segments of up to this many frames, which bounds the memory: 4 s.
const MAX_SEGMENT_FRAME_COUNT: usize = 256;

/// A network that maps speech to a vector, in which one speaker's clips lie close together. It is
/// immutable, and clones are cheap.
///
/// The default is embedded. This crate's README credits the speech that it was trained on.
#[derive(Clone)]
pub struct EmbeddingModel {
    pub(crate) parameters: Arc<Aligned>,
    /// By channel.
    pub(crate) whitening: Arc<[Whitening<DIMENSION>; 2]>,
    identity: u64,
}

impl Default for EmbeddingModel {
    fn default() -> Self {
        static EMBEDDED: LazyLock<EmbeddingModel> = LazyLock::new(|| {
            EmbeddingModel::from_bytes(include_bytes!("../../models/embedding.safetensors"))
                .expect("the embedded model is valid")
        });
        EMBEDDED.clone()
    }
}

impl EmbeddingModel {
    #[cfg(feature = "train")]
    pub(crate) fn new(parameters: Aligned, whitening: [Whitening<DIMENSION>; 2]) -> Self {
        let model =
            Self { parameters: parameters.into(), whitening: whitening.into(), identity: 0 };
        Self { identity: model.build_writer().checksum(), ..model }
    }

    /// The mean embedding of the segments of some band energies, unless there are too few frames.
    pub(crate) fn embed_frames(&self, frames: &[MelFrame], channel: Channel) -> Option<Vector> {
        let segment_count = frames.len().div_ceil(MAX_SEGMENT_FRAME_COUNT);
        (frames.len() >= STEM_FRAME_COUNT).then(|| {
            let mut mean = [0.0; DIMENSION];
            for index in 0..segment_count {
                let [start, end] = [index, index + 1].map(|index| {
                    (index as u64 * frames.len() as u64 / segment_count as u64) as usize
                });
                let mut features = frames[start..end].to_vec();
                normalize_frames(&mut features, channel);
                let embedding = run_inference(&self.parameters, &features);
                lanewise!((embedding) -> (mean) { mean += embedding / segment_count as f32 });
            }
            mean
        })
    }

    /// The unit vector whose dot product with another is the embedding's raw score.
    pub(crate) fn whiten(&self, embedding: &Vector, channel: Channel) -> Vector {
        self.whitening[channel as usize].whiten(embedding)
    }

    /// The checksum by which speaker models name this embedding.
    #[must_use]
    pub fn identity(&self) -> u64 {
        self.identity
    }

    /// The model as a [file](clearband_core::model_file).
    #[must_use]
    pub fn to_bytes(&self) -> Vec<u8> {
        self.build_writer().finish(&KIND, &[])
    }

    /// Reads what [`to_bytes`](Self::to_bytes) wrote.
    ///
    /// # Errors
    /// If `bytes` are not a complete and valid embedding model.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, model_file::Error> {
        let file = Reader::open(bytes, &KIND)?;
        let [wideband, telephone] =
            Channel::ALL.map(|channel| Whitening::read(&file, channel.name()));
        Ok(Self {
            parameters: read_parameters(&file, &list_tensors())?.into(),
            whitening: [wideband?, telephone?].into(),
            identity: file.identity("checksum")?,
        })
    }

    fn build_writer(&self) -> Writer {
        let mut file = Writer::default();
        write_parameters(&mut file, &list_tensors(), &self.parameters);
        for channel in Channel::ALL {
            self.whitening[channel as usize].write(&mut file, channel.name());
        }
        file
    }
}

impl PartialEq for EmbeddingModel {
    fn eq(&self, other: &Self) -> bool {
        self.identity == other.identity
    }
}

impl fmt::Debug for EmbeddingModel {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "EmbeddingModel({:016x})", self.identity)
    }
}
