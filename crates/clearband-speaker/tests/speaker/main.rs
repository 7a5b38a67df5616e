//! The default verifier, on the bundled voices.

mod bandwidth;
mod embedding_training;
mod enrolment;
mod equipment;
mod error_rates;
mod invariance;
mod model_files;
mod sessions;
mod shared_conditions;
mod thresholds;
mod too_little_speech;
mod training;

use std::sync::LazyLock;

use clearband_fixtures::{RATE, Voice, mix, voices, white_noise};
use clearband_speaker::{Background, BackgroundConfig, SpeakerModel, Utterance, Verdict, Verifier};

const SECOND: usize = RATE as usize;
/// A voice's first clips enrol it, and the rest test it.
const ENROLMENT_CLIPS: usize = 7;

fn enrolment(voice: &Voice) -> Vec<f32> {
    voice.clips[..ENROLMENT_CLIPS].concat()
}

/// Every bundled voice, enrolled on clean wide-band speech.
fn speakers() -> &'static [SpeakerModel] {
    static SPEAKERS: LazyLock<Vec<SpeakerModel>> = LazyLock::new(|| {
        let enroll = |voice| Verifier::default().enroll(&enrolment(voice), RATE).unwrap();
        voices().iter().map(enroll).collect()
    });
    &SPEAKERS
}

/// A test clip of the first voice.
fn clip() -> &'static [f32] {
    &voices()[0].clips[9]
}

fn noisy(speech: &[f32], snr_db: f32) -> Vec<f32> {
    mix(speech, &white_noise(speech.len(), 1), snr_db)
}

/// Tries `samples` against the first voice.
fn verify(samples: &[f32]) -> Verdict {
    Verifier::default().verify(&speakers()[0], samples, RATE).unwrap()
}

/// The default rejects the first voice on short calls. This accepts it, and must still reject the others.
fn for_short_calls() -> Verifier {
    Verifier::default().with_false_accept_rate(0.1).unwrap()
}

fn utterances() -> Vec<Utterance> {
    let clips = voices().iter().flat_map(|voice| &voice.clips[..2]);
    clips.map(|clip| Utterance::new(clip, RATE).unwrap()).collect()
}

fn small_background(seed: u64) -> Background {
    Background::train(&utterances(), &BackgroundConfig { components: 4, seed }).unwrap()
}
