//! Removal of the loudness values in WAV's chunks, which denoising invalidates.

use std::io::Cursor;
use std::ops::Range;

use id3::{Content, Frame, Tag};
use waveadapter::Chunk;

/// The offsets in `bext` of its version, and of the five loudness fields that version 2 adds.
const BEXT_VERSION_OFFSET: usize = 346;
const BEXT_LOUDNESS_RANGE: Range<usize> = 412..422;
/// The value of a loudness field that is not in use (EBU Tech 3285).
const BEXT_UNSET_LOUDNESS: i16 = 0x7fff;
/// ID3's frames for volume adjustment.
const ID3_GAIN_FRAMES: [&str; 3] = ["RVA2", "RVAD", "RGAD"];

pub(super) fn clear_loudness(mut chunk: Chunk) -> Chunk {
    match &chunk.id {
        b"bext" if chunk.data.get(BEXT_VERSION_OFFSET).is_some_and(|&version| version >= 2) => {
            let fields = chunk.data.get_mut(BEXT_LOUDNESS_RANGE).unwrap_or_default();
            fields.as_chunks_mut().0.fill(BEXT_UNSET_LOUDNESS.to_le_bytes());
        }
        b"id3 " | b"ID3 " => chunk.data = remove_gain_frames(&chunk.data).unwrap_or(chunk.data),
        _ => {}
    }
    chunk
}

/// Returns `None` if the tag has no such frame or cannot be rewritten, so that it is kept as it is.
fn remove_gain_frames(bytes: &[u8]) -> Option<Vec<u8>> {
    let tag = Tag::read_from2(Cursor::new(bytes)).ok()?;
    tag.frames().find(|frame| is_gain_frame(frame))?;
    let kept: Tag = tag.frames().filter(|frame| !is_gain_frame(frame)).cloned().collect();
    let mut rewritten = Vec::new();
    kept.write_to(&mut rewritten, tag.version()).ok()?;
    Some(rewritten)
}

fn is_gain_frame(frame: &Frame) -> bool {
    let description = match frame.content() {
        Content::ExtendedText(text) => &text.description,
        Content::Comment(comment) => &comment.description,
        _ => return ID3_GAIN_FRAMES.contains(&frame.id()),
    };
    super::is_stale_tag(&description.to_ascii_uppercase())
}
