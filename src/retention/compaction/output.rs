//! How large the compact file would be, found by compressing its lines and keeping only the count.

use std::io;

use crate::codec::Codec;

/// Spark's buffer for each of the block codecs, and its default level for zstd.
const BLOCK_BYTES: usize = 32 << 10;
const ZSTD_LEVEL: i32 = 1;

pub struct Gauge {
    codec: Codec,
    zstd: zstd::bulk::Compressor<'static>,
    open: Vec<u8>,
    bytes: usize,
}

impl Gauge {
    pub fn new(codec: Codec) -> io::Result<Self> {
        Ok(Self {
            codec,
            zstd: zstd::bulk::Compressor::new(ZSTD_LEVEL)?,
            open: Vec::new(),
            bytes: 0,
        })
    }

    /// The compactor flushes after each line, which ends a frame of zstd and a block of snappy.
    pub fn add(&mut self, line: &[u8]) -> io::Result<()> {
        match self.codec {
            Codec::Zstd => self.bytes += self.zstd.compress(line)?.len(),
            Codec::Snappy => self.bytes += line.chunks(BLOCK_BYTES).map(packed).sum::<usize>(),
            _ => {
                self.open.extend_from_slice(line);
                self.bytes += self
                    .open
                    .chunks_exact(BLOCK_BYTES)
                    .map(packed)
                    .sum::<usize>();
                self.open
                    .drain(..self.open.len() - self.open.len() % BLOCK_BYTES);
            }
        }
        Ok(())
    }

    pub fn finish(self) -> u64 {
        (self.bytes + packed(&self.open)) as u64
    }
}

/// LZ4 stands in for snappy and LZF, which compress about as well.
fn packed(block: &[u8]) -> usize {
    lz4_flex::block::compress(block).len()
}
