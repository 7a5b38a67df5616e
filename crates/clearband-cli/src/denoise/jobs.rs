//! Which input goes to which output.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clearband::io::{Format, audio_files, has_audio_extension};

use crate::endpoint::is_pipe;

pub(super) struct Job {
    pub(super) input: PathBuf,
    pub(super) output: PathBuf,
    pub(super) format: Format,
}

impl Job {
    pub(super) fn single(input: &Path, output: &Path, wanted: Option<Format>) -> Result<Self> {
        let name = output.display();
        if !is_pipe(input) {
            input.metadata().with_context(|| input.display().to_string())?;
        }
        let is_folder = output.is_dir() || name.to_string().ends_with(std::path::is_separator);
        ensure!(is_pipe(output) || !is_folder, "{name}: the input is a file, but this is a folder");
        let named = Format::of(output);
        ensure!(
            named.is_some() || !has_audio_extension(output),
            "{name}: only WAV and FLAC are written, so end the name in .wav or .flac"
        );
        let format = wanted.or(named).unwrap_or_default();
        ensure!(
            named.is_none_or(|named| named == format),
            "{name}: the name does not fit --format {}",
            format.extension()
        );
        Ok(Self { input: input.to_owned(), output: output.to_owned(), format })
    }
}

/// Mirrors the audio files of the folder `input` in the folder `output`.
pub(super) fn for_folder(input: &Path, output: &Path, format: Format) -> Result<Vec<Job>> {
    ensure!(
        !is_pipe(output) && (output.is_dir() || !(output.exists() || has_audio_extension(output))),
        "{}: the input is a folder, so the output must be one",
        output.display()
    );
    let nested = nested_output(input, output)?;
    let files = audio_files([input])?;
    // Such audio may be earlier results or originals, and only its owner can tell.
    ensure!(
        !nested.is_some_and(|folder| files.iter().any(|file| file.starts_with(&folder))),
        "{}: the output folder lies inside the input folder and already holds audio",
        output.display()
    );
    ensure!(!files.is_empty(), "{}: no audio files in this folder", input.display());

    // Files that keep their names have the first claim on them. Some file systems ignore case.
    let fold = |path: &Path| path.to_string_lossy().to_lowercase();
    let extension = format.extension();
    let keeps_name = |path: &Path| path.extension().is_some_and(|own| own == extension);
    let mut taken = HashSet::new();
    let mut input_counts = HashMap::new();
    for file in &files {
        *input_counts.entry(fold(&file.with_extension(extension))).or_insert(0) += 1;
    }
    let job = |file: PathBuf| {
        let mut name = file.with_extension(extension);
        // No converted file takes a shared name, which may hold another's result from an earlier run.
        let is_available = |name: &Path, taken: &mut HashSet<_>, own_count| {
            input_counts.get(&fold(name)).copied().unwrap_or(0) == own_count
                && taken.insert(fold(name))
        };
        if !keeps_name(&file) && !is_available(&name, &mut taken, 1) {
            name = file.with_added_extension(extension);
            while !is_available(&name, &mut taken, 0) {
                name.add_extension(extension);
            }
        }
        Ok(Job { output: output.join(name.strip_prefix(input)?), input: file, format })
    };
    files.into_iter().map(job).collect()
}

/// The output folder as a walk of `input` would name it, if it already lies inside.
fn nested_output(input: &Path, output: &Path) -> Result<Option<PathBuf>> {
    let (Ok(outer), Ok(inner)) = (input.canonicalize(), output.canonicalize()) else {
        return Ok(None);
    };
    ensure!(outer != inner, "{}: the output folder is the input folder", output.display());
    Ok(inner.strip_prefix(outer).ok().map(|relative| input.join(relative)))
}
