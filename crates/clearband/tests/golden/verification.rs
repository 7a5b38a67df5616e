use clearband::speaker::paper::{self, System};
use clearband::speaker::{Utterance, Verifier};
use clearband_fixtures::{RATE, mix, pink_noise, telephone, voices};

/// Clean, noisy, and noisy over a telephone line, from two of the voices.
fn test_clips() -> Vec<Vec<f32>> {
    let versions = |clean: &Vec<f32>| {
        let noisy = mix(clean, &pink_noise(clean.len(), 1), 10.0);
        [clean.clone(), telephone(&noisy, RATE), noisy]
    };
    voices()[..2].iter().flat_map(|voice| versions(&voice.clips[9])).collect()
}

pub(crate) fn check_default_verifier() {
    crate::check("verifier", 5e-3, || {
        let verifier = Verifier::default();
        let enrolments = voices()[..3].iter().map(|voice| voice.clips[..4].concat());
        let speakers = Vec::from_iter(enrolments.map(|clip| verifier.enroll(&clip, RATE).unwrap()));
        let scores = |clip: &Vec<f32>| {
            let probe = verifier.probe(Utterance::new(clip, RATE).unwrap());
            speakers.iter().map(move |speaker| probe.verify(speaker).unwrap().score().unwrap())
        };
        test_clips().iter().flat_map(scores).collect()
    });
}

pub(crate) fn check_papers_systems() {
    let clips: Vec<_> = voices()[..3].iter().flat_map(|voice| &voice.clips[..4]).collect();
    for (system, letter) in System::ALL.into_iter().zip('a'..) {
        crate::check(&format!("system-{letter}"), 5e-3, || {
            let verifier = paper::Verifier::train(system, &clips, RATE).unwrap();
            let speaker = verifier.enroll(&clips[..4], RATE).unwrap();
            let score = |clip: &Vec<f32>| verifier.probe(clip, RATE).unwrap().score(&speaker);
            test_clips().iter().map(|clip| score(clip).unwrap().unwrap()).collect()
        });
    }
}
