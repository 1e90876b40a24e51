//! The bytes of one open file.

use std::io::{self, BufRead, Read, Seek, SeekFrom};
use std::ops::Range;
use std::sync::Arc;

use bytes::{Buf, Bytes};

use super::quota::Quota;

/// Bytes that several threads can read at any offset.
pub trait Blob: Send + Sync {
    /// Up to `length` bytes from `at`; fewer only at the end.
    fn read(&self, at: u64, length: usize) -> io::Result<Bytes>;

    /// The length. For a pipe or a compressed entry this reads all of it.
    fn size(&self) -> io::Result<u64>;

    /// Fails if bytes that were already handed out cannot be trusted.
    fn verify(&self) -> io::Result<()> {
        Ok(())
    }

    /// For bytes that lie in a temporary file, the quota of the archive or pipe they came from.
    fn quota(&self) -> Option<Arc<Quota>> {
        None
    }
}

/// The part of `at..at + length` that lies within `size`.
pub(super) fn clamp(at: u64, length: usize, size: u64) -> Range<u64> {
    at.min(size)..at.saturating_add(length as u64).min(size)
}

impl Blob for Bytes {
    fn read(&self, at: u64, length: usize) -> io::Result<Bytes> {
        let range = clamp(at, length, self.len() as u64);
        Ok(self.slice(range.start as usize..range.end as usize))
    }

    fn size(&self) -> io::Result<u64> {
        Ok(self.len() as u64)
    }
}

/// A range of another blob.
pub(super) struct Part {
    whole: Arc<dyn Blob>,
    start: u64,
    size: u64,
}

impl Part {
    pub fn new(whole: Arc<dyn Blob>, start: u64, size: u64) -> Self {
        Self { whole, start, size }
    }
}

impl Blob for Part {
    fn read(&self, at: u64, length: usize) -> io::Result<Bytes> {
        let range = clamp(at, length, self.size);
        let length = (range.end - range.start) as usize;
        self.whole
            .read(self.start.saturating_add(range.start), length)
    }

    fn size(&self) -> io::Result<u64> {
        Ok(self.size)
    }

    fn verify(&self) -> io::Result<()> {
        self.whole.verify()
    }

    fn quota(&self) -> Option<Arc<Quota>> {
        self.whole.quota()
    }
}

/// A blob as a buffered, seekable reader.
pub struct BlobReader {
    blob: Arc<dyn Blob>,
    at: u64,
    buffer: Bytes,
    /// The size of the next read. It doubles while reading is sequential, so that a header costs
    /// few bytes and a whole file few calls.
    stride: usize,
}

impl BlobReader {
    const FIRST_STRIDE: usize = 8 << 10;
    const LAST_STRIDE: usize = 1 << 20;

    pub fn new(blob: Arc<dyn Blob>) -> Self {
        Self {
            blob,
            at: 0,
            buffer: Bytes::new(),
            stride: Self::FIRST_STRIDE,
        }
    }

    /// The offset of the next byte to be read.
    pub(super) fn position(&self) -> u64 {
        self.at
    }
}

impl BufRead for BlobReader {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.buffer.is_empty() {
            self.buffer = self.blob.read(self.at, self.stride)?;
            self.stride = (self.stride * 2).min(Self::LAST_STRIDE);
        }
        Ok(&self.buffer)
    }

    fn consume(&mut self, amount: usize) {
        self.buffer.advance(amount);
        self.at += amount as u64;
    }
}

impl Read for BlobReader {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let read = Read::read(&mut self.fill_buf()?, out)?;
        self.consume(read);
        Ok(read)
    }
}

impl Seek for BlobReader {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let target = match to {
            SeekFrom::Start(at) => Some(at),
            SeekFrom::Current(by) => self.at.checked_add_signed(by),
            SeekFrom::End(by) => self.blob.size()?.checked_add_signed(by),
        };
        let target = target.ok_or(io::ErrorKind::InvalidInput)?;
        let buffered = self.at..=self.at + self.buffer.len() as u64;
        if buffered.contains(&target) {
            self.consume((target - self.at) as usize);
        } else {
            self.at = target;
            self.buffer.clear();
            self.stride = Self::FIRST_STRIDE;
        }
        Ok(target)
    }
}
