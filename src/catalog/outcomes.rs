//! Reads listed logs whole, to say how each one went.

use std::sync::{Mutex, PoisonError};

use anyhow::Result;

use super::{Known, Listing};
use crate::analysis::Outcome;
use crate::ingest::{Loader, Options};
use crate::threads::{cores, lock, on_threads};

impl Listing {
    /// Reads the log for as long as it is `wanted`, and returns its first damage.
    pub fn fill_outcome(
        &mut self,
        known: &Known,
        wanted: impl Fn() -> bool + Sync,
    ) -> Result<Option<String>> {
        let loader = Loader::new(
            self.log.clone().downloaded()?,
            Options::among_many(&self.log),
            None,
        );
        let Some(snapshot) = loader.load(|_| wanted())? else {
            return Ok(None);
        };
        self.outcome = Some(Outcome::of(&snapshot.app));
        let damage = snapshot
            .problems
            .into_iter()
            .find(|problem| problem.is_damage);
        // A damaged log is read again next time, so that its warning is given again.
        if damage.is_none() {
            known.remember(self, true);
        }
        Ok(damage.map(|damage| damage.message))
    }
}

/// Calls `done` after each log, and returns what was wrong with any of them.
pub fn fill_outcomes(
    listings: &mut [Listing],
    known: &Known,
    done: impl Fn() + Sync,
) -> Vec<String> {
    let (queue, problems) = (
        Mutex::new(
            listings
                .iter_mut()
                .filter(|listing| listing.outcome.is_none()),
        ),
        Mutex::new(Vec::new()),
    );
    let next = || lock(&queue).next();
    let work = || {
        while let Some(listing) = next() {
            let problem = match listing.fill_outcome(known, || true) {
                Ok(damage) => damage.map(|damage| format!("{}: {damage}", listing.log.show())),
                Err(error) => Some(format!("{error:#}")),
            };
            lock(&problems).extend(problem);
            done();
        }
    };
    on_threads(cores(), work);
    let mut problems = problems
        .into_inner()
        .unwrap_or_else(PoisonError::into_inner);
    problems.sort();
    problems
}
