use approx::assert_relative_eq;
use clearband_fixtures::{RATE, resample, telephone, voices, white_noise};
use clearband_speaker::{Channel, SpeakerModel, Utterance, Verifier};

use crate::equipment::Equipment;
use crate::{clip, enrolment, speakers, verify};

const RATES: [u32; 3] = [8_000, 16_000, 48_000];

/// `speech` as an 8 kHz call, saved at `rate`.
fn call(speech: &[f32], rate: u32) -> Vec<f32> {
    resample(&resample(&telephone(speech, RATE), RATE, 8_000), 8_000, rate)
}

/// Mu-law coding leaves white noise that follows the signal's level, about 36 dB under it.
fn with_hiss(samples: &[f32]) -> Vec<f32> {
    let noise = white_noise(samples.len(), 2);
    samples.iter().zip(noise).map(|(sample, noise)| sample * (1.0 + 0.016 * noise)).collect()
}

/// Checks that each of the three `speakers` takes its own voice, as `record` has it, and no other.
fn assert_told_apart(speakers: &[SpeakerModel], rate: u32, record: impl Fn(&[f32]) -> Vec<f32>) {
    for (talker, voice) in voices()[..3].iter().enumerate() {
        let clip = Utterance::new(&record(&voice.clips[8..].concat()), rate).unwrap();
        let probe = crate::for_short_calls().probe(clip);
        for (claimed, speaker) in speakers[..3].iter().enumerate() {
            let verdict = probe.verify(speaker).unwrap();
            let case = format!("{talker} as {claimed} at {rate} Hz: {verdict:?}");
            assert_eq!(verdict.is_accept(), claimed == talker, "{case}");
        }
    }
}

#[test]
fn the_channel_is_found_from_the_sound_and_not_the_rate() {
    let channel = |samples: &[f32], rate| Utterance::new(samples, rate).unwrap().channel();
    for voice in voices() {
        for rate in RATES {
            let (name, speech) = (voice.name, &voice.clips[9]);
            let call = call(speech, rate);
            assert_eq!(channel(&call, rate), Channel::Telephone, "{name} at {rate}");
            assert_eq!(channel(&with_hiss(&call), rate), Channel::Telephone, "{name} at {rate}");
            let is_wide = channel(&resample(speech, RATE, rate), rate) == Channel::Wideband;
            assert_eq!(is_wide, rate >= RATE, "{name} at {rate}");
        }
    }
}

#[test]
fn spectral_images_of_8_khz_audio_are_not_a_wide_band() {
    for (voice, factor) in voices().iter().zip([2, 6].into_iter().cycle()) {
        let narrow = resample(&voice.clips[9], RATE, 8_000);
        // Sample-and-hold, and linear interpolation.
        for slope in [0.0, 1.0 / factor as f32] {
            let upsampled = narrow.windows(2).flat_map(|pair| {
                (0..factor).map(move |step| pair[0] + slope * step as f32 * (pair[1] - pair[0]))
            });
            let clip =
                Utterance::new(&with_hiss(&Vec::from_iter(upsampled)), 8_000 * factor).unwrap();
            assert_eq!(clip.channel(), Channel::Telephone, "{} by {factor}", voice.name);
        }
    }
}

#[test]
fn a_wide_band_enrolment_is_verified_on_a_call() {
    for rate in RATES {
        assert_told_apart(speakers(), rate, |speech| call(speech, rate));
        assert_told_apart(speakers(), rate, |speech| with_hiss(&call(speech, rate)));
    }
}

#[test]
fn a_telephone_enrolment_is_verified_on_wide_band_speech() {
    for rate in RATES {
        let enroll = |voice| Verifier::default().enroll(&call(&enrolment(voice), rate), rate);
        let speakers: Vec<_> = voices()[..3].iter().map(|voice| enroll(voice).unwrap()).collect();
        assert!(speakers.iter().all(|speaker| speaker.channel() == Channel::Telephone));
        assert_told_apart(&speakers, RATE, <[f32]>::to_vec);
    }
}

#[test]
fn voices_that_share_a_line_or_a_microphone_are_told_apart() {
    use Equipment::*;
    for equipment in [Plain8Khz, SteepTelephone, SteepLowPass, ColouredMicrophone, DeskReflection] {
        let rate = equipment.rate();
        let enroll = |voice| Verifier::default().enroll(&equipment.record(&enrolment(voice)), rate);
        let speakers: Vec<_> = voices()[..3].iter().map(|voice| enroll(voice).unwrap()).collect();
        assert_told_apart(&speakers, rate, |speech| equipment.record(speech));
    }
}

#[test]
fn a_higher_sample_rate_gives_about_the_same_score() {
    let expected = verify(clip()).score().unwrap();
    for rate in [22_050, 44_100, 48_000, 192_000] {
        let samples = resample(clip(), RATE, rate);
        let verdict = Verifier::default().verify(&speakers()[0], &samples, rate).unwrap();
        assert_relative_eq!(verdict.score().unwrap(), expected, max_relative = 0.05);
    }
}

#[test]
fn rates_outside_the_range_are_refused() {
    for rate in [0, 7_999, 192_001] {
        assert!(Utterance::new(clip(), rate).unwrap_err().to_string().contains("sample rate"));
    }
}
