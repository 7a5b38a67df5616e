//! Everything that is measured, a file a section.

mod command_line;
mod denoising;
mod eigensolver;
mod formats;
mod interfaces;
mod klt;
mod mixtures;
mod network;
mod slowest_frames;
mod stages;
mod threads;
mod verification;

use anyhow::Result;

use crate::{Comparison, Table};

/// Every section, in the order of printing.
pub const SECTIONS: &[Section] = &[
    Section { name: "denoising", measure: Measure::Workloads(denoising::comparisons) },
    Section { name: "stages", measure: Measure::Workloads(stages::comparisons) },
    Section { name: "eigensolver", measure: Measure::Workloads(eigensolver::comparisons) },
    Section { name: "klt", measure: Measure::Workloads(klt::comparisons) },
    Section { name: "mixtures", measure: Measure::Workloads(mixtures::comparisons) },
    Section { name: "verification", measure: Measure::Workloads(verification::comparisons) },
    Section { name: "network", measure: Measure::Tables(network::tables) },
    Section { name: "slowest-frames", measure: Measure::Tables(slowest_frames::tables) },
    Section { name: "interfaces", measure: Measure::Tables(interfaces::tables) },
    Section { name: "command-line", measure: Measure::Tables(command_line::tables) },
    Section { name: "formats", measure: Measure::Tables(formats::tables) },
    Section { name: "threads", measure: Measure::Tables(threads::tables) },
];

/// Measurements that can be asked for by name.
#[derive(Debug)]
pub struct Section {
    /// The argument that selects it.
    pub name: &'static str,
    /// How it is measured.
    pub measure: Measure,
}

/// How a [`Section`] is measured.
#[derive(Debug)]
pub enum Measure {
    /// By timing workloads, which criterion can do too.
    Workloads(fn() -> Result<Vec<Comparison>>),
    /// In a way of its own.
    Tables(fn() -> Result<Vec<Table>>),
}

impl Section {
    /// Takes the measurements.
    pub fn tables(&self) -> Result<Vec<Table>> {
        match self.measure {
            Measure::Workloads(make) => make()?.into_iter().map(Comparison::measure).collect(),
            Measure::Tables(measure) => measure(),
        }
    }
}
