//! compress-lzf's chunks, and the LZF decompressor for them.
//!
//! A chunk starts with `ZV`, its type, and its encoded size. A compressed chunk gives its decoded
//! size too. Sizes are two bytes, big-endian.

use super::decoder::BlockText;
use super::{BlockError, expect_magic};

pub const MAGIC: &[u8] = b"ZV";
pub const STORED_MAGIC: &[u8] = b"ZV\0";
pub const COMPRESSED_MAGIC: &[u8] = b"ZV\x01";

/// Bytes are copied in moves of this fixed size, which is faster than copying exactly. A move may
/// write up to this far past the end of the text.
const MOVE_BYTES: usize = 32;
/// A control byte below this announces literal bytes, and any other a back reference.
const LONGEST_LITERAL: usize = 32;

struct Header {
    header_bytes: usize,
    encoded_bytes: usize,
    /// `None` for a stored chunk.
    decoded_bytes: Option<usize>,
}

impl Header {
    fn parse(bytes: &[u8]) -> Result<Self, BlockError> {
        expect_magic(bytes, MAGIC)?;
        let size = |high, low| usize::from(u16::from_be_bytes([high, low]));
        match *bytes {
            [_, _, 0, high, low, ..] => Ok(Self {
                header_bytes: 5,
                encoded_bytes: size(high, low),
                decoded_bytes: None,
            }),
            [_, _, 1, high, low, decoded_high, decoded_low, ..] => Ok(Self {
                header_bytes: 7,
                encoded_bytes: size(high, low),
                decoded_bytes: Some(size(decoded_high, decoded_low)),
            }),
            [_, _, 2..=255, ..] => Err(BlockError::corrupt("its chunk type is unknown")),
            _ => Err(BlockError::Cut),
        }
    }
}

pub fn measure(bytes: &[u8]) -> Result<usize, BlockError> {
    let header = Header::parse(bytes)?;
    Ok(header.header_bytes + header.encoded_bytes)
}

/// Returns the number of bytes that it has written.
pub fn decode(block: &[u8], text: &mut BlockText) -> Result<usize, BlockError> {
    let header = Header::parse(block)?;
    let body = &block[header.header_bytes..];
    let Some(decoded_bytes) = header.decoded_bytes else {
        text.room_for(body.len()).copy_from_slice(body);
        return Ok(body.len());
    };
    let written = decompress(body, text.room_for(decoded_bytes + MOVE_BYTES));
    if written != Some(decoded_bytes) {
        return Err(BlockError::corrupt(
            "it does not decompress to the size that it declares",
        ));
    }
    Ok(decoded_bytes)
}

/// Returns the number of bytes written, or `None` if `input` is not valid. `out` has
/// [`MOVE_BYTES`] spare bytes at its end.
fn decompress(mut input: &[u8], out: &mut [u8]) -> Option<usize> {
    let end = out.len() - MOVE_BYTES;
    let mut at = 0;
    while let Some((&control, rest)) = input.split_first() {
        input = rest;
        let control = usize::from(control);
        if control < LONGEST_LITERAL {
            let length = control + 1;
            if at + length > end {
                return None;
            }
            match input.first_chunk::<MOVE_BYTES>() {
                Some(wide) => out[at..at + MOVE_BYTES].copy_from_slice(wide),
                None => out[at..at + length].copy_from_slice(input.get(..length)?),
            }
            input = &input[length..];
            at += length;
        } else {
            let reference = BackReference::take(control, &mut input)?;
            if reference.distance > at || at + reference.length > end {
                return None;
            }
            reference.copy_to(at, out);
            at += reference.length;
        }
    }
    Some(at)
}

/// Repeats `length` bytes of the text from `distance` bytes back.
struct BackReference {
    length: usize,
    distance: usize,
}

impl BackReference {
    /// The control byte holds three bits of the length and five of the distance. `input` has
    /// one more byte of length if those three bits are all set, and then the distance's low byte.
    fn take(control: usize, input: &mut &[u8]) -> Option<Self> {
        let mut length = control >> 5;
        if length == 7 {
            length += usize::from(*input.split_off_first()?);
        }
        let low_byte = usize::from(*input.split_off_first()?);
        Some(Self {
            length: length + 2,
            distance: ((control & 31) << 8 | low_byte) + 1,
        })
    }

    fn copy_to(&self, at: usize, out: &mut [u8]) {
        let target = at..at + self.length;
        if self.distance >= MOVE_BYTES {
            for to in target.step_by(MOVE_BYTES) {
                let from = to - self.distance;
                out.copy_within(from..from + MOVE_BYTES, to);
            }
        } else {
            // The source overlaps the target, so it has to go byte by byte.
            for to in target {
                out[to] = out[to - self.distance];
            }
        }
    }
}
