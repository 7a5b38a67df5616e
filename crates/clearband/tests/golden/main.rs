//! Pinned outputs of every method and both verifiers, checked at every SIMD level.
//!
//! After a change that is meant to alter them, run the tests once with `CLEARBAND_PIN=1`, and read
//! the difference in `pinned/`. `wasm/examples/golden.rs` builds the same two modules for
//! WebAssembly, with a `check` of its own.

mod denoising;
mod verification;

#[test]
fn every_method_gives_its_pinned_samples() {
    denoising::check_methods();
}

#[test]
fn the_default_verifier_gives_its_pinned_scores() {
    verification::check_default_verifier();
}

#[test]
fn the_papers_systems_give_their_pinned_scores() {
    verification::check_papers_systems();
}

/// Compares `values` with the file `pinned/NAME.txt`, or rewrites that file.
fn check(name: &str, tolerance: f32, values: impl Fn() -> Vec<f32>) {
    let path = format!("{}/tests/golden/pinned/{name}.txt", env!("CARGO_MANIFEST_DIR"));
    if std::env::var_os("CLEARBAND_PIN").is_some() {
        let lines: Vec<String> = values().iter().map(|value| format!("{value:.6}\n")).collect();
        std::fs::write(&path, lines.concat()).unwrap();
    }
    let text = std::fs::read_to_string(&path).unwrap();
    let pinned: Vec<f32> = text.lines().map(|line| line.parse().unwrap()).collect();
    clearband::simd::at_every_level(|| {
        let (values, level) = (values(), clearband::simd::level_name());
        assert_eq!(values.len(), pinned.len(), "{name}");
        for (line, (value, pinned)) in (1..).zip(values.iter().zip(&pinned)) {
            assert!(
                (value - pinned).abs() <= tolerance,
                "{name}.txt:{line} pins {pinned}, but {level} gives {value}"
            );
        }
    });
}
