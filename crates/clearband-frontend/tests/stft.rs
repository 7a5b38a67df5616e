//! The transform against a plain DFT, and against its own input.

use approx::{assert_abs_diff_eq, assert_relative_eq};
use clearband_core::simd::at_every_level;
use clearband_fixtures::white_noise;
use clearband_frontend::*;

#[test]
fn any_frame_hop_and_window_give_the_input_back() {
    let input = white_noise(6_000, 1);
    let sizes = [(512, 256), (512, 128), (441, 100), (1_411, 705), (33, 24), (64, 1)];
    at_every_level(|| {
        for (frame, hop) in sizes {
            let framing = Framing::from_samples(16_000, frame, hop).unwrap();
            let windows = [Window::SqrtHann, Window::Hann, Window::Rectangular];
            let plain = windows.map(|window| (Stft::new(framing, window), frame - hop));
            let low_delay = (2 * hop <= frame).then(|| (Stft::low_delay(framing).unwrap(), hop));
            for (stft, latency) in plain.into_iter().chain(low_delay) {
                let (mut analyzer, mut synthesizer) =
                    (stft.analyzer(), stft.synthesizer().unwrap());
                let mut spectrum = vec![Complex32::ZERO; framing.bins()];
                let mut output = input[..input.len() / hop * hop].to_vec();
                for samples in output.chunks_mut(hop) {
                    analyzer.spectrum(samples, &mut spectrum).unwrap();
                    synthesizer.synthesize(&mut spectrum, samples).unwrap();
                }
                let aligned = &output[latency..];
                assert_abs_diff_eq!(aligned, &input[..aligned.len()], epsilon = 5e-6);
            }
        }
    });
}

#[test]
fn power_matches_a_plain_dft() {
    let framing = Framing::from_samples(16_000, 100, 50).unwrap().padded();
    let frame = white_noise(100, 2);
    let window: Vec<f64> =
        (0..100).map(|n| (std::f64::consts::PI * (f64::from(n) + 0.5) / 100.0).sin()).collect();
    let reference = |bin: usize| {
        let turn = std::f64::consts::TAU * bin as f64 / framing.fft_len() as f64;
        let part = |wave: fn(f64) -> f64| -> f64 {
            (0..100).map(|n| f64::from(frame[n]) * window[n] * wave(turn * n as f64)).sum()
        };
        ((part(f64::cos).powi(2) + part(f64::sin).powi(2)) / 50.0) as f32
    };
    let expected: Vec<f32> = (0..framing.bins()).map(reference).collect();
    at_every_level(|| {
        let mut spectra = Vec::<f32>::new();
        let stft = Stft::new(framing, Window::SqrtHann);
        stft.for_each_power(&frame, |power| {
            spectra.extend(power);
            Ok(())
        })
        .unwrap();
        assert_abs_diff_eq!(spectra[..], expected[..], epsilon = 1e-5);
    });
}

#[test]
fn white_noise_has_its_variance_in_every_bin() {
    for window in [Window::Hann, Window::Rectangular] {
        let stft = Stft::new(Framing::new(44_100, 0.004, 0.002).unwrap(), window);
        let profile = NoiseProfile::learn(&stft, &white_noise(441_000, 3)).unwrap();
        profile.power().iter().for_each(|&power| assert_relative_eq!(power, 1.0, epsilon = 0.1));
    }
}

#[test]
fn tapered_frames_that_barely_overlap_cannot_be_joined() {
    let framing = Framing::from_samples(16_000, 512, 512).unwrap();
    let refused = Stft::new(framing, Window::Hann).synthesizer().unwrap_err();
    assert!(matches!(refused, Error::OutOfRange { max: 384.0, received: 512.0, .. }));
    assert!(Stft::new(framing, Window::Rectangular).synthesizer().is_ok());
}

#[test]
fn a_hop_of_the_wrong_length_is_refused() {
    let stft = Stft::new(Framing::new(16_000, 0.032, 0.016).unwrap(), Window::Hann);
    let refused = stft.analyzer().power(&[0.0; 160], &mut [0.0; 257]);
    assert_eq!(refused, Err(Error::Length { name: "the hop", expected: 256, received: 160 }));
}

#[test]
fn no_band_is_empty_at_any_rate() {
    for rate in [8_000, 11_025, 16_000, 22_050, 31_100, 44_100, 96_000, 192_000] {
        let framing = Framing::new(rate, 0.008, 0.004).unwrap();
        let mel = mel_bands(framing, 40, 0.0, framing.nyquist_hz()).unwrap();
        assert_eq!(telephone_bands(framing).count(), 14);
        for bands in [critical_bands(framing), telephone_bands(framing), mel] {
            let mut energies = vec![0.0; bands.count()];
            bands.energies(&vec![1.0; framing.bins()], &mut energies).unwrap();
            assert!(energies.iter().all(|&energy| energy > 0.5), "{rate} Hz: {energies:?}");
        }
    }
}
