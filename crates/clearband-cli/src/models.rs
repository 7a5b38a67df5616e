//! Model files named on the command line.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clearband::io::has_audio_extension;
use clearband::model_file::{Error, MAX_BYTES};
use clearband::speaker::{Background, EmbeddingModel, SpeakerModel, Verifier};

use crate::endpoint::{self, Inputs, is_pipe};

/// Reads a model with its type's `from_bytes`.
pub(crate) fn read<M>(path: &Path, from_bytes: fn(&[u8]) -> Result<M, Error>) -> Result<M> {
    let load = || {
        let file = File::open(path)?;
        let received = usize::try_from(file.metadata()?.len()).unwrap_or(usize::MAX);
        ensure!(received <= MAX_BYTES, Error::TooLarge { received });
        let mut bytes = Vec::with_capacity(received);
        // A named pipe states no size.
        file.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes)?;
        Ok(from_bytes(&bytes)?)
    };
    load().with_context(|| path.display().to_string())
}

/// Reads a speaker that `verifier` can try.
pub(crate) fn read_speaker(path: &Path, verifier: &Verifier) -> Result<SpeakerModel> {
    let speaker = read(path, SpeakerModel::from_bytes)?;
    verifier.check(&speaker).with_context(|| path.display().to_string())?;
    Ok(speaker)
}

/// The `.speaker` files of a folder, sorted. Hidden ones are left out, as hidden audio is.
pub(crate) fn speaker_files(folder: &Path) -> Result<Vec<PathBuf>> {
    let (mut files, name) = (Vec::new(), || folder.display().to_string());
    for entry in folder.read_dir().with_context(name)? {
        let entry = entry.with_context(name)?;
        let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
        let file = entry.path();
        if !is_hidden && file.extension().is_some_and(|end| end.eq_ignore_ascii_case("speaker")) {
            files.push(file);
        }
    }
    ensure!(!files.is_empty(), "{}: no .speaker files in this folder", name());
    files.sort();
    Ok(files)
}

/// Writes the model that `make` returns, whole or not at all. A bad `output` is refused before the
/// work starts.
pub(crate) fn write<'a>(
    output: &Path,
    inputs: impl IntoIterator<Item = &'a PathBuf>,
    make: impl FnOnce() -> Result<Vec<u8>>,
) -> Result<()> {
    let name = output.display();
    let is_folder = output.is_dir() || name.to_string().ends_with(std::path::is_separator);
    ensure!(!is_pipe(output) && !is_folder, "{name}: the output must be a file");
    Inputs::new(inputs.into_iter().map(PathBuf::as_path)).protect_from(output)?;
    // `--output *.wav`, with the name forgotten, would replace the first recording.
    ensure!(!has_audio_extension(output), "{name}: the output is a model, but is named as audio");
    endpoint::write(output, make)
}

/// The models that a verifier is made of.
#[derive(clap::Args)]
pub(crate) struct VerifierModels {
    /// A model from `clearband train background` [default: the built-in one]
    #[arg(long, value_name = "FILE")]
    background: Option<PathBuf>,
    /// A model from `clearband train embedding` [default: the built-in one]
    #[arg(long, value_name = "FILE")]
    embedder: Option<PathBuf>,
}

impl VerifierModels {
    pub(crate) fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.background.iter().chain(&self.embedder)
    }

    pub(crate) fn verifier(&self) -> Result<Verifier> {
        let background = self.background.as_deref().map(|path| read(path, Background::from_bytes));
        let embedding = self.embedder.as_deref().map(|path| read(path, EmbeddingModel::from_bytes));
        let verifier = Verifier::new(background.transpose()?.unwrap_or_default());
        Ok(verifier.with_embedding(embedding.transpose()?.unwrap_or_default()))
    }
}
