//! Which logs belong to one application, and which are copies of one attempt.

use twox_hash::XxHash3_64;

use super::Entry;
use super::naming::named_attempt;
use crate::layout::names::sanitized;

/// Each list holds, for every entry, the next one in its ring.
pub(super) struct Kin {
    application: Vec<u32>,
    attempt: Vec<u32>,
}

/// Stands for an id and an attempt, whether they come from a name or from a start event.
fn key(entry: &Entry, with_attempt: bool) -> u64 {
    let hash = |id: &str, attempt: &str| {
        let seed = if with_attempt {
            XxHash3_64::oneshot(attempt.as_bytes())
        } else {
            0
        };
        XxHash3_64::oneshot(id.as_bytes()) ^ seed.rotate_left(1)
    };
    match entry.application() {
        Some(app) => hash(
            &sanitized(&app.id),
            &sanitized(app.attempt.as_deref().unwrap_or_default()),
        ),
        None => {
            let name = entry.name.to_string_lossy();
            let (id, attempt) = named_attempt(&name);
            hash(id, attempt)
        }
    }
}

/// Stands for the entry's application; 0 for none.
pub(super) fn app_key(entry: &Entry) -> u64 {
    if entry.is_attempt() {
        key(entry, false).max(1)
    } else {
        0
    }
}

/// Whether it has turned out to be another attempt than its name says.
pub(super) fn is_misnamed(entry: &Entry) -> bool {
    entry.application().is_some_and(|app| {
        let attempt = sanitized(app.attempt.as_deref().unwrap_or_default());
        named_attempt(&entry.name.to_string_lossy()) != (&sanitized(&app.id), &attempt)
    })
}

fn rings(length: usize, keys: impl Iterator<Item = (u64, u32)>) -> Vec<u32> {
    let mut next: Vec<u32> = (0..length as u32).collect();
    let mut keyed: Vec<_> = keys.collect();
    keyed.sort_unstable_by_key(|(key, _)| *key);
    for pair in keyed.windows(2).filter(|pair| pair[0].0 == pair[1].0) {
        next.swap(pair[0].1 as usize, pair[1].1 as usize);
    }
    next
}

fn ring(next: &[u32], start: usize) -> impl Iterator<Item = usize> + Clone {
    std::iter::successors(Some(start), move |at| {
        Some(next[*at] as usize).filter(|next| *next != start)
    })
}

impl Kin {
    /// `app_keys` has the [`app_key`] of each entry.
    pub fn new(entries: &[Entry], app_keys: impl Iterator<Item = u64>) -> Self {
        let application = rings(
            entries.len(),
            app_keys.zip(0..).filter(|(key, _)| *key != 0),
        );
        let related = (0..entries.len() as u32).filter(|at| application[*at as usize] != *at);
        let attempt = rings(
            entries.len(),
            related.map(|at| (key(&entries[at as usize], true), at)),
        );
        Self {
            application,
            attempt,
        }
    }

    /// The entry and the other logs of its application.
    pub fn family(&self, at: usize) -> impl Iterator<Item = usize> + Clone {
        ring(&self.application, at)
    }

    /// The entry and the other logs of its attempt. The server knows the attempt by just one of them.
    pub fn twins(&self, at: usize) -> impl Iterator<Item = usize> + Clone {
        ring(&self.attempt, at)
    }

    pub fn has_family(&self, at: usize) -> bool {
        self.application[at] as usize != at
    }

    pub fn has_twin(&self, at: usize) -> bool {
        self.attempt[at] as usize != at
    }
}
