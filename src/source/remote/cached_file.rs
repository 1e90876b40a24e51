//! The local copy of a remote file: its bytes, which are only ever added to, and a record of what
//! they are.

use std::fs::File;
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Seek, SeekFrom, Write};
use std::ops::Range;
use std::sync::{Arc, Mutex};

use bytes::Bytes;
use serde::{Deserialize, Serialize};
use twox_hash::XxHash3_64;

use super::settings::settings;
use crate::cache::{Cache, Kind};
use crate::source::blob::{Part, clamp};
use crate::source::local::{mapped, read_range};
use crate::source::{Blob, Meta};
use crate::threads::lock;
use crate::{guard, units};

/// This much of each end of a file stands for all of it, where the server has no better proof.
const END_BYTES: u64 = 4 << 10;

#[derive(Clone, Serialize, Deserialize)]
pub struct Record {
    /// The key of the bytes in the cache, or `None` if they last only for this run. Each fresh
    /// copy gets a key of its own, so no record can describe another's bytes.
    bytes_key: Option<Vec<u8>>,
    /// The file on the server, as it was listed.
    pub meta: Meta,
    pub held_bytes: u64,
    pub is_complete: bool,
    /// Spark may still have been writing the file.
    pub was_growing: bool,
    pub fetched_at: i64,
    /// Shows whether a crash kept the last bytes from reaching the disk.
    tail_hash: u64,
}

#[derive(Clone)]
pub struct CachedFile {
    file: Arc<Mutex<File>>,
    pub record: Record,
}

fn record_key(address: &[u8]) -> Vec<u8> {
    [b"copy\0", address].concat()
}

impl CachedFile {
    /// An empty copy: in the cache if it can be kept there, else in a temporary file.
    pub fn create(address: &[u8], meta: &Meta) -> io::Result<Self> {
        if let Some(cache) = &settings().cache
            && let Ok(cached) = Self::create_in(cache, address, meta)
        {
            return Ok(cached);
        }
        let file = guard::nameless_file().map_err(|error| no_room_error(error, None))?;
        Ok(Self::empty(file, None, meta))
    }

    fn create_in(cache: &Cache, address: &[u8], meta: &Meta) -> io::Result<Self> {
        // A file that is too large to be kept still goes to the cache's disk.
        if meta.size > cache.capacity {
            return Ok(Self::empty(cache.create_nameless()?, None, meta));
        }
        let unique = RandomState::new().hash_one(address);
        let key = [address, &unique.to_le_bytes()].concat();
        Ok(Self::empty(cache.create_fetched(&key)?, Some(key), meta))
    }

    fn empty(file: File, bytes_key: Option<Vec<u8>>, meta: &Meta) -> Self {
        let record = Record {
            bytes_key,
            meta: meta.clone(),
            held_bytes: 0,
            is_complete: false,
            was_growing: false,
            fetched_at: units::now(),
            tail_hash: 0,
        };
        Self {
            file: Arc::new(Mutex::new(file)),
            record,
        }
    }

    /// What an earlier run has left in the cache, if it is intact.
    pub fn load(address: &[u8]) -> Option<Self> {
        let cache = settings().cache.as_ref()?;
        let (record, _size) = cache.load::<Record>(Kind::Remote, &record_key(address))?;
        let file = cache.open_fetched(record.bytes_key.as_ref()?).ok()?;
        let cached = Self {
            file: Arc::new(Mutex::new(file)),
            record,
        };
        let is_intact = cached.tail_hash().ok()? == cached.record.tail_hash;
        is_intact.then_some(cached)
    }

    /// Stores the record, so that the next run finds the bytes.
    pub fn save(&self, address: &[u8]) {
        if let Some(cache) = &settings().cache
            && self.record.bytes_key.is_some()
            && let Ok(tail_hash) = self.tail_hash()
        {
            let record = Record {
                tail_hash,
                ..self.record.clone()
            };
            cache.store(Kind::Remote, &record_key(address), &record);
        }
    }

    /// Frees its room in the cache. Whoever is reading it can go on.
    pub fn discard(&self) {
        if let Some(cache) = &settings().cache
            && let Some(key) = &self.record.bytes_key
        {
            cache.remove(Kind::Fetched, key);
        }
    }

    /// Whether `meta` has a version, and it is the one that was fetched.
    pub fn has_version_of(&self, meta: &Meta) -> bool {
        meta.version.is_some() && self.record.meta.version == meta.version
    }

    /// False once another run has added to the same file, whose bytes must then be left alone.
    pub fn is_last_writer(&self) -> bool {
        let metadata = lock(&self.file).metadata();
        metadata.is_ok_and(|metadata| metadata.len() == self.record.held_bytes)
    }

    pub fn head(&self) -> Range<u64> {
        0..self.record.held_bytes.min(END_BYTES)
    }

    pub fn tail(&self) -> Range<u64> {
        self.record.held_bytes.saturating_sub(END_BYTES)..self.record.held_bytes
    }

    fn tail_hash(&self) -> io::Result<u64> {
        Ok(XxHash3_64::oneshot(&self.read_range(self.tail())?))
    }

    pub fn read_range(&self, range: Range<u64>) -> io::Result<Bytes> {
        read_range(&lock(&self.file), range)
    }

    pub fn append(&mut self, bytes: &[u8]) -> io::Result<()> {
        if let Err(error) = self.write_at_end(bytes) {
            self.discard();
            return Err(no_room_error(error, settings().cache.as_ref()));
        }
        self.record.held_bytes += bytes.len() as u64;
        Ok(())
    }

    fn write_at_end(&self, bytes: &[u8]) -> io::Result<()> {
        let mut file = lock(&self.file);
        file.seek(SeekFrom::Start(self.record.held_bytes))?;
        file.write_all(bytes)
    }

    /// The bytes that it holds now.
    pub fn blob(&self) -> Arc<dyn Blob> {
        match mapped(&lock(&self.file)) {
            Some(whole) => Arc::new(Part::new(whole, 0, self.record.held_bytes)),
            None => Arc::new(self.clone()),
        }
    }
}

impl Blob for CachedFile {
    fn read(&self, at: u64, length: usize) -> io::Result<Bytes> {
        self.read_range(clamp(at, length, self.record.held_bytes))
    }

    fn size(&self) -> io::Result<u64> {
        Ok(self.record.held_bytes)
    }
}

/// For a write that failed in `cache`, or without one in the temporary directory.
fn no_room_error(error: io::Error, cache: Option<&Cache>) -> io::Error {
    let directory = cache.map_or_else(std::env::temp_dir, |cache| cache.directory.clone());
    let variable = if cache.is_some() {
        "EMBERLOG_CACHE_DIR"
    } else {
        "TMPDIR"
    };
    io::Error::other(format!(
        "its copy cannot be written to {} ({error}); make room, or set {variable}",
        directory.display()
    ))
}
