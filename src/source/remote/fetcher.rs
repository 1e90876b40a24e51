//! Decides whether a cached file can be used as it is, can be added to, or has to be made afresh.

use std::collections::VecDeque;
use std::io;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

use super::cached_file::CachedFile;
use super::connection::{Connection, RemoteFile};
use super::download::Download;
use super::segments::IN_PROGRESS;
use crate::source::{Access, Blob};
use crate::threads::lock;

/// The downloads that are remembered. Each holds a file open.
const MOST_DOWNLOADS: usize = 64;

/// Fetches the files of one server. An `address` is a file's key in the cache.
#[derive(Default)]
pub struct Fetcher {
    /// Counts the answers in which the server has described its files.
    generation: AtomicU64,
    /// The downloads of this run, the latest last.
    started: Mutex<VecDeque<Started>>,
}

#[derive(Clone)]
struct Started {
    address: Vec<u8>,
    /// The fetcher's when the download started.
    generation: u64,
    download: Arc<Download>,
}

impl Fetcher {
    /// Call it after each stat or listing. A file without a version may have changed by then, so
    /// its download is not used again without a check.
    pub fn next_generation(&self) {
        self.generation.fetch_add(1, Relaxed);
    }

    fn started(&self, address: &[u8]) -> Option<Started> {
        let started = lock(&self.started);
        started
            .iter()
            .find(|started| started.address == address)
            .cloned()
    }

    /// What this run or an earlier one has fetched of a file.
    pub fn find(&self, address: &[u8]) -> Option<CachedFile> {
        match self.started(address) {
            Some(started) => Some(started.download.cached()),
            None => CachedFile::load(address),
        }
    }

    /// Drops a cached file that has turned out to be of no use.
    pub fn forget(&self, address: &[u8]) {
        if let Some(cached) = self.find(address) {
            cached.discard();
        }
        lock(&self.started).retain(|started| started.address != address);
    }

    /// All of a file. The server is asked only for what the cache lacks.
    pub fn fetch(
        &self,
        connection: &Connection,
        address: Vec<u8>,
        file: RemoteFile,
    ) -> io::Result<Arc<dyn Blob>> {
        let generation = self.generation.load(Relaxed);
        if let Some(started) = self.started(&address) {
            let cached = started.download.cached();
            let is_unchanged = started.generation == generation && cached.record.meta == file.meta;
            if cached.has_version_of(&file.meta) || is_unchanged {
                return started.download.open();
            }
        }
        let cached = match self.find_under_either_name(&address) {
            Some(cached) if cached.has_version_of(&file.meta) => cached,
            Some(cached) if serves_offline(connection, &cached, &file) => return Ok(cached.blob()),
            Some(cached) if is_start_of(connection, &cached, &file)? => to_be_filled(cached, &file),
            _ => {
                self.forget(&address);
                to_be_filled(CachedFile::create(&address, &file.meta)?, &file)
            }
        };
        let download = Download::new(connection.clone(), address.clone(), file, cached);
        self.remember(Started {
            address,
            generation,
            download: download.clone(),
        });
        download.open()
    }

    /// Spark renames a log when it closes it, so the cache may know it by its earlier name.
    fn find_under_either_name(&self, address: &[u8]) -> Option<CachedFile> {
        self.find(address)
            .or_else(|| self.find(&[address, IN_PROGRESS.as_bytes()].concat()))
    }

    fn remember(&self, new: Started) {
        let mut started = lock(&self.started);
        started.retain(|earlier| earlier.address != new.address);
        started.push_back(new);
        if started.len() > MOST_DOWNLOADS {
            started.pop_front();
        }
    }
}

/// Whether the server is down, and `cached` is the file as it was last listed.
fn serves_offline(connection: &Connection, cached: &CachedFile, file: &RemoteFile) -> bool {
    cached.record.is_complete && cached.record.meta == file.meta && connection.outage().is_some()
}

/// Marks `cached` as an incomplete copy of `file`.
fn to_be_filled(mut cached: CachedFile, file: &RemoteFile) -> CachedFile {
    cached.record.meta = file.meta.clone();
    cached.record.is_complete = false;
    cached.record.was_growing = file.access == Access::Growing;
    cached
}

/// Whether `cached`, fetched while its log was being written, is still the start of `file`.
fn is_start_of(
    connection: &Connection,
    cached: &CachedFile,
    file: &RemoteFile,
) -> io::Result<bool> {
    let protocol = &connection.protocol;
    let was = &cached.record.meta;
    let now = &file.meta;
    let can_grow = cached.record.was_growing && cached.is_last_writer() && protocol.has_ranges();
    let is_rewritten = was.version.is_some() && now.version.is_some() && was.size == now.size;
    let has_shrunk = protocol.is_size_exact(now) && now.size < cached.record.held_bytes;
    if !can_grow || is_rewritten || has_shrunk {
        return Ok(false);
    }
    for range in [cached.head(), cached.tail()] {
        if !range.is_empty() && connection.read(file, range.clone())? != cached.read_range(range)? {
            return Ok(false);
        }
    }
    Ok(true)
}
