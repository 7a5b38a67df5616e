//! Where bytes go: a file that appears whole or not at all, or a stream.

mod unnamed;

use std::fmt;
use std::fs::{self, File, Permissions};
use std::io::{self, Write};
use std::path::{Component, Path, PathBuf};

use tempfile::NamedTempFile;

use crate::Result;
use crate::error::InFile;

/// As many as Linux follows.
const MAX_LINKS: usize = 40;

/// Writes a file that appears whole or not at all, as an [`Output::file`].
///
/// # Errors
///
/// If the file cannot be made, written or put in place.
pub fn write_atomically(path: impl AsRef<Path>, bytes: impl AsRef<[u8]>) -> Result<()> {
    let mut output = Output::file(path)?;
    output.write(bytes.as_ref())?;
    output.finish()
}

/// A file or a stream that is being written.
pub struct Output<'a> {
    name: PathBuf,
    sink: Sink<'a>,
}

enum Sink<'a> {
    Staged { temporary: NamedTempFile, target: PathBuf },
    Unnamed { file: File, target: PathBuf },
    Stream(Box<dyn Write + Send + 'a>),
}

impl<'a> Output<'a> {
    /// Starts a file, and makes any missing folders.
    ///
    /// It is written under a hidden name beside `path`. It appears, or replaces the old file, only
    /// on [`finish`](Self::finish); an output that is dropped leaves nothing. Links are followed,
    /// even to a file that is not there yet. A device or a named pipe is written as a stream.
    ///
    /// # Errors
    ///
    /// If the folder, or the file that is there, may not be written.
    pub fn file(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        Ok(Self { name: path.to_owned(), sink: Sink::open(path, false).in_file(path)? })
    }

    /// As [`file`](Self::file), but on Linux the file has no name until it is finished, so that not
    /// even an abort or `SIGKILL` leaves it behind. Where that is not supported, it is the same.
    ///
    /// # Errors
    ///
    /// As [`file`](Self::file).
    pub fn unnamed_file(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        Ok(Self { name: path.to_owned(), sink: Sink::open(path, true).in_file(path)? })
    }

    /// A stream, such as a pipe, which errors will call `name`.
    pub fn stream(stream: impl Write + Send + 'a, name: impl AsRef<Path>) -> Self {
        Self { name: name.as_ref().to_owned(), sink: Sink::Stream(Box::new(stream)) }
    }

    /// The hidden file, unless this is a stream or has no name. A program that may end without
    /// dropping anything, as on Ctrl-C, should note it and delete it then.
    #[must_use]
    pub fn temporary_path(&self) -> Option<&Path> {
        match &self.sink {
            Sink::Staged { temporary, .. } => Some(temporary.path()),
            Sink::Unnamed { .. } | Sink::Stream(_) => None,
        }
    }

    /// Appends `bytes`, without buffering.
    ///
    /// # Errors
    ///
    /// If the system refuses them, as when the disk is full or the pipe is closed.
    pub fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.send(bytes).in_file(&self.name)
    }

    /// Puts a file in its place.
    ///
    /// # Errors
    ///
    /// If it cannot be renamed.
    pub fn finish(self) -> Result<()> {
        let (temporary_path, target) = match self.sink {
            Sink::Staged { temporary, target } => (temporary.into_temp_path(), target),
            // A link cannot replace a file, so it gets a temporary name first.
            Sink::Unnamed { file, target } => {
                let link = create_temporary_file(&target, |path| unnamed::link_file(&file, path));
                (link.in_file(&self.name)?.into_temp_path(), target)
            }
            Sink::Stream(_) => return Ok(()),
        };
        temporary_path.persist(target).map_err(io::Error::from).in_file(&self.name)
    }

    pub(crate) fn name(&self) -> &Path {
        &self.name
    }

    /// The file, in which a header can be revised, unless this is a stream.
    pub(crate) fn as_file(&self) -> Option<&File> {
        match &self.sink {
            Sink::Staged { temporary, .. } => Some(temporary.as_file()),
            Sink::Unnamed { file, .. } => Some(file),
            Sink::Stream(_) => None,
        }
    }

    pub(crate) fn send(&mut self, bytes: &[u8]) -> io::Result<()> {
        match &mut self.sink {
            Sink::Staged { temporary, .. } => temporary.as_file().write_all(bytes),
            Sink::Unnamed { file, .. } => file.write_all(bytes),
            Sink::Stream(stream) => stream.write_all(bytes).and_then(|()| stream.flush()),
        }
    }
}

impl Sink<'_> {
    fn open(path: &Path, prefers_unnamed: bool) -> io::Result<Self> {
        let Ok(existing) = path.metadata() else {
            return Self::stage_file(follow_links(path)?, None, prefers_unnamed);
        };
        // Renaming would also replace a file that its owner has protected, so ask first.
        let file = File::options().write(true).open(path)?;
        if !existing.is_file() {
            return Ok(Self::Stream(Box::new(file)));
        }
        Self::stage_file(path.canonicalize()?, Some(existing.permissions()), prefers_unnamed)
    }

    fn stage_file(
        target: PathBuf,
        permissions: Option<Permissions>,
        prefers_unnamed: bool,
    ) -> io::Result<Self> {
        let directory = create_parent_directory(&target)?;
        // Some file systems have no permissions to set.
        let set_permissions = |file: &File| permissions.map(|mode| file.set_permissions(mode));
        if prefers_unnamed && let Ok(file) = unnamed::create_file(directory) {
            set_permissions(&file);
            return Ok(Self::Unnamed { file, target });
        }
        let temporary = create_temporary_file(&target, |path| File::create_new(path))?;
        set_permissions(temporary.as_file());
        Ok(Self::Staged { temporary, target })
    }
}

/// Where a path that leads to no file would have it.
fn follow_links(path: &Path) -> io::Result<PathBuf> {
    let mut target = path.to_owned();
    for _ in 0..MAX_LINKS {
        let Ok(next) = target.read_link() else { return Ok(target) };
        target.pop();
        target.push(next);
    }
    Err(io::Error::other("the links form a loop"))
}

fn create_parent_directory(target: &Path) -> io::Result<&Path> {
    let directory = target.parent().ok_or(io::ErrorKind::InvalidFilename)?;
    // Creating a directory locks its parent even when it exists, which would block other threads.
    if !directory.exists() {
        fs::create_dir_all(directory)?;
        // Only now does `missing/../file` resolve, so no caller has checked whether it exists.
        if directory.components().any(|part| part == Component::ParentDir) && target.exists() {
            return Err(io::ErrorKind::AlreadyExists.into());
        }
    }
    Ok(directory)
}

fn create_temporary_file<F>(
    target: &Path,
    create: impl FnMut(&Path) -> io::Result<F>,
) -> io::Result<NamedTempFile<F>> {
    let directory = target.parent().ok_or(io::ErrorKind::InvalidFilename)?;
    tempfile::Builder::new().prefix(".clearband-").make_in(directory, create)
}

impl fmt::Debug for Output<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Output").field(&self.name).finish()
    }
}
