//! Finds the run to compare a run with.

use std::cmp::Reverse;
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result, bail};

use super::{Found, Known, Walk};
use crate::analysis::Verdict;
use crate::cache::Cache;
use crate::ingest::Snapshot;
use crate::layout::{Form, Log, names};
use crate::threads::lock;

/// The latest run of the same name that began before this one and succeeded, among the logs beside it.
pub fn last_good_run(run: &Snapshot, cache: Option<&Cache>) -> Result<Log> {
    let (log, name) = (
        &run.log,
        run.app
            .name()
            .context("the log has no start event, so no name to look for; give two logs")?,
    );
    let is_own_directory =
        log.form == Form::Databricks || log.root.name().starts_with(names::ROLLING_DIRECTORY);
    let directory = if log.form == Form::Single || is_own_directory {
        log.root.parent()?
    } else {
        log.root.clone()
    };
    let (known, earlier) = (Known::of(&directory, cache), Mutex::new(Vec::new()));
    Walk {
        known: Some(&known),
        ..Walk::default()
    }
    .run(&directory, |found| {
        if let Found::Log(listing) = found
            && listing.head.name.as_deref() == Some(name)
            && listing.head.started < run.app.started()
        {
            lock(&earlier).push(*listing);
        }
        true
    })?;
    let mut earlier = earlier.into_inner().unwrap_or_else(PoisonError::into_inner);
    earlier.sort_by_cached_key(|listing| Reverse(listing.recency()));
    for listing in &mut earlier {
        let is_whole = listing.outcome.is_some()
            || matches!(listing.fill_outcome(&Known::default(), || true), Ok(None));
        if is_whole
            && listing
                .outcome
                .as_ref()
                .is_some_and(|outcome| outcome.verdict == Verdict::Succeeded)
        {
            known.store();
            return Ok(listing.log.clone());
        }
    }
    bail!(
        "{} has no earlier run named {name:?} that succeeded; give two logs",
        directory.show()
    )
}
