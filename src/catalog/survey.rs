//! All that a walk has found.

use std::sync::Mutex;

use anyhow::{Result, anyhow};

use super::{Found, Listing, Walk};
use crate::source::Node;
use crate::threads::lock;
use crate::units::plural;

#[derive(Default)]
pub struct Survey {
    pub logs: Vec<Listing>,
    /// For each file that is no event log, why not. In order.
    pub others: Vec<String>,
    /// What could not be read. In order.
    pub problems: Vec<String>,
}

impl Survey {
    /// Walks for as long as `goes_on` says so, given the number of logs so far.
    pub fn of(root: &Node, walk: &Walk, goes_on: impl FnMut(usize) -> bool + Send) -> Result<Self> {
        let mut survey = Self::default();
        let shared = Mutex::new((&mut survey, goes_on));
        walk.run(root, |found| {
            let (survey, goes_on) = &mut *lock(&shared);
            match found {
                Found::Log(listing) => survey.logs.push(*listing),
                Found::Other(why) => survey.others.push(why),
                Found::Problem(problem) => survey.problems.push(problem),
            }
            goes_on(survey.logs.len())
        })?;
        drop(shared);
        survey.others.sort();
        survey.problems.sort();
        Ok(survey)
    }

    /// The error for a source that turned out to hold no log.
    pub fn nothing_found(self, root: &Node) -> anyhow::Error {
        let source = root.show();
        match (self.problems.as_slice(), self.others.as_slice()) {
            ([], []) => anyhow!("{source} holds no Spark event log: it has no files"),
            ([only], []) | ([], [only]) => anyhow!("{only}"),
            ([first, ..], _) => anyhow!("{source} holds no readable Spark event log: {first}"),
            ([], [first, ..]) => {
                let files = plural(self.others.len(), "file");
                anyhow!("{source} holds {files} but no event log; {first}")
            }
        }
    }
}
