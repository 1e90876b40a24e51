//! The last listing of each directory. Only those that lead to a fetched file outlast the run, since a walk over
//! thousands of directories would crowd everything else out of the cache.

use std::sync::Mutex;

use rustc_hash::FxHashMap;

use super::glob::Entries;
use super::{lock, offline};

struct Listing {
    at: i64,
    entries: Entries,
    is_kept: bool,
}

#[derive(Default)]
pub struct Listings(Mutex<FxHashMap<Vec<u8>, Listing>>);

impl Listings {
    pub fn seen(&self, address: Vec<u8>, entries: &Entries) {
        let mut listings = lock(&self.0);
        let is_kept = listings
            .get(&address)
            .is_some_and(|last| last.is_kept && last.entries == *entries);
        listings.insert(
            address,
            Listing {
                at: crate::units::now(),
                entries: entries.clone(),
                is_kept,
            },
        );
    }

    pub fn keep(&self, address: &[u8]) {
        if let Some(listing) = lock(&self.0)
            .get_mut(address)
            .filter(|listing| !listing.is_kept)
        {
            offline::remember(address, &listing.entries);
            listing.is_kept = true;
        }
    }

    fn with<T>(&self, address: &[u8], look: impl FnOnce(&Listing) -> T) -> Option<T> {
        let mut listings = lock(&self.0);
        if !listings.contains_key(address) {
            let (at, entries) = offline::recall(address)?;
            listings.insert(
                address.into(),
                Listing {
                    at,
                    entries,
                    is_kept: true,
                },
            );
        }
        listings.get(address).map(look)
    }

    pub fn last(&self, address: &[u8]) -> Option<Entries> {
        self.with(address, |listing| listing.entries.clone())
    }

    /// When a directory was listed; for a pattern, the earliest of those that were looked at.
    pub fn time(&self, address: &[u8]) -> Option<i64> {
        self.with(address, |listing| listing.at)
            .or_else(|| lock(&self.0).values().map(|listing| listing.at).min())
    }
}
