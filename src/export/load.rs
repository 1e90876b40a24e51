//! Reads the logs that are to be exported.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use anyhow::{Context, Result, anyhow};

use crate::ingest::{Loader, Options, Snapshot};
use crate::layout::Log;

fn load(log: &Log, reveal: bool) -> Result<Arc<Snapshot>> {
    let options = Options {
        reveal,
        ..Options::among_many(log)
    };
    let loaded = Loader::new(log.clone().downloaded()?, options, None).load(|_| true)?;
    Ok(Arc::new(loaded.context("the read was cancelled")?))
}

/// Of the copies of a run, the first one with the most events. Adds their faults to `problems`.
pub fn fullest_copy(
    copies: &[Log],
    reveal: bool,
    problems: &mut Vec<String>,
) -> Option<Arc<Snapshot>> {
    let mut fullest: Option<Arc<Snapshot>> = None;
    for log in copies {
        let snapshot = match catching_panics(log, || load(log, reveal)) {
            Ok(snapshot) => snapshot,
            Err(error) => {
                problems.push(format!("{error:#}"));
                continue;
            }
        };
        if let Some(damage) = snapshot.problems.iter().find(|problem| problem.is_damage) {
            problems.push(format!("{}: {}", log.show(), damage.message));
        }
        let events = snapshot.events();
        if fullest.as_ref().is_none_or(|other| events > other.events()) {
            fullest = Some(snapshot);
        }
    }
    fullest
}

/// A bug that one log brings out must not end a run over a whole fleet.
pub fn catching_panics<T>(log: &Log, work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work))
        .unwrap_or_else(|_| Err(anyhow!("internal error on {}", log.show())))
}
