//! What smoothing in the cepstrum keeps, and what it loses.

use clearband_core::simd::at_every_level;
use clearband_frontend::{CepstralSmoother, Framing};

/// The SNRs in dB after one frame with this ratio in each bin.
fn first_frame(ratio: impl Fn(usize) -> f32) -> [f32; 257] {
    let mut smoother = CepstralSmoother::new(Framing::new(16_000, 0.032, 0.016).unwrap());
    let mut log_snr = [0.0; 257];
    smoother.update(&std::array::from_fn::<_, 257, _>(ratio), &mut log_snr).unwrap();
    log_snr.map(|log| log * 10.0 / std::f32::consts::LN_10)
}

#[test]
fn harmonics_come_through_at_once_and_a_lone_peak_does_not() {
    at_every_level(|| {
        let voiced = first_frame(|bin| if bin % 8 < 2 { 30.0 } else { 1.0 });
        assert!(voiced[80] > voiced[84] + 15.0, "{} and {}", voiced[80], voiced[84]);
        let lone = first_frame(|bin| if bin == 80 { 30.0 } else { 1.0 });
        assert!(lone[80] < -5.0, "{}", lone[80]);
    });
}
