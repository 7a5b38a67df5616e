//! Seeded fuzzing. Each test runs a few cases, or goes on for `CLEARBAND_FUZZ_SECONDS`.
//! A failure names its seed, and `CLEARBAND_FUZZ_SEED` starts from there.

mod dice;
mod models;
mod mutation;
mod streams;

use std::time::{Duration, Instant};
use std::{env, panic};

use dice::Dice;

fn setting(name: &str) -> u64 {
    env::var(name).map_or(0, |value| value.parse().expect("a whole number"))
}

/// Runs `case` on at least `cases` seeds, and fails with all of those on which it panicked.
/// Returns the result of each.
fn fuzz<T>(cases: u64, case: impl Fn(&mut Dice) -> T + panic::RefUnwindSafe) -> Vec<T> {
    let end = Instant::now() + Duration::from_secs(setting("CLEARBAND_FUZZ_SECONDS"));
    let first = setting("CLEARBAND_FUZZ_SEED");
    let (mut failures, mut count, mut slowest) = (Vec::new(), 0, (Duration::ZERO, first));
    let mut results = Vec::new();
    while count < cases || Instant::now() < end {
        let (seed, start) = (first + count, Instant::now());
        if let Ok(result) = panic::catch_unwind(|| case(&mut Dice::new(seed))) {
            results.push(result);
        } else {
            println!("seed {seed} failed");
            failures.push(seed);
        }
        slowest = slowest.max((start.elapsed(), seed));
        count += 1;
    }
    println!("{count} cases; the slowest took {:.1?}, with seed {}", slowest.0, slowest.1);
    assert!(failures.is_empty(), "these seeds failed: {failures:?}");
    results
}

fn all_finite(samples: &[f32]) -> bool {
    samples.iter().all(|sample| sample.is_finite())
}
