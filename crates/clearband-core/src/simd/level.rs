//! Which instruction set the kernels run on.

use std::cell::Cell;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering};

use fearless_simd::{Level, Simd};

static CHOSEN: LazyLock<Level> = LazyLock::new(|| named_level().unwrap_or_else(|_| Level::new()));

/// Set by [`at_every_level`]. Until then `FORCED` is not accessed: on macOS a thread's first access
/// to a thread-local allocates, which an audio callback must not do.
static IS_FORCED_IN_USE: AtomicBool = AtomicBool::new(false);

thread_local! {
    static FORCED: Cell<Option<Level>> = const { Cell::new(None) };
}

/// The instruction set in use: the best that the processor has.
///
/// To measure or test a lesser one, set the environment variable `CLEARBAND_SIMD` to its
/// [name](level_name). The variable is read once, by the first call, and a name that
/// [`check_chosen_level`] refuses is ignored.
#[inline]
#[must_use]
pub fn level() -> Level {
    let forced = if IS_FORCED_IN_USE.load(Ordering::Relaxed) { FORCED.get() } else { None };
    forced.unwrap_or_else(|| *CHOSEN)
}

/// `CLEARBAND_SIMD` names no instruction set that this program can use on this processor.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("CLEARBAND_SIMD is {0:?}, but must be one of: {names}", names = available_names())]
pub struct UnknownLevel(String);

/// Checks the environment variable `CLEARBAND_SIMD`, which a kernel has no way to refuse.
///
/// # Errors
///
/// If it is set, is not empty, and names no instruction set that can be used.
pub fn check_chosen_level() -> Result<(), UnknownLevel> {
    named_level().map(drop)
}

fn named_level() -> Result<Level, UnknownLevel> {
    let wanted = std::env::var_os("CLEARBAND_SIMD").unwrap_or_default();
    match available().find(|(name, _)| wanted == *name) {
        Some((_, level)) => Ok(level),
        None if wanted.is_empty() => Ok(Level::new()),
        None => Err(UnknownLevel(wanted.to_string_lossy().into_owned())),
    }
}

fn available_names() -> String {
    available().map(|(name, _)| name).collect::<Vec<_>>().join(", ")
}

/// The name of the instruction set in use: `avx512`, `avx2`, `sse4.2`, `sse2`, `neon`, `simd128` or
/// `scalar`.
#[must_use]
pub fn level_name() -> &'static str {
    let current = std::mem::discriminant(&level());
    let named = available().find(|(_, level)| std::mem::discriminant(level) == current);
    named.map_or("scalar", |(name, _)| name)
}

/// Runs `check` once for each instruction set that the processor has, with this thread's kernels
/// held to that set.
pub fn at_every_level(mut check: impl FnMut()) {
    struct Restore(Option<Level>);
    impl Drop for Restore {
        fn drop(&mut self) {
            FORCED.set(self.0);
        }
    }
    IS_FORCED_IN_USE.store(true, Ordering::Relaxed);
    for (_, level) in available() {
        let _restore = Restore(FORCED.replace(Some(level)));
        check();
    }
}

fn available() -> impl Iterator<Item = (&'static str, Level)> {
    let best = Level::new();
    let levels = [
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        ("avx512", best.as_avx512().map(Simd::level)),
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        ("avx2", best.as_avx2().map(Simd::level)),
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        ("sse4.2", best.as_sse4_2().map(Simd::level)),
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        ("sse2", best.as_sse2().map(Simd::level)),
        #[cfg(target_arch = "aarch64")]
        ("neon", best.as_neon().map(Simd::level)),
        #[cfg(all(target_arch = "wasm32", target_feature = "simd128"))]
        ("simd128", best.as_wasm_simd128().map(Simd::level)),
        #[cfg(feature = "scalar")]
        ("scalar", Some(Level::fallback())),
        #[cfg(not(feature = "scalar"))]
        ("scalar", best.is_fallback().then_some(best)),
    ];
    levels.into_iter().filter_map(|(name, level)| Some((name, level?)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_level_is_visited_once_and_the_choice_is_restored() {
        let before = level_name();
        let mut visited = Vec::new();
        at_every_level(|| visited.push(level_name()));
        assert_eq!(visited, available().map(|(name, _)| name).collect::<Vec<_>>());
        assert!(visited.contains(&before));
        assert_eq!(level_name(), before);
    }
}
