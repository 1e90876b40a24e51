//! Events whose partners are not in the log, which is how dropped events show.

use serde::{Deserialize, Serialize};

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Unmatched {
    pub task_ends: Occurrences,
    pub stage_ends: Occurrences,
    pub job_ends: Occurrences,
    pub repeated_job_starts: Occurrences,
    /// The line at which a second application begins. Nothing from there on is applied.
    pub second_application: Option<u64>,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Occurrences {
    pub count: u64,
    pub first_line: u64,
}

impl Occurrences {
    pub(super) fn add(&mut self, line: u64) {
        if self.count == 0 {
            self.first_line = line;
        }
        self.count += 1;
    }
}
