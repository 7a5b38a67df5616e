//! The trained weights, and their file.

use std::fmt;
use std::sync::{Arc, LazyLock};

use clearband_core::model_file::{self, Kind, Reader, Writer};
use clearband_core::{Framing, Result};
use clearband_frontend::{PresenceConfig, Stft};
use clearband_nn::{read_parameters, write_parameters};

use crate::Detector;
use crate::bands::Triangles;
use crate::features::HOP_SECONDS;
use crate::forward::Layers;
use crate::weights::{TENSORS, Weights};

pub(crate) const FRONT_END: &str =
    "32 ms frames; 256 bins and 32 mel bands, 0-8000 Hz; SNR, harmonics, glide";
const KIND: Kind = Kind { name: Network::KIND, front_end: FRONT_END, version: 1 };

/// The weights of the network. They are immutable, and clones are cheap.
///
/// The default is embedded. It was trained on LibriSpeech (Panayotov, Chen, Povey and Khudanpur,
/// 2015; CC BY 4.0), in generated noise and that of ESC-10 (Piczak, 2015; CC BY 3.0).
#[derive(Clone)]
pub struct Network(pub(crate) Arc<Layers>);

impl Default for Network {
    fn default() -> Self {
        static EMBEDDED: LazyLock<Network> = LazyLock::new(|| {
            Network::from_bytes(include_bytes!("../models/network.safetensors"))
                .expect("the embedded model is sound")
        });
        EMBEDDED.clone()
    }
}

impl Network {
    /// The `kind` in the metadata of its file.
    pub const KIND: &str = "network";
    /// The length of the frames that the network analyses, and the longest latency.
    pub const FRAME_SECONDS: f32 = 2.0 * HOP_SECONDS;
    /// The settings of the noise tracker that the network was trained with.
    pub const TRACKING: PresenceConfig =
        PresenceConfig { speech_snr_db: 16.0, memory_seconds: 0.7 };

    /// The transform that the network was trained on, for a stream that is `latency_seconds` late.
    /// Frames always last 32 ms. A lower latency shortens the hop, and a higher one changes nothing.
    ///
    /// # Errors
    /// If the rate is not from 8 to 192 kHz, or the latency not from 0.008 to 0.128.
    pub fn stft(sample_rate: u32, latency_seconds: f32) -> Result<Stft> {
        let frame_len = Framing::overlapping(sample_rate, Self::FRAME_SECONDS, 2)?.frame_len();
        let hop_len = Framing::overlapping(sample_rate, latency_seconds, 2)?.hop_len();
        Stft::low_delay(Framing::from_samples(sample_rate, frame_len, hop_len.min(frame_len / 2))?)
    }

    /// The state of one stream. Any `framing` works, and that of [`stft`](Self::stft) works best.
    #[must_use]
    pub fn detector(&self, framing: Framing) -> Detector {
        Detector::new(self.0.clone(), framing)
    }

    /// The network as a [file](clearband_core::model_file).
    #[must_use]
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut file = Writer::default();
        write_parameters(&mut file, TENSORS, &self.0.weights.0);
        file.finish(&KIND, &[])
    }

    /// Reads what [`to_bytes`](Self::to_bytes) wrote.
    ///
    /// # Errors
    /// If `bytes` are not a whole and sound network.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, model_file::Error> {
        let weights = Weights(read_parameters(&Reader::open(bytes, &KIND)?, TENSORS)?);
        Ok(Self(Arc::new(Layers::new(weights, Arc::new(Triangles::new())))))
    }
}

impl PartialEq for Network {
    fn eq(&self, other: &Self) -> bool {
        *self.0.weights.0 == *other.0.weights.0
    }
}

impl fmt::Debug for Network {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Network").finish_non_exhaustive()
    }
}
