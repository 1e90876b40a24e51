//! Fills a copy on a thread of its own, while readers take what has arrived.

use std::io;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use bytes::Bytes;

use super::copy::Copy;
use super::link::{Failure, Link, Wanted};
use super::lock;
use super::protocol::{TO_THE_END, replaced};
use crate::source::{Access, Blob};

/// A run that is killed leaves all but the last of these to the next one.
const SAVE_EVERY: Duration = Duration::from_secs(2);

static FETCHED: AtomicU64 = AtomicU64::new(0);

/// The bytes that this process has fetched into copies so far.
pub fn fetched_bytes() -> u64 {
    FETCHED.load(Ordering::Relaxed)
}

pub struct Download {
    link: Link,
    address: Vec<u8>,
    wanted: Wanted,
    state: Mutex<State>,
    changed: Condvar,
}

struct State {
    copy: Copy,
    running: bool,
    /// With none left, the thread stops. The next reader starts it again.
    readers: usize,
    failure: Option<Failure>,
}

impl Download {
    /// `copy` holds the start of what is wanted, or all of it.
    pub fn new(link: Link, address: Vec<u8>, wanted: Wanted, copy: Copy) -> Arc<Self> {
        let state = Mutex::new(State {
            copy,
            running: false,
            readers: 0,
            failure: None,
        });
        Arc::new(Self {
            link,
            address,
            wanted,
            state,
            changed: Condvar::new(),
        })
    }

    pub fn copy(&self) -> Copy {
        lock(&self.state).copy.clone()
    }

    pub fn open(self: Arc<Self>) -> io::Result<Arc<dyn Blob>> {
        let mut state = lock(&self.state);
        if state.copy.record.complete {
            return Ok(state.copy.blob());
        }
        if !state.running {
            let download = self.clone();
            std::thread::Builder::new().spawn(move || download.run())?;
            (state.running, state.failure) = (true, None);
        }
        state.readers += 1;
        drop(state);
        Ok(Arc::new(Arriving(self)))
    }

    fn run(&self) {
        let mut copy = self.copy();
        loop {
            let filled =
                std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| self.fill(&mut copy)));
            let filled =
                filled.unwrap_or_else(|_| Err(io::Error::other("the protocol's library failed")));
            copy.record.complete = matches!(filled, Ok(true));
            copy.record.fetched_at = crate::units::now();
            // Before readers hear of the end, since the process may be over soon after.
            copy.save(&self.address);
            let mut state = lock(&self.state);
            if !(matches!(filled, Ok(false)) && state.readers > 0) {
                (state.copy, state.running, state.failure) =
                    (copy, false, filled.as_ref().err().map(Failure::of));
                return self.changed.notify_all();
            }
        }
    }

    /// Says whether it reached the end, rather than running out of readers.
    fn fill(&self, copy: &mut Copy) -> io::Result<bool> {
        let Self { link, wanted, .. } = self;
        let end = if link.protocol.is_size_exact(&wanted.meta) {
            wanted.meta.size
        } else {
            TO_THE_END
        };
        if copy.record.held == end {
            return Ok(true);
        }
        let (mut saved, mut is_read) = (Instant::now(), true);
        let is_vouched_for = link.persist(|headway| {
            // Each request goes over the last bytes again, which shows that it continues the same file.
            let mut overlap = copy.range(copy.tail())?;
            let is_vouched_for = link.stream(wanted, copy.tail().start..end, |mut chunk| {
                let common = overlap.len().min(chunk.len());
                if overlap.split_to(common) != chunk.split_to(common) {
                    copy.discard();
                    return Err(replaced());
                }
                copy.append(&chunk)?;
                *headway |= !chunk.is_empty();
                FETCHED.fetch_add(chunk.len() as u64, Ordering::Relaxed);
                if saved.elapsed() > SAVE_EVERY {
                    copy.save(&self.address);
                    saved = Instant::now();
                }
                let mut state = lock(&self.state);
                (state.copy.record.held, is_read) = (copy.record.held, state.readers > 0);
                self.changed.notify_all();
                Ok(is_read)
            })?;
            if is_read && !overlap.is_empty() {
                Err(replaced())
            } else {
                Ok(is_vouched_for)
            }
        })?;
        if is_read
            && !is_vouched_for
            && wanted.access == Access::Finished
            && wanted.meta.version.is_some()
        {
            link.stat(&wanted.path)
                .and_then(|now| wanted.check(&now))
                .inspect_err(|_| copy.discard())?;
        }
        Ok(is_read)
    }
}

/// A file that is on its way. A read waits for its bytes, and comes back short only at the true end.
struct Arriving(Arc<Download>);

impl Arriving {
    fn filled_to(&self, end: u64) -> io::Result<MutexGuard<'_, State>> {
        let is_short = |state: &State| state.copy.record.held < end;
        let waited = self.0.changed.wait_while(lock(&self.0.state), |state| {
            state.running && is_short(state)
        });
        let state = waited.unwrap_or_else(PoisonError::into_inner);
        match state.failure.as_ref().filter(|_| is_short(&state)) {
            Some(failure) => Err(failure.error()),
            None => Ok(state),
        }
    }
}

impl Blob for Arriving {
    fn read(&self, at: u64, length: usize) -> io::Result<Bytes> {
        let copy = self
            .filled_to(at.saturating_add(length as u64))?
            .copy
            .clone();
        copy.read(at, length)
    }

    fn size(&self) -> io::Result<u64> {
        Ok(self.filled_to(TO_THE_END)?.copy.record.held)
    }

    fn verify(&self) -> io::Result<()> {
        lock(&self.0.state)
            .failure
            .as_ref()
            .map_or(Ok(()), |failure| Err(failure.error()))
    }
}

impl Drop for Arriving {
    fn drop(&mut self) {
        lock(&self.0.state).readers -= 1;
    }
}
