//! The buffers that a thread needs for its part of a step.

use std::sync::{Mutex, PoisonError};

use clearband_acoustics::Simulator;
use clearband_core::{Random, Result, parallel};

use super::example::Tape;

pub(super) struct Workspace {
    pub(super) simulator: Simulator,
    pub(super) tape: Tape,
}

/// Workspaces are large, so each is reused while it is in the processor's cache.
#[derive(Default)]
pub(super) struct WorkspacePool(Mutex<Vec<Workspace>>);

impl WorkspacePool {
    /// Runs `work` on each of the `jobs`, with random numbers that no other job shares.
    pub(super) fn map<J: Sync, T: Send>(
        &self,
        mut random: Random,
        jobs: &[J],
        work: impl Fn(&J, &mut Workspace) -> Result<T> + Send + Sync,
    ) -> Result<Vec<T>> {
        let lock_pool = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let jobs = Vec::from_iter(jobs.iter().map(|job| (job, random.fork())));
        parallel::map(&jobs, |(job, random)| {
            let reused = lock_pool().pop();
            let mut workspace = reused.unwrap_or_else(|| Workspace {
                simulator: Simulator::new(random.clone()),
                tape: Tape::new(),
            });
            workspace.simulator.random = random.clone();
            let result = work(job, &mut workspace);
            lock_pool().push(workspace);
            result
        })
    }
}
