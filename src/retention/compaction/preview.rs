//! What a preview of a compaction has found.

use super::loss::{Loss, LossKind};
use crate::codec::Codec;
use crate::retention::inventory::Flaw;

#[derive(Clone, Debug)]
pub struct Preview {
    pub path: String,
    pub threshold: f64,
    /// The names of the files that the compactor weighs, whether or not it then folds them.
    pub candidates: Vec<String>,
    pub candidate_bytes: u64,
    /// The task starts in those files.
    pub tasks: u64,
    /// How many of them belong to jobs that have not ended there.
    pub live_tasks: u64,
    pub outcome: Result<Fold, Skip>,
}

/// A compaction that takes place.
#[derive(Clone, Debug)]
pub struct Fold {
    /// The name of the compact file.
    pub output: String,
    pub codec: Codec,
    /// Exact for plain text, and an estimate otherwise.
    pub output_bytes: u64,
    pub events_kept: u64,
    pub events_dropped: u64,
    pub losses: Vec<Loss>,
}

/// Why the compactor leaves a log alone.
#[derive(Clone, Debug, PartialEq)]
pub enum Skip {
    NotRolling,
    Broken(Flaw),
    /// It has this many files that are not compact, which is no more than maxFilesToRetain.
    TooFewFiles(usize),
    LowScore,
    /// The server cannot replay the file with this name, for this reason.
    Unreadable(String, String),
}

impl Preview {
    /// The share of tasks that would go. `None` without any tasks, where the compactor goes ahead.
    pub fn score(&self) -> Option<f64> {
        (self.tasks > 0).then(|| self.finished_tasks() as f64 / self.tasks as f64)
    }

    pub(super) fn finished_tasks(&self) -> u64 {
        self.tasks - self.live_tasks
    }

    /// Below zero where the server writes plain text in place of compressed files.
    pub fn bytes_saved(&self) -> i64 {
        match &self.outcome {
            Ok(fold) => self.candidate_bytes as i64 - fold.output_bytes as i64,
            Err(_) => 0,
        }
    }
}

impl Fold {
    pub fn lost(&self, kind: LossKind) -> impl Iterator<Item = &Loss> {
        self.losses.iter().filter(move |loss| loss.kind == kind)
    }
}
