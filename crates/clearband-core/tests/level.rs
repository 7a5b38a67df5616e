//! The choice of instruction set.

use clearband_core::simd::{at_every_level, level_name};

/// Without this, a test run at a level that was not taken would pass at the best one.
#[test]
fn the_level_is_the_one_that_the_environment_names_or_else_the_best() {
    let mut best_first = Vec::new();
    at_every_level(|| best_first.push(level_name()));
    let named = std::env::var("CLEARBAND_SIMD");
    assert_eq!(level_name(), named.as_deref().unwrap_or(best_first[0]));
}
