//! The part of a run that a table shows.

use crate::analysis::stage_graph;
use crate::event::StageKey;
use crate::model::{Application, FailureId, StageIndex, Task};

/// The default is the whole run.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Scope {
    pub stage: Option<StageKey>,
    /// Has no effect where a stage is given.
    pub job: Option<i32>,
    pub executor: Option<String>,
    /// Only tasks that ended of an error like this one.
    pub failure: Option<FailureId>,
}

impl Scope {
    pub fn stage(key: StageKey) -> Self {
        Self {
            stage: Some(key),
            ..Self::default()
        }
    }

    pub fn job(id: i32) -> Self {
        Self {
            job: Some(id),
            ..Self::default()
        }
    }

    pub fn on_executor(mut self, id: &str) -> Self {
        self.executor = Some(id.to_owned());
        self
    }

    /// The indexes of the stages in scope, by id and attempt.
    pub(in crate::table) fn stages(&self, app: &Application) -> Vec<StageIndex> {
        if let Some(key) = self.stage {
            Vec::from_iter(app.stage_index(key))
        } else if let Some(job) = self.job {
            stage_graph::attempts_of_job(app, job)
        } else {
            app.stages_in_order().collect()
        }
    }

    /// Whether the task ran on the executor, if one is given.
    pub(in crate::table) fn has_executor_of(&self, app: &Application, task: Task) -> bool {
        let executor = self.executor.as_ref();
        executor.is_none_or(|executor| app.text(task.executor()) == executor)
    }
}
