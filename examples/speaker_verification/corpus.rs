//! The speech of the experiment: a folder, or the bundled voices.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clearband::io;
use clearband_fixtures as fixtures;

use crate::Scores;

pub(crate) const RATE: u32 = 8_000;
const SNRS_DB: [i16; 4] = [0, 6, 12, 18];
const GENERATED_SECONDS: usize = 60;

type Clips = Vec<Vec<f32>>;

pub(crate) struct Corpus {
    pub(crate) background: Clips,
    /// By the speaker's name.
    pub(crate) enrolment: BTreeMap<String, Clips>,
    pub(crate) tests: Vec<Test>,
}

pub(crate) struct Test {
    pub(crate) name: String,
    pub(crate) condition: Condition,
    /// Each group of a condition has an error rate of its own.
    pub(crate) group: String,
    pub(crate) speaker: String,
    samples: Vec<f32>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Condition {
    Clean,
    Noisy { noise: String, snr_db: i16 },
}

impl Corpus {
    pub(crate) fn read(folder: &Path) -> Result<Self> {
        let files = |part: &str| audio_files(&folder.join(part));
        let mut enrolment = BTreeMap::<String, Clips>::new();
        for file in files("enroll")? {
            let speaker = file.parent().and_then(Path::file_name).unwrap_or_default();
            enrolment.entry(one_field(speaker)?).or_default().push(read(&file)?);
        }
        let background =
            files("background")?.iter().map(|file| read(file)).collect::<Result<_>>()?;
        let tests = files("test")?.iter().map(|file| Test::read(file)).collect::<Result<_>>()?;
        Ok(Self { background, enrolment, tests })
    }

    pub(crate) fn synthetic() -> Result<Self> {
        let narrow = |clip: &Vec<f32>| telephone(clip, fixtures::RATE);
        let (mut enrolment, mut tests) = (BTreeMap::<String, Clips>::new(), Vec::new());
        for voice in fixtures::voices() {
            // A shifted voice says its source's words, sooner or later. Skipping a clip keeps all
            // enrolled words out of the tests.
            enrolment.insert(voice.name.into(), voice.clips[..6].iter().map(narrow).collect());
            tests.extend(voice.clips.iter().enumerate().skip(7).map(|(take, clip)| Test {
                name: format!("clean_inf_synthetic_{}-{take}", voice.name),
                condition: Condition::Clean,
                group: "synthetic".into(),
                speaker: voice.name.into(),
                samples: narrow(clip),
            }));
        }
        let background = enrolment.values().flatten().cloned().collect();
        let mut corpus = Self { background, enrolment, tests };
        let len = GENERATED_SECONDS * fixtures::RATE as usize;
        for (name, noise) in [
            ("white", fixtures::white_noise(len, 0)),
            ("pink", fixtures::pink_noise(len, 1)),
            ("typing", fixtures::typing(len, 2)),
            ("siren", fixtures::siren(len)),
        ] {
            corpus.mix(name, &[narrow(&noise)])?;
        }
        Ok(corpus)
    }

    /// Tries each clean test clip in the noises of a `folder` too, under the folder's name.
    pub(crate) fn add_noises(&mut self, folder: &Path) -> Result<()> {
        let narrow = |file: &PathBuf| Ok(telephone(&read(file)?, RATE));
        let noises: Clips = audio_files(folder)?.iter().map(narrow).collect::<Result<_>>()?;
        self.mix(&one_field(folder.canonicalize()?.file_name().unwrap_or_default())?, &noises)
    }

    /// Adds each clean test clip at each SNR, in a piece of the `noises` by turns.
    fn mix(&mut self, label: &str, noises: &[Vec<f32>]) -> Result<()> {
        let mut mixed = Vec::new();
        let clean = self.tests.iter().filter(|test| test.condition == Condition::Clean);
        for (take, test) in clean.enumerate() {
            for (turn, snr_db) in (take..).zip(SNRS_DB) {
                let noise = &noises[turn % noises.len()];
                let start = mixed.len() * RATE as usize % noise.len().max(1);
                let piece = [&noise[start..], &noise[..start]].concat();
                let sounds = piece.iter().take(test.samples.len()).any(|&sample| sample != 0.0);
                ensure!(sounds, "a noise of {label} is silent for the whole of a clip");
                mixed.push(Test {
                    name: format!("{} in {label} at {snr_db} dB", test.name),
                    condition: Condition::Noisy { noise: label.into(), snr_db },
                    group: test.group.clone(),
                    speaker: test.speaker.clone(),
                    samples: fixtures::mix(&test.samples, &piece, snr_db.into()),
                });
            }
        }
        ensure!(!mixed.is_empty(), "there are no clean test clips to mix with {label}");
        self.tests.append(&mut mixed);
        Ok(())
    }

    /// A model of each speaker, in the order of their names.
    pub(crate) fn enroll<M>(
        &self,
        enroll: impl Fn(&Clips) -> clearband::Result<M>,
    ) -> Result<Vec<M>> {
        let speakers = self.enrolment.iter();
        speakers
            .map(|(name, clips)| enroll(clips).with_context(|| format!("cannot enrol {name}")))
            .collect()
    }

    pub(crate) fn score(
        &self,
        score: impl Fn(&[f32]) -> clearband::Result<Vec<Option<f32>>>,
    ) -> Result<Scores> {
        self.tests
            .iter()
            .map(|test| score(&test.samples).with_context(|| test.name.clone()))
            .collect()
    }
}

impl Test {
    fn read(file: &Path) -> Result<Self> {
        let name = one_field(file)?;
        let misnamed = || {
            format!("{name} is not named NOISE_SNR_GROUP_SPEAKER-TAKE, with the SNR in whole dB")
        };
        let stem = file.file_stem().unwrap_or_default().to_string_lossy();
        let fields: Vec<&str> = stem.splitn(4, '_').collect();
        let [noise, snr, group, source] = fields.try_into().ok().with_context(misnamed)?;
        let condition = match noise {
            "clean" => Condition::Clean,
            _ => Condition::Noisy {
                noise: noise.into(),
                snr_db: snr.parse().with_context(misnamed)?,
            },
        };
        let speaker = source.split_once('-').with_context(misnamed)?.0.into();
        Ok(Self { name, condition, group: group.into(), speaker, samples: read(file)? })
    }
}

fn audio_files(folder: &Path) -> Result<Vec<PathBuf>> {
    let files = io::audio_files([folder])?;
    ensure!(!files.is_empty(), "{} holds no audio", folder.display());
    Ok(files)
}

fn telephone(samples: &[f32], rate: u32) -> Vec<f32> {
    fixtures::resample(&fixtures::telephone(samples, rate), rate, RATE)
}

fn read(file: &Path) -> Result<Vec<f32>> {
    let audio = io::read(file)?;
    io::resample(&audio.mono(), audio.sample_rate, RATE).with_context(|| file.display().to_string())
}

/// A name that can stand in a tab-separated table.
fn one_field(name: impl AsRef<Path>) -> Result<String> {
    let name = name.as_ref().display().to_string();
    ensure!(!name.contains(char::is_control), "{name:?} has a control character in its name");
    Ok(name)
}
