//! One thing to be timed.

use std::fmt;
use std::hint::black_box;
use std::time::{Duration, Instant};

use anyhow::Result;

/// What a workload stands for in a [`Comparison`](crate::Comparison).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Ours,
    /// Another library doing the same job.
    Peer,
    /// Work that the job cannot do without.
    Floor,
}

/// A call that is made on each of a list of inputs in turn, round and round.
pub struct Workload {
    /// Its row in a table, and its name in criterion.
    pub name: String,
    /// Whether it runs in Python, and so is left out under criterion.
    pub in_python: bool,
    pub(crate) role: Role,
    pub(crate) calls_per_pass: usize,
    next: usize,
    call: Box<dyn FnMut(usize) -> Result<()>>,
}

impl Workload {
    /// `call` writes to `output`, which the optimiser is made to treat as read.
    pub(crate) fn new<I: 'static, O: 'static, E: Into<anyhow::Error>>(
        name: impl Into<String>,
        inputs: Vec<I>,
        mut output: O,
        mut call: impl FnMut(&I, &mut O) -> Result<(), E> + 'static,
    ) -> Self {
        Self {
            name: name.into(),
            in_python: false,
            role: Role::Ours,
            calls_per_pass: inputs.len(),
            next: 0,
            call: Box::new(move |index| {
                call(&inputs[index], &mut output).map_err(Into::into)?;
                black_box(&mut output);
                Ok(())
            }),
        }
    }

    /// For a `call` that returns its result.
    pub(crate) fn returning<I: 'static, O: 'static, E: Into<anyhow::Error>>(
        name: impl Into<String>,
        inputs: Vec<I>,
        call: impl Fn(&I) -> Result<O, E> + 'static,
    ) -> Self {
        Self::new(name, inputs, None, move |input, output| {
            call(input).map(|made| *output = Some(made))
        })
    }

    pub(crate) fn in_python(self) -> Self {
        Self { in_python: true, ..self }
    }

    pub(crate) fn with_role(self, role: Role) -> Self {
        Self { role, ..self }
    }

    /// Makes the call on the next input.
    pub fn call(&mut self) -> Result<()> {
        let index = self.next;
        self.next = if index + 1 == self.calls_per_pass { 0 } else { index + 1 };
        (self.call)(index)
    }

    /// How long the next `calls` take together.
    pub(crate) fn time(&mut self, calls: usize) -> Result<Duration> {
        let start = Instant::now();
        for _ in 0..calls {
            self.call()?;
        }
        Ok(start.elapsed())
    }
}

impl fmt::Debug for Workload {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Workload").field("name", &self.name).finish_non_exhaustive()
    }
}
