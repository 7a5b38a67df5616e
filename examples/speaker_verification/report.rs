//! Equal error rates, as tables and figures.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::{Context, Result};
use clearband::io::write_atomically;
use clearband::speaker::Trials;
use clearband_plot::{Figure, Format, Panel, Series};

use crate::Scores;
use crate::corpus::{Condition, Corpus};

/// One system's equal error rates in percent, each a mean over the groups.
pub(crate) struct Row {
    name: String,
    rates: BTreeMap<Condition, f32>,
}

impl Row {
    pub(crate) fn new(name: String, corpus: &Corpus, scores: &Scores) -> Result<Self> {
        let mut groups = BTreeMap::<_, (Vec<Option<f32>>, Vec<Option<f32>>)>::new();
        for (test, scores) in corpus.tests.iter().zip(scores) {
            let (targets, impostors) = groups.entry((&test.condition, &test.group)).or_default();
            for (claimed, &score) in corpus.enrolment.keys().zip(scores) {
                if *claimed == test.speaker { targets.push(score) } else { impostors.push(score) }
            }
        }
        let mut rates = BTreeMap::<Condition, Vec<f32>>::new();
        for ((condition, group), (targets, impostors)) in groups {
            let trials =
                Trials::new(targets, impostors).with_context(|| format!("in the group {group}"))?;
            rates.entry(condition.clone()).or_default().push(100.0 * trials.equal_error_rate());
        }
        let rates = rates.into_iter().map(|(condition, rates)| (condition, mean(&rates))).collect();
        Ok(Self { name, rates })
    }

    /// The noise, the SNR and the error rate of each noisy condition.
    fn noisy(&self) -> impl Iterator<Item = (&str, f32, f32)> {
        self.rates.iter().filter_map(|(condition, &rate)| match condition {
            Condition::Clean => None,
            Condition::Noisy { noise, snr_db } => Some((&**noise, f32::from(*snr_db), rate)),
        })
    }

    fn noises(&self) -> BTreeSet<&str> {
        self.noisy().map(|(noise, ..)| noise).collect()
    }

    /// The SNR and the error rate of each condition of one `noise`.
    fn in_noise(&self, noise: &str) -> impl Iterator<Item = (f32, f32)> {
        self.noisy().filter(move |(of, ..)| *of == noise).map(|(_, snr_db, rate)| (snr_db, rate))
    }
}

/// A table for clean speech, and one for each noise.
pub(crate) fn print_tables(rows: &[Row]) {
    if rows[0].rates.contains_key(&Condition::Clean) {
        print_line("Equal error rate (%)", ["clean".into()]);
        for row in rows {
            print_line(&row.name, [format!("{:.1}", row.rates[&Condition::Clean])]);
        }
        println!();
    }
    for noise in rows[0].noises() {
        let snrs = rows[0].in_noise(noise).map(|(snr_db, _)| format!("{snr_db} dB"));
        print_line(&format!("EER (%) in {noise} noise"), snrs.chain(["mean".into()]));
        for row in rows {
            let rates = Vec::from_iter(row.in_noise(noise).map(|(_, rate)| rate));
            print_line(
                &row.name,
                rates.iter().chain(&[mean(&rates)]).map(|rate| format!("{rate:.1}")),
            );
        }
        println!();
    }
}

fn print_line(name: &str, cells: impl IntoIterator<Item = String>) {
    println!("{name:28}{}", String::from_iter(cells.into_iter().map(|cell| format!("{cell:>7}"))));
}

/// The paper's figure 2 is that of white noise, and its figure 3 that of cockpit noise.
pub(crate) fn draw_figures(rows: &[Row], output: &Path) -> Result<()> {
    let top = rows.iter().flat_map(Row::noisy).map(|(.., rate)| rate).fold(0.0, f32::max) + 3.0;
    for noise in rows[0].noises() {
        let series = rows.iter().map(|row| Series::marked(&row.name, row.in_noise(noise)));
        let title = format!("Speaker verification in {noise} noise");
        let panel = Panel::chart(&title, "SNR (dB)", "Equal error rate (%)", series);
        let figure = Figure::grid(1, [panel.with_y_range(0.0..top)]).with_panel_size(760, 540);
        write_atomically(output.join(format!("eer-{noise}.png")), figure.render(Format::Png)?)?;
    }
    Ok(())
}

fn mean(values: &[f32]) -> f32 {
    values.iter().sum::<f32>() / values.len() as f32
}
