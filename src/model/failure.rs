//! Errors, each distinct text once, and their grouping by cause.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::{Application, Sym, Task, pattern};
use crate::event::FailureKind;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct FailureId(pub u32);

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Failure {
    pub kind: FailureKind,
    /// The whole message, with its stack trace.
    pub text: Sym,
    /// See [`super::root_cause`].
    pub cause: Sym,
    /// The executor that was lost, or that could not be fetched from.
    pub blamed: Option<Sym>,
}

impl Failure {
    /// Spark ended the task on purpose, so it counts as killed and not as failed.
    pub fn is_kill(&self) -> bool {
        matches!(self.kind, FailureKind::Killed | FailureKind::CommitDenied)
    }
}

/// Tasks that ended of like errors.
pub struct FailureGroup {
    /// That of the first task.
    pub failure: FailureId,
    /// In the order in which they ended.
    pub rows: Vec<u32>,
}

impl Application {
    /// Groups the tasks that did not succeed: failures before kills, and the larger groups first.
    pub fn failure_groups<'a>(
        &'a self,
        tasks: impl Iterator<Item = Task<'a>>,
    ) -> Vec<FailureGroup> {
        let mut groups = Vec::<FailureGroup>::new();
        let (mut by_failure, mut by_pattern) = (FxHashMap::default(), FxHashMap::default());
        for (row, id) in tasks.filter_map(|task| Some((task.row, task.failure()?))) {
            let group = *by_failure.entry(id).or_insert_with(|| {
                let failure = self.failure(id);
                *by_pattern
                    .entry((failure.kind, pattern(self.text(failure.cause))))
                    .or_insert_with(|| {
                        groups.push(FailureGroup {
                            failure: id,
                            rows: Vec::new(),
                        });
                        groups.len() - 1
                    })
            });
            groups[group].rows.push(row);
        }
        groups.sort_by_key(|group| {
            (
                self.failure(group.failure).is_kill(),
                std::cmp::Reverse(group.rows.len()),
            )
        });
        groups
    }
}
