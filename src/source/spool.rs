//! Gives random access to a stream, by copying it to a private temporary file.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::sync::{Arc, Mutex, MutexGuard};

use bytes::Bytes;

use super::Blob;
use super::blob::clamp;
use super::local::read_range;
use super::quota::{Quota, is_refusal, no_temporary_copy, refusal};
use crate::threads::lock;

const CHUNK_BYTES: usize = 128 << 10;

/// A temporary file whose size counts against a quota until it is dropped.
pub struct TemporaryFile {
    /// Made at the first write. It has no name, so nobody else can open it and nothing stays
    /// behind.
    file: Option<File>,
    size: u64,
    quota: Arc<Quota>,
}

impl TemporaryFile {
    pub fn new(quota: Arc<Quota>) -> Self {
        Self {
            file: None,
            size: 0,
            quota,
        }
    }

    pub fn size(&self) -> u64 {
        self.size
    }

    /// Adds the next chunk of `stream`. Returns false at the stream's end.
    pub fn append_chunk(&mut self, stream: &mut dyn Read) -> io::Result<bool> {
        let mut chunk = vec![0; CHUNK_BYTES];
        match stream.read(&mut chunk) {
            Ok(0) => return Ok(false),
            Ok(length) => self.append(&chunk[..length])?,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
        Ok(true)
    }

    fn append(&mut self, bytes: &[u8]) -> io::Result<()> {
        let length = bytes.len() as u64;
        self.quota.claim_disk(length)?;
        if let Err(error) = self.write_at_end(bytes) {
            self.quota.release_disk(length);
            return Err(no_temporary_copy(error));
        }
        self.size += length;
        Ok(())
    }

    fn write_at_end(&mut self, bytes: &[u8]) -> io::Result<()> {
        let file = match &mut self.file {
            Some(file) => file,
            None => self.file.insert(crate::guard::nameless_file()?),
        };
        file.seek(SeekFrom::Start(self.size))?;
        file.write_all(bytes)
    }

    fn read(&self, at: u64, length: usize) -> io::Result<Bytes> {
        match &self.file {
            Some(file) => read_range(file, clamp(at, length, self.size)),
            None => Ok(Bytes::new()),
        }
    }
}

impl Drop for TemporaryFile {
    fn drop(&mut self) {
        self.quota.release_disk(self.size);
    }
}

/// A stream as a blob. Only as much of it is copied as has been asked for.
pub struct Spool {
    state: Mutex<State>,
}

struct State {
    copy: TemporaryFile,
    rest: Rest,
}

/// What follows the bytes that have been copied.
enum Rest {
    Unread(Box<dyn Read + Send>),
    Nothing,
    /// The stream is damaged here. What came before can still be read.
    Damaged(String),
    /// The stream is past a limit.
    Refused(String),
}

impl Spool {
    pub fn of_pipe(pipe: impl Read + Send + 'static) -> Self {
        Self::of_stream(pipe, Quota::for_pipe())
    }

    pub fn of_stream(stream: impl Read + Send + 'static, quota: Arc<Quota>) -> Self {
        Self::with(TemporaryFile::new(quota), Rest::Unread(Box::new(stream)))
    }

    /// For bytes that the caller has copied. `damage` says why their stream broke off, if it did.
    pub fn of_copy(copy: TemporaryFile, damage: Option<String>) -> Self {
        Self::with(copy, damage.map_or(Rest::Nothing, Rest::Damaged))
    }

    fn with(copy: TemporaryFile, rest: Rest) -> Self {
        Self {
            state: Mutex::new(State { copy, rest }),
        }
    }

    fn filled_to(&self, end: u64) -> io::Result<MutexGuard<'_, State>> {
        let mut guard = lock(&self.state);
        let state = &mut *guard;
        while state.copy.size() < end {
            let stream = match &mut state.rest {
                Rest::Unread(stream) => stream,
                Rest::Nothing | Rest::Damaged(_) => break,
                Rest::Refused(why) => return Err(refusal(why.clone())),
            };
            match state.copy.append_chunk(stream) {
                Ok(true) => {}
                Ok(false) => state.rest = Rest::Nothing,
                Err(error) if is_refusal(&error) => state.rest = Rest::Refused(error.to_string()),
                Err(error) => state.rest = Rest::Damaged(error.to_string()),
            }
        }
        Ok(guard)
    }
}

impl Blob for Spool {
    fn read(&self, at: u64, length: usize) -> io::Result<Bytes> {
        let end = at.saturating_add(length as u64);
        self.filled_to(end)?.copy.read(at, length)
    }

    fn size(&self) -> io::Result<u64> {
        Ok(self.filled_to(u64::MAX)?.copy.size())
    }

    fn verify(&self) -> io::Result<()> {
        match &lock(&self.state).rest {
            Rest::Damaged(why) => Err(io::Error::new(io::ErrorKind::InvalidData, why.clone())),
            _ => Ok(()),
        }
    }

    fn quota(&self) -> Option<Arc<Quota>> {
        Some(lock(&self.state).copy.quota.clone())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_endless_stream_is_refused_at_its_quota_and_stays_refused() {
        let spool = Spool::of_stream(io::repeat(7), Quota::up_to(1 << 20));
        for _ in 0..2 {
            let error = spool.size().unwrap_err();
            assert!(error.to_string().contains("over 1.0 MiB"), "{error}");
        }
        assert_eq!(spool.read(1000, 2).unwrap(), [7, 7].as_slice());
    }

    #[test]
    fn spools_share_a_quota_until_they_are_dropped() {
        let quota = Quota::up_to(1 << 20);
        let spool = || Spool::of_stream(io::repeat(7).take(600 << 10), quota.clone());
        let first = spool();
        assert_eq!(first.size().unwrap(), 600 << 10);
        assert!(spool().size().is_err());
        drop(first);
        assert_eq!(spool().size().unwrap(), 600 << 10);
    }
}
