use clearband::denoise::{Config, Denoiser, Method};
use clearband_fixtures::{RATE, mix, pink_noise, resample, speech};

/// The speech peaks at 0.5, so this is 74 dB down.
const TOLERANCE: f32 = 1e-4;
const PINNED_SAMPLES: usize = 50;

/// Samples from all over the output of a clip and of a stream, at three rates.
fn samples(method: Method) -> Vec<f32> {
    let clean = &speech()[..3 * RATE as usize];
    let noisy = mix(clean, &pink_noise(clean.len(), 1), 5.0);
    let mut samples = Vec::new();
    for rate in [8_000, 16_000, 48_000] {
        let denoiser = Denoiser::new(rate, &Config { method, ..Config::default() }).unwrap();
        let mut streamed = resample(&noisy, RATE, rate);
        let clip = denoiser.clip(&streamed).unwrap();
        denoiser.stream().process_in_place(&mut streamed).unwrap();
        for output in [clip, streamed] {
            samples.extend(output.iter().step_by(output.len() / PINNED_SAMPLES + 1));
        }
    }
    samples
}

pub(crate) fn check_methods() {
    for &method in Method::ALL {
        crate::check(method.name(), TOLERANCE, || samples(method));
    }
}
