//! compress-lzf's chunks, and the LZF decompressor for them.

use super::{BlockError, Room, expect_magic};

/// Short runs are copied as one fixed-size move, which may write this far past their end.
const SLACK: usize = 32;

struct Header {
    length: usize,
    encoded: usize,
    /// `None` for a stored chunk.
    decoded: Option<usize>,
}

fn header(bytes: &[u8]) -> Result<Header, BlockError> {
    expect_magic(bytes, b"ZV")?;
    let size = |high, low| usize::from(u16::from_be_bytes([high, low]));
    match *bytes {
        [_, _, 0, a, b, ..] => Ok(Header {
            length: 5,
            encoded: size(a, b),
            decoded: None,
        }),
        [_, _, 1, a, b, c, d, ..] => Ok(Header {
            length: 7,
            encoded: size(a, b),
            decoded: Some(size(c, d)),
        }),
        [_, _, 2..=255, ..] => Err(BlockError::corrupt("its chunk type is unknown")),
        _ => Err(BlockError::Cut),
    }
}

pub fn measure(bytes: &[u8]) -> Result<usize, BlockError> {
    header(bytes).map(|header| header.length + header.encoded)
}

pub fn decode(block: &[u8], room: &mut Room) -> Result<usize, BlockError> {
    let header = header(block)?;
    let body = &block[header.length..];
    let Some(decoded) = header.decoded else {
        room.take(body.len()).copy_from_slice(body);
        return Ok(body.len());
    };
    match decompress(body, room.take(decoded + SLACK)) {
        Some(written) if written == decoded => Ok(decoded),
        _ => Err(BlockError::corrupt(
            "it does not decompress to the size that it declares",
        )),
    }
}

/// Returns the number of bytes written. `out` has [`SLACK`] spare bytes at its end.
fn decompress(mut input: &[u8], out: &mut [u8]) -> Option<usize> {
    let end = out.len() - SLACK;
    let mut at = 0;
    while let Some((&control, rest)) = input.split_first() {
        let control = usize::from(control);
        if control < 32 {
            let length = control + 1;
            if at + length > end {
                return None;
            }
            match rest.first_chunk::<SLACK>() {
                Some(wide) => out[at..at + SLACK].copy_from_slice(wide),
                None => out[at..at + length].copy_from_slice(rest.get(..length)?),
            }
            (input, at) = (&rest[length..], at + length);
            continue;
        }
        let (length, low, rest) = match (control >> 5, rest) {
            (7, [more, low, rest @ ..]) => (9 + usize::from(*more), low, rest),
            (short @ ..7, [low, rest @ ..]) => (2 + short, low, rest),
            _ => return None,
        };
        let distance = ((control & 31) << 8 | usize::from(*low)) + 1;
        if distance > at || at + length > end {
            return None;
        }
        if distance >= SLACK {
            for to in (at..at + length).step_by(SLACK) {
                out.copy_within(to - distance..to - distance + SLACK, to);
            }
        } else {
            for to in at..at + length {
                out[to] = out[to - distance];
            }
        }
        (input, at) = (rest, at + length);
    }
    Some(at)
}
