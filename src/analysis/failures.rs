//! Groups failed tasks by cause.

use rustc_hash::FxHashMap;

use crate::model::{Application, FailureId, Task, pattern};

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
