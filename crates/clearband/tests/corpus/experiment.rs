//! Every test clip of the corpus, clean and in noise, tried against every speaker.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use clearband::speaker::paper::{self, System};
use clearband::speaker::{Channel, Trials, Utterance, Verifier};
use clearband_fixtures::{Random, mix, telephone, white_noise};

use crate::equipment::filtered;
use crate::folders;

pub(crate) const NOISY_DB: [u8; 4] = [0, 6, 12, 18];
const EVERYDAY_NOISES: [&str; 6] =
    ["babble", "car", "engine", "factory", "speech-shaped", "street"];

/// Trials that share one equal error rate.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Case {
    recording: &'static str,
    /// `None` is clean.
    pub(crate) snr_db: Option<u8>,
    /// Telephone noises are rated one by one, and wide-band ones together.
    noise_group: usize,
}

struct Trial {
    case: Case,
    is_target: bool,
    score: Option<f32>,
}

pub(crate) struct Experiment(Vec<Trial>);

impl Experiment {
    /// Test clips are tilted by `tilt_db` at the band's edges, up and down by turns.
    pub(crate) fn run(channel: Channel, tilt_db: f32) -> Self {
        let line = Line::new(channel);
        let score = default_verifier(|folder| line.clips(folder), line.rate);
        Self::score_all(
            |folder| line.clips(folder),
            &line.noises(),
            |i, samples| score(&line.tilted(samples, if i % 2 == 0 { tilt_db } else { -tilt_db })),
        )
    }

    /// One of the paper's systems, on the telephone trials.
    pub(crate) fn of_system(system: System) -> Self {
        let line = Line::new(Channel::Telephone);
        let background = line.clips(&folders::corpus().join("background"));
        let verifier = paper::Verifier::train(system, &background, line.rate).unwrap();
        let enroll = |folder: &PathBuf| {
            verifier.enroll(&line.clips(&folder.join("enroll")), line.rate).unwrap()
        };
        let speakers: Vec<_> = folders::speakers().iter().map(enroll).collect();
        Self::score_all(
            |folder| line.clips(folder),
            &line.noises(),
            |_, samples| {
                let probe = verifier.probe(&samples, line.rate).unwrap();
                speakers.iter().map(|speaker| probe.score(speaker).unwrap()).collect()
            },
        )
    }

    /// `score` takes a clip's place in its folder and its samples, and tries every speaker.
    fn score_all(
        clips: impl Fn(&Path) -> Vec<Vec<f32>>,
        noise_groups: &[Vec<Vec<f32>>],
        score: impl Fn(usize, Vec<f32>) -> Vec<Option<f32>>,
    ) -> Self {
        let (mut rng, mut trials) = (Random::new(0), Vec::new());
        for (talker, folder) in folders::speakers().iter().enumerate() {
            for recording in folders::recordings(folder) {
                for (i, clean) in clips(&folder.join(recording)).into_iter().enumerate() {
                    for (case, samples) in versions(clean, recording, noise_groups, &mut rng) {
                        let scores = score(i, samples).into_iter().enumerate();
                        trials.extend(scores.map(|(claimed, score)| Trial {
                            case,
                            is_target: claimed == talker,
                            score,
                        }));
                    }
                }
            }
        }
        Self(trials)
    }

    pub(crate) fn trials(&self, chosen: impl Fn(Case) -> bool) -> Trials {
        let scores = |is_target: bool| {
            let trials = self.0.iter().filter(|trial| chosen(trial.case));
            trials.filter(move |trial| trial.is_target == is_target).map(|trial| trial.score)
        };
        Trials::new(scores(true), scores(false)).unwrap()
    }

    /// The mean over the cases at one SNR.
    pub(crate) fn equal_error_rate(&self, snr_db: Option<u8>) -> f32 {
        let cases: BTreeSet<Case> =
            self.0.iter().map(|trial| trial.case).filter(|case| case.snr_db == snr_db).collect();
        let rates = cases.iter().map(|&own| self.trials(|case| case == own).equal_error_rate());
        rates.sum::<f32>() / cases.len() as f32
    }

    pub(crate) fn noisy_mean(&self) -> f32 {
        let rates = NOISY_DB.map(|snr_db| self.equal_error_rate(Some(snr_db)));
        rates.iter().sum::<f32>() / rates.len() as f32
    }
}

/// Enrols every speaker on their `clips`, and returns what scores a clip against them all.
fn default_verifier(
    clips: impl Fn(&Path) -> Vec<Vec<f32>>,
    rate: u32,
) -> impl Fn(&[f32]) -> Vec<Option<f32>> {
    let analyse = move |samples: &[f32]| Utterance::new(samples, rate).unwrap();
    let enroll = |folder: &PathBuf| {
        let clips = Vec::from_iter(clips(&folder.join("enroll")).iter().map(|clip| analyse(clip)));
        Verifier::default().enroll_utterances(&clips).unwrap()
    };
    let speakers: Vec<_> = folders::speakers().iter().map(enroll).collect();
    move |samples| {
        let probe = Verifier::default().probe(analyse(samples));
        speakers.iter().map(|speaker| probe.verify(speaker).unwrap().score()).collect()
    }
}

/// A clip as it is, and at each SNR in a piece of one noise from each group.
fn versions(
    clean: Vec<f32>,
    recording: &'static str,
    noise_groups: &[Vec<Vec<f32>>],
    rng: &mut Random,
) -> Vec<(Case, Vec<f32>)> {
    let mut below = |len: usize| (rng.uniform() * len as f32) as usize;
    let mut versions = Vec::new();
    for snr_db in NOISY_DB {
        for (noise_group, noises) in noise_groups.iter().enumerate() {
            let noise = &noises[below(noises.len())];
            let noisy = mix(&clean, &noise[below(noise.len() - clean.len())..], snr_db.into());
            versions.push((Case { recording, snr_db: Some(snr_db), noise_group }, noisy));
        }
    }
    versions.push((Case { recording, snr_db: None, noise_group: 0 }, clean));
    versions
}

/// The way by which all sound reaches the verifier.
struct Line {
    channel: Channel,
    rate: u32,
    edges_hz: [f32; 2],
}

impl Line {
    fn new(channel: Channel) -> Self {
        match channel {
            Channel::Wideband => Self { channel, rate: 16_000, edges_hz: [60.0, 7_600.0] },
            Channel::Telephone => Self { channel, rate: 8_000, edges_hz: [300.0, 3_700.0] },
        }
    }

    fn carry(&self, samples: Vec<f32>) -> Vec<f32> {
        if self.channel == Channel::Telephone { telephone(&samples, self.rate) } else { samples }
    }

    fn clips(&self, folder: &Path) -> Vec<Vec<f32>> {
        folders::clips(folder, self.rate).into_iter().map(|clip| self.carry(clip)).collect()
    }

    fn noises(&self) -> Vec<Vec<Vec<f32>>> {
        let file = |name: &str| folders::corpus().join(format!("noise/{name}.flac"));
        let recorded = |name: &str| self.carry(folders::read(&file(name), self.rate));
        let white = self.carry(white_noise(60 * self.rate as usize, 0));
        match self.channel {
            Channel::Wideband => vec![[&[white][..], &EVERYDAY_NOISES.map(recorded)].concat()],
            Channel::Telephone => vec![vec![white], vec![recorded("f16-8k")]],
        }
    }

    /// A gain that runs from `-db` at the low edge to `db` at the high one, straight in mels.
    fn tilted(&self, samples: Vec<f32>, db: f32) -> Vec<f32> {
        if db == 0.0 {
            return samples;
        }
        let mel = |hz: f32| (hz + 700.0).ln();
        let [low, high] = self.edges_hz.map(mel);
        filtered(samples, self.rate, |hz| {
            db * (2.0 * ((mel(hz) - low) / (high - low)).clamp(0.0, 1.0) - 1.0)
        })
    }
}
