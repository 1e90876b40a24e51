//! Cuts one file into runs of blocks that can be decoded side by side, and finds its way past
//! damage.

use std::io;
use std::sync::Arc;

use bytes::Bytes;

use crate::codec::{BlockError, Codec, MAGIC_BYTES, Stream};
use crate::limits::{BAD_BLOCKS, BLOCK_BYTES};
use crate::source::Blob;
use crate::units;

/// Reads begin small, so that a head costs little, and double up to the largest.
const FIRST_WINDOW: usize = 32 << 10;
const LARGEST_WINDOW: usize = 2 << 20;
/// More than any zstd block, so that a search which starts this far back finds a frame that a bad
/// length ran over.
const SEARCH_OVERLAP: usize = 256 << 10;
/// The text of one turn at a stream. Threads take turns, so each turn has to outlast the hand-over.
const STREAM_PIECE: usize = 1 << 20;

/// Where in a file to begin.
#[derive(Clone, Copy, Default)]
pub struct StartPoint {
    /// The offset of a block.
    pub offset: u64,
    /// Decoded bytes from there on that an earlier read has seen.
    pub seen_text: u64,
}

/// Whole blocks, still to be decoded.
pub struct Blocks {
    pub bytes: Bytes,
    pub offset: u64,
}

pub enum Cut {
    Blocks(Blocks),
    /// Part of a block too large to hand out. It has been decoded into the caller's buffer.
    Streamed {
        raw: Bytes,
        end: u64,
        ends_block: bool,
    },
    Gap(String),
    End {
        inside_block: bool,
    },
}

enum Mode {
    Blocks,
    /// Inside a block that has to be decoded in order, such as a file that is one zstd frame.
    Streaming {
        stream: Stream,
        block_offset: u64,
    },
    Ended {
        inside_block: bool,
    },
}

pub struct Splitter {
    blob: Arc<dyn Blob>,
    pub codec: Codec,
    mode: Mode,
    /// Bytes that have been read but not handed out.
    window: Bytes,
    /// The offset of `window`.
    offset: u64,
    window_size: usize,
    /// Blocks are handed out in runs of about this many bytes.
    run_bytes: usize,
    /// See [`StartPoint::seen_text`].
    text_to_skip: u64,
    bad_blocks: usize,
}

impl Splitter {
    pub fn new(blob: Arc<dyn Blob>, start: StartPoint, run_bytes: usize) -> io::Result<Self> {
        let mut splitter = Self {
            codec: Codec::sniff(&blob.read(0, MAGIC_BYTES)?),
            blob,
            mode: Mode::Blocks,
            window: Bytes::new(),
            offset: start.offset,
            window_size: FIRST_WINDOW / 2,
            run_bytes,
            text_to_skip: start.seen_text,
            bad_blocks: 0,
        };
        // Only a streamed block can have been read in part.
        if start.seen_text > 0 {
            splitter.begin_streaming();
        }
        Ok(splitter)
    }

    pub fn blob(&self) -> &Arc<dyn Blob> {
        &self.blob
    }

    /// `text` is the buffer for [`Cut::Streamed`].
    pub fn next(&mut self, text: &mut Vec<u8>) -> io::Result<Cut> {
        loop {
            match self.mode {
                Mode::Ended { inside_block } => return Ok(Cut::End { inside_block }),
                Mode::Streaming { .. } => return self.next_streamed(text),
                Mode::Blocks => {
                    if let Some(cut) = self.next_blocks()? {
                        return Ok(cut);
                    }
                }
            }
        }
    }

    /// `None` if it has only read more of the file, or changed its mode.
    fn next_blocks(&mut self) -> io::Result<Option<Cut>> {
        let error = match self.measure_run() {
            Ok(length) => {
                let offset = self.offset;
                let bytes = self.advance(length);
                return Ok(Some(Cut::Blocks(Blocks { bytes, offset })));
            }
            Err(error) => error,
        };
        if error == BlockError::Cut && self.make_room_for_block()? {
            return Ok(None);
        }
        // The blocks of a zstd frame that come before its damage can still be read.
        if self.codec == Codec::Zstd && Codec::sniff(&self.window) == Codec::Zstd {
            self.begin_streaming();
            return Ok(None);
        }
        self.recover(self.offset, error).map(Some)
    }

    /// The length of the whole blocks at the start of the window, or why there is none.
    fn measure_run(&self) -> Result<usize, BlockError> {
        let mut length = self.codec.measure(&self.window)?;
        while length < self.run_bytes
            && let Ok(next) = self.codec.measure(&self.window[length..])
        {
            length += next;
        }
        Ok(length)
    }

    /// Deals with a window that ends inside its first block. Returns false if the block is bad.
    fn make_room_for_block(&mut self) -> io::Result<bool> {
        if self.window.is_empty() {
            if !self.refill()? {
                self.mode = Mode::Ended {
                    inside_block: false,
                };
            }
            return Ok(true);
        }
        if self.codec.has_unbounded_blocks() {
            let is_too_large = self.codec == Codec::Gzip || self.window.len() >= LARGEST_WINDOW / 2;
            if is_too_large || !self.refill()? {
                self.begin_streaming();
            }
            return Ok(true);
        }
        Ok(self.window.len() <= 2 * BLOCK_BYTES && self.refill()?)
    }

    fn begin_streaming(&mut self) {
        self.mode = Mode::Streaming {
            stream: Stream::new(self.codec),
            block_offset: self.offset,
        };
    }

    /// Reads a new window. Returns false if it reaches no further than the old one.
    fn refill(&mut self) -> io::Result<bool> {
        let old_length = self.window.len();
        self.window_size = (self.window_size * 2)
            .min(LARGEST_WINDOW)
            .max(old_length * 2);
        self.window = self.blob.read(self.offset, self.window_size)?;
        Ok(self.window.len() > old_length)
    }

    fn advance(&mut self, length: usize) -> Bytes {
        self.offset += length as u64;
        self.window.split_to(length)
    }

    fn next_streamed(&mut self, text: &mut Vec<u8>) -> io::Result<Cut> {
        if self.window.is_empty() {
            self.refill()?;
        }
        let Mode::Streaming {
            stream,
            block_offset,
        } = &mut self.mode
        else {
            return self.next(text);
        };
        let block_offset = *block_offset;
        text.clear();
        text.reserve_exact(STREAM_PIECE.min(self.window_size * 8));
        let step = match stream.decode(&self.window, text) {
            Ok(step) if step.ended || step.consumed > 0 || !text.is_empty() => step,
            Ok(_) => return self.recover(block_offset, BlockError::Cut),
            Err(error) => return self.recover(block_offset, error),
        };
        let skipped = self.text_to_skip.min(text.len() as u64);
        self.text_to_skip -= skipped;
        text.drain(..skipped as usize);
        if step.ended {
            self.mode = Mode::Blocks;
        }
        let raw = self.advance(step.consumed);
        Ok(Cut::Streamed {
            raw,
            end: self.offset,
            ends_block: step.ended,
        })
    }

    /// Moves on to the next intact block after the bad one at `start`.
    fn recover(&mut self, start: u64, error: BlockError) -> io::Result<Cut> {
        self.text_to_skip = 0;
        self.bad_blocks += 1;
        self.mode = Mode::Ended {
            inside_block: false,
        };
        let what = bad_block(self.codec, start, &error);
        if self.bad_blocks > BAD_BLOCKS {
            let given_up =
                format!("after {BAD_BLOCKS} bad blocks the rest of the file was given up");
            return Ok(Cut::Gap(format!("{what}; {given_up}")));
        }
        Ok(match self.search_after(start)? {
            Search::Block { offset } => {
                self.mode = Mode::Blocks;
                self.offset = offset;
                self.window = Bytes::new();
                Cut::Gap(format!("{what}; reading went on at byte {offset}"))
            }
            _ if error == BlockError::Cut => {
                self.mode = Mode::Ended { inside_block: true };
                Cut::End { inside_block: true }
            }
            Search::Zeros { length } => {
                let lost = units::bytes(length as i64);
                Cut::Gap(format!(
                    "the last {lost} are zero bytes, as a crash leaves them"
                ))
            }
            Search::Nothing => Cut::Gap(format!("{what}, and nothing after it can be read")),
        })
    }

    fn search_after(&self, start: u64) -> io::Result<Search> {
        let mut is_all_zeros = self.blob.read(start, 1)?.first() == Some(&0);
        let mut from = (start + 1).max(self.offset.saturating_sub(SEARCH_OVERLAP as u64));
        loop {
            let bytes = self.blob.read(from, LARGEST_WINDOW)?;
            if let Some(found) = self.codec.find_block(&bytes) {
                let offset = from + found as u64;
                return Ok(Search::Block { offset });
            }
            is_all_zeros &= bytes.iter().all(|byte| *byte == 0);
            let is_at_end = bytes.len() < LARGEST_WINDOW;
            if is_at_end && is_all_zeros {
                let length = from + bytes.len() as u64 - start;
                return Ok(Search::Zeros { length });
            }
            if is_at_end {
                return Ok(Search::Nothing);
            }
            from += (LARGEST_WINDOW - SEARCH_OVERLAP) as u64;
        }
    }
}

/// What follows a bad block.
enum Search {
    Block { offset: u64 },
    Zeros { length: u64 },
    Nothing,
}

pub fn bad_block(codec: Codec, offset: u64, error: &BlockError) -> String {
    format!(
        "the {} block at byte {offset} is bad ({error})",
        codec.name()
    )
}
