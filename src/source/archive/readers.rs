//! Adapters that bound, or skip through, the streams of an archive.

use std::cell::Cell;
use std::io::{self, Read, Seek, SeekFrom};

use crate::source::quota::refusal;

/// The bytes that some readers may still read between them.
pub struct Budget {
    left: Cell<u64>,
    is_overdrawn: Cell<bool>,
}

impl Budget {
    pub fn new(bytes: u64) -> Self {
        Self {
            left: Cell::new(bytes),
            is_overdrawn: Cell::new(false),
        }
    }

    pub fn reset(&self, bytes: u64) {
        self.left.set(bytes);
    }

    pub fn spend(&self, bytes: u64) -> io::Result<()> {
        match self.left.get().checked_sub(bytes) {
            Some(left) => self.left.set(left),
            None => self.is_overdrawn.set(true),
        }
        if self.is_overdrawn() {
            return Err(refusal("it is too large".into()));
        }
        Ok(())
    }

    pub fn is_overdrawn(&self) -> bool {
        self.is_overdrawn.get()
    }

    /// A reader that fails once this budget is spent. Seeking costs nothing.
    pub fn meter<R>(&self, inner: R) -> Metered<'_, R> {
        Metered {
            inner,
            budget: self,
        }
    }
}

pub struct Metered<'a, R> {
    inner: R,
    budget: &'a Budget,
}

impl<R: Read> Read for Metered<'_, R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let length = self.inner.read(out)?;
        self.budget.spend(length as u64)?;
        Ok(length)
    }
}

impl<R: Seek> Seek for Metered<'_, R> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.inner.seek(to)
    }
}

/// Lets a stream seek ahead, by reading and dropping what lies between.
pub struct Forward<R> {
    inner: R,
    position: u64,
}

impl<R> Forward<R> {
    pub fn new(inner: R) -> Self {
        Self { inner, position: 0 }
    }
}

impl<R: Read> Read for Forward<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let length = self.inner.read(out)?;
        self.position += length as u64;
        Ok(length)
    }
}

impl<R: Read> Seek for Forward<R> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let SeekFrom::Current(distance @ 0..) = to else {
            return Err(io::ErrorKind::Unsupported.into());
        };
        let distance = distance.unsigned_abs();
        if io::copy(&mut self.by_ref().take(distance), &mut io::sink())? < distance {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        Ok(self.position)
    }
}
