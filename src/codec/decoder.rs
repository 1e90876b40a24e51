//! Decodes whole blocks of any codec, and hands their text on in pieces.

use super::{BlockError, Codec, Stream, lz4, lzf, snappy};

/// Text is handed on in pieces of about this size, so that it is parsed while it is still in the
/// core's cache.
const PIECE_BYTES: usize = 256 << 10;

/// Takes a piece of decoded text, and says whether more is wanted.
pub type TakePiece<'a> = dyn FnMut(&[u8]) -> bool + 'a;

/// Keeps its buffers from one block, and one file, to the next.
#[derive(Default)]
pub struct Decoder {
    blocks: BlockText,
    /// Made for the first zstd frame or gzip member.
    frames: Option<FrameDecoder>,
}

impl Decoder {
    /// Decodes one block that [`Codec::measure`] accepted. Some of its text may have to wait for
    /// [`Decoder::flush`].
    pub fn decode(
        &mut self,
        codec: Codec,
        block: &[u8],
        take: &mut TakePiece,
    ) -> Result<(), BlockError> {
        let length = match codec {
            Codec::Lz4 => lz4::decode(block, &mut self.blocks)?,
            Codec::Snappy => snappy::decode(block, &mut self.blocks)?,
            Codec::Lzf => lzf::decode(block, &mut self.blocks)?,
            Codec::Zstd | Codec::Gzip => {
                let frames = self.frames.get_or_insert_with(|| FrameDecoder::new(codec));
                return frames.decode(codec, block, take);
            }
            Codec::Plain => {
                take(block);
                return Ok(());
            }
        };
        self.blocks.filled += length;
        if self.blocks.filled >= PIECE_BYTES {
            self.flush(take);
        }
        Ok(())
    }

    /// Hands on the text that is still waiting.
    pub fn flush(&mut self, take: &mut TakePiece) {
        if self.blocks.filled > 0 {
            take(&self.blocks.buffer[..self.blocks.filled]);
            self.blocks.filled = 0;
        }
        if let Some(frames) = &mut self.frames
            && !frames.text.is_empty()
        {
            take(&frames.text);
            frames.text.clear();
        }
    }
}

/// The text of lz4, snappy and lzf blocks that waits to be handed on.
#[derive(Default)]
pub(super) struct BlockText {
    /// It never shrinks, so each of its bytes is zeroed only once.
    buffer: Vec<u8>,
    filled: usize,
}

impl BlockText {
    /// Room for the next block, after the text that is waiting.
    pub(super) fn room_for(&mut self, length: usize) -> &mut [u8] {
        let end = self.filled + length;
        if self.buffer.len() < end {
            self.buffer.resize(end, 0);
        }
        &mut self.buffer[self.filled..end]
    }
}

/// Decodes zstd frames and gzip members, whose size is not known in advance.
struct FrameDecoder {
    stream: Stream,
    /// Waits to be handed on. Its capacity is the size of a piece.
    text: Vec<u8>,
}

impl FrameDecoder {
    fn new(codec: Codec) -> Self {
        Self {
            stream: Stream::new(codec),
            text: Vec::with_capacity(PIECE_BYTES),
        }
    }

    fn decode(
        &mut self,
        codec: Codec,
        mut frame: &[u8],
        take: &mut TakePiece,
    ) -> Result<(), BlockError> {
        self.stream.restart(codec);
        loop {
            let step = self.stream.decode(frame, &mut self.text)?;
            frame = &frame[step.consumed..];
            let is_full = self.text.len() == self.text.capacity();
            if is_full {
                let wants_more = take(&self.text);
                self.text.clear();
                if !wants_more {
                    return Ok(());
                }
            }
            if step.ended {
                return Ok(());
            }
            if !is_full && frame.is_empty() {
                return Err(BlockError::Cut);
            }
        }
    }
}
