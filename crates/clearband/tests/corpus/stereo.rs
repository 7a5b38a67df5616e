//! What the default's link between channels does to real speech in real noise.

use clearband::denoise::{Config, Denoiser};
use clearband::simd::dot;
use clearband_fixtures::{RATE, mean_square, mix, si_sdr_db};

use crate::folders::{clips, corpus};

const SNRS_DB: [f32; 3] = [0.0, 5.0, 15.0];

struct Material {
    denoiser: Denoiser,
    sentences: Vec<Vec<f32>>,
    noises: Vec<Vec<f32>>,
}

impl Material {
    fn load() -> Self {
        let [sentences, noises] =
            ["sentences", "noise"].map(|name| clips(&corpus().join(name), RATE));
        Self { denoiser: Denoiser::new(RATE, &Config::default()).unwrap(), sentences, noises }
    }

    fn noise(&self, kind: usize, place: usize, len: usize) -> &[f32] {
        let noise = &self.noises[kind % self.noises.len()];
        &noise[place * 107_919 % (noise.len() - len)..][..len]
    }

    fn cleaned(&self, [left, right]: &[Vec<f32>; 2]) -> [Vec<f32>; 2] {
        let mut samples = Vec::from_iter(left.iter().zip(right).flat_map(|(&l, &r)| [l, r]));
        self.denoiser.interleaved_clip(&mut samples, 2).unwrap();
        [0, 1].map(|channel| samples[channel..].iter().step_by(2).copied().collect())
    }

    /// How far a panned voice moves, with a noise as loud in each channel.
    fn moved_db(&self, case: usize, snr_db: f32, pan_db: f32) -> f32 {
        let voice = &self.sentences[case % self.sentences.len()];
        let pans = [1.0, 10_f32.powf(-pan_db / 20.0)];
        let noise_power = mean_square(voice) / 10_f32.powf(snr_db / 10.0);
        // With the noise added once and taken away once, its chance likeness to the voice cancels.
        let [added, taken] = [1.0, -1.0].map(|sign| {
            self.cleaned(&[0, 1].map(|channel| {
                let noise = self.noise(case, case + channel, voice.len());
                let gain = sign * (noise_power / mean_square(noise)).sqrt();
                voice.iter().zip(noise).map(|(v, n)| pans[channel] * v + gain * n).collect()
            }))
        });
        let [left, right] =
            [0, 1].map(|c| (dot(voice, &added[c]) + dot(voice, &taken[c])) / pans[c]);
        (20.0 * (left / right).log10()).abs()
    }

    /// The most SI-SDR that either of two talkers loses by the other's channel.
    fn lost_db(&self, case: usize, snr_db: f32) -> f32 {
        let count = self.sentences.len();
        let talkers = [case, case + 1 + case / count].map(|index| &self.sentences[index % count]);
        let len = talkers[0].len().min(talkers[1].len());
        let noisy =
            [0, 1].map(|c| mix(&talkers[c][..len], self.noise(case + c, case, len), snr_db));
        let losses = self.cleaned(&noisy).into_iter().enumerate().map(|(c, together)| {
            let alone = self.denoiser.clip(&noisy[c]).unwrap();
            si_sdr_db(&talkers[c][..len], &alone) - si_sdr_db(&talkers[c][..len], &together)
        });
        losses.fold(0.0, f32::max)
    }

    /// The median and the greatest of a `measure`, over three cases for each sentence.
    fn spread(&self, measure: impl Fn(usize) -> f32) -> [f32; 2] {
        let mut values = Vec::from_iter((0..3 * self.sentences.len()).map(measure));
        values.sort_by(f32::total_cmp);
        [values[values.len() / 2], values[values.len() - 1]]
    }
}

#[test]
#[ignore = "needs CLEARBAND_CORPUS"]
fn a_panned_voice_stays_and_two_talkers_lose_nothing() {
    let material = Material::load();
    for snr_db in SNRS_DB {
        for pan_db in [6.0, 12.0] {
            let [median, worst] = material.spread(|case| material.moved_db(case, snr_db, pan_db));
            println!(
                "{snr_db} dB SNR, panned by {pan_db} dB: moves {median:.2} dB, at worst {worst:.2}"
            );
            assert!(median < 0.3 && (worst < 0.3 || snr_db < pan_db));
        }
        let [median, worst] = material.spread(|case| material.lost_db(case, snr_db));
        println!("{snr_db} dB SNR, two talkers: lose {median:.2} dB, at worst {worst:.2}");
        assert!(worst < 0.5);
    }
}
