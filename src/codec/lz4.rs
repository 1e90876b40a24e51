//! lz4-java's block stream, which is not the LZ4 frame format.
//!
//! Each block has a header of 21 bytes: the magic, a token, and three little-endian words. The
//! token's high half is the method, and its low half gives the largest size of a block.

use twox_hash::XxHash32;

use super::decoder::BlockText;
use super::{BlockError, expect_magic};

pub const MAGIC: &[u8] = b"LZ4Block";
const HEADER_BYTES: usize = 21;
const TOKEN_AT: usize = 8;
const ENCODED_BYTES_AT: usize = 9;
const DECODED_BYTES_AT: usize = 13;
const CHECKSUM_AT: usize = 17;

const STORED: u8 = 0x10;
const COMPRESSED: u8 = 0x20;
const CHECKSUM_SEED: u32 = 0x9747_b28c;
/// lz4-java keeps only these bits of the hash.
const CHECKSUM_MASK: u32 = 0x0fff_ffff;

struct Header {
    is_stored: bool,
    encoded_bytes: usize,
    decoded_bytes: usize,
    checksum: u32,
}

impl Header {
    fn parse(bytes: &[u8]) -> Result<Self, BlockError> {
        expect_magic(bytes, MAGIC)?;
        let header: &[u8; HEADER_BYTES] = bytes.first_chunk().ok_or(BlockError::Cut)?;
        let word = |at: usize| {
            u32::from_le_bytes([header[at], header[at + 1], header[at + 2], header[at + 3]])
        };
        let method = header[TOKEN_AT] & 0xf0;
        let largest_block = 1024usize << (header[TOKEN_AT] & 0x0f);
        let encoded_bytes = word(ENCODED_BYTES_AT) as usize;
        let decoded_bytes = word(DECODED_BYTES_AT) as usize;
        let sizes_agree = match method {
            STORED => encoded_bytes == decoded_bytes,
            COMPRESSED => can_compress_to(decoded_bytes, encoded_bytes),
            _ => return Err(BlockError::corrupt("its compression method is unknown")),
        };
        if !sizes_agree || decoded_bytes > largest_block {
            return Err(BlockError::ImpossibleSize);
        }
        Ok(Self {
            is_stored: method == STORED,
            encoded_bytes,
            decoded_bytes,
            checksum: word(CHECKSUM_AT),
        })
    }
}

/// LZ4 compresses by at most 255 to 1, and at worst adds one byte in 255.
fn can_compress_to(decoded_bytes: usize, encoded_bytes: usize) -> bool {
    let best = (decoded_bytes / 255).max(1);
    let worst = decoded_bytes + decoded_bytes / 255 + 16;
    (best..=worst).contains(&encoded_bytes)
}

pub fn measure(bytes: &[u8]) -> Result<usize, BlockError> {
    Ok(HEADER_BYTES + Header::parse(bytes)?.encoded_bytes)
}

/// Returns the number of bytes that it has written.
pub fn decode(block: &[u8], text: &mut BlockText) -> Result<usize, BlockError> {
    let header = Header::parse(block)?;
    if header.decoded_bytes == 0 {
        // The end marker; another stream may follow it.
        return Ok(0);
    }
    let body = &block[HEADER_BYTES..];
    let out = text.room_for(header.decoded_bytes);
    if header.is_stored && body.len() == out.len() {
        out.copy_from_slice(body);
    } else {
        let written = lz4_flex::block::decompress_into(body, out).map_err(BlockError::corrupt)?;
        if written != header.decoded_bytes {
            return Err(BlockError::corrupt("it is shorter than it declares"));
        }
    }
    if XxHash32::oneshot(CHECKSUM_SEED, out) & CHECKSUM_MASK != header.checksum {
        return Err(BlockError::Checksum);
    }
    Ok(header.decoded_bytes)
}
