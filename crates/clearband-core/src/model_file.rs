//! The one file format of all models: safetensors, with the kind, the format version, the front
//! end's settings and a checksum in its metadata.
//!
//! Each model has `to_bytes` and `from_bytes`. Loading checks the metadata, the shapes and the
//! values, and allocates no more than a few times the file's size.

use std::collections::{BTreeMap, HashMap};

use safetensors::tensor::{Metadata, TensorInfo, TensorView};
use safetensors::{Dtype, SafeTensorError, SafeTensors};

/// The size of the largest model file that is read, in bytes.
pub const MAX_BYTES: usize = 64 << 20;

const FORMAT: &str = "clearband";
/// A header lists a few dozen tensors. A longer one is not ours, and would be slow to parse.
const MAX_HEADER_BYTES: u64 = 1 << 16;

/// Why some bytes are not the model that was asked for.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Some other kind of file.
    #[error("not a clearband model file")]
    Foreign,
    /// The file ends early.
    #[error("the model file is truncated")]
    Truncated,
    /// The file goes on after the model.
    #[error("the model file has extra bytes after its end")]
    TrailingBytes,
    /// The file is over [`MAX_BYTES`].
    #[error("the model file has {received} bytes, but the limit is {MAX_BYTES}")]
    TooLarge {
        /// Its size.
        received: usize,
    },
    /// A later release wrote the file.
    #[error("the model file is of a newer format, version {received}, than this release reads")]
    Newer {
        /// Its format version.
        received: u32,
    },
    /// The file holds another kind of model, or one for other front-end settings.
    #[error("the model file's {name} is {received:?}, but {expected:?} is needed")]
    Mismatch {
        /// The entry of the metadata.
        name: &'static str,
        /// What is needed.
        expected: String,
        /// What the file says.
        received: String,
    },
    /// A part is missing, has the wrong shape, or does not match the checksum.
    #[error("the model file is damaged: its {part} is missing or wrong")]
    Damaged {
        /// The tensor, or the entry of the metadata.
        part: String,
    },
    /// The file holds a value that no model has.
    #[error("the model file is damaged: {0}")]
    Invalid(crate::Error),
}

impl From<crate::Error> for Error {
    fn from(cause: crate::Error) -> Self {
        Self::Invalid(cause)
    }
}

/// What a file must say of itself to be read as some model.
#[derive(Debug)]
pub struct Kind {
    /// The `kind` in the metadata.
    pub name: &'static str,
    /// The features that the model describes. A change to them needs a new format version.
    pub front_end: &'static str,
    /// The format version that this release writes for this kind. It reads that and all earlier ones.
    pub version: u32,
}

#[derive(Debug)]
struct Tensor {
    dtype: Dtype,
    shape: Vec<usize>,
    bytes: Vec<u8>,
}

/// A model file in the making.
#[derive(Debug, Default)]
pub struct Writer(BTreeMap<String, Tensor>);

impl Writer {
    /// Adds a tensor of `f32`.
    pub fn floats(&mut self, name: &str, shape: &[usize], values: &[f32]) {
        self.add(
            name,
            Dtype::F32,
            shape,
            values.iter().flat_map(|value| value.to_le_bytes()).collect(),
        );
    }

    /// Adds a tensor of `i8`.
    pub fn integers(&mut self, name: &str, shape: &[usize], values: &[i8]) {
        self.add(
            name,
            Dtype::I8,
            shape,
            values.iter().map(|value| value.cast_unsigned()).collect(),
        );
    }

    fn add(&mut self, name: &str, dtype: Dtype, shape: &[usize], bytes: Vec<u8>) {
        self.0.insert(name.into(), Tensor { dtype, shape: shape.into(), bytes });
    }

    /// The checksum of the tensors so far.
    pub fn checksum(&self) -> u64 {
        checksum(self.0.values().map(|tensor| &tensor.bytes[..]))
    }

    /// The file, with some `identities` of other models in its metadata.
    pub fn finish(&self, kind: &Kind, identities: &[(&str, u64)]) -> Vec<u8> {
        let hex = identities.iter().copied().chain([("checksum", self.checksum())]);
        let metadata = [("format", FORMAT), ("kind", kind.name), ("front_end", kind.front_end)]
            .map(|(key, value)| (key, value.to_owned()))
            .into_iter()
            .chain([("version", kind.version.to_string())])
            .chain(hex.map(|(key, value)| (key, format!("{value:016x}"))))
            .map(|(key, value)| (key.to_owned(), value));
        let views = self.0.iter().map(|(name, tensor)| {
            let view = TensorView::new(tensor.dtype, tensor.shape.clone(), &tensor.bytes);
            (name, view.expect("each model gives its tensors' true shapes"))
        });
        let mut file =
            safetensors::serialize(views, Some(metadata.collect())).expect("the header is small");
        sort_header(&mut file[size_of::<u64>()..]);
        file
    }
}

/// Sorts the keys of the JSON that `bytes` start with. safetensors writes them in a hash map's
/// order, which would give one model many files.
fn sort_header(bytes: &mut [u8]) {
    let header = serde_json::Deserializer::from_slice(bytes).into_iter().next();
    let mut header: serde_json::Value = header.and_then(Result::ok).expect("the header is JSON");
    header.sort_all_objects();
    serde_json::to_writer(bytes, &header).expect("sorting keeps the length");
}

/// A model file whose metadata and checksum are sound.
#[derive(Debug)]
pub struct Reader<'a> {
    metadata: HashMap<String, String>,
    tensors: BTreeMap<String, (TensorInfo, &'a [u8])>,
}

impl<'a> Reader<'a> {
    /// Checks that `bytes` are a whole file of this `kind`.
    ///
    /// # Errors
    /// If they are not a model file, or one that is truncated, damaged, too large, of a newer
    /// format, or of another kind or front end.
    pub fn open(bytes: &'a [u8], kind: &Kind) -> Result<Self, Error> {
        let file = Self::parse(bytes)?;
        if file.entry("format").ok() != Some(FORMAT) {
            return Err(Error::Foreign);
        }
        file.check_entry("kind", kind.name)?;
        match file.version()? {
            received if received > kind.version => return Err(Error::Newer { received }),
            _ => file.check_entry("front_end", kind.front_end)?,
        }
        if file.identity("checksum")? != checksum(file.tensors.values().map(|(_, bytes)| *bytes)) {
            return Err(damaged("checksum"));
        }
        Ok(file)
    }

    fn parse(bytes: &'a [u8]) -> Result<Self, Error> {
        if bytes.len() > MAX_BYTES {
            return Err(Error::TooLarge { received: bytes.len() });
        }
        let (header_len, _) = bytes.split_first_chunk().ok_or(Error::Truncated)?;
        if u64::from_le_bytes(*header_len) > MAX_HEADER_BYTES {
            return Err(Error::Foreign);
        }
        let (header_len, header) =
            SafeTensors::read_metadata(bytes).map_err(|cause| match cause {
                SafeTensorError::MetadataIncompleteBuffer if has_bytes_to_spare(bytes) => {
                    Error::TrailingBytes
                }
                SafeTensorError::InvalidHeaderLength
                | SafeTensorError::MetadataIncompleteBuffer => Error::Truncated,
                SafeTensorError::InvalidOffset(_)
                | SafeTensorError::TensorInvalidInfo
                | SafeTensorError::ValidationOverflow => damaged("header"),
                _ => Error::Foreign,
            })?;
        let data = &bytes[size_of::<u64>() + header_len..];
        let tensors = header.tensors().into_iter().map(|(name, info)| {
            (name, (info.clone(), &data[info.data_offsets.0..info.data_offsets.1]))
        });
        Ok(Self {
            tensors: tensors.collect(),
            metadata: header.metadata().clone().unwrap_or_default(),
        })
    }

    fn entry(&self, key: &str) -> Result<&str, Error> {
        self.metadata.get(key).map(String::as_str).ok_or_else(|| damaged(key))
    }

    fn check_entry(&self, name: &'static str, expected: &str) -> Result<(), Error> {
        match self.entry(name)? {
            received if received == expected => Ok(()),
            received => {
                Err(Error::Mismatch { name, expected: expected.into(), received: received.into() })
            }
        }
    }

    /// The format version of the file's kind.
    ///
    /// # Errors
    /// If the entry is missing, or is not a positive integer.
    pub fn version(&self) -> Result<u32, Error> {
        let version = self.entry("version")?.parse().ok();
        version.filter(|&version| version > 0).ok_or_else(|| damaged("version"))
    }

    /// The checksum that the metadata holds under `key`.
    ///
    /// # Errors
    /// If there is no such entry, or it is not a hexadecimal number.
    pub fn identity(&self, key: &str) -> Result<u64, Error> {
        u64::from_str_radix(self.entry(key)?, 16).map_err(|_| damaged(key))
    }

    /// Whether any tensor's name lacks this `prefix`. An optional part is found so, and not by its
    /// own name, which could be damaged: the checksum does not cover names.
    pub fn has_more_than(&self, prefix: &str) -> bool {
        self.tensors.keys().any(|name| !name.starts_with(prefix))
    }

    /// The size of a tensor along one `axis`.
    ///
    /// # Errors
    /// If there is no such tensor or axis, or the size is 0 or too large for a file.
    pub fn size(&self, name: &str, axis: usize) -> Result<usize, Error> {
        let size = self.tensors.get(name).and_then(|(info, _)| info.shape.get(axis));
        size.copied().filter(|size| (1..MAX_BYTES).contains(size)).ok_or_else(|| damaged(name))
    }

    /// A tensor of `f32`, which must have this `shape` and no value as large as 10⁶.
    ///
    /// # Errors
    /// If there is no such tensor.
    pub fn floats(&self, name: &str, shape: &[usize]) -> Result<Vec<f32>, Error> {
        let (words, _) = self.bytes(name, Dtype::F32, shape)?.as_chunks();
        let values: Vec<f32> = words.iter().copied().map(f32::from_le_bytes).collect();
        values.iter().all(|value| value.abs() < 1e6).then_some(values).ok_or_else(|| damaged(name))
    }

    /// A tensor of `i8`, which must have this `shape`.
    ///
    /// # Errors
    /// If there is no such tensor.
    pub fn integers(&self, name: &str, shape: &[usize]) -> Result<Vec<i8>, Error> {
        Ok(self.bytes(name, Dtype::I8, shape)?.iter().map(|byte| byte.cast_signed()).collect())
    }

    fn bytes(&self, name: &str, dtype: Dtype, shape: &[usize]) -> Result<&'a [u8], Error> {
        let found =
            self.tensors.get(name).filter(|(info, _)| info.dtype == dtype && info.shape == shape);
        found.map(|(_, bytes)| *bytes).ok_or_else(|| damaged(name))
    }
}

/// safetensors has one error for too few bytes and for too many.
fn has_bytes_to_spare(bytes: &[u8]) -> bool {
    let compare = || {
        let (header_len, rest) = bytes.split_first_chunk()?;
        let (header, data) = rest.split_at_checked(u64::from_le_bytes(*header_len) as usize)?;
        Some(data.len() > serde_json::from_slice::<Metadata>(header).ok()?.data_len())
    };
    compare().unwrap_or(false)
}

fn damaged(part: &str) -> Error {
    Error::Damaged { part: part.into() }
}

/// FNV-1a over little-endian 64-bit words, with a rotation so that high bits count too. It finds
/// accidents; it does not stop forgery.
fn checksum<'a>(tensors: impl Iterator<Item = &'a [u8]>) -> u64 {
    let mix = |sum: u64, word: u64| (sum ^ word).wrapping_mul(0x0100_0000_01b3).rotate_left(23);
    tensors.fold(0xcbf2_9ce4_8422_2325, |sum, bytes| {
        let (words, rest) = bytes.as_chunks();
        let words = words.iter().copied().map(u64::from_le_bytes);
        words.chain(rest.iter().copied().map(u64::from)).fold(sum, mix)
    })
}
