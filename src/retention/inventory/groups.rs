//! Which logs belong to one application, and which of those are copies of one attempt.

use twox_hash::XxHash3_64;

use super::entry::Entry;
use super::names::{AttemptName, named_attempt};
use crate::layout::names::sanitized;

/// Entries are named by their indexes in the inventory.
pub struct AttemptGroups {
    by_application: Rings,
    by_attempt: Rings,
}

impl AttemptGroups {
    /// `app_keys` has the [`app_key`] of each entry.
    pub(super) fn new(entries: &[Entry], app_keys: impl Iterator<Item = AppKey>) -> Self {
        let attempts = app_keys.zip(0..).filter(|(key, _)| *key != NO_APP);
        let by_application = Rings::new(entries.len(), attempts);
        // Only the logs of an application that has several can be copies of each other.
        let related = (0..entries.len()).filter(|index| by_application.has_others(*index));
        let attempts = related.map(|index| (attempt_key(&entries[index]), index as u32));
        let by_attempt = Rings::new(entries.len(), attempts);
        Self {
            by_application,
            by_attempt,
        }
    }

    /// The entry, and then the other logs of its application.
    pub fn logs_of_application(&self, index: usize) -> impl Iterator<Item = usize> {
        self.by_application.members(index)
    }

    /// The entry, and then the other logs of its attempt. The server knows the attempt by just one
    /// of them.
    pub fn copies_of_attempt(&self, index: usize) -> impl Iterator<Item = usize> {
        self.by_attempt.members(index)
    }

    pub fn shares_application(&self, index: usize) -> bool {
        self.by_application.has_others(index)
    }

    pub fn has_copy(&self, index: usize) -> bool {
        self.by_attempt.has_others(index)
    }
}

/// Groups of indexes, in four bytes each: every index points to the next of its group, and the
/// last to the first. One that is alone points to itself.
struct Rings {
    next: Vec<u32>,
}

impl Rings {
    /// Of the indexes below `count`, joins those that are given with the same key.
    fn new(count: usize, keys_and_indexes: impl Iterator<Item = (u64, u32)>) -> Self {
        let mut next: Vec<u32> = (0..count as u32).collect();
        let mut sorted: Vec<_> = keys_and_indexes.collect();
        sorted.sort_unstable_by_key(|(key, _)| *key);
        for &[(key, index), (next_key, next_index)] in sorted.array_windows() {
            if key == next_key {
                // Swapping a pointer of each joins two rings into one.
                next.swap(index as usize, next_index as usize);
            }
        }
        Self { next }
    }

    fn members(&self, start: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(start), move |index| {
            let next = self.next[*index] as usize;
            (next != start).then_some(next)
        })
    }

    fn has_others(&self, index: usize) -> bool {
        self.next[index] as usize != index
    }
}

/// A hash of an application's id.
pub type AppKey = u64;
const NO_APP: AppKey = 0;

pub fn app_key(entry: &Entry) -> AppKey {
    if !entry.is_attempt() {
        return NO_APP;
    }
    with_attempt_name(entry, |name| hash(name.id)).max(NO_APP + 1)
}

fn attempt_key(entry: &Entry) -> u64 {
    with_attempt_name(entry, |name| {
        hash(name.id) ^ hash(name.attempt).rotate_left(1)
    })
}

fn hash(text: &str) -> u64 {
    XxHash3_64::oneshot(text.as_bytes())
}

/// Gives `use_name` the id and attempt from the entry's start event, spelt as they would be in a
/// file name, or else those from its own name. So read and unread logs can be compared.
fn with_attempt_name<T>(entry: &Entry, use_name: impl FnOnce(AttemptName) -> T) -> T {
    match entry.application() {
        Some(app) => use_name(AttemptName {
            id: &sanitized(&app.id),
            attempt: &sanitized(app.attempt.as_deref().unwrap_or_default()),
        }),
        None => use_name(named_attempt(&entry.name.to_string_lossy())),
    }
}

/// Whether it has turned out to be another attempt than its name says.
pub fn is_misnamed(entry: &Entry) -> bool {
    let differs = |read: AttemptName| read != named_attempt(&entry.name.to_string_lossy());
    entry.application().is_some() && with_attempt_name(entry, differs)
}
