//! Lines and microphones that every speaker might share.

use clearband_fixtures::{RATE, resample};
use realfft::RealFftPlanner;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Equipment {
    Plain8Khz,
    SteepTelephone,
    SteepLowPass,
    ColouredMicrophone,
    /// At 1 ms, with half the amplitude.
    DeskReflection,
}

impl Equipment {
    pub(crate) fn rate(self) -> u32 {
        match self {
            Self::Plain8Khz | Self::SteepTelephone => 8_000,
            Self::SteepLowPass | Self::ColouredMicrophone | Self::DeskReflection => RATE,
        }
    }

    /// Takes `speech` at [`RATE`], and gives it at [`Self::rate`].
    pub(crate) fn record(self, speech: &[f32]) -> Vec<f32> {
        filtered(resample(speech, RATE, self.rate()), self.rate(), |hz| self.gain_db(hz))
    }

    fn gain_db(self, hz: f32) -> f32 {
        let cliff = |hz_past_the_edge: f32| -hz_past_the_edge.clamp(0.0, 100.0);
        let resonance = |centre_hz: f32| (-(3.0 * (hz / centre_hz).log2()).powi(2)).exp();
        match self {
            Self::Plain8Khz => 0.0,
            Self::SteepTelephone => cliff(300.0 - hz) + cliff(hz - 3_400.0),
            Self::SteepLowPass => cliff(hz - 2_500.0),
            Self::DeskReflection => {
                10.0 * (1.25 + (std::f32::consts::TAU * hz * 0.001).cos()).log10()
            }
            Self::ColouredMicrophone => {
                6.0 * resonance(500.0) + 8.0 * resonance(2_500.0) - 6.0 * resonance(5_000.0)
            }
        }
    }
}

/// `samples` through a filter with no delay, whose `gain_db` is a function of Hz.
pub(crate) fn filtered(mut samples: Vec<f32>, rate: u32, gain_db: impl Fn(f32) -> f32) -> Vec<f32> {
    let (len, mut planner) = (samples.len(), RealFftPlanner::new());
    let forward = planner.plan_fft_forward(len);
    let mut spectrum = forward.make_output_vec();
    forward.process(&mut samples, &mut spectrum).unwrap();
    for (bin, value) in spectrum.iter_mut().enumerate() {
        *value *= 10_f32.powf(gain_db(bin as f32 * rate as f32 / len as f32) / 20.0) / len as f32;
    }
    planner.plan_fft_inverse(len).process(&mut spectrum, &mut samples).unwrap();
    samples
}
