//! The local copy of a remote file: its bytes, which are only ever added to, and a record of what they are.

use std::fs::File;
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Seek, SeekFrom, Write};
use std::ops::Range;
use std::sync::{Arc, Mutex};

use bytes::Bytes;
use serde::{Deserialize, Serialize};
use twox_hash::XxHash3_64;

use super::lock;
use super::settings::settings;
use crate::cache::Kind;
use crate::source::blob::{Part, clamp};
use crate::source::local::{mapped, read_range};
use crate::source::{Blob, Meta};
use crate::units;

/// This much of each end of a copy stands for all of it, where the server has no better proof.
pub const END_BYTES: u64 = 4 << 10;

#[derive(Clone, Serialize, Deserialize)]
pub struct Record {
    /// The key of the bytes in the cache. Each fresh copy gets its own, so no record can describe another's bytes.
    entry: Option<Vec<u8>>,
    pub meta: Meta,
    pub held: u64,
    pub complete: bool,
    /// Spark may still have been writing the file.
    pub growing: bool,
    pub fetched_at: i64,
    /// Shows bytes that a crash kept from reaching the disk.
    tail_hash: u64,
}

#[derive(Clone)]
pub struct Copy {
    file: Arc<Mutex<File>>,
    pub record: Record,
}

fn record_key(address: &[u8]) -> Vec<u8> {
    [b"copy\0", address].concat()
}

impl Copy {
    /// An empty copy: in the cache if it can be kept there, else in a temporary file.
    pub fn create(address: &[u8], meta: &Meta) -> io::Result<Self> {
        let in_cache = settings().cache.as_ref().and_then(|cache| {
            if meta.size > cache.capacity {
                return Some((cache.create_nameless().ok()?, None));
            }
            let unique = RandomState::new().hash_one(address);
            let entry = [address, &unique.to_le_bytes()].concat();
            Some((cache.create_fetched(&entry).ok()?, Some(entry)))
        });
        let (file, entry) = match in_cache {
            Some(in_cache) => in_cache,
            None => (
                crate::guard::nameless_file().map_err(|error| no_room(error, false))?,
                None,
            ),
        };
        let (meta, fetched_at) = (meta.clone(), units::now());
        let record = Record {
            entry,
            meta,
            held: 0,
            complete: false,
            growing: false,
            fetched_at,
            tail_hash: 0,
        };
        Ok(Self {
            file: Arc::new(Mutex::new(file)),
            record,
        })
    }

    pub fn load(address: &[u8]) -> Option<Self> {
        let cache = settings().cache.as_ref()?;
        let (record, _): (Record, _) = cache.load(Kind::Remote, &record_key(address))?;
        let file = cache.open_fetched(record.entry.as_ref()?).ok()?;
        let copy = Self {
            file: Arc::new(Mutex::new(file)),
            record,
        };
        (copy.tail_hash().ok()? == copy.record.tail_hash).then_some(copy)
    }

    pub fn save(&self, address: &[u8]) {
        if let (Some(cache), Some(_), Ok(tail_hash)) =
            (&settings().cache, &self.record.entry, self.tail_hash())
        {
            cache.store(
                Kind::Remote,
                &record_key(address),
                &Record {
                    tail_hash,
                    ..self.record.clone()
                },
            );
        }
    }

    /// Frees its room in the cache. Whoever is reading it can go on.
    pub fn discard(&self) {
        if let (Some(cache), Some(entry)) = (&settings().cache, &self.record.entry) {
            cache.remove(Kind::Fetched, entry);
        }
    }

    /// False once another run has added to the same file, whose bytes must then be left alone.
    pub fn is_last_writer(&self) -> bool {
        lock(&self.file)
            .metadata()
            .is_ok_and(|metadata| metadata.len() == self.record.held)
    }

    pub fn tail(&self) -> Range<u64> {
        self.record.held.saturating_sub(END_BYTES)..self.record.held
    }

    fn tail_hash(&self) -> io::Result<u64> {
        self.range(self.tail())
            .map(|tail| XxHash3_64::oneshot(&tail))
    }

    pub fn range(&self, range: Range<u64>) -> io::Result<Bytes> {
        read_range(&lock(&self.file), range)
    }

    pub fn append(&mut self, bytes: &[u8]) -> io::Result<()> {
        let mut file = lock(&self.file);
        let written = file
            .seek(SeekFrom::Start(self.record.held))
            .and_then(|_| file.write_all(bytes));
        written
            .map_err(|error| no_room(error, settings().cache.is_some()))
            .inspect_err(|_| self.discard())?;
        self.record.held += bytes.len() as u64;
        Ok(())
    }

    /// What it holds now.
    pub fn blob(&self) -> Arc<dyn Blob> {
        match mapped(&lock(&self.file)) {
            Some(whole) => Arc::new(Part::new(whole, 0, self.record.held)),
            None => Arc::new(self.clone()),
        }
    }
}

impl Blob for Copy {
    fn read(&self, at: u64, length: usize) -> io::Result<Bytes> {
        self.range(clamp(at, length, self.record.held))
    }

    fn size(&self) -> io::Result<u64> {
        Ok(self.record.held)
    }
}

fn no_room(error: io::Error, in_cache: bool) -> io::Error {
    let (directory, variable) = match settings().cache.as_ref().filter(|_| in_cache) {
        Some(cache) => (cache.directory.clone(), "EMBERLOG_CACHE_DIR"),
        None => (std::env::temp_dir(), "TMPDIR"),
    };
    let directory = directory.display();
    io::Error::other(format!(
        "its copy cannot be written to {directory} ({error}); make room, or set {variable}"
    ))
}
