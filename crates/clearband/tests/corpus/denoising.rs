//! Each method's SI-SDR on real speech in real noise.

use clearband::denoise::{Config, Denoiser, Method};
use clearband_fixtures::{RATE, si_sdr_db};

use crate::folders::{clips, corpus};
use crate::mixtures::sentences_in;

#[test]
#[ignore = "needs CLEARBAND_CORPUS"]
fn every_method_keeps_its_si_sdr() {
    let mixtures = sentences_in(&clips(&corpus().join("noise"), RATE));
    for &method in Method::ALL {
        // Just under what each method measures on these mixtures.
        let floor_db = match method {
            Method::Network => 13.0,
            Method::Model => 12.8,
            Method::Subspace => 12.5,
            Method::Klt => 10.75,
            _ => 11.9,
        };
        let denoiser = Denoiser::new(RATE, &Config { method, ..Config::default() }).unwrap();
        let total: f32 = mixtures
            .iter()
            .map(|(clean, noisy)| si_sdr_db(clean, &denoiser.clip(noisy).unwrap()))
            .sum();
        let mean_db = total / mixtures.len() as f32;
        println!("{method:?}: {mean_db:.2} dB");
        assert!(mean_db >= floor_db, "{method:?}: {mean_db} dB is under {floor_db}");
    }
}
