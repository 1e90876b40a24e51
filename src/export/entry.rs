//! What an export records about each log whose rows it holds.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::run::Run;

/// This is a stored format.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Entry {
    #[serde(flatten)]
    pub run: Run,
    pub events: u64,
    pub is_damaged: bool,
    /// One for each copy of the log that has been read. A copy whose signature is here need not be
    /// read again.
    pub signatures: Vec<String>,
    /// How many rows it has in each table. They follow the rows of the entry before it.
    pub rows: BTreeMap<String, usize>,
    /// Some of its rows were in a file that has gone missing.
    pub has_lost_rows: bool,
}

impl Entry {
    /// Whether these rows stay in place of those from a later reading of the same run.
    ///
    /// The fuller copy wins, except that a log which is whole always speaks for itself: after a
    /// compaction it has fewer events.
    pub fn outranks(&self, later: &Self) -> bool {
        self.events > later.events && (later.is_damaged || !self.run.is_same_log(&later.run))
    }

    pub fn rows_in(&self, table: &str) -> usize {
        self.rows.get(table).copied().unwrap_or(0)
    }

    /// Notes that its file of `table` is missing, so that the log is read again when it is seen.
    pub fn lose_rows_in(&mut self, table: &str) {
        if self.rows.remove(table).is_some_and(|rows| rows > 0) {
            self.has_lost_rows = true;
            self.signatures.clear();
        }
    }
}
