//! The experiment of Drygajlo and El-Maliki: systems A to F and the default verifier, in noise.
//!
//!     cargo run --release --example speaker_verification
//!     cargo run --release --example speaker_verification -- FOLDER --output OUT
//!
//! `docs/paper-drygajlo-el-maliki.md` gives the layout of FOLDER.

mod corpus;
mod report;

use std::fmt::Write;
use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Parser;
use clearband::io::write_atomically;
use clearband::network::Network;
use clearband::speaker::paper::{self, Design, System};
use clearband::speaker::{Utterance, Verifier};
use clearband::subtraction::Mapping;

use corpus::{Corpus, RATE};
use report::Row;

/// Measures the paper's systems, and draws its figures 2 and 3.
#[derive(Parser)]
struct Arguments {
    /// Holds background/, enroll/ and test/ [default: a small run on synthetic voices]
    folder: Option<PathBuf>,
    /// Also mix the clean test clips with the noises in this folder, by turns
    #[arg(long, value_name = "FOLDER")]
    noises: Option<PathBuf>,
    /// Where the scores and figures go
    #[arg(long, default_value = "target/speaker_verification")]
    output: PathBuf,
}

/// For each test clip, its score against each enrolled speaker.
type Scores = Vec<Vec<Option<f32>>>;

fn main() -> Result<()> {
    let Arguments { folder, noises, output } = Arguments::parse();
    let mut corpus = match folder {
        Some(folder) => Corpus::read(&folder)?,
        None => {
            println!(
                "This is a small version on six synthetic voices, not the paper's experiment."
            );
            println!("Its error rates are rough. Give a FOLDER of real speech to measure them.\n");
            Corpus::synthetic()?
        }
    };
    if let Some(noises) = noises {
        corpus.add_noises(&noises)?;
    }
    fs::create_dir_all(&output).with_context(|| format!("cannot make {}", output.display()))?;

    let mut rows = Vec::new();
    for (file, name, design) in designs() {
        let scores = score_with_design(design, &corpus)?;
        write_atomically(output.join(format!("{file}.tsv")), tab_separated(&corpus, &scores)?)?;
        rows.push(Row::new(name, &corpus, &scores)?);
    }
    rows.push(Row::new("default verifier".into(), &corpus, &score_with_default(&corpus)?)?);

    report::print_tables(&rows);
    report::draw_figures(&rows, &output)?;
    println!("Wrote each system's scores and a figure for each noise to {}", output.display());
    Ok(())
}

/// The six systems, and D's variant after D. Each has a name for its file, and one for its row.
fn designs() -> [(String, String, Design); 7] {
    let [a, b, c, d, e] = System::ALL
        .map(|system| (format!("{system:?}").to_lowercase(), system.to_string(), system.into()));
    let variant = Design::under_masking(Mapping::Audibility);
    let learnt = Design::on_learnt_mask(Network::default());
    let f = ("f".into(), "F: E on the network's mask".into(), learnt);
    [a, b, c, d, ("d-audibility".into(), "D, by audibility".into(), variant), e, f]
}

fn score_with_design(design: Design, corpus: &Corpus) -> Result<Scores> {
    let verifier = paper::Verifier::train(design, &corpus.background, RATE)
        .context("cannot train the background model")?;
    let speakers = corpus.enroll(|clips| verifier.enroll(clips, RATE))?;
    corpus.score(|samples| {
        let probe = verifier.probe(samples, RATE)?;
        speakers.iter().map(|speaker| probe.score(speaker)).collect()
    })
}

fn score_with_default(corpus: &Corpus) -> Result<Scores> {
    let verifier = Verifier::default();
    let speakers = corpus.enroll(|clips| {
        let clips: clearband::Result<Vec<_>> =
            clips.iter().map(|clip| Utterance::new(clip, RATE)).collect();
        verifier.enroll_utterances(&clips?)
    })?;
    corpus.score(|samples| {
        let probe = verifier.probe(Utterance::new(samples, RATE)?);
        speakers.iter().map(|speaker| Ok(probe.verify(speaker)?.score())).collect()
    })
}

/// The format of `clearband score`.
fn tab_separated(corpus: &Corpus, scores: &Scores) -> Result<String> {
    let mut table = String::from("audio\tspeaker\tscore\n");
    for (test, scores) in corpus.tests.iter().zip(scores) {
        for (speaker, score) in corpus.enrolment.keys().zip(scores) {
            let score = score.map(|score| score.to_string()).unwrap_or_default();
            writeln!(table, "{}\t{speaker}\t{score}", test.name)?;
        }
    }
    Ok(table)
}
