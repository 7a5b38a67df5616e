//! Peers that run in Python, through `peers.py`.

use std::env;
use std::io::{self, Read, Write};
use std::process::{Child, Command, Stdio};

use anyhow::Context;

use crate::Workload;
use crate::problem::Problem;
use crate::workload::Role;

const SCRIPT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/peers.py");

/// One call does the script's `job` `repeats` times, enough to dwarf the trip through the pipes.
/// Python starts with the first call.
pub(crate) fn peer(name: &str, job: &str, problem: &Problem, repeats: usize) -> Workload {
    let sizes = [problem.components, problem.dimensions, problem.count(), repeats];
    let mut command = Command::new(env::var_os("PYTHON").unwrap_or("python3".into()));
    command.arg(SCRIPT).arg(job).args(sizes.map(|size| size.to_string()));
    // These would hold OpenBLAS to the kernels of an older processor.
    command.env_remove("OPENBLAS_CORETYPE").env_remove("OPENBLAS_L2_SIZE");
    // Otherwise glibc hands numpy fresh pages for each array, and the peer's time goes in faults.
    command.env("MALLOC_MMAP_MAX_", "0").env("MALLOC_TRIM_THRESHOLD_", "1000000000");
    command.stdin(Stdio::piped()).stdout(Stdio::piped());

    let present: Vec<f32> = problem.present.iter().map(|&present| present.into()).collect();
    let arrays = [&problem.means, &problem.covariances, &problem.frames, &present];
    let mut request: Vec<u8> = arrays.into_iter().flatten().flat_map(|x| x.to_ne_bytes()).collect();
    let workload = Workload::new(name, vec![()], None, move |(), script| {
        let script = match script {
            Some(script) => script,
            None => script.insert(Script(command.spawn().with_context(|| {
                format!("cannot start {:?}; set PYTHON to an interpreter", command.get_program())
            })?)),
        };
        request.push(b'\n');
        let answer = script.ask(&request);
        request.clear();
        answer.context("peers.py stopped; PYTHON must name an interpreter that has scikit-learn")
    });
    workload.with_role(Role::Peer).in_python()
}

struct Script(Child);

impl Script {
    fn ask(&mut self, request: &[u8]) -> io::Result<()> {
        self.0.stdin.as_mut().expect("it is piped").write_all(request)?;
        let answer = self.0.stdout.as_mut().expect("it is piped");
        let mut byte = [0];
        while byte != *b"\n" {
            answer.read_exact(&mut byte)?;
        }
        Ok(())
    }
}

impl Drop for Script {
    fn drop(&mut self) {
        // Waiting closes the script's input, which ends it.
        let _ = self.0.wait();
    }
}
