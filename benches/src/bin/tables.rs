//! Prints the tables of the sections that are named as arguments, or of all.

use std::env;

use anyhow::{Result, ensure};
use clearband_benches::SECTIONS;

fn main() -> Result<()> {
    let wanted: Vec<String> = env::args().skip(1).collect();
    let known: Vec<&str> = SECTIONS.iter().map(|section| section.name).collect();
    for name in &wanted {
        ensure!(known.contains(&&**name), "no section {name:?}; there are {}", known.join(", "));
    }
    ensure!(!cfg!(debug_assertions), "run with --release: a debug build's times mean nothing");
    clearband_benches::use_one_thread()?;

    println!("Vector instructions: {}\n", clearband::simd::level_name());
    for section in SECTIONS {
        if wanted.is_empty() || wanted.iter().any(|name| name == section.name) {
            for table in section.tables()? {
                println!("{table}");
            }
        }
    }
    Ok(())
}
