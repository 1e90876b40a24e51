//! Cuts one file into runs of blocks that can be decoded side by side, and finds its way past damage.

use std::io;
use std::sync::Arc;

use anyhow::{Result, bail};
use bytes::{Buf, Bytes};

use crate::codec::{BlockError, Codec, Decoder, MAGIC_BYTES, Stream, TakePiece};
use crate::layout::names;
use crate::limits::{BAD_BLOCKS, BLOCK_BYTES};
use crate::source::{self, Access, Blob, Contents, Node};
use crate::units;

/// Reads begin small, so that a head costs little, and double up to this.
const LARGEST_WINDOW: usize = 2 << 20;
const FIRST_WINDOW: usize = 32 << 10;
/// More than any zstd block, so a search that starts this far back misses no frame that a bad length ran over.
const SEARCH_OVERLAP: usize = 256 << 10;
/// Text from one turn at a stream. Threads take turns, so each must outlast the hand-over.
const STREAM_PIECE: usize = 1 << 20;

/// The bytes of a segment, from inside whatever archive someone has put it in.
pub fn open_segment(file: &Node, access: Access) -> Result<Arc<dyn Blob>> {
    let mut directory = match source::open_container(file, access)? {
        Contents::File(blob) => return Ok(blob),
        Contents::Bundle(root, _) => root,
    };
    loop {
        let mut entries = Vec::new();
        directory.list(|name, meta| {
            let shown = !names::is_hidden(&name.to_string_lossy());
            entries.extend(
                meta.ok()
                    .filter(|_| shown)
                    .map(|meta| directory.child(&name, meta)),
            );
            true
        })?;
        match entries.pop() {
            Some(only) if entries.is_empty() && only.is_directory() => directory = only,
            Some(only) if entries.is_empty() => return open_segment(&only, access),
            _ => bail!(
                "{} is an archive that does not hold exactly one file",
                file.show()
            ),
        }
    }
}

pub enum Cut {
    /// Whole blocks, still to be decoded, and their offset.
    Blocks(Bytes, u64),
    /// Part of a block too large to hand out, which has been decoded into the caller's buffer.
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

pub struct Splitter {
    blob: Arc<dyn Blob>,
    pub codec: Codec,
    /// The offset of `window`.
    at: u64,
    window: Bytes,
    window_size: usize,
    /// Blocks are handed out in runs of about this many bytes.
    run_bytes: usize,
    /// The decoder of an unbounded block, and the block's offset.
    stream: Option<(Stream, u64)>,
    /// Decoded bytes to drop, because an earlier read has seen them.
    skip: u64,
    bad_blocks: usize,
    ended: Option<bool>,
}

impl Splitter {
    /// `at` must be the start of a block.
    pub fn new(blob: Arc<dyn Blob>, at: u64, skip: u64, run_bytes: usize) -> io::Result<Self> {
        let codec = Codec::sniff(&blob.read(0, MAGIC_BYTES)?);
        let stream = (skip > 0).then(|| (Stream::new(codec), at));
        let (window, window_size) = (Bytes::new(), FIRST_WINDOW / 2);
        Ok(Self {
            blob,
            codec,
            at,
            window,
            window_size,
            run_bytes,
            stream,
            skip,
            bad_blocks: 0,
            ended: None,
        })
    }

    pub fn blob(&self) -> &Arc<dyn Blob> {
        &self.blob
    }

    /// Reads a new window, and says whether it reaches further than the old one.
    fn refill(&mut self) -> io::Result<bool> {
        let had = self.window.len();
        self.window_size = (self.window_size * 2).min(LARGEST_WINDOW).max(had * 2);
        self.window = self.blob.read(self.at, self.window_size)?;
        Ok(self.window.len() > had)
    }

    fn advance(&mut self, length: usize) -> Bytes {
        self.at += length as u64;
        self.window.split_to(length)
    }

    pub fn next(&mut self, text: &mut Vec<u8>) -> io::Result<Cut> {
        loop {
            if let Some(inside_block) = self.ended {
                return Ok(Cut::End { inside_block });
            } else if self.stream.is_some() {
                return self.next_streamed(text);
            }
            let (mut run, mut stop) = (0, None);
            while run < self.run_bytes && stop.is_none() {
                match self.codec.measure(&self.window[run..]) {
                    Ok(length) => run += length,
                    Err(error) => stop = Some(error),
                }
            }
            let too_large = self.codec == Codec::Gzip || self.window.len() >= LARGEST_WINDOW / 2;
            match stop {
                _ if run > 0 => return Ok(Cut::Blocks(self.advance(run), self.at - run as u64)),
                Some(BlockError::Cut) if self.window.is_empty() => {
                    self.ended = (!self.refill()?).then_some(false)
                }
                Some(BlockError::Cut) if self.codec.has_unbounded_blocks() => {
                    if too_large || !self.refill()? {
                        self.stream = Some((Stream::new(self.codec), self.at));
                    }
                }
                Some(BlockError::Cut)
                    if self.window.len() <= 2 * BLOCK_BYTES && self.refill()? => {}
                // The blocks of a zstd frame that come before its damage can still be read.
                Some(_)
                    if self.codec == Codec::Zstd && Codec::sniff(&self.window) == Codec::Zstd =>
                {
                    self.stream = Some((Stream::new(self.codec), self.at));
                }
                error => return self.recover(self.at, error.unwrap_or(BlockError::Cut)),
            }
        }
    }

    fn next_streamed(&mut self, text: &mut Vec<u8>) -> io::Result<Cut> {
        if self.window.is_empty() {
            self.refill()?;
        }
        text.clear();
        text.reserve_exact(STREAM_PIECE.min(self.window_size * 8));
        let Some((stream, start)) = &mut self.stream else {
            return self.next(text);
        };
        let start = *start;
        match stream.decode(&self.window, text) {
            Ok(step) if step.ended || step.consumed > 0 || !text.is_empty() => {
                let seen = self.skip.min(text.len() as u64);
                self.skip -= seen;
                text.drain(..seen as usize);
                self.stream.take_if(|_| step.ended);
                Ok(Cut::Streamed {
                    raw: self.advance(step.consumed),
                    end: self.at,
                    ends_block: step.ended,
                })
            }
            Ok(_) => self.recover(start, BlockError::Cut),
            Err(error) => self.recover(start, error),
        }
    }

    /// Moves on to the next intact block after the bad one at `start`.
    fn recover(&mut self, start: u64, error: BlockError) -> io::Result<Cut> {
        (self.stream, self.skip, self.bad_blocks) = (None, 0, self.bad_blocks + 1);
        let what = bad_block(self.codec, start, &error);
        if self.bad_blocks > BAD_BLOCKS {
            self.ended = Some(false);
            return Ok(Cut::Gap(format!(
                "{what}; after {BAD_BLOCKS} bad blocks the rest of the file was given up"
            )));
        }
        let mut zeros = self.blob.read(start, 1)?.first() == Some(&0);
        let mut from = (start + 1).max(self.at.saturating_sub(SEARCH_OVERLAP as u64));
        loop {
            let bytes = self.blob.read(from, LARGEST_WINDOW)?;
            if let Some(found) = self.codec.find_block(&bytes) {
                (self.at, self.window) = (from + found as u64, Bytes::new());
                return Ok(Cut::Gap(format!(
                    "{what}; reading went on at byte {}",
                    self.at
                )));
            }
            zeros &= bytes.iter().all(|byte| *byte == 0);
            if bytes.len() < LARGEST_WINDOW {
                let lost = units::bytes((from + bytes.len() as u64 - start) as i64);
                self.ended = Some(error == BlockError::Cut);
                return Ok(match error {
                    BlockError::Cut => Cut::End { inside_block: true },
                    _ if zeros => Cut::Gap(format!(
                        "the last {lost} are zero bytes, as a crash leaves them"
                    )),
                    _ => Cut::Gap(format!("{what}, and nothing after it can be read")),
                });
            }
            from += (LARGEST_WINDOW - SEARCH_OVERLAP) as u64;
        }
    }
}

fn bad_block(codec: Codec, at: u64, error: &BlockError) -> String {
    format!("the {} block at byte {at} is bad ({error})", codec.name())
}

/// What [`decode_run`] finds.
pub enum Decoded<'a> {
    Text(&'a [u8]),
    Gap(String),
}

/// Decodes a run of blocks from [`Cut::Blocks`] for as long as `take` returns true.
pub fn decode_run(
    decoder: &mut Decoder,
    codec: Codec,
    mut run: Bytes,
    mut at: u64,
    take: &mut dyn FnMut(Decoded) -> bool,
) {
    let wanted = std::cell::Cell::new(true);
    let mut pass = |decoded: Decoded| wanted.replace(wanted.get() && take(decoded)) && wanted.get();
    while let (Ok(length), true) = (codec.measure(&run), wanted.get()) {
        if let Err(error) =
            decoder.decode(codec, &run[..length], &mut |text| pass(Decoded::Text(text)))
        {
            decoder.flush(&mut |text| pass(Decoded::Text(text)));
            pass(Decoded::Gap(bad_block(codec, at, &error)));
        }
        run.advance(length);
        at += length as u64;
    }
    decoder.flush(&mut |text| pass(Decoded::Text(text)));
}

/// Decodes a file from the block at `at` on this thread, a block at a time and passing over damage, for as long as
/// `take` returns true. Says whether the file was free of damage that far.
pub fn read_text(
    blob: &Arc<dyn Blob>,
    at: u64,
    decoder: &mut Decoder,
    take: &mut TakePiece,
) -> io::Result<bool> {
    let mut splitter = Splitter::new(blob.clone(), at, 0, 1)?;
    let (mut text, mut wanted, mut intact) = (Vec::new(), true, true);
    while wanted {
        match splitter.next(&mut text)? {
            Cut::Blocks(run, at) => decode_run(decoder, splitter.codec, run, at, &mut |decoded| {
                match decoded {
                    Decoded::Text(text) => wanted = take(text),
                    Decoded::Gap(_) => intact = false,
                }
                wanted
            }),
            Cut::Streamed { .. } => wanted = take(&text),
            Cut::Gap(_) => intact = false,
            Cut::End { inside_block } => return Ok(intact && !inside_block),
        }
    }
    Ok(intact)
}
