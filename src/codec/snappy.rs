//! snappy-java's (xerial) stream, which is not snappy's own framing: a header, then raw blocks,
//! each after its length.

use super::decoder::BlockText;
use super::{BlockError, expect_magic};
use crate::limits::BLOCK_BYTES;

pub const MAGIC: &[u8] = b"\x82SNAPPY\0";
const HEADER_BYTES: usize = 16;
const LENGTH_BYTES: usize = 4;
/// A raw block starts with its decoded size, as a varint of at most this many bytes.
const VARINT_BYTES: usize = 5;
/// A three-byte copy yields at most 64 bytes.
const BEST_RATIO: usize = 22;
/// Random bytes often look like a chunk that is no longer than this.
const TINY_CHUNK_BYTES: usize = 8;

/// No length starts with the header's first byte. Streams that were joined repeat the header.
fn is_header(bytes: &[u8]) -> bool {
    bytes.first() == MAGIC.first()
}

pub fn measure(bytes: &[u8]) -> Result<usize, BlockError> {
    if is_header(bytes) {
        expect_magic(bytes, MAGIC)?;
        return Ok(HEADER_BYTES);
    }
    let (length, body) = bytes.split_first_chunk().ok_or(BlockError::Cut)?;
    let encoded_bytes = u32::from_be_bytes(*length) as usize;
    if encoded_bytes == 0 || encoded_bytes > snap::raw::max_compress_len(BLOCK_BYTES) {
        return Err(BlockError::ImpossibleSize);
    }
    // Blocks have no magic, so their decoded size is the only check on the length before them.
    if let Some(varint) = body.get(..encoded_bytes.min(VARINT_BYTES)) {
        let decoded_bytes = snap::raw::decompress_len(varint);
        if !decoded_bytes.is_ok_and(|decoded_bytes| can_compress_to(decoded_bytes, encoded_bytes)) {
            return Err(BlockError::ImpossibleSize);
        }
    }
    Ok(LENGTH_BYTES + encoded_bytes)
}

fn can_compress_to(decoded_bytes: usize, encoded_bytes: usize) -> bool {
    decoded_bytes <= BLOCK_BYTES.min(encoded_bytes * BEST_RATIO)
        && encoded_bytes <= 32 + decoded_bytes + decoded_bytes / 6
}

/// Returns the number of bytes that it has written.
pub fn decode(block: &[u8], text: &mut BlockText) -> Result<usize, BlockError> {
    if is_header(block) {
        return Ok(0);
    }
    let body = &block[LENGTH_BYTES..];
    let decoded_bytes = snap::raw::decompress_len(body).map_err(BlockError::corrupt)?;
    let out = text.room_for(decoded_bytes);
    snap::raw::Decoder::new()
        .decompress(body, out)
        .map_err(BlockError::corrupt)
}

/// The offsets at which a chunk may start. The first byte of a length is all but always 0.
pub fn likely_chunks(bytes: &[u8]) -> impl Iterator<Item = usize> {
    memchr::memchr_iter(0, bytes).filter(|&at| starts_with_likely_chunk(&bytes[at..]))
}

/// One chunk can look right by chance, so the next has to look right too.
fn starts_with_likely_chunk(bytes: &[u8]) -> bool {
    let Ok(length) = measure(bytes) else {
        return false;
    };
    let Some(next) = bytes.get(length..) else {
        return false;
    };
    length > TINY_CHUNK_BYTES && matches!(measure(next), Ok(_) | Err(BlockError::Cut))
}
