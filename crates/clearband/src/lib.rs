//! Cleans noisy speech and verifies speakers in noise, with no ML runtime.
//!
//! ```
//! # let noisy = vec![0.0; 16_000];
//! let clean = clearband::denoise(&noisy, 16_000)?;
//! assert_eq!(clean.len(), noisy.len());
//! # Ok::<(), clearband::Error>(())
//! ```
//!
//! ```
//! use clearband::speaker::Verifier;
//!
//! fn same_speaker(enrolment: &[f32], call: &[f32]) -> clearband::Result<bool> {
//!     let verifier = Verifier::default();
//!     let alice = verifier.enroll(enrolment, 16_000)?;
//!     Ok(verifier.verify(&alice, call, 16_000)?.is_accept())
//! }
//! ```
//!
//! Audio is `&[f32]`, one channel at a time, with full scale at 1.0. The `denoise`
//! module has settings, streams and single frames. The `speaker` module has enrolment,
//! thresholds and training. The stages that both are made of are crates of their own, re-exported
//! here.
//!
//! | feature | adds |
//! |---|---|
//! | `denoise` (default) | the denoiser |
//! | `speaker` (default) | speaker verification |
//! | `io` | reading and writing audio files |
//! | `train` | the trainers of the denoiser's network and of the speaker embedding |
//! | `rayon` | training in threads |

pub use clearband_core::{
    Bands, EigenspectrumEstimator, Enhancer, Evidence, FrameScorer, Framing, GainDetails, GainRule,
    MaskingModel, MissingFeatureDetector, NoiseEstimator, SAMPLE_RATES,
};
pub use clearband_core::{Error, Result, model_file, simd};
#[cfg(feature = "denoise")]
#[doc(inline)]
pub use clearband_denoise::{self as denoise, denoise};
pub use clearband_frontend as frontend;
pub use clearband_gmm as gmm;
#[cfg(feature = "io")]
#[doc(inline)]
pub use clearband_io as io;
#[cfg(feature = "denoise")]
pub use clearband_klt as klt;
pub use clearband_masking as masking;
pub use clearband_network as network;
#[cfg(feature = "speaker")]
#[doc(inline)]
pub use clearband_speaker as speaker;
pub use clearband_subtraction as subtraction;
