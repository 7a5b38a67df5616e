//! The models of clean speech that some methods rest on, and their files.

use std::sync::LazyLock;

use clearband_gmm::DiagonalGmm;
use clearband_klt::EigenspectrumModel;
use clearband_network::Network;

use crate::{Method, Prior};
use clearband_core::model_file::{Error, Kind, Reader, Writer};

const PRIOR: Kind = Kind {
    name: "prior",
    front_end: "32 ms square-root Hann frames every 16 ms; 32 mel bands, 0-8000 Hz",
    version: 1,
};
const EIGENSPECTRUM: Kind = Kind {
    name: "eigenspectrum",
    front_end: "unwindowed frames; Toeplitz covariance up to 8 kHz; DCT of the falling eigenvalues",
    version: 1,
};

/// A model of speech, to [use](crate::Config::model) in place of an embedded one.
///
/// The embedded ones were trained on 244 readers of English from LibriSpeech (Panayotov, Chen, Povey
/// and Khudanpur, 2015; CC BY 4.0).
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum SpeechModel {
    /// For [`Method::Network`].
    Network(Network),
    /// For [`Method::Model`].
    Prior(Prior),
    /// For [`Method::Klt`].
    Eigenspectrum(EigenspectrumModel),
}

impl SpeechModel {
    /// The method that uses this kind of model.
    #[must_use]
    pub fn method(&self) -> Method {
        match self {
            Self::Network(_) => Method::Network,
            Self::Prior(_) => Method::Model,
            Self::Eigenspectrum(_) => Method::Klt,
        }
    }

    /// The embedded model of [`Method::Model`].
    #[must_use]
    pub fn general_prior() -> Prior {
        static EMBEDDED: LazyLock<Prior> = LazyLock::new(|| {
            read_prior(include_bytes!("../models/prior.safetensors"))
                .expect("the embedded model is sound")
        });
        EMBEDDED.clone()
    }

    /// The embedded model of [`Method::Klt`].
    #[must_use]
    pub fn general_eigenspectrum() -> EigenspectrumModel {
        static EMBEDDED: LazyLock<EigenspectrumModel> = LazyLock::new(|| {
            let bytes = include_bytes!("../models/eigenspectrum.safetensors");
            read_eigenspectrum(bytes).expect("the embedded model is sound")
        });
        EMBEDDED.clone()
    }

    /// The model as a [file](clearband_core::model_file).
    #[must_use]
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut file = Writer::default();
        match self {
            Self::Network(network) => network.to_bytes(),
            Self::Prior(prior) => {
                write_mixture(&mut file, &prior.mixture);
                file.floats("transitions", &[prior.mixture.components(); 2], &prior.transitions);
                file.finish(&PRIOR, &[])
            }
            Self::Eigenspectrum(model) => {
                write_mixture(&mut file, model.mixture());
                file.floats("frame_seconds", &[1], &[model.frame_seconds()]);
                file.finish(&EIGENSPECTRUM, &[])
            }
        }
    }

    /// Reads what [`to_bytes`](Self::to_bytes) wrote.
    ///
    /// # Errors
    /// If the bytes are not a sound model file of one of these kinds. The error says why.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        match read_prior(bytes) {
            Err(Error::Mismatch { name: "kind", received, .. })
                if received == EIGENSPECTRUM.name =>
            {
                read_eigenspectrum(bytes).map(Self::Eigenspectrum)
            }
            Err(Error::Mismatch { name: "kind", received, .. }) if received == Network::KIND => {
                Network::from_bytes(bytes).map(Self::Network)
            }
            prior => prior.map(Self::Prior),
        }
    }
}

fn read_prior(bytes: &[u8]) -> Result<Prior, Error> {
    let file = Reader::open(bytes, &PRIOR)?;
    let mixture = read_mixture(&file)?;
    let transitions = file.floats("transitions", &[mixture.components(); 2])?;
    Ok(Prior::new(mixture, &transitions)?)
}

fn read_eigenspectrum(bytes: &[u8]) -> Result<EigenspectrumModel, Error> {
    let file = Reader::open(bytes, &EIGENSPECTRUM)?;
    Ok(EigenspectrumModel::new(read_mixture(&file)?, file.floats("frame_seconds", &[1])?[0])?)
}

fn write_mixture(file: &mut Writer, mixture: &DiagonalGmm) {
    let shape = [mixture.components(), mixture.dimensions()];
    file.floats("weights", &shape[..1], mixture.weights());
    file.floats("means", &shape, mixture.means());
    file.floats("variances", &shape, mixture.variances());
}

fn read_mixture(file: &Reader<'_>) -> Result<DiagonalGmm, Error> {
    let shape = [file.size("means", 0)?, file.size("means", 1)?];
    let weights = file.floats("weights", &shape[..1])?;
    Ok(DiagonalGmm::new(
        &weights,
        &file.floats("means", &shape)?,
        &file.floats("variances", &shape)?,
    )?)
}
