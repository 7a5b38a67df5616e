//! The two bandwidths that speech comes in.

use std::f32::consts::PI;
use std::ops::Range;

use clearband_core::{Bands, Framing, power_ratio};
use clearband_frontend::{mel_bands, mel_corners_hz};

use clearband_core::Result;

/// Every channel's features have this many mel bands.
pub(crate) const BANDS: usize = 32;
pub(crate) type PerBand = [f32; BANDS];
const TELEPHONE_HZ: (f32, f32) = (250.0, 3_800.0);

/// A line's edges reach about this many bands in.
const EDGE_BANDS: f32 = 1.5;

/// A call has little else to know a voice by, so less of its tilt is put down to the line. Chosen for
/// the errors on calls with and without a tilt of 6 dB.
const CALL_TILT: f32 = 0.25;

/// Under this level, against the telephone band's, the top of the wide band is empty.
const EMPTY_TOP_DB: f32 = -48.0;
/// A line that adds hiss or distortion fills the top a little, but still carries no bass.
const FAINT_TOP_DB: f32 = -28.0;
const EMPTY_BASS_DB: f32 = -17.0;

/// The bandwidth that speech is compared in. It is found from the sound, not from the sample rate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Channel {
    /// 60 to 7600 Hz.
    Wideband,
    /// 250 to 3800 Hz.
    Telephone,
}

impl Channel {
    /// The better one first. A channel's place here is its index in arrays.
    pub(crate) const ALL: [Self; 2] = [Self::Wideband, Self::Telephone];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Wideband => "wideband",
            Self::Telephone => "telephone",
        }
    }

    #[cfg(feature = "train")]
    pub(crate) fn bandwidth(self) -> clearband_acoustics::Bandwidth {
        match self {
            Self::Wideband => clearband_acoustics::Bandwidth::WideBand,
            Self::Telephone => clearband_acoustics::Bandwidth::Telephone,
        }
    }

    /// The channel's mel bands. It is an error if the sample rate is too low for them.
    pub(crate) fn bands(self, framing: Framing) -> Result<Bands> {
        let (low, high) = match self {
            Self::Wideband => (60.0, 7_600.0),
            Self::Telephone => TELEPHONE_HZ,
        };
        mel_bands(framing, BANDS, low, high)
    }

    /// The bands that can count. A line cuts a call's outermost ones, and a codec fills them again
    /// with noise that looks alike in every caller.
    pub(crate) fn trusted_bands(self) -> Range<usize> {
        match self {
            Self::Wideband => 0..BANDS,
            Self::Telephone => 2..BANDS - 2,
        }
    }

    /// What another line or microphone may do to the log energies: change the gain, tilt them, and
    /// cut either edge of the wide band.
    pub(crate) fn shapes(self) -> Vec<f32> {
        let edge = |band: usize| (-(band as f32) / EDGE_BANDS).exp();
        let tilt = (0..BANDS).map(|band| (PI * (band as f32 + 0.5) / BANDS as f32).cos());
        let gain = [1.0; BANDS].into_iter();
        match self {
            Self::Wideband => {
                gain.chain(tilt).chain((0..BANDS).chain((0..BANDS).rev()).map(edge)).collect()
            }
            Self::Telephone => gain.chain(tilt.map(|height| CALL_TILT * height)).collect(),
        }
    }
}

/// The share of each telephone band's power that a typical line passes: a fourth-order Butterworth
/// band-pass from 300 to 3400 Hz, sampled at 8 kHz.
pub(crate) fn line_response() -> PerBand {
    let corners = mel_corners_hz(BANDS, TELEPHONE_HZ.0, TELEPHONE_HZ.1).expect("the edges rise");
    std::array::from_fn(|band| {
        let [low, at, high] =
            [300.0, corners[band + 1], 3_400.0].map(|hz| (PI * hz / 8_000.0).tan());
        1.0 / (1.0 + ((at * at - low * high) / (at * (high - low))).powi(8))
    })
}

/// Whether a clip with these `energies` in the wide `bands` went through a telephone line.
pub(crate) fn is_narrow(bands: &Bands, energies: &[f32]) -> bool {
    let level = |hz: Range<f32>| {
        let inside = |band: &usize| hz.contains(&bands.centres_hz()[*band]);
        let total =
            |band: usize| energies.chunks(BANDS).map(|frame| f64::from(frame[band])).sum::<f64>();
        ((0..BANDS).filter(inside).map(total).sum::<f64>()
            / (0..BANDS).filter(inside).count() as f64) as f32
    };
    let (bass, middle, top) = (level(0.0..150.0), level(300.0..3_400.0), level(5_500.0..8_000.0));
    let under = |level: f32, db: f32| level < middle * power_ratio(db);

    under(top, EMPTY_TOP_DB) || under(top, FAINT_TOP_DB) && under(bass, EMPTY_BASS_DB)
}
