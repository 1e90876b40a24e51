//! Fills a cached file on a thread of its own, while readers take what has arrived.

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use bytes::Bytes;

use super::cached_file::CachedFile;
use super::connection::{Connection, RemoteFile, SavedError, Try, Version};
use super::protocol::{TO_THE_END, replaced_error};
use crate::source::{Access, Blob};
use crate::threads::lock;
use crate::units;

/// How often the progress is saved, so that the next run can go on if this one is killed.
const SAVE_EVERY: Duration = Duration::from_secs(2);

static FETCHED_BYTES: AtomicU64 = AtomicU64::new(0);

/// The bytes that this process has fetched into cached files so far.
pub fn fetched_bytes() -> u64 {
    FETCHED_BYTES.load(Ordering::Relaxed)
}

pub struct Download {
    connection: Connection,
    /// The file's key in the cache.
    address: Vec<u8>,
    file: RemoteFile,
    state: Mutex<State>,
    changed: Condvar,
}

struct State {
    cached: CachedFile,
    is_running: bool,
    /// With none left, the thread stops. The next reader starts it again.
    readers: usize,
    failure: Option<SavedError>,
}

/// Why a transfer that did not fail has stopped.
#[derive(Clone, Copy, PartialEq)]
enum Stop {
    Complete,
    NoReaders,
}

impl Download {
    /// `cached` holds the start of `file`, or all of it. Nothing is fetched until it is opened.
    pub fn new(
        connection: Connection,
        address: Vec<u8>,
        file: RemoteFile,
        cached: CachedFile,
    ) -> Arc<Self> {
        let state = Mutex::new(State {
            cached,
            is_running: false,
            readers: 0,
            failure: None,
        });
        Arc::new(Self {
            connection,
            address,
            file,
            state,
            changed: Condvar::new(),
        })
    }

    /// What has arrived so far.
    pub fn cached(&self) -> CachedFile {
        lock(&self.state).cached.clone()
    }

    pub fn open(self: Arc<Self>) -> io::Result<Arc<dyn Blob>> {
        let mut state = lock(&self.state);
        if state.cached.record.is_complete {
            return Ok(state.cached.blob());
        }
        if !state.is_running {
            let download = self.clone();
            std::thread::Builder::new().spawn(move || download.run())?;
            state.is_running = true;
            state.failure = None;
        }
        state.readers += 1;
        drop(state);
        Ok(Arc::new(Reader { download: self }))
    }

    /// The body of the download's thread.
    fn run(&self) {
        let mut cached = self.cached();
        loop {
            let stop = catch_unwind(AssertUnwindSafe(|| self.fill(&mut cached)))
                .unwrap_or_else(|_| Err(io::Error::other("the protocol's library failed")));
            cached.record.is_complete = matches!(stop, Ok(Stop::Complete));
            cached.record.fetched_at = units::now();
            // It is saved before readers hear of the end, since the process may end soon after.
            cached.save(&self.address);

            let mut state = lock(&self.state);
            let has_new_reader = matches!(stop, Ok(Stop::NoReaders)) && state.readers > 0;
            if !has_new_reader {
                state.cached = cached;
                state.is_running = false;
                state.failure = stop.as_ref().err().map(SavedError::of);
                self.changed.notify_all();
                return;
            }
        }
    }

    /// Fetches what `cached` lacks.
    fn fill(&self, cached: &mut CachedFile) -> io::Result<Stop> {
        let file = &self.file;
        let is_size_exact = self.connection.protocol.is_size_exact(&file.meta);
        let end = if is_size_exact {
            file.meta.size
        } else {
            TO_THE_END
        };
        if cached.record.held_bytes == end {
            return Ok(Stop::Complete);
        }
        let mut transfer = Transfer {
            download: self,
            cached,
            saved_at: Instant::now(),
            has_readers: true,
        };
        let version = self
            .connection
            .with_retries(|this_try| transfer.request(end, this_try))?;
        if !transfer.has_readers {
            return Ok(Stop::NoReaders);
        }
        // Where the answer did not say, only another look shows a file that was replaced meanwhile.
        let is_checkable = file.access == Access::Finished && file.meta.version.is_some();
        if version == Version::Unstated && is_checkable {
            let checked = self
                .connection
                .stat(&file.path)
                .and_then(|now| file.check_unchanged(&now));
            checked.inspect_err(|_| cached.discard())?;
        }
        Ok(Stop::Complete)
    }
}

/// The state of one [`Download::fill`], across its tries.
struct Transfer<'a> {
    download: &'a Download,
    cached: &'a mut CachedFile,
    saved_at: Instant,
    has_readers: bool,
}

impl Transfer<'_> {
    /// Asks for the rest of the file, up to `end`. The request goes over the last bytes that are
    /// held again, which shows that it continues the same file.
    fn request(&mut self, end: u64, this_try: &mut Try) -> io::Result<Version> {
        let Download {
            connection, file, ..
        } = self.download;
        let tail = self.cached.tail();
        let mut overlap = self.cached.read_range(tail.clone())?;
        let version = connection.stream(file, tail.start..end, |mut chunk| {
            let common = overlap.len().min(chunk.len());
            if overlap.split_to(common) != chunk.split_to(common) {
                self.cached.discard();
                return Err(replaced_error());
            }
            self.append(&chunk)?;
            this_try.made_progress |= !chunk.is_empty();
            Ok(self.has_readers)
        })?;
        let has_shrunk = self.has_readers && !overlap.is_empty();
        if has_shrunk {
            return Err(replaced_error());
        }
        Ok(version)
    }

    /// Stores new bytes, and wakes the readers that wait for them.
    fn append(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.cached.append(bytes)?;
        FETCHED_BYTES.fetch_add(bytes.len() as u64, Ordering::Relaxed);
        if self.saved_at.elapsed() > SAVE_EVERY {
            self.cached.save(&self.download.address);
            self.saved_at = Instant::now();
        }
        let mut state = lock(&self.download.state);
        state.cached.record.held_bytes = self.cached.record.held_bytes;
        self.has_readers = state.readers > 0;
        self.download.changed.notify_all();
        Ok(())
    }
}

/// Reads a file that is on its way. A read waits for its bytes, and comes back short only at the
/// file's true end.
struct Reader {
    download: Arc<Download>,
}

impl Reader {
    fn wait_for(&self, end: u64) -> io::Result<MutexGuard<'_, State>> {
        let Download { state, changed, .. } = &*self.download;
        let is_short = |state: &State| state.cached.record.held_bytes < end;
        let state = changed
            .wait_while(lock(state), |state| state.is_running && is_short(state))
            .unwrap_or_else(PoisonError::into_inner);
        if let Some(failure) = &state.failure
            && is_short(&state)
        {
            return Err(failure.to_error());
        }
        Ok(state)
    }
}

impl Blob for Reader {
    fn read(&self, at: u64, length: usize) -> io::Result<Bytes> {
        let end = at.saturating_add(length as u64);
        let cached = self.wait_for(end)?.cached.clone();
        cached.read(at, length)
    }

    fn size(&self) -> io::Result<u64> {
        Ok(self.wait_for(TO_THE_END)?.cached.record.held_bytes)
    }

    fn verify(&self) -> io::Result<()> {
        match &lock(&self.download.state).failure {
            Some(failure) => Err(failure.to_error()),
            None => Ok(()),
        }
    }
}

impl Drop for Reader {
    fn drop(&mut self) {
        lock(&self.download.state).readers -= 1;
    }
}
