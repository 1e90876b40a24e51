//! How large the compact file would be, found by compressing its lines and keeping only the count.

use std::io;

use anyhow::Result;

use super::input::{self, Watcher};
use crate::codec::Codec;
use crate::layout::Log;

/// Spark's buffer for each of the block codecs.
const BLOCK_BYTES: usize = 32 << 10;
/// Spark's default.
const ZSTD_LEVEL: i32 = 1;

/// Reads the input again. `is_kept` has a flag for each of its lines. `None` if `watch` has stopped
/// it.
pub fn compressed_bytes(
    input: &Log,
    is_kept: &[bool],
    codec: Codec,
    watch: Watcher,
) -> Result<Option<u64>> {
    let mut counter = SizeCounter::new(codec)?;
    let mut is_kept = is_kept.iter();
    let mut counted = Ok(());
    let take = |_, line: Vec<u8>| {
        if is_kept.next() == Some(&true) && counted.is_ok() {
            counted = counter.add(&line);
        }
    };
    let progress = input::each_line(input, watch, || input::copy_of, take)?;
    counted?;
    Ok(progress.map(|_| counter.finish()))
}

struct SizeCounter {
    codec: Codec,
    zstd: zstd::bulk::Compressor<'static>,
    /// Text that does not fill a block yet.
    pending: Vec<u8>,
    bytes: usize,
}

impl SizeCounter {
    fn new(codec: Codec) -> io::Result<Self> {
        Ok(Self {
            codec,
            zstd: zstd::bulk::Compressor::new(ZSTD_LEVEL)?,
            pending: Vec::new(),
            bytes: 0,
        })
    }

    /// The compactor flushes after each line, which ends a frame of zstd and a block of snappy.
    fn add(&mut self, line: &[u8]) -> io::Result<()> {
        match self.codec {
            Codec::Zstd => self.bytes += self.zstd.compress(line)?.len(),
            Codec::Snappy => self.bytes += size_in_blocks(line),
            _ => {
                self.pending.extend_from_slice(line);
                let full_blocks = ..self.pending.len() / BLOCK_BYTES * BLOCK_BYTES;
                self.bytes += size_in_blocks(&self.pending[full_blocks]);
                self.pending.drain(full_blocks);
            }
        }
        Ok(())
    }

    fn finish(self) -> u64 {
        (self.bytes + size_of_block(&self.pending)) as u64
    }
}

fn size_in_blocks(text: &[u8]) -> usize {
    text.chunks(BLOCK_BYTES).map(size_of_block).sum()
}

/// LZ4 stands in for snappy and LZF, which compress about as well.
fn size_of_block(block: &[u8]) -> usize {
    lz4_flex::block::compress(block).len()
}
