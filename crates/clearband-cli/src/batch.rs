//! Many files at once.

use std::num::NonZeroUsize;

use anyhow::{Result, ensure};
use indicatif::{ProgressBar, ProgressStyle};
use rayon::prelude::*;

/// Does `work` on every file in parallel, with a progress bar if standard error is a terminal. A
/// failure is reported at once and leaves `None` in the file's place, and the rest go on.
pub(crate) fn map<T: Sync, U: Send>(
    files: &[T],
    threads: Option<NonZeroUsize>,
    work: impl Fn(&T) -> Result<U> + Sync,
) -> Result<Vec<Option<U>>> {
    let threads = threads.map_or_else(rayon::current_num_threads, usize::from);
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads.min(files.len())).build()?;
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} files, {eta} left")?;
    let progress = ProgressBar::new(files.len() as u64).with_style(style);
    progress.tick();
    let attempt = |file| {
        let outcome = work(file).inspect_err(|error| progress.suspend(|| crate::report(error)));
        progress.inc(1);
        outcome.ok()
    };
    // Files differ in length, so each is a task of its own.
    let outcomes = pool.install(|| files.par_iter().with_max_len(1).map(attempt).collect());
    progress.finish_and_clear();
    Ok(outcomes)
}

/// What [`map`] gave, if no file failed.
pub(crate) fn all<U>(outcomes: Vec<Option<U>>) -> Result<Vec<U>> {
    let failures = outcomes.iter().filter(|outcome| outcome.is_none()).count();
    ensure!(failures == 0, "{failures} of {} files failed", outcomes.len());
    Ok(outcomes.into_iter().flatten().collect())
}

/// A [`map`] that fails, at its end, if any file did.
pub(crate) fn for_each<T: Sync>(
    files: &[T],
    threads: Option<NonZeroUsize>,
    work: impl Fn(&T) -> Result<()> + Sync,
) -> Result<()> {
    all(map(files, threads, work)?).map(drop)
}
