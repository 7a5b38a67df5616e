//! Runs a program, and prints its CPU time in seconds and its peak memory in bytes.
//!
//! This is a process of its own because Linux starts a child's peak memory from its parent's.

use std::env;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use wait4::Wait4;

fn main() -> Result<()> {
    let mut arguments = env::args_os().skip(1);
    let program = arguments.next().context("usage: resource-usage PROGRAM [ARGUMENT]...")?;
    let run = Command::new(program).args(arguments).stdout(Stdio::null()).spawn()?.wait4()?;
    ensure!(run.status.success(), "the program ended with {}", run.status);
    println!("{} {}", (run.rusage.utime + run.rusage.stime).as_secs_f64(), run.rusage.maxrss);
    Ok(())
}
