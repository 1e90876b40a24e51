//! snappy-java's (xerial) stream, which is not snappy's own framing: a header, then length-prefixed raw blocks.

use super::{BlockError, Room, expect_magic};
use crate::limits::BLOCK_BYTES;

pub const MAGIC: &[u8] = b"\x82SNAPPY\0";
const HEADER_BYTES: usize = 16;
const LENGTH_BYTES: usize = 4;
/// A three-byte copy yields at most 64 bytes.
const BEST_RATIO: usize = 22;

/// No length starts with this byte, and concatenated streams repeat the header.
fn is_header(bytes: &[u8]) -> bool {
    bytes.first() == MAGIC.first()
}

pub fn measure(bytes: &[u8]) -> Result<usize, BlockError> {
    if is_header(bytes) {
        return expect_magic(bytes, MAGIC).and(Ok(HEADER_BYTES));
    }
    let encoded = u32::from_be_bytes(*bytes.first_chunk().ok_or(BlockError::Cut)?) as usize;
    if encoded == 0 || encoded > snap::raw::max_compress_len(BLOCK_BYTES) {
        return Err(BlockError::ImpossibleSize);
    }
    // Blocks have no magic, so the decoded length at their start is the only check on the prefix.
    if let Some(start) = bytes.get(LENGTH_BYTES..LENGTH_BYTES + encoded.min(5)) {
        let decoded = snap::raw::decompress_len(start).map_err(|_| BlockError::ImpossibleSize)?;
        if decoded > BLOCK_BYTES.min(encoded * BEST_RATIO) || encoded > 32 + decoded + decoded / 6 {
            return Err(BlockError::ImpossibleSize);
        }
    }
    Ok(LENGTH_BYTES + encoded)
}

pub fn decode(block: &[u8], room: &mut Room) -> Result<usize, BlockError> {
    if is_header(block) {
        return Ok(0);
    }
    let body = &block[LENGTH_BYTES..];
    let out = room.take(snap::raw::decompress_len(body).map_err(BlockError::corrupt)?);
    snap::raw::Decoder::new()
        .decompress(body, out)
        .map_err(BlockError::corrupt)
}

/// Offsets where a chunk may start. Tiny ones decode by chance, so the next chunk must look right too.
pub fn likely_chunks(bytes: &[u8]) -> impl Iterator<Item = usize> {
    memchr::memchr_iter(0, bytes).filter(|&at| {
        let next = measure(&bytes[at..])
            .ok()
            .filter(|length| *length > 8)
            .and_then(|length| bytes.get(at + length..));
        next.is_some_and(|next| matches!(measure(next), Ok(_) | Err(BlockError::Cut)))
    })
}
