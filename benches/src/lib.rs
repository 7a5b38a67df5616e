#![doc = include_str!("../README.md")]

mod audio;
mod comparison;
mod denoisers;
mod eigensolvers;
mod problem;
mod python;
mod sections;
mod table;
mod workload;

pub use comparison::Comparison;
pub use sections::{Measure, SECTIONS, Section};
pub use table::Table;
pub use workload::Workload;

/// Keeps the library's own threads out of the comparisons, as the peers have one too.
///
/// # Errors
/// If work has already been given to threads.
pub fn use_one_thread() -> anyhow::Result<()> {
    Ok(rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global()?)
}
