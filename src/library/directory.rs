//! The logs of one source, and how each of them ended.

use std::sync::Mutex;

use anyhow::Result;

use super::{Library, Reader};
use crate::analysis::Outcome;
use crate::catalog::{Depth, Found, Listing, ListingCache, Survey, Walk};
use crate::event::Masker;
use crate::ingest::Problem;
use crate::source::Node;
use crate::threads::lock;
use crate::units::Zone;

/// A source, with what is remembered of its logs.
pub struct Directory {
    library: Library,
    root: Node,
    listings: ListingCache,
}

impl Library {
    pub fn directory(&self, root: &Node) -> Directory {
        Directory {
            library: self.clone(),
            root: root.clone(),
            listings: ListingCache::of(root, self.settings.cache.as_ref()),
        }
    }

    /// Reads the log for as long as it `is_wanted`, and returns its first damage.
    pub fn fill_outcome(
        &self,
        listing: &mut Listing,
        is_wanted: impl Fn() -> bool + Sync,
    ) -> Result<Option<Problem>> {
        read_outcome(&mut self.reader(), listing, is_wanted)
    }

    /// A walk that opens every log, and remembers none.
    pub(super) fn fresh_walk(&self) -> Walk<'static> {
        Walk {
            masker: Masker::new(self.settings.reveal),
            ..Walk::default()
        }
    }
}

fn read_outcome(
    reader: &mut Reader,
    listing: &mut Listing,
    is_wanted: impl Fn() -> bool + Sync,
) -> Result<Option<Problem>> {
    let Some(snapshot) = reader.load(&listing.log, is_wanted)? else {
        return Ok(None);
    };
    listing.outcome = Some(Outcome::of(&snapshot.app));
    Ok(snapshot.first_damage().cloned())
}

impl Directory {
    pub fn root(&self) -> &Node {
        &self.root
    }

    fn walk_to(&self, depth: Depth) -> Walk<'_> {
        Walk {
            depth,
            cache: Some(&self.listings),
            ..self.library.fresh_walk()
        }
    }

    /// See [`Walk::run`]. Logs that have not changed are not opened.
    pub fn walk(&self, depth: Depth, take: impl Fn(Found) -> bool + Sync) -> Result<()> {
        self.walk_to(depth).run(&self.root, take)
    }

    /// All that the source holds. `on_progress` gets the number of logs so far.
    pub fn survey(
        &self,
        depth: Depth,
        mut on_progress: impl FnMut(usize) + Send,
    ) -> Result<Survey> {
        Survey::of(&self.root, &self.walk_to(depth), |logs| {
            on_progress(logs);
            true
        })
    }

    /// Writes what has been learnt to the cache. Call it once after each whole walk.
    pub fn store(&self) {
        // Thousands of logs that are named one by one would push everything else out of the cache.
        if self.root.is_directory() || self.listings.has_several() {
            self.listings.store();
        }
    }

    /// Like [`Library::fill_outcome`], and remembers the outcome.
    pub fn fill_outcome(
        &self,
        listing: &mut Listing,
        is_wanted: impl Fn() -> bool + Sync,
    ) -> Result<Option<Problem>> {
        self.fill_with(&mut self.library.reader(), listing, is_wanted)
    }

    fn fill_with(
        &self,
        reader: &mut Reader,
        listing: &mut Listing,
        is_wanted: impl Fn() -> bool + Sync,
    ) -> Result<Option<Problem>> {
        let damage = read_outcome(reader, listing, is_wanted)?;
        // A damaged log is read again next time, so that its warning is given again.
        if damage.is_none() {
            self.listings.remember_outcome(listing);
        }
        Ok(damage)
    }

    /// Fills every outcome that is missing, calling `on_done` after each log. Returns what was
    /// wrong with any of them.
    pub fn fill_outcomes(
        &self,
        listings: &mut [Listing],
        zone: &Zone,
        on_done: impl Fn() + Sync,
    ) -> Vec<String> {
        let unread = listings
            .iter_mut()
            .filter(|listing| listing.outcome.is_none());
        let unread: Vec<_> = unread.collect();
        let count = unread.len();
        let queue = Mutex::new(unread.into_iter());
        let next = || lock(&queue).next();
        let warnings = self.library.on_all_cores(count, |reader| {
            let mut warnings = Vec::new();
            while let Some(listing) = next() {
                match self.fill_with(reader, listing, || true) {
                    Ok(None) => {}
                    Ok(Some(damage)) => {
                        let damage = damage.show(zone);
                        warnings.push(format!("{}: {damage}", listing.log.show()));
                    }
                    Err(error) => warnings.push(format!("{error:#}")),
                }
                on_done();
            }
            warnings
        });
        let mut warnings = warnings.concat();
        warnings.sort();
        warnings
    }
}
