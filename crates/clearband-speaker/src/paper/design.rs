//! The parts that a verifier is made of.

use std::fmt;
use std::sync::Arc;

use clearband_core::{Bands, Evidence, Framing, MissingFeatureDetector, Result};
use clearband_frontend::{Window, mel_bands, telephone_bands};

use super::detectors::Unprocessed;

/// What the scorer makes of a missing feature.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Missing {
    /// It could be anything, and is left out: equation 4.
    Marginal,
    /// The speech is at most the energy that the detector wrote for it.
    Bounded,
}

impl Missing {
    pub(super) fn evidence(self, present: &[bool]) -> Evidence<'_> {
        match self {
            Self::Marginal => Evidence::Marginal(present),
            Self::Bounded => Evidence::Bounded(present),
        }
    }
}

/// The bands, and how a voice is modelled in them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Mixtures {
    /// The paper's: each speaker has a mixture of their own, fitted by EM.
    Fitted,
    /// System E's: finer and larger, with each speaker adapted from the background.
    Adapted,
}

impl Mixtures {
    pub(super) fn bands(self, framing: Framing) -> Result<Bands> {
        match self {
            Self::Fitted => Ok(telephone_bands(framing)),
            Self::Adapted => mel_bands(framing, 32, 300.0, 3_700.0),
        }
    }

    pub(super) fn components(self) -> usize {
        match self {
            Self::Fitted => 32,
            Self::Adapted => 128,
        }
    }
}

type MakeDetector = dyn Fn(Bands) -> Result<Box<dyn MissingFeatureDetector>> + Send + Sync;

/// How a [`Verifier`](super::Verifier) analyses and scores. Start from a [`System`](super::System),
/// which sets the bands and the mixtures, and swap the other parts.
///
/// ```
/// use clearband_speaker::paper::{Design, System, Verifier};
/// use clearband_subtraction::{Factors, Subtraction};
/// # fn check(many_voices: Vec<Vec<f32>>) -> clearband_core::Result<()> {
///
/// let gentle = Factors { over_subtraction: 2.0, spectral_floor: 0.01 };
/// let design =
///     Design::from(System::C).with_detector(move |bands| Subtraction::per_band(bands, gentle));
/// let verifier = Verifier::train(design, &many_voices, 16_000)?;
/// # Ok(()) }
/// ```
#[derive(Clone)]
pub struct Design {
    pub(super) mixtures: Mixtures,
    pub(super) window: Window,
    pub(super) missing: Missing,
    pub(super) make_detector: Arc<MakeDetector>,
}

impl Design {
    /// With no compensation for noise.
    pub(super) fn plain(mixtures: Mixtures) -> Self {
        Self {
            mixtures,
            window: Window::Hann,
            missing: Missing::Marginal,
            make_detector: Arc::new(|bands| Ok(Box::new(Unprocessed(bands)))),
        }
    }

    /// Finds the missing features of test clips with a detector of your own.
    ///
    /// `make` is called once for each test clip, with the bands at that clip's rate, so a detector
    /// may keep state. It is then given every frame of the clip in time order, digital silence
    /// included: 32 ms every 16 ms, as [`Bands::framing`] says. The `noise` is the mean over the
    /// clip's pauses. Both spectra carry one gain for the whole clip, which levels the speech.
    ///
    /// For each band, the detector writes an energy in the units of [`Bands::energies`], and
    /// whether it is present. Training and enrolment use no detector, as their speech is clean.
    #[must_use]
    pub fn with_detector<D: MissingFeatureDetector + 'static>(
        self,
        make: impl Fn(Bands) -> Result<D> + Send + Sync + 'static,
    ) -> Self {
        Self { make_detector: Arc::new(move |bands| Ok(Box::new(make(bands)?))), ..self }
    }

    /// Sets how missing features are scored. Only system E's are [bounded](Missing::Bounded).
    #[must_use]
    pub fn with_missing(self, missing: Missing) -> Self {
        Self { missing, ..self }
    }

    /// Analyses all clips, for training and for tests, under another `window` than Hann.
    #[must_use]
    pub fn with_window(self, window: Window) -> Self {
        Self { window, ..self }
    }
}

impl fmt::Debug for Design {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Design")
            .field("mixtures", &self.mixtures)
            .field("window", &self.window)
            .field("missing", &self.missing)
            .finish_non_exhaustive()
    }
}
