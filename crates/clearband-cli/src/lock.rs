//! Serializes the commands that read a file and then replace it.

use std::fs::File;
use std::path::Path;

use anyhow::{Context, Result};

/// Waits for an exclusive lock on the file at `path`, which lasts until the result is dropped.
#[cfg(unix)]
pub(crate) fn lock_file(path: &Path) -> Result<File> {
    use std::os::unix::fs::MetadataExt;

    let lock = || loop {
        let file = File::open(path)?;
        file.lock()?;
        // The previous holder may have renamed a new file over this one.
        if file.metadata()?.ino() == path.metadata()?.ino() {
            return std::io::Result::Ok(file);
        }
    };
    lock().with_context(|| path.display().to_string())
}

/// Waits for an exclusive lock on a file beside `path`, as a lock on Windows also blocks reading.
#[cfg(not(unix))]
pub(crate) fn lock_file(path: &Path) -> Result<File> {
    let lock = || {
        let file = File::create(path.canonicalize()?.with_extension("lock"))?;
        file.lock().map(|()| file)
    };
    lock().with_context(|| path.display().to_string())
}
