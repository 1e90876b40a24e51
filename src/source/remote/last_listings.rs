//! The last listing of each directory of a server.
//!
//! Only those that lead to a fetched file outlast the run, since a walk over thousands of
//! directories would crowd everything else out of the cache.

use std::sync::Mutex;

use rustc_hash::FxHashMap;

use super::offline::{self, Listed};
use super::protocol::Entry;
use crate::threads::lock;

struct Listing {
    listed: Listed<Entry>,
    /// Whether the cache has these entries too.
    is_stored: bool,
}

#[derive(Default)]
pub struct LastListings {
    by_address: Mutex<FxHashMap<Vec<u8>, Listing>>,
}

impl LastListings {
    /// Notes what the server has just listed.
    pub fn insert(&self, address: Vec<u8>, entries: Vec<Entry>) {
        let mut listings = lock(&self.by_address);
        let last = listings.get(&address);
        let is_stored = last.is_some_and(|last| last.is_stored && last.listed.items == entries);
        listings.insert(
            address,
            Listing {
                listed: Listed::now(entries),
                is_stored,
            },
        );
    }

    /// Makes a directory's listing outlast the run.
    pub fn store(&self, address: &[u8]) {
        if let Some(listing) = lock(&self.by_address).get_mut(address)
            && !listing.is_stored
        {
            offline::remember(address, &listing.listed);
            listing.is_stored = true;
        }
    }

    /// Looks at this run's listing of a directory, or else at the cache's.
    fn look_at<T>(&self, address: &[u8], look: impl FnOnce(&Listed<Entry>) -> T) -> Option<T> {
        let mut listings = lock(&self.by_address);
        if !listings.contains_key(address) {
            let listed = offline::recall(address)?;
            listings.insert(
                address.into(),
                Listing {
                    listed,
                    is_stored: true,
                },
            );
        }
        Some(look(&listings.get(address)?.listed))
    }

    pub fn entries(&self, address: &[u8]) -> Option<Vec<Entry>> {
        self.look_at(address, |listed| listed.items.clone())
    }

    /// When a directory was listed. A pattern has no listing of its own, and gets the earliest
    /// time of those that were looked at.
    pub fn listed_at(&self, address: &[u8]) -> Option<i64> {
        let earliest = || {
            lock(&self.by_address)
                .values()
                .map(|listing| listing.listed.at)
                .min()
        };
        self.look_at(address, |listed| listed.at).or_else(earliest)
    }
}
