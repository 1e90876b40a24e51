//! Finds the run to compare a run with.

use std::cmp::Reverse;

use anyhow::{Context, Result, bail};

use super::{Directory, Library};
use crate::analysis::Verdict;
use crate::catalog::{Depth, Listing};
use crate::ingest::Snapshot;
use crate::layout::{Form, Log, names};
use crate::source::Node;

impl Library {
    /// The latest run of the same name that began before this one and succeeded, among the logs
    /// beside it.
    pub fn last_good_run(&self, run: &Snapshot) -> Result<Log> {
        let name = run.app.name();
        let name =
            name.context("the log has no start event, so no name to look for; give two logs")?;
        let directory = self.directory(&directory_of(&run.log)?);
        let mut earlier = directory.survey(Depth::Head, |_| {})?.logs;
        earlier.retain(|listing| {
            listing.head.name.as_deref() == Some(name) && listing.head.started < run.app.started()
        });
        earlier.sort_by_cached_key(|listing| Reverse(listing.recency()));
        for mut listing in earlier {
            if has_succeeded(&directory, &mut listing) {
                directory.store();
                return self.download(listing.log);
            }
        }
        let searched = directory.root().show();
        bail!("{searched} has no earlier run named {name:?} that succeeded; give two logs")
    }
}

/// The directory in which the log lies beside others.
fn directory_of(log: &Log) -> Result<Node> {
    let is_loose_segments =
        log.form == Form::Rolling && !log.root.name().starts_with(names::ROLLING_DIRECTORY);
    if is_loose_segments {
        return Ok(log.root.clone());
    }
    log.root.parent()
}

/// A log that is damaged does not count.
fn has_succeeded(directory: &Directory, listing: &mut Listing) -> bool {
    if listing.outcome.is_none() && !matches!(directory.fill_outcome(listing, || true), Ok(None)) {
        return false;
    }
    let outcome = listing.outcome.as_ref();
    outcome.is_some_and(|outcome| outcome.verdict == Verdict::Succeeded)
}
