//! Timing workloads side by side.

use std::time::{Duration, Instant};

use anyhow::Result;

use crate::workload::Role;
use crate::{Table, Workload};

const LEAST_ROUNDS: usize = 10;
const LEAST_TIME: Duration = Duration::from_secs(2);

/// Workloads that each do the same amount of work in one pass over their inputs.
#[derive(Debug)]
pub struct Comparison {
    /// The heading of its table, and its group in criterion.
    pub title: String,
    /// What work is counted in, such as "second of audio".
    pub(crate) unit: &'static str,
    pub(crate) units_per_pass: usize,
    /// The rows of its table.
    pub workloads: Vec<Workload>,
}

impl Comparison {
    pub(crate) fn measure(mut self) -> Result<Table> {
        let best = best_passes(&mut self.workloads, LEAST_TIME)?;
        Ok(self.table(&best))
    }

    fn table(&self, passes: &[Duration]) -> Table {
        let micros: Vec<f64> = passes.iter().map(|pass| pass.as_secs_f64() * 1e6).collect();
        let times = || micros.iter();
        let mut table = Table::new(&self.title, self.workloads.iter().map(|each| &each.name));
        table.column(
            format!("µs per {}", self.unit),
            times().map(|time| time / self.units_per_pass as f64),
        );
        for (other, its_time) in self.workloads.iter().zip(times()) {
            let name = &other.name;
            match other.role {
                Role::Ours => {}
                Role::Peer => {
                    table.column(format!("× the speed of {name}"), times().map(|t| its_time / t));
                }
                Role::Floor => {
                    table.column(format!("× the cost of {name}"), times().map(|t| t / its_time));
                }
            }
        }
        table
    }
}

/// Times the workloads in turns, so that a slow spell of the machine falls on all alike, and keeps the
/// best pass of each.
pub(crate) fn best_passes(
    workloads: &mut [Workload],
    least_time: Duration,
) -> Result<Vec<Duration>> {
    let mut best = vec![Duration::MAX; workloads.len()];
    let (start, mut rounds) = (Instant::now(), 0);
    while rounds < LEAST_ROUNDS || start.elapsed() < least_time {
        for (workload, best) in workloads.iter_mut().zip(&mut best) {
            *best = workload.time(workload.calls_per_pass)?.min(*best);
        }
        rounds += 1;
    }
    Ok(best)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn speed_is_against_the_peer_and_cost_against_the_floor() {
        let idle =
            |name, role| Workload::new(name, vec![()], (), |_, _| anyhow::Ok(())).with_role(role);
        let workloads = vec![idle("a", Role::Ours), idle("b", Role::Peer), idle("c", Role::Floor)];
        let comparison =
            Comparison { title: "Title".into(), unit: "frame", units_per_pass: 2, workloads };
        let expected = "\
### Title

| | µs per frame | × the speed of b | × the cost of c |
|---|--:|--:|--:|
| a | 50.0 | 6.00 | 2.00 |
| b | 300 | 1.00 | 12.0 |
| c | 25.0 | 12.0 | 1.00 |
";
        let table = comparison.table(&[100, 600, 50].map(Duration::from_micros));
        assert_eq!(table.to_string(), expected);
    }
}
