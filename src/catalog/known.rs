//! Remembers the heads, tails and outcomes of a directory's logs from one run to the next.

use std::sync::{Mutex, MutexGuard};

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use twox_hash::XxHash3_64;

use super::{Head, Listing, Tail};
use crate::analysis::Outcome;
use crate::cache::{Cache, Kind};
use crate::layout::Log;
use crate::source::Node;
use crate::threads::lock;

#[derive(Serialize, Deserialize)]
struct Facts {
    head: Head,
    /// `None` where nobody has looked.
    tail: Option<Option<Tail>>,
    outcome: Option<Outcome>,
    /// Its log has been seen in this run.
    #[serde(skip)]
    seen: bool,
}

#[derive(Default)]
struct State {
    facts: FxHashMap<u64, Facts>,
    changed: bool,
}

#[derive(Default)]
pub struct Known {
    cache: Option<(Cache, Vec<u8>)>,
    state: Mutex<State>,
}

/// Changes whenever any of the log's files does. `None` where a change could go unnoticed.
pub fn signature(log: &Log) -> Option<u64> {
    let files: Vec<_> = log
        .segments
        .iter()
        .map(|segment| {
            (
                segment.file.path().as_os_str().as_encoded_bytes(),
                &segment.file.meta,
            )
        })
        .collect();
    let described =
        postcard::to_stdvec(&(log.root.address()?, log.in_progress, &log.faults, &files)).ok()?;
    files
        .iter()
        .all(|(_, meta)| meta.version.is_some())
        .then(|| XxHash3_64::oneshot(&described))
}

impl Known {
    pub fn of(root: &Node, cache: Option<&Cache>) -> Self {
        let cache = cache.cloned().zip(root.address());
        let stored = cache
            .as_ref()
            .and_then(|(cache, key)| cache.load(Kind::Listing, key));
        Self {
            cache,
            state: Mutex::new(State {
                facts: stored.map(|(facts, _)| facts).unwrap_or_default(),
                changed: false,
            }),
        }
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        lock(&self.state)
    }

    pub(super) fn recall(&self, log: &Log, with_tail: bool) -> Option<Listing> {
        let signature = signature(log)?;
        let mut state = self.lock();
        let facts = state
            .facts
            .get_mut(&signature)
            .filter(|facts| facts.tail.is_some() || !with_tail)?;
        facts.seen = true;
        Some(Listing {
            log: log.clone(),
            head: facts.head.clone(),
            tail: facts.tail.flatten(),
            outcome: facts.outcome.clone(),
        })
    }

    pub fn remember(&self, listing: &Listing, with_tail: bool) {
        if let Some(signature) = signature(&listing.log) {
            let Listing {
                head,
                tail,
                outcome,
                ..
            } = listing;
            let facts = Facts {
                head: head.clone(),
                tail: with_tail.then_some(*tail),
                outcome: outcome.clone(),
                seen: true,
            };
            let mut state = self.lock();
            state.facts.insert(signature, facts);
            state.changed = true;
        }
    }

    /// Call it after a whole walk: what that did not see is forgotten.
    pub fn store(&self) {
        let mut state = self.lock();
        if let (Some((cache, key)), true) = (&self.cache, std::mem::take(&mut state.changed)) {
            state.facts.retain(|_, facts| facts.seen);
            cache.store(Kind::Listing, key, &state.facts);
        }
    }
}
