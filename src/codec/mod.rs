//! The compression formats that Spark writes. They are told apart by magic bytes, because names lie. No I/O here.

mod lz4;
mod lzf;
mod snappy;
mod stream;
mod zstd;

use serde::{Deserialize, Serialize};
pub use stream::{Step, Stream};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Codec {
    #[default]
    Plain,
    Zstd,
    Lz4,
    Snappy,
    Lzf,
    Gzip,
}

/// Why bytes do not decode.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum BlockError {
    #[error("it is cut short")]
    Cut,
    #[error("it declares an impossible size")]
    ImpossibleSize,
    #[error("its checksum does not match")]
    Checksum,
    #[error("{0}")]
    Corrupt(String),
}

impl BlockError {
    fn corrupt(why: impl ToString) -> Self {
        Self::Corrupt(why.to_string())
    }
}

const GZIP_MAGIC: &[u8] = b"\x1f\x8b\x08";

/// Enough bytes for [`Codec::sniff`].
pub const MAGIC_BYTES: usize = 8;

impl Codec {
    /// The codec of a file that starts with `head`, even if it was cut inside the magic bytes.
    pub fn sniff(head: &[u8]) -> Self {
        let starts_like =
            |magic: &[u8]| !head.is_empty() && head.iter().zip(magic).all(|(a, b)| a == b);
        let magics = [
            (zstd::MAGIC, Self::Zstd),
            (lz4::MAGIC, Self::Lz4),
            (snappy::MAGIC, Self::Snappy),
            (b"ZV\0", Self::Lzf),
            (b"ZV\x01", Self::Lzf),
            (GZIP_MAGIC, Self::Gzip),
        ];
        match magics.into_iter().find(|(magic, _)| starts_like(magic)) {
            Some((_, codec)) => codec,
            None if zstd::is_skippable_frame(head) => Self::Zstd,
            None => Self::Plain,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Plain => "plain",
            Self::Zstd => "zstd",
            Self::Lz4 => "lz4",
            Self::Snappy => "snappy",
            Self::Lzf => "lzf",
            Self::Gzip => "gzip",
        }
    }

    /// Whether one block (a zstd frame, a gzip member) can be any size, and so may need a [`Stream`].
    pub fn has_unbounded_blocks(self) -> bool {
        matches!(self, Self::Zstd | Self::Gzip)
    }

    /// The length of the independent block that starts `bytes`, found without decoding it.
    /// Plain text is all one block; a gzip member cannot be measured, and always counts as cut.
    pub fn measure(self, bytes: &[u8]) -> Result<usize, BlockError> {
        let length = match self {
            Self::Plain => bytes.len(),
            Self::Zstd => zstd::measure(bytes)?,
            Self::Lz4 => lz4::measure(bytes)?,
            Self::Snappy => snappy::measure(bytes)?,
            Self::Lzf => lzf::measure(bytes)?,
            Self::Gzip => expect_magic(bytes, GZIP_MAGIC).and(Err(BlockError::Cut))?,
        };
        if (1..=bytes.len()).contains(&length) {
            Ok(length)
        } else {
            Err(BlockError::Cut)
        }
    }

    /// The offset of the first intact block in `bytes`: where reading can go on after damage, or begin in a tail.
    pub fn find_block(self, bytes: &[u8]) -> Option<usize> {
        let decodes = |at: &usize| self.starts_with_intact_block(&bytes[*at..]);
        let after = |magic| memchr::memmem::find_iter(bytes, magic).find(decodes);
        match self {
            Self::Plain => Some(0),
            Self::Zstd => after(zstd::MAGIC),
            Self::Lz4 => after(lz4::MAGIC),
            Self::Lzf => after(b"ZV"),
            Self::Gzip => after(GZIP_MAGIC),
            Self::Snappy => snappy::likely_chunks(bytes).find(decodes),
        }
    }

    fn starts_with_intact_block(self, bytes: &[u8]) -> bool {
        let mut decoder = Decoder::default();
        match self.measure(bytes) {
            Err(BlockError::Cut) | Ok(_) if self.has_unbounded_blocks() => {
                let mut out = Vec::with_capacity(1024);
                Stream::new(self)
                    .decode(bytes, &mut out)
                    .is_ok_and(|step| step.ended || !out.is_empty())
            }
            Ok(length) => decoder
                .decode(self, &bytes[..length], &mut |_| true)
                .is_ok(),
            Err(_) => false,
        }
    }
}

fn expect_magic(bytes: &[u8], magic: &[u8]) -> Result<(), BlockError> {
    match bytes.iter().zip(magic).all(|(a, b)| a == b) {
        true => Ok(()),
        false => Err(BlockError::corrupt("its header is missing")),
    }
}

/// Decoded text is handed on in pieces of about this size, so that it is parsed while still in the core's cache.
pub const PIECE_BYTES: usize = 256 << 10;

/// Decodes whole blocks into a buffer that it reuses.
#[derive(Default)]
pub struct Decoder {
    /// Initialised room for the block codecs; `filled` bytes of it wait to be handed on.
    room: Vec<u8>,
    filled: usize,
    frames: Option<(Stream, Vec<u8>)>,
}

/// Takes a piece of decoded text, and says whether more is wanted.
pub type TakePiece<'a> = dyn FnMut(&[u8]) -> bool + 'a;

impl Decoder {
    /// Decodes one block that [`Codec::measure`] accepted. Some text may wait for [`Decoder::flush`].
    pub fn decode(
        &mut self,
        codec: Codec,
        block: &[u8],
        take: &mut TakePiece,
    ) -> Result<(), BlockError> {
        let mut room = Room {
            bytes: &mut self.room,
            start: self.filled,
        };
        self.filled += match codec {
            Codec::Lz4 => lz4::decode(block, &mut room)?,
            Codec::Snappy => snappy::decode(block, &mut room)?,
            Codec::Lzf => lzf::decode(block, &mut room)?,
            Codec::Zstd | Codec::Gzip => return self.decode_frame(codec, block, take),
            Codec::Plain => {
                take(block);
                0
            }
        };
        if self.filled >= PIECE_BYTES {
            self.flush(take);
        }
        Ok(())
    }

    fn decode_frame(
        &mut self,
        codec: Codec,
        mut frame: &[u8],
        take: &mut TakePiece,
    ) -> Result<(), BlockError> {
        let (stream, out) = self
            .frames
            .get_or_insert_with(|| (Stream::new(codec), Vec::with_capacity(PIECE_BYTES)));
        stream.restart(codec);
        loop {
            let (step, full) = (stream.decode(frame, out)?, out.len() == out.capacity());
            frame = &frame[step.consumed..];
            if full {
                let wanted = take(out);
                out.clear();
                if !wanted {
                    return Ok(());
                }
            }
            if step.ended {
                return Ok(());
            } else if !full && frame.is_empty() {
                return Err(BlockError::Cut);
            }
        }
    }

    /// Hands on the text that is still waiting.
    pub fn flush(&mut self, take: &mut TakePiece) {
        if self.filled > 0 {
            take(&self.room[..std::mem::take(&mut self.filled)]);
        }
        if let Some((_, out)) = self.frames.as_mut().filter(|(_, out)| !out.is_empty()) {
            take(out);
            out.clear();
        }
    }
}

/// Where a block is decoded to. The buffer only grows, so it is zeroed once.
struct Room<'a> {
    bytes: &'a mut Vec<u8>,
    start: usize,
}

impl Room<'_> {
    fn take(&mut self, length: usize) -> &mut [u8] {
        if self.bytes.len() < self.start + length {
            self.bytes.resize(self.start + length, 0);
        }
        &mut self.bytes[self.start..self.start + length]
    }
}
