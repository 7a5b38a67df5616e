//! The default speaker verifier, from samples on.

use anyhow::{Result, ensure};
use clearband::speaker::{
    Background, BackgroundConfig, SpeakerModel, Utterance, Verdict, Verifier,
};
use clearband_fixtures::{RATE, mix, pink_noise, voices};

use crate::problem::Problem;
use crate::python::peer;
use crate::{Comparison, Workload};

/// The verifier's frames in a clip of 3 s.
const CLIP_FRAMES: usize = 187;
const ENROLMENT_CLIPS: usize = 8;
const SPEAKERS: usize = 1_000;

pub(super) fn comparisons() -> Result<Vec<Comparison>> {
    let speech = voices()[0].clips[..ENROLMENT_CLIPS].concat();
    let speaker = Verifier::default().enroll(&speech, RATE)?;
    // Noisy clips cost the most, as the noise is then refined along with the channel.
    let noisy = |clip: &Vec<f32>| mix(clip, &pink_noise(clip.len(), 1), 10.0);
    let clips: Vec<Vec<f32>> = voices().iter().map(|voice| noisy(&voice.clips[9])).collect();

    let workloads = vec![
        Workload::returning("enrolling 24 s", vec![speech], |speech| {
            Verifier::default().enroll(speech, RATE)
        }),
        search(clips[0].clone(), vec![speaker.clone(); SPEAKERS]),
        Workload::returning("loading a speaker", vec![speaker.to_bytes()], |file| {
            SpeakerModel::from_bytes(file)
        }),
        Workload::returning(
            "loading the background",
            vec![Background::default().to_bytes()],
            |file| Background::from_bytes(file),
        ),
        training(),
    ];
    let title = "Speaker models".into();
    Ok(vec![
        verifying(clips, speaker),
        Comparison { title, unit: "call", units_per_pass: 1, workloads },
    ])
}

fn verifying(clips: Vec<Vec<f32>>, speaker: SpeakerModel) -> Comparison {
    let (verifier, count) = (Verifier::default(), clips.len());
    let workloads = vec![
        Workload::returning("samples to score", clips, move |clip| {
            decided(verifier.verify(&speaker, clip, RATE)?)
        }),
        peer("scikit-learn's one pass", "score-full", &Problem::full(64, 32, CLIP_FRAMES), count),
    ];
    Comparison { title: "Verifying 3 s".into(), unit: "clip", units_per_pass: count, workloads }
}

fn search(clip: Vec<f32>, speakers: Vec<SpeakerModel>) -> Workload {
    Workload::returning(format!("3 s against {SPEAKERS} speakers"), vec![clip], move |clip| {
        let probe = Verifier::default().probe(Utterance::new(clip, RATE)?);
        speakers.iter().map(|speaker| decided(probe.verify(speaker)?)).collect::<Result<Vec<_>>>()
    })
}

fn training() -> Workload {
    Workload::returning("training a background on 3 minutes", vec![voices()], |voices| {
        let clips = voices.iter().flat_map(|voice| &voice.clips);
        let clips: Result<Vec<_>, _> = clips.map(|clip| Utterance::new(clip, RATE)).collect();
        Background::train(&clips?, &BackgroundConfig::default())
    })
}

/// A clip that gets no decision is never scored, and would flatter the time.
fn decided(verdict: Verdict) -> Result<Verdict> {
    ensure!(!matches!(verdict, Verdict::NoDecision { .. }), "a clip has too little speech");
    Ok(verdict)
}
