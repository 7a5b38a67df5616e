//! Audio named on the command line, where `-` is a pipe.

use std::collections::HashSet;
use std::io::{self, BufWriter, IsTerminal, Write, stdin, stdout};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use clearband::io::{Output, Reader};

use crate::interrupt;

pub(crate) fn is_pipe(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// What an error calls an input.
pub(crate) fn input_name(path: &Path) -> String {
    if is_pipe(path) { "standard input".into() } else { path.display().to_string() }
}

/// Opens audio, in which damage or a timestamp gap becomes silence and a warning.
pub(crate) fn open(path: &Path) -> Result<Reader<'static>> {
    let name = input_name(path);
    let reader = if is_pipe(path) {
        ensure!(!stdin().is_terminal(), "{name} is a terminal: pipe audio in, or name a file");
        Reader::from_stream(stdin(), &name)?
    } else {
        Reader::open(path)?
    };
    let rate = f64::from(reader.spec().sample_rate);
    Ok(reader.conceal_damage(move |samples| {
        let [from, to] = [samples.start, samples.end].map(|sample| sample as f64 / rate);
        crate::say(&format!(
            "warning: {name}: audio is missing or damaged from {from:.3} to {to:.3} s, read as silence"
        ));
    }))
}

pub(crate) fn create(path: &Path) -> Result<Output<'static>> {
    if !is_pipe(path) {
        return interrupt::create(path);
    }
    ensure!(!stdout().is_terminal(), "standard output is a terminal: pipe it on, or name a file");
    Ok(Output::stream(stdout(), "standard output"))
}

/// Writes the bytes that `make` returns, whole or not at all. An output that cannot be written is
/// refused before the work starts.
pub(crate) fn write(path: &Path, make: impl FnOnce() -> Result<Vec<u8>>) -> Result<()> {
    let mut output = create(path)?;
    output.write(&make()?)?;
    Ok(output.finish()?)
}

/// Writes text to standard output. A reader that stops early, as `head` does, is no error.
pub(crate) fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let mut out = BufWriter::new(stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        outcome => outcome.context("standard output"),
    }
}

/// The files that a command reads, and so must not write, under any name.
pub(crate) struct Inputs(HashSet<Identity>);

impl Inputs {
    pub(crate) fn new<'a>(paths: impl IntoIterator<Item = &'a Path>) -> Self {
        Self(paths.into_iter().filter_map(|path| identify(path, "/dev/stdin")).collect())
    }

    pub(crate) fn protect_from(&self, output: &Path) -> Result<()> {
        let is_input = identify(output, "/dev/stdout").is_some_and(|file| self.0.contains(&file));
        ensure!(!is_input, "{}: the output would overwrite an input", output.display());
        Ok(())
    }
}

#[cfg(unix)]
type Identity = (u64, u64);
#[cfg(not(unix))]
type Identity = std::path::PathBuf;

/// Tells regular files apart. The shell may have redirected a pipe to one, found at `device`.
fn identify(path: &Path, device: &str) -> Option<Identity> {
    let path = if is_pipe(path) { Path::new(device) } else { path };
    let _metadata = path.metadata().ok().filter(|metadata| metadata.is_file())?;
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        Some((_metadata.dev(), _metadata.ino()))
    }
    #[cfg(not(unix))]
    path.canonicalize().ok()
}
