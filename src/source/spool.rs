//! Gives random access to a stream, by copying as much of it as is asked for to a private temporary file.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::sync::{Mutex, MutexGuard};

use bytes::Bytes;

use super::Blob;
use super::blob::clamp;

use crate::threads::lock;

pub struct Spool(Mutex<State>);

struct State {
    /// `None` once it has ended.
    stream: Option<Box<dyn Read + Send>>,
    /// Has no name, so nobody else can open it and nothing stays behind.
    file: File,
    size: u64,
    broken: Option<String>,
}

fn in_temporary_directory(error: io::Error) -> io::Error {
    let directory = std::env::temp_dir();
    io::Error::other(format!(
        "no temporary copy can be kept in {} ({error}); set TMPDIR",
        directory.display()
    ))
}

impl Spool {
    pub fn new(stream: impl Read + Send + 'static) -> io::Result<Self> {
        let file = tempfile::tempfile().map_err(in_temporary_directory)?;
        Ok(Self(Mutex::new(State {
            stream: Some(Box::new(stream)),
            file,
            size: 0,
            broken: None,
        })))
    }

    fn filled_to(&self, end: u64) -> io::Result<MutexGuard<'_, State>> {
        let mut guard = lock(&self.0);
        let state = &mut *guard;
        let mut buffer = Vec::new();
        while let Some(stream) = state.stream.as_mut().filter(|_| state.size < end) {
            buffer.resize(128 << 10, 0);
            match stream.read(&mut buffer) {
                Ok(0) => state.stream = None,
                Ok(read) => {
                    state.file.seek(SeekFrom::Start(state.size))?;
                    state
                        .file
                        .write_all(&buffer[..read])
                        .map_err(in_temporary_directory)?;
                    state.size += read as u64;
                }
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => (state.stream, state.broken) = (None, Some(error.to_string())),
            }
        }
        Ok(guard)
    }
}

impl Blob for Spool {
    fn read(&self, at: u64, length: usize) -> io::Result<Bytes> {
        let state = self.filled_to(at.saturating_add(length as u64))?;
        super::local::read_range(&state.file, clamp(at, length, state.size))
    }

    fn size(&self) -> io::Result<u64> {
        Ok(self.filled_to(u64::MAX)?.size)
    }

    /// What came before a broken stream's error can still be read, so the error has the kind of damaged data.
    fn verify(&self) -> io::Result<()> {
        match &self.filled_to(0)?.broken {
            Some(why) => Err(io::Error::new(io::ErrorKind::InvalidData, why.clone())),
            None => Ok(()),
        }
    }
}
