//! Lookup of MP4 boxes by type (ISO/IEC 14496-12, 4.2).

use std::io::Read;

/// Returns the type and the size of the body, which is `u64::MAX` if it extends to the end.
pub(super) fn read_box_header(mut reader: impl Read) -> Option<([u8; 4], u64)> {
    let mut bytes = [0; 8];
    reader.read_exact(&mut bytes).ok()?;
    let box_type = *bytes.last_chunk()?;
    let body_size = match read_integer(&bytes, 0, 4)? {
        0 => u64::MAX,
        1 => reader.read_exact(&mut bytes).ok().and(u64::from_be_bytes(bytes).checked_sub(16))?,
        size => size.checked_sub(8)?,
    };
    Some((box_type, body_size))
}

/// The type and body of each box in `bytes`.
pub(super) fn list_boxes(mut bytes: &[u8]) -> impl Iterator<Item = ([u8; 4], &[u8])> {
    std::iter::from_fn(move || {
        let (box_type, body_size) = read_box_header(&mut bytes)?;
        Some((box_type, bytes.split_off(..body_size.min(bytes.len() as u64) as usize)?))
    })
}

pub(super) fn find_boxes<'a>(bytes: &'a [u8], box_type: &str) -> impl Iterator<Item = &'a [u8]> {
    list_boxes(bytes).filter(|(found, _)| found == box_type.as_bytes()).map(|(_, body)| body)
}

/// `path` is box types separated by `/`.
pub(super) fn find_box<'a>(bytes: &'a [u8], path: &str) -> Option<&'a [u8]> {
    path.split('/').try_fold(bytes, |parent, box_type| find_boxes(parent, box_type).next())
}

/// Reads a big-endian integer of `width` bytes.
pub(super) fn read_integer(bytes: &[u8], offset: usize, width: usize) -> Option<u64> {
    let field = bytes.get(offset..offset + width)?;
    Some(field.iter().fold(0, |value, &byte| value << 8 | u64::from(byte)))
}

/// The width of the time fields of a box, which depends on its version.
pub(super) fn get_time_width(body: &[u8]) -> usize {
    if body.first() == Some(&1) { 8 } else { 4 }
}
