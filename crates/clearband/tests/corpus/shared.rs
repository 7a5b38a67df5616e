//! Everyone enrolled and tested under one named condition, at the default threshold.

use clearband::speaker::{Identification, SpeakerModel, Trials, Utterance, Verifier};
use clearband_acoustics::{
    Random, Room, Simulator, add_scaled, clip, compress, mean_square, mu_law,
};
use clearband_fixtures::{RATE, mix, tone};

use crate::equipment::Equipment;
use crate::folders;

#[derive(Clone, Copy)]
enum Step {
    /// Seconds of reverberation, and the direct sound against it in dB.
    Room(f32, f32),
    /// A file of the corpus, and the SNR in dB.
    Noise(&'static str, f32),
    Denoiser,
    Compressor,
    ClippedDb(f32),
    Ring,
    Through(Equipment),
    MuLaw,
}

const LINE: Step = Step::Through(Equipment::SteepTelephone);
const ORDINARY: [(&str, &[Step]); 15] = [
    ("nothing", &[]),
    ("a room, 0.5 s", &[Step::Room(0.5, 0.0)]),
    ("a street, 10 dB", &[Step::Noise("noise/street", 10.0)]),
    ("babble, 10 dB", &[Step::Noise("noise/babble", 10.0)]),
    ("typing, 10 dB", &[Step::Noise("sudden/typing", 10.0)]),
    ("the street, denoised", &[Step::Noise("noise/street", 10.0), Step::Denoiser]),
    ("a compressor", &[Step::Compressor]),
    ("clipping by 12 dB", &[Step::ClippedDb(12.0)]),
    ("a low-pass at 2.5 kHz", &[Step::Through(Equipment::SteepLowPass)]),
    ("narrow resonances of 6 to 8 dB", &[Step::Through(Equipment::ColouredMicrophone)]),
    ("a reflection at 1 ms", &[Step::Through(Equipment::DeskReflection)]),
    ("plain 8 kHz", &[Step::Through(Equipment::Plain8Khz)]),
    ("a µ-law call", &[LINE, Step::MuLaw]),
    ("a call from a street, 15 dB", &[Step::Noise("noise/street", 15.0), LINE, Step::MuLaw]),
    ("a call that rings first", &[Step::Ring, LINE, Step::MuLaw]),
];
const HARSH: [(&str, &[Step]); 3] = [
    ("harsh: a room, 0.8 s, far away", &[Step::Room(0.8, -3.0)]),
    ("harsh: music, 10 dB", &[Step::Noise("sudden/music", 10.0)]),
    ("harsh: clipping by 20 dB", &[Step::ClippedDb(20.0)]),
];

impl Step {
    /// Returns the new sample rate.
    fn apply(self, clips: &mut [&mut Vec<f32>], rate: u32) -> u32 {
        let mut simulator = Simulator::new(Random::new(0));
        let noise = match self {
            Self::Noise(name, _) => {
                folders::read(&folders::corpus().join(format!("{name}.flac")), rate)
            }
            _ => Vec::new(),
        };
        for samples in clips.iter_mut().map(|samples| &mut **samples) {
            match self {
                Self::Room(decay_seconds, direct_db) => {
                    simulator.reverberate(samples, Room { decay_seconds, direct_db });
                }
                Self::Noise(_, snr_db) => {
                    let start = simulator.random.below(noise.len() - samples.len());
                    *samples = mix(samples, &noise[start..][..samples.len()], snr_db);
                }
                Self::Denoiser => *samples = clearband::denoise(samples, rate).unwrap(),
                Self::Compressor => compress(samples, 4.0, 0.05),
                Self::ClippedDb(db) => clip(samples, db),
                Self::Ring => {
                    let mut ring = vec![0.0; 2 * rate as usize];
                    for hz in [440.0, 480.0] {
                        add_scaled(
                            &mut ring,
                            &tone(2 * rate as usize, hz, rate),
                            mean_square(samples).sqrt(),
                        );
                    }
                    samples.splice(..0, ring);
                }
                Self::Through(equipment) => *samples = equipment.record(samples),
                Self::MuLaw => mu_law(samples, 6.0),
            }
        }
        if let Self::Through(equipment) = self { equipment.rate() } else { rate }
    }
}

/// The enrolled speakers, and who talks in each test of 3 s and of 24 s.
struct Deployment {
    speakers: Vec<SpeakerModel>,
    tests: [Vec<(usize, Utterance)>; 2],
}

impl Deployment {
    fn under(steps: &[Step]) -> Self {
        let mut recordings = Vec::new();
        for (talker, folder) in folders::speakers().iter().enumerate() {
            for name in ["enroll"].into_iter().chain(folders::recordings(folder)) {
                recordings.push((talker, name, folders::clips(&folder.join(name), RATE)));
            }
        }
        let mut all = Vec::from_iter(recordings.iter_mut().flat_map(|(.., clips)| clips));
        let rate = steps.iter().fold(RATE, |rate, step| step.apply(&mut all, rate));

        let (mut speakers, mut tests) = (Vec::new(), [Vec::new(), Vec::new()]);
        for (talker, name, clips) in recordings {
            let test = |samples: &Vec<f32>| (talker, Utterance::new(samples, rate).unwrap());
            if name == "enroll" {
                speakers.push(Verifier::default().enroll(&clips.concat(), rate).unwrap());
            } else {
                tests[0].extend(clips.iter().map(test));
                tests[1].push(test(&clips.concat()));
            }
        }
        Self { speakers, tests }
    }

    /// False accepts and misses in percent, for either length.
    fn error_rates(&self) -> [[f32; 2]; 2] {
        let verifier = Verifier::default();
        self.tests.each_ref().map(|tests| {
            let (mut targets, mut impostors) = (Vec::new(), Vec::new());
            for (talker, clip) in tests {
                let probe = verifier.probe(clip.clone());
                for (claimed, speaker) in self.speakers.iter().enumerate() {
                    let trials = if claimed == *talker { &mut targets } else { &mut impostors };
                    trials.push(probe.verify(speaker).unwrap().score());
                }
            }
            let rates = Trials::new(targets, impostors).unwrap().error_rates(verifier.threshold());
            [rates.false_accept_rate, rates.miss_rate].map(|rate| 100.0 * rate)
        })
    }
}

#[test]
#[ignore = "needs CLEARBAND_CORPUS"]
fn what_recordings_share_lets_few_impostors_in() {
    let mut broken = Vec::<&str>::new();
    for (conditions, limits) in [(&ORDINARY[..], [1.5, 1.5]), (&HARSH, [2.0, 2.0])] {
        for (name, steps) in conditions {
            let [[short, short_missed], [long, long_missed]] =
                Deployment::under(steps).error_rates();
            println!("| {name} | {short:.1} | {short_missed:.0} | {long:.1} | {long_missed:.0} |");
            broken.extend(
                (short > limits[0] || long > limits[1] || long_missed > 55.0).then_some(name),
            );
        }
    }
    assert!(broken.is_empty(), "{broken:?}");
}

#[test]
#[ignore = "needs CLEARBAND_CORPUS"]
fn few_strangers_are_named_on_a_call() {
    let Deployment { speakers, tests } = Deployment::under(&[LINE, Step::MuLaw]);
    // Among 22, the default threshold names almost nobody on these calls, and so would test nothing.
    let verifier = Verifier::default().with_false_accept_rate(0.3).unwrap();
    for (length, tests) in ["3 s", "24 s"].into_iter().zip(tests) {
        let (mut named, mut found) = (0, 0);
        for (talker, clip) in &tests {
            let probe = verifier.probe(clip.clone());
            let others = speakers.iter().filter(|&speaker| speaker != &speakers[*talker]);
            named +=
                usize::from(matches!(probe.identify(others), Ok(Identification::Speaker { .. })));
            found += usize::from(
                matches!(probe.identify(&speakers), Ok(Identification::Speaker { index, .. }) if index == *talker),
            );
        }
        println!(
            "identify, {length}: {named} strangers named and {found} speakers found, of {}",
            tests.len()
        );
        assert!(20 * named <= tests.len() && 3 * found > tests.len());
    }
}
