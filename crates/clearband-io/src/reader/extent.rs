//! Whether the audio goes on past its stated size.
//!
//! A recorder writes the size last, or now and then. If it dies first, the size is 0 or stale, and
//! what follows it is more audio, not another chunk.

use std::io::Read;

use super::input::read_up_to;
use crate::Cause;

/// Some recorders fill the file's last sector with zeros.
const SECTOR_BYTES: usize = 4_096;
/// A chunk may state this much, whatever is left of the file. Audio seldom passes for one: four
/// letters would have to precede a zero byte.
const PLAUSIBLE_CHUNK_BYTES: u64 = 1 << 24;
/// What taggers append to any file: ID3, in two versions, and APE.
const TAG_MARKS: [&[u8]; 3] = [b"TAG", b"ID3", b"APETAGEX"];

/// Looks at what follows the `stated` bytes of audio, and returns the bytes that it took if they
/// are audio too. `left` counts the bytes of `rest`, if it is a file.
pub(super) fn audio_after(
    stated: u64,
    rest: impl Read,
    left: Option<u64>,
) -> Result<Option<Vec<u8>>, Cause> {
    let next = read_up_to(rest, SECTOR_BYTES as u64)?;
    let is_filler = stated > 0 && next.len() < SECTOR_BYTES && next.iter().all(|&byte| byte == 0);
    // A chunk of odd size is to be padded, which not every writer does.
    let padded = next.get(stated as usize % 2..).unwrap_or_default();
    if is_filler || padded.is_empty() {
        return Ok(None);
    }
    for start in [padded, &next] {
        match chunk_name(start, left) {
            Some(b"RIFF" | b"data") => {
                return Err(Cause::Unsupported("several WAV files joined into one".into()));
            }
            Some(_) => return Ok(None),
            None if TAG_MARKS.iter().any(|mark| start.starts_with(mark)) => return Ok(None),
            None => {}
        }
    }
    Ok(Some(next))
}

fn chunk_name(bytes: &[u8], left: Option<u64>) -> Option<&[u8; 4]> {
    let (name, rest) = bytes.split_first_chunk()?;
    let size = u32::from_le_bytes(*rest.first_chunk()?);
    let is_name = name.iter().all(|byte| byte.is_ascii_alphanumeric() || b" _-".contains(byte));
    // A large chunk is believed only if it ends with the file.
    let fits = u64::from(size) < PLAUSIBLE_CHUNK_BYTES
        || left.is_some_and(|left| left.abs_diff(8 + u64::from(size)) <= 1);
    (is_name && (fits || name == b"RIFF")).then_some(name)
}
