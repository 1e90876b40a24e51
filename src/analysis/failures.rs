//! Groups failed tasks by cause.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use super::pattern::pattern;
use crate::event::FailureKind;
use crate::model::{Application, Executor, FailureId, Task, TaskRow};

/// Tasks that ended of like errors.
pub struct FailureGroup {
    /// The error of the first task.
    pub failure: FailureId,
    /// In the order in which the tasks ended. Never empty.
    pub rows: Vec<TaskRow>,
}

/// Equal for errors that belong in one group.
#[derive(PartialEq, Eq, Hash)]
pub struct Likeness {
    kind: FailureKind,
    cause_pattern: String,
}

impl Likeness {
    pub fn of(app: &Application, failure: FailureId) -> Self {
        Self {
            kind: app.failure(failure).kind,
            cause_pattern: cause_pattern(app, failure),
        }
    }
}

/// The line that names the error's root cause.
pub fn cause(app: &Application, failure: FailureId) -> &str {
    app.text(app.failure(failure).cause)
}

/// The root cause without its ids, sizes and addresses.
pub fn cause_pattern(app: &Application, failure: FailureId) -> String {
    pattern(cause(app, failure))
}

/// Every task of the stages in which a task failed. It spares a look at the other stages' tasks.
pub fn tasks_of_troubled_stages(app: &Application) -> impl Iterator<Item = Task<'_>> {
    let troubled = app.stages.iter().filter(|stage| stage.tasks.failed > 0);
    troubled.flat_map(|stage| app.tasks_of(stage.key()))
}

/// The executor whose loss failed the task, or from which it could not fetch.
pub fn blamed_executor<'a>(app: &'a Application, task: Task) -> Option<&'a Executor> {
    let failure = app.failure(task.failure()?);
    app.executor(failure.blamed?)
}

/// Groups the tasks that did not succeed: failures before kills, and the larger groups first.
pub fn group<'a>(
    app: &'a Application,
    tasks: impl IntoIterator<Item = Task<'a>>,
) -> Vec<FailureGroup> {
    let mut groups = Vec::<FailureGroup>::new();
    let mut group_of_likeness = FxHashMap::<Likeness, usize>::default();
    // Many tasks share one error, whose likeness is then worked out once.
    let mut group_of_failure = FxHashMap::<FailureId, usize>::default();
    for task in tasks {
        let Some(failure) = task.failure() else {
            continue;
        };
        let index = *group_of_failure.entry(failure).or_insert_with(|| {
            let likeness = Likeness::of(app, failure);
            *group_of_likeness.entry(likeness).or_insert(groups.len())
        });
        if index == groups.len() {
            let rows = Vec::new();
            groups.push(FailureGroup { failure, rows });
        }
        groups[index].rows.push(task.row);
    }
    groups.sort_by_key(|group| {
        let is_kill = app.failure(group.failure).is_kill();
        (is_kill, Reverse(group.rows.len()))
    });
    groups
}
