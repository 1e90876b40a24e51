//! The state of a job, stage, task or query.

use serde::{Deserialize, Serialize};

/// In the order in which a table sorts them: the most urgent first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Status {
    Failed,
    Killed,
    Running,
    #[default]
    Pending,
    Succeeded,
    Skipped,
}
