//! Systems A to F on the bundled voices.

use std::sync::{Arc, LazyLock, Mutex};

use approx::{assert_abs_diff_eq, assert_relative_eq};
use clearband_core::simd::sum;
use clearband_core::{Bands, Error, Framing, MissingFeatureDetector, Result};
use clearband_fixtures::{RATE, mix, resample, siren, tone, voices, white_noise};
use clearband_frontend::{Stft, Window};
use clearband_network::Network;
use clearband_speaker::Trials;
use clearband_speaker::paper::{Design, Missing, Speaker, System, Verifier};

/// A system with every voice enrolled. The test clips, from 7 on, have other words.
struct Enrolled {
    verifier: Verifier,
    speakers: Vec<Speaker>,
}

/// A to F.
static SYSTEMS: LazyLock<[Enrolled; 6]> = LazyLock::new(|| {
    let [a, b, c, d, e] = System::ALL.map(Design::from);
    [a, b, c, d, e, Design::on_learnt_mask(Network::default())].map(Enrolled::new)
});

fn lettered_systems() -> impl Iterator<Item = (char, &'static Enrolled)> {
    ('A'..).zip(&*SYSTEMS)
}

impl Enrolled {
    fn new(design: Design) -> Self {
        let all: Vec<_> = voices().iter().flat_map(|voice| &voice.clips[..6]).collect();
        let verifier = Verifier::train(design, &all, RATE).unwrap();
        let speakers = all.chunks(6).map(|clips| verifier.enroll(clips, RATE).unwrap()).collect();
        Self { verifier, speakers }
    }

    /// Against the first voice.
    fn score(&self, clip: &[f32], rate: u32) -> Option<f32> {
        self.verifier.probe(clip, rate).unwrap().score(&self.speakers[0]).unwrap()
    }

    fn equal_error_rate(&self, noise: &[f32], snr_db: f32) -> f32 {
        let (mut targets, mut impostors) = (Vec::new(), Vec::new());
        for (talker, voice) in voices().iter().enumerate() {
            for clip in &voice.clips[7..] {
                let probe = self.verifier.probe(&mix(clip, noise, snr_db), RATE).unwrap();
                for (claimed, speaker) in self.speakers.iter().enumerate() {
                    let scores = if claimed == talker { &mut targets } else { &mut impostors };
                    scores.push(probe.score(speaker).unwrap());
                }
            }
        }
        Trials::new(targets, impostors).unwrap().equal_error_rate()
    }
}

const CLIP_LEN: usize = 3 * RATE as usize;

fn in_noise(clip: &[f32], snr_db: f32) -> Vec<f32> {
    mix(clip, &white_noise(clip.len(), 1), snr_db)
}

#[test]
fn every_system_tells_clean_voices_apart() {
    for (letter, system) in lettered_systems() {
        let rate = system.equal_error_rate(&white_noise(CLIP_LEN, 1), 60.0);
        assert!(rate < 0.1, "{letter}: {rate}");
    }
}

#[test]
fn missing_features_beat_no_compensation_and_subtraction_in_noise() {
    let noise = white_noise(CLIP_LEN, 1);
    let rates @ [a, b, c, d, e, f] =
        SYSTEMS.each_ref().map(|system| system.equal_error_rate(&noise, 3.0));
    assert!(c.max(d).max(e).max(f) < a.min(b), "{rates:?}");
}

#[test]
fn the_networks_mask_beats_that_of_e_in_noise_that_changes() {
    // Half a second of loud noise in every second.
    let mut bursts = white_noise(RATE as usize, 1);
    bursts[RATE as usize / 2..].fill(0.0);
    let [.., e, f] = &*SYSTEMS;
    for noise in [bursts, siren(CLIP_LEN)] {
        let [e, f] = [e, f].map(|system| system.equal_error_rate(&noise, 0.0));
        assert!(f + 0.05 < e, "E: {e}, F: {f}");
    }
}

#[test]
fn scores_depend_on_neither_gain_nor_sample_rate() {
    let clip = in_noise(&voices()[0].clips[9], 12.0);
    for (_, system) in lettered_systems() {
        let expected = system.score(&clip, RATE).unwrap();
        for gain in [1e-4, 3e4] {
            let scaled: Vec<f32> = clip.iter().map(|sample| gain * sample).collect();
            assert_abs_diff_eq!(system.score(&scaled, RATE).unwrap(), expected, epsilon = 1e-3);
        }
        let narrow = resample(&clip, RATE, 8_000);
        assert_abs_diff_eq!(system.score(&narrow, 8_000).unwrap(), expected, epsilon = 0.02);
    }
}

#[test]
fn silence_and_less_than_a_frame_have_no_score() {
    for (letter, system) in lettered_systems() {
        for clip in [&[0.0; 16_000][..], &[f32::NAN; 16_000], &voices()[0].clips[0][..100], &[]] {
            assert_eq!(system.score(clip, RATE), None, "{letter}");
        }
    }
}

#[test]
fn a_clip_with_every_feature_missing_has_no_score() {
    // Its period is one hop, so every frame equals the noise estimate.
    let steady = white_noise(256, 1).repeat(100);
    for system in [System::C, System::D, System::E] {
        assert_eq!(SYSTEMS[system as usize].score(&steady, RATE), None, "{system}");
    }
}

#[test]
fn enrolment_refuses_audio_without_speech() {
    let clips = [vec![0.0; 80_000], white_noise(80_000, 1), tone(80_000, 440.0, RATE)];
    let error = SYSTEMS[0].verifier.enroll(&clips, RATE).unwrap_err();
    assert!(matches!(error, Error::TooLittleSpeech { found_seconds: 0.0, .. }), "{error}");
}

#[test]
fn a_speaker_of_another_background_is_refused() {
    let [a, .., f] = &*SYSTEMS;
    let error =
        a.verifier.probe(&voices()[0].clips[9], RATE).unwrap().score(&f.speakers[0]).unwrap_err();
    assert!(error.to_string().contains("another background"), "{error}");
}

/// A detector that finds every band present and unchanged, and then calls a function.
struct Own<F>(Bands, F);

impl<F: FnMut(&[f32], &[f32], &mut [f32], &mut [bool])> MissingFeatureDetector for Own<F> {
    fn detect(
        &mut self,
        power: &[f32],
        noise: &[f32],
        speech: &mut [f32],
        present: &mut [bool],
    ) -> Result<()> {
        self.0.energies(power, speech)?;
        present.fill(true);
        (self.1)(power, noise, speech, present);
        Ok(())
    }
}

/// Trains on two voices, and scores `clips` against the first.
fn scores(design: Design, clips: &[&[f32]]) -> Result<Vec<f32>> {
    let speech: Vec<_> = voices()[..2].iter().flat_map(|voice| &voice.clips[..3]).collect();
    let verifier = Verifier::train(design, &speech, RATE)?;
    let speaker = verifier.enroll(&speech[..3], RATE)?;
    clips.iter().map(|clip| Ok(verifier.probe(clip, RATE)?.score(&speaker)?.unwrap())).collect()
}

#[test]
fn a_detector_is_new_for_each_clip_and_sees_every_frame_in_order_under_its_window() {
    let noisy = in_noise(&voices()[0].clips[9], 10.0);
    let clip = [&noisy[..], &[0.0; 4_000], &noisy].concat();
    let heard = Arc::new(Mutex::new(Vec::new()));
    let log = heard.clone();
    let design =
        Design::from(System::A).with_window(Window::SqrtHann).with_detector(move |bands| {
            let (log, mut frame) = (log.clone(), 0);
            Ok(Own(bands, move |power: &[f32], _: &[f32], _: &mut [f32], _: &mut [bool]| {
                log.lock().unwrap().push((frame, power[40]));
                frame += 1;
            }))
        });
    scores(design, &[&clip, &clip]).unwrap();

    let (mut expected, heard) = (Vec::new(), heard.lock().unwrap());
    let stft = Stft::new(Framing::new(RATE, 0.032, 0.016).unwrap(), Window::SqrtHann);
    stft.for_each_power(&clip, |power| {
        expected.push((expected.len(), power[40]));
        Ok(())
    })
    .unwrap();
    assert_eq!(heard.len(), 2 * expected.len());
    let gain = heard[0].1 / expected[0].1;
    for (heard, expected) in heard.iter().zip(expected.iter().cycle()) {
        assert_eq!(heard.0, expected.0);
        assert_relative_eq!(heard.1, gain * expected.1, max_relative = 1e-5);
    }
}

#[test]
fn the_noise_is_that_of_the_pauses_even_if_they_are_a_twentieth_of_the_clip() {
    // The "speech" is 10 dB over the pause, whose power the detector meets in its first frames.
    let mut clip = white_noise(160_000, 1);
    clip[8_000..].iter_mut().for_each(|sample| *sample *= 10f32.sqrt());
    let ratios = Arc::new(Mutex::new(Vec::new()));
    let log = ratios.clone();
    let design = Design::from(System::A).with_detector(move |bands| {
        let log = log.clone();
        Ok(Own(bands, move |power: &[f32], noise: &[f32], _: &mut [f32], _: &mut [bool]| {
            log.lock().unwrap().push(sum(power) / sum(noise));
        }))
    });
    scores(design, &[&clip]).unwrap();
    assert_relative_eq!(sum(&ratios.lock().unwrap()[..25]) / 25.0, 1.0, epsilon = 0.1);
}

#[test]
fn a_missing_value_counts_as_a_bound_but_not_in_a_marginal() {
    let score = |system, missing, top_band: f32| {
        let design = Design::from(system).with_missing(missing).with_detector(move |bands| {
            Ok(Own(bands, move |_: &[f32], _: &[f32], speech: &mut [f32], present: &mut [bool]| {
                (speech[13], present[13]) = (top_band, false);
            }))
        });
        scores(design, &[&voices()[0].clips[9]])
    };
    for system in [System::A, System::E] {
        let [marginal, bounded] = [Missing::Marginal, Missing::Bounded]
            .map(|missing| [1e-4, 1e9].map(|energy| score(system, missing, energy).unwrap()[0]));
        assert_eq!(marginal[0], marginal[1]);
        // A bound far over the speech says nothing.
        assert_abs_diff_eq!(bounded[1], marginal[1], epsilon = 1e-4);
        assert!((bounded[0] - bounded[1]).abs() > 1e-3, "{bounded:?}");
    }
    let error = score(System::A, Missing::Marginal, f32::NAN).unwrap_err();
    assert!(error.to_string().contains("a detector's energy"), "{error}");
}
