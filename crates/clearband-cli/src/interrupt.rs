//! Ctrl-C, `kill`, a closed terminal and a limit on file size leave no half-written file.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError, RwLock};

use anyhow::Result;
use clearband::io::Output;

/// The hidden files that have been made. A finished one is no longer there under that name.
///
/// The outer lock is shared while a file is made, so that none slips past the cleaning up.
static TEMPORARY: RwLock<Mutex<Vec<PathBuf>>> = RwLock::new(Mutex::new(Vec::new()));

/// Starts a file that a signal will remove. On Linux, an abort or `SIGKILL` removes it too.
pub(crate) fn create(path: &Path) -> Result<Output<'static>> {
    // Opening a named pipe waits for its reader, which must not hold up a signal.
    if path.metadata().is_ok_and(|existing| !existing.is_file()) {
        return Ok(Output::file(path)?);
    }
    let list = TEMPORARY.read().unwrap_or_else(PoisonError::into_inner);
    let output = Output::unnamed_file(path)?;
    let hidden = output.temporary_path().map(Path::to_owned);
    list.lock().unwrap_or_else(PoisonError::into_inner).extend(hidden);
    Ok(output)
}

#[cfg(unix)]
pub(crate) fn clean_up_on_signal() -> std::io::Result<()> {
    use std::sync::Arc;
    use std::sync::atomic::AtomicBool;

    use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGXFSZ};
    use signal_hook::iterator::Signals;

    // Once this is caught, a write past the limit fails like any other.
    signal_hook::flag::register(SIGXFSZ, Arc::new(AtomicBool::new(false)))?;
    // An inherited SIG_IGN is kept: `nohup` sets it for SIGHUP, and a script's `&` for SIGINT.
    // Where it is unknown, SIGHUP alone is left unhandled.
    let is_handled = |&signal: &i32| !is_ignored(signal).unwrap_or(signal == SIGHUP);
    let mut signals = Signals::new([SIGHUP, SIGINT, SIGTERM].into_iter().filter(is_handled))?;
    std::thread::Builder::new().spawn(move || {
        for signal in &mut signals {
            let mut list = TEMPORARY.write().unwrap_or_else(PoisonError::into_inner);
            for path in list.get_mut().unwrap_or_else(PoisonError::into_inner).drain(..) {
                let _ = std::fs::remove_file(path);
            }
            // Dying of the signal, rather than exiting, also stops a shell's loop around us.
            let _ = signal_hook::low_level::emulate_default_handler(signal);
        }
    })?;
    Ok(())
}

/// Safe code can find this out only on Linux.
#[cfg(unix)]
fn is_ignored(signal: i32) -> Option<bool> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"))?;
    Some(u128::from_str_radix(mask.trim(), 16).ok()? >> (signal - 1) & 1 == 1)
}
