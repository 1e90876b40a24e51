//! The compression formats that Spark writes. There is no I/O here.
//!
//! A file is a run of blocks that decode on their own, so that threads can share it. Codecs are
//! told apart by their magic bytes, because a file's name may be wrong.

mod decoder;
mod gzip;
mod lz4;
mod lzf;
mod snappy;
mod stream;
mod zstd;

pub use decoder::{Decoder, TakePiece};
use serde::{Deserialize, Serialize};
pub use stream::Stream;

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

/// Enough bytes for [`Codec::sniff`].
pub const MAGIC_BYTES: usize = 8;

const MAGICS: [(&[u8], Codec); 6] = [
    (zstd::MAGIC, Codec::Zstd),
    (lz4::MAGIC, Codec::Lz4),
    (snappy::MAGIC, Codec::Snappy),
    (lzf::STORED_MAGIC, Codec::Lzf),
    (lzf::COMPRESSED_MAGIC, Codec::Lzf),
    (gzip::MAGIC, Codec::Gzip),
];

impl Codec {
    /// The codec of a file that starts with `head`, even if it was cut inside the magic bytes.
    pub fn sniff(head: &[u8]) -> Self {
        if head.is_empty() {
            return Self::Plain;
        }
        for (magic, codec) in MAGICS {
            if starts_like(head, magic) {
                return codec;
            }
        }
        if zstd::is_skippable_frame(head) {
            Self::Zstd
        } else {
            Self::Plain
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

    /// Whether one block (a zstd frame, a gzip member) can be any size, and so may need a
    /// [`Stream`].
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
            Self::Gzip => gzip::measure(bytes)?,
        };
        if (1..=bytes.len()).contains(&length) {
            Ok(length)
        } else {
            Err(BlockError::Cut)
        }
    }

    /// The offset of the first intact block in `bytes`: where reading can go on after damage, or
    /// begin in a file's tail.
    pub fn find_block(self, bytes: &[u8]) -> Option<usize> {
        let is_intact = |at: &usize| self.starts_with_intact_block(&bytes[*at..]);
        let magic = match self {
            Self::Plain => return Some(0),
            Self::Snappy => return snappy::likely_chunks(bytes).find(is_intact),
            Self::Zstd => zstd::MAGIC,
            Self::Lz4 => lz4::MAGIC,
            Self::Lzf => lzf::MAGIC,
            Self::Gzip => gzip::MAGIC,
        };
        memchr::memmem::find_iter(bytes, magic).find(is_intact)
    }

    fn starts_with_intact_block(self, bytes: &[u8]) -> bool {
        match self.measure(bytes) {
            // Such a block may be huge, so it is enough that its start decodes.
            Ok(_) | Err(BlockError::Cut) if self.has_unbounded_blocks() => {
                let mut text = Vec::with_capacity(1024);
                let step = Stream::new(self).decode(bytes, &mut text);
                step.is_ok_and(|step| step.ended || !text.is_empty())
            }
            Ok(length) => {
                let block = &bytes[..length];
                Decoder::default()
                    .decode(self, block, &mut |_| true)
                    .is_ok()
            }
            Err(_) => false,
        }
    }
}

/// Whether `bytes` agree with `magic` for as far as both go.
fn starts_like(bytes: &[u8], magic: &[u8]) -> bool {
    bytes.iter().zip(magic).all(|(a, b)| a == b)
}

fn expect_magic(bytes: &[u8], magic: &[u8]) -> Result<(), BlockError> {
    if !starts_like(bytes, magic) {
        return Err(BlockError::corrupt("its header is missing"));
    }
    Ok(())
}
