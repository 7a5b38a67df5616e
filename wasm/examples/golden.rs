//! The outputs of the golden tests as a WebAssembly module, which can neither read files nor print.
//! `golden.mjs` compares them with the pinned ones.

#![expect(unsafe_code, reason = "a function is exported by `no_mangle`")]

#[path = "../../crates/clearband/tests/golden/denoising.rs"]
mod denoising;
#[path = "../../crates/clearband/tests/golden/verification.rs"]
mod verification;

use std::cell::RefCell;
use std::ffi::{CString, c_char};

thread_local! {
    static OUTPUTS: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) };
}

fn check(name: &str, tolerance: f32, values: impl Fn() -> Vec<f32>) {
    let (values, level) = (values(), clearband::simd::level_name());
    let values = Vec::from_iter(values.iter().map(f32::to_string)).join(" ");
    OUTPUTS.with_borrow_mut(|lines| lines.push(format!("{name} {level} {tolerance} {values}")));
}

/// A C string with a line for each output: its name, the SIMD level, its tolerance and its values.
#[unsafe(no_mangle)]
pub extern "C" fn golden_outputs() -> *mut c_char {
    denoising::check_methods();
    verification::check_default_verifier();
    verification::check_papers_systems();
    CString::new(OUTPUTS.take().join("\n")).expect("the lines hold no NUL").into_raw()
}
