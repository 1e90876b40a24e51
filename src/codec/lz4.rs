//! lz4-java's block stream, which is not the LZ4 frame format.

use twox_hash::XxHash32;

use super::{BlockError, Room, expect_magic};

pub const MAGIC: &[u8] = b"LZ4Block";
const HEADER_BYTES: usize = 21;
const STORED: u8 = 0x10;
const COMPRESSED: u8 = 0x20;
const CHECKSUM_SEED: u32 = 0x9747_b28c;
/// lz4-java keeps only these bits of the hash.
const CHECKSUM_MASK: u32 = 0x0fff_ffff;

struct Header {
    stored: bool,
    encoded: usize,
    decoded: usize,
    checksum: u32,
}

fn header(bytes: &[u8]) -> Result<Header, BlockError> {
    expect_magic(bytes, MAGIC)?;
    let header: &[u8; HEADER_BYTES] = bytes.first_chunk().ok_or(BlockError::Cut)?;
    let word = |at: usize| {
        u32::from_le_bytes([header[at], header[at + 1], header[at + 2], header[at + 3]])
    };
    let (method, block_size) = (header[8] & 0xf0, 1usize << (10 + (header[8] & 0x0f)));
    let (encoded, decoded) = (word(9) as usize, word(13) as usize);
    let possible = match method {
        STORED => encoded == decoded,
        COMPRESSED => {
            encoded > 0 && encoded <= decoded + decoded / 255 + 16 && decoded / 255 <= encoded
        }
        _ => return Err(BlockError::corrupt("its compression method is unknown")),
    };
    if !possible || decoded > block_size {
        return Err(BlockError::ImpossibleSize);
    }
    Ok(Header {
        stored: method == STORED,
        encoded,
        decoded,
        checksum: word(17),
    })
}

pub fn measure(bytes: &[u8]) -> Result<usize, BlockError> {
    Ok(HEADER_BYTES + header(bytes)?.encoded)
}

pub fn decode(block: &[u8], room: &mut Room) -> Result<usize, BlockError> {
    let header = header(block)?;
    if header.decoded == 0 {
        // The end marker; another stream may follow it.
        return Ok(0);
    }
    let (body, out) = (&block[HEADER_BYTES..], room.take(header.decoded));
    if header.stored && body.len() == out.len() {
        out.copy_from_slice(body);
    } else if lz4_flex::block::decompress_into(body, out).map_err(BlockError::corrupt)?
        != header.decoded
    {
        return Err(BlockError::corrupt("it is shorter than it declares"));
    }
    match XxHash32::oneshot(CHECKSUM_SEED, out) & CHECKSUM_MASK == header.checksum {
        true => Ok(header.decoded),
        false => Err(BlockError::Checksum),
    }
}
