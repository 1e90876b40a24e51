//! The logs that stay loaded after their use, up to a limit of memory.

use std::sync::{Arc, Mutex};

use rustc_hash::FxHashMap;

use super::open_log::SharedLog;
use crate::catalog::signature;
use crate::layout::Log;
use crate::limits::RETAINED_BYTES;
use crate::threads::lock;

/// A log and a stale copy from before its rename share an address, but not a path.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Key {
    address: Vec<u8>,
    path: String,
}

impl Key {
    /// `None` for a log that cannot be found again, such as a pipe.
    pub fn of(log: &Log) -> Option<Self> {
        Some(Self {
            address: log.address()?,
            path: log.show(),
        })
    }
}

struct Entry {
    log: Arc<SharedLog>,
    /// Of the log's files when it was opened.
    signature: Option<u64>,
    /// Whether it notices changes by itself. One that is finished does not look again.
    is_followed: bool,
    bytes: u64,
    last_used: u64,
}

#[derive(Default)]
struct State {
    entries: FxHashMap<Key, Entry>,
    bytes: u64,
    /// Counts uses, to order them.
    clock: u64,
}

#[derive(Default)]
pub struct Retained(Mutex<State>);

impl Retained {
    /// The entry for the log, which is made if there is none that still holds.
    pub fn get_or_insert(&self, key: &Key, log: Log) -> Arc<SharedLog> {
        let signature = signature(&log);
        let mut state = lock(&self.0);
        if let Some(entry) = state.entries.get(key)
            && (entry.is_followed || (signature.is_some() && entry.signature == signature))
        {
            return entry.log.clone();
        }
        let shared = Arc::new(SharedLog::new(log));
        let entry = Entry {
            log: shared.clone(),
            signature,
            is_followed: true,
            bytes: 0,
            last_used: 0,
        };
        state.remove(key);
        state.entries.insert(key.clone(), entry);
        shared
    }

    /// Records the size of a log that has just been read, and makes room for it.
    pub fn update(&self, key: &Key, bytes: u64, is_followed: bool) {
        let state = &mut *lock(&self.0);
        let Some(entry) = state.entries.get_mut(key) else {
            return;
        };
        state.clock += 1;
        state.bytes = state.bytes - entry.bytes + bytes;
        entry.bytes = bytes;
        entry.is_followed = is_followed;
        entry.last_used = state.clock;
        while state.bytes > RETAINED_BYTES
            && let Some(oldest) = state.least_recently_used()
        {
            state.remove(&oldest);
        }
    }

    /// Drops a log that has not been asked for again, unless someone else has it open.
    pub fn forget(&self, key: &Key, log: &Arc<SharedLog>) {
        let mut state = lock(&self.0);
        let is_entry = |entry: &Entry| Arc::ptr_eq(&entry.log, log);
        // The entry has one reference, and the caller has another.
        if state.entries.get(key).is_some_and(is_entry) && Arc::strong_count(log) == 2 {
            state.remove(key);
        }
    }
}

impl State {
    fn remove(&mut self, key: &Key) {
        if let Some(entry) = self.entries.remove(key) {
            self.bytes -= entry.bytes;
        }
    }

    /// Among those that nobody has open.
    fn least_recently_used(&self) -> Option<Key> {
        let (key, _) = self
            .entries
            .iter()
            .filter(|(_, entry)| Arc::strong_count(&entry.log) == 1)
            .min_by_key(|(_, entry)| entry.last_used)?;
        Some(key.clone())
    }
}
