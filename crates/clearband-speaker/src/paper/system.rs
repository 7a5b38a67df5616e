//! The presets.

use std::fmt;

use clearband_frontend::Window;
use clearband_masking::{MaskingConfig, MaskingThreshold};
use clearband_network::Network;
use clearband_subtraction::{ControlConfig, Factors, Mapping, MaskingControl, Subtraction};

use super::design::Mixtures;
use super::detectors::{Bounds, Enhanced, Learnt};
use super::{Design, Missing};

/// A way to deal with noise. A to D are the paper's, and differ only in how they treat a test clip.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum System {
    /// No compensation.
    A,
    /// Spectral subtraction in each bin (equations 5 and 6), as enhancement.
    B,
    /// Subtraction in each band. Bands that fall to the floor are left out (equation 4).
    C,
    /// As C, with α and β set by the masking threshold: largest where it is lowest in the frame.
    D,
    /// Beyond the paper: a missing band still says that the speech there is at most the noisy
    /// energy. It has finer bands and more Gaussians, and adapts speakers from the background.
    E,
}

impl System {
    /// All five, in order.
    pub const ALL: [Self; 5] = [Self::A, Self::B, Self::C, Self::D, Self::E];
}

impl From<System> for Design {
    fn from(system: System) -> Self {
        let (plain, fixed) = (Self::plain(Mixtures::Fitted), Factors::default());
        match system {
            System::A => plain,
            System::B => plain.with_detector(move |bands| Enhanced::new(bands, fixed)),
            System::C => plain.with_detector(move |bands| Subtraction::per_band(bands, fixed)),
            System::D => Self::under_masking(Mapping::Linear),
            System::E => Self::plain(Mixtures::Adapted)
                .with_detector(|bands| Ok(Bounds::new(bands)))
                .with_missing(Missing::Bounded),
        }
    }
}

impl Design {
    /// System D with any `mapping` from the masking threshold to α and β. The paper's is
    /// [`Mapping::Linear`].
    #[must_use]
    pub fn under_masking(mapping: Mapping) -> Self {
        let config = ControlConfig { mapping, ..ControlConfig::default() };
        Self::plain(Mixtures::Fitted).with_detector(move |bands| {
            let masking = MaskingThreshold::new(bands.clone(), &MaskingConfig::default())?;
            Subtraction::per_band(bands, MaskingControl::new(masking, &config)?)
        })
    }

    /// System F, beyond the paper: E's scorer on the mask of a `network`, such as the default one.
    /// Unlike the other systems, it can tell speech from a noise that is absent in the pauses. Its
    /// window is the one that networks are trained under.
    #[must_use]
    pub fn on_learnt_mask(network: Network) -> Self {
        Self::from(System::E)
            .with_window(Window::SqrtHann)
            .with_detector(move |bands| Ok(Learnt::new(bands, &network)))
    }
}

/// The letter, and a few words on what it stands for.
impl fmt::Display for System {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(match self {
            Self::A => "A: no compensation",
            Self::B => "B: subtraction",
            Self::C => "C: missing features",
            Self::D => "D: C under masking control",
            Self::E => "E: bounded marginalisation",
        })
    }
}

#[cfg(test)]
mod tests {
    use clearband_core::Framing;

    use super::*;

    /// The mask of a frame in white noise, with twice the noise's power in one band, and `rest`
    /// times it in the others.
    fn mask(design: impl Into<Design>, band: usize, rest: f32) -> [bool; 14] {
        let design = design.into();
        let bands = design.mixtures.bands(Framing::new(8_000, 0.032, 0.016).unwrap()).unwrap();
        let noise = vec![1.0; bands.framing().bins()];
        let power = bands.weights(band).map(|weight| if weight > 0.0 { 2.0 } else { rest });
        let (mut detector, mut present) =
            ((design.make_detector)(bands.clone()).unwrap(), [false; 14]);
        detector.detect(&Vec::from_iter(power), &noise, &mut [0.0; 14], &mut present).unwrap();
        present
    }

    #[test]
    fn d_keeps_weak_speech_at_the_frames_highest_threshold_where_c_and_the_variant_drop_it() {
        assert_eq!(mask(System::D, 6, 1.0), std::array::from_fn(|band| band == 6));
        assert_eq!(mask(System::C, 6, 1.0), [false; 14]);
        assert_eq!(mask(Design::under_masking(Mapping::Audibility), 6, 1.0), [false; 14]);
    }

    #[test]
    fn d_drops_speech_at_the_frames_lowest_threshold_where_c_keeps_it() {
        let [c, d] = [System::C, System::D].map(|system| mask(system, 13, 3.5));
        assert_eq!(c[..13], [true; 13]);
        assert!(d[..13].contains(&false), "{d:?}");
    }
}
