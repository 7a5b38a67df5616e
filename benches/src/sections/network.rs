//! The network's trainer.

use std::time::Instant;

use anyhow::Result;
use clearband::network::train::{Trainer, TrainingConfig};
use clearband_fixtures::voices;

use crate::Table;

const ROUNDS: usize = 5;
const STEPS: usize = 30;

pub(super) fn tables() -> Result<Vec<Table>> {
    let mut rows = Vec::new();
    for threads in [1, 2] {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build()?;
        rows.push(vec![pool.install(frames_per_second)?]);
    }
    let title = "Training the network, with the making of its mixtures";
    Ok(vec![Table::of_rows(title, ["one thread", "two"], &["frames a second"], &rows)])
}

fn frames_per_second() -> Result<f64> {
    let speech = voices().iter().map(|voice| voice.clips.concat()).collect();
    let (mut trainer, mut best) =
        (Trainer::new(speech, Vec::new(), &TrainingConfig::default())?, 0.0);
    for _ in 0..ROUNDS {
        let (start, before) = (Instant::now(), trainer.frames());
        (0..STEPS).try_for_each(|_| trainer.step().map(drop))?;
        best = ((trainer.frames() - before) as f64 / start.elapsed().as_secs_f64()).max(best);
    }
    Ok(best)
}
