//! Finding audio in folders.

use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use crate::Result;
use crate::error::InFile;

const READABLE: &[&str] = &[
    "3g2", "3gp", "3gpp", "aac", "aif", "aifc", "aiff", "bw64", "bwf", "caf", "flac", "m4a", "m4b",
    "m4v", "mka", "mkv", "mov", "mp2", "mp3", "mp4", "oga", "ogg", "opus", "rf64", "wav", "wave",
    "weba", "webm",
];
/// These are listed so as to be reported, not silently passed over.
const UNREADABLE: &[&str] = &[
    "ac3", "amr", "ape", "au", "avi", "awb", "dss", "dts", "eac3", "flv", "gsm", "m2ts", "mpeg",
    "mpg", "mts", "mxf", "ogv", "sph", "spx", "vob", "w64", "wma", "wmv", "wv",
];

/// Whether the name ends as an audio or video file's does, in any letter case.
pub fn has_audio_extension(path: impl AsRef<Path>) -> bool {
    let extension = path.as_ref().extension().unwrap_or_default();
    READABLE.iter().chain(UNREADABLE).any(|known| extension.eq_ignore_ascii_case(known))
}

/// Expands files and folders into a list of files.
///
/// A file stands for itself. A folder stands for the audio files at any depth in it, sorted by
/// name, with links followed and hidden names left out. A broken link to audio or an unreadable
/// subfolder is listed too, so that opening it reports the fault and the rest can go on.
///
/// # Errors
///
/// If one of `paths` is missing, or is a folder that cannot be listed.
pub fn audio_files(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for path in paths {
        let path = path.as_ref();
        if path.metadata().in_file(path)?.is_dir() {
            path.read_dir().in_file(path)?;
            let walk = WalkDir::new(path).min_depth(1).follow_links(true).sort_by_file_name();
            files.extend(walk.into_iter().filter_entry(|e| !is_hidden(e.path())).filter_map(audio));
        } else {
            files.push(path.to_owned());
        }
    }
    Ok(files)
}

fn is_hidden(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}

fn audio(entry: walkdir::Result<DirEntry>) -> Option<PathBuf> {
    match entry {
        Ok(entry) => (entry.file_type().is_file() && has_audio_extension(entry.path()))
            .then(|| entry.into_path()),
        Err(error) if error.loop_ancestor().is_some() => None,
        Err(error) => error
            .path()
            .filter(|path| !is_hidden(path) && (has_audio_extension(path) || path.is_dir()))
            .map(Path::to_owned),
    }
}
