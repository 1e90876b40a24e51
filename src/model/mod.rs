//! Events folded into an application, by the History Server's rules.

mod accumulator;
mod cause;
mod columns;
mod executor;
mod failure;
mod fold;
mod index;
mod job;
mod pairs;
mod setup;
mod size;
mod sql;
mod stage;
mod storage;
mod stream;
mod strings;
mod task;

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

pub use accumulator::Accumulator;
pub use cause::root_cause;
pub use executor::{Executor, Memory, Resource};
pub use failure::{Failure, FailureId};
pub use fold::{Fold, Occurrences, Unmatched};
pub use index::*;
pub use job::{Job, JobCounts};
pub use pairs::Pairs;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
pub use setup::{Environment, ResourceProfile, ResourceRequest, Start};
pub use sql::{Execution, Reading, Readings};
pub use stage::{Stage, TaskCounts};
pub use storage::{Partition, Rdd};
pub use stream::{Batch, PHASES, StateStore, Stream};
pub use strings::{Strings, Sym};
pub use task::{Measure, Task, Tasks};

use crate::event::{AppEnd, Masked, Plan, StageKey};

/// The state of a job, stage, task or query.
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

/// Cheap to clone: the large parts are shared.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Application {
    pub start: Option<Start>,
    pub end: Option<AppEnd>,
    pub spark_version: Option<Masked>,
    /// The times of the earliest and the latest event.
    pub span: Option<(i64, i64)>,
    pub environment: Arc<Environment>,
    pub resource_profiles: BTreeMap<i32, ResourceProfile>,
    pub strings: Strings,
    pub jobs: Vec<Arc<Job>>,
    /// Each attempt of each stage. A stage's place here never changes.
    pub stages: Vec<Arc<Stage>>,
    pub tasks: Tasks,
    /// Each life of each executor.
    pub executors: Vec<Executor>,
    pub rdds: BTreeMap<i32, Rdd>,
    pub executions: BTreeMap<i64, Arc<Execution>>,
    /// Each distinct plan once.
    pub plans: Vec<Arc<Plan<Sym>>>,
    pub streams: Vec<Arc<Stream>>,
    pub failures: Vec<Failure>,
    pub unmatched: Unmatched,
    job_indexes: FxHashMap<i32, u32>,
    stage_indexes: BTreeMap<StageKey, u32>,
    executor_indexes: FxHashMap<Sym, u32>,
    #[serde(skip)]
    rows_by_stage: OnceLock<task::RowsByStage>,
}

impl Application {
    pub fn text(&self, symbol: Sym) -> &str {
        self.strings.get(symbol)
    }

    pub fn id(&self) -> Option<&str> {
        self.start.as_ref()?.id.as_deref()
    }

    pub fn name(&self) -> Option<&str> {
        self.start.as_ref().map(|start| &*start.name)
    }

    pub fn setting(&self, key: &str) -> Option<&str> {
        self.environment.spark.get(key).map(|value| &**value)
    }

    pub fn started(&self) -> Option<i64> {
        self.start
            .as_ref()
            .map(|start| start.time)
            .or(self.span.map(|(first, _)| first))
    }

    /// The time of the latest event, which stands in for the end of whatever has none.
    pub fn last_time(&self) -> i64 {
        self.span.map_or(0, |(_, last)| last)
    }

    pub fn duration(&self) -> Option<i64> {
        self.elapsed(self.started(), self.end.map(|end| end.time))
    }

    /// From `start` to `end`, or to the latest event.
    pub fn elapsed(&self, start: Option<i64>, end: Option<i64>) -> Option<i64> {
        start.map(|start| end.unwrap_or(self.last_time()).saturating_sub(start))
    }

    pub fn job(&self, id: i32) -> Option<&Job> {
        self.job_place(id).map(|place| &*self.jobs[place as usize])
    }

    pub fn job_place(&self, id: i32) -> Option<u32> {
        self.job_indexes.get(&id).copied()
    }

    pub fn stage(&self, key: StageKey) -> Option<&Stage> {
        self.stage_place(key)
            .map(|place| &*self.stages[place as usize])
    }

    /// The stage that `7.1` names; `7` is its latest attempt.
    pub fn stage_labelled(&self, label: &str) -> Option<&Stage> {
        match label.split_once('.') {
            Some((id, attempt)) => self.stage((id.parse().ok()?, attempt.parse().ok()?)),
            None => self
                .attempts(label.parse().ok()?)
                .next_back()
                .map(|place| &*self.stages[place as usize]),
        }
    }

    pub fn stage_place(&self, key: StageKey) -> Option<u32> {
        self.stage_indexes.get(&key).copied()
    }

    /// The places of a stage's attempts, the earliest first.
    pub fn attempts(&self, stage_id: i32) -> impl DoubleEndedIterator<Item = u32> {
        self.stage_indexes
            .range((stage_id, 0)..=(stage_id, i32::MAX))
            .map(|(_, place)| *place)
    }

    /// Every attempt of the stages that the job lists.
    pub fn stages_of<'a>(&'a self, job: &'a Job) -> impl DoubleEndedIterator<Item = &'a Stage> {
        job.stage_ids
            .iter()
            .flat_map(|id| self.attempts(*id))
            .map(|place| &*self.stages[place as usize])
    }

    /// Whether the stage ran for a batch of a streaming query.
    pub fn is_of_batch(&self, stage: &Stage) -> bool {
        stage
            .jobs
            .iter()
            .filter_map(|job| self.job(*job))
            .any(|job| job.batch.is_some())
    }

    /// The places of all stages, by id and attempt.
    pub fn stages_in_order(&self) -> impl DoubleEndedIterator<Item = u32> {
        self.stage_indexes.values().copied()
    }

    /// The latest life of the executor.
    pub fn executor(&self, id: Sym) -> Option<&Executor> {
        self.executor_indexes
            .get(&id)
            .map(|place| &self.executors[*place as usize])
    }

    pub fn failure(&self, id: FailureId) -> &Failure {
        &self.failures[id.0 as usize]
    }

    /// The line that names a failure's root cause.
    pub fn cause(&self, id: Option<FailureId>) -> Option<&str> {
        id.map(|id| self.text(self.failure(id).cause))
    }

    pub fn task(&self, row: u32) -> Task<'_> {
        Task::new(self, row)
    }

    pub fn all_tasks(&self) -> impl Iterator<Item = Task<'_>> {
        (0..self.tasks.len() as u32).map(|row| self.task(row))
    }

    /// The rows of a stage's tasks, in the order in which they ended.
    pub fn task_rows(&self, stage: StageKey) -> &[u32] {
        let index = self
            .rows_by_stage
            .get_or_init(|| task::RowsByStage::of(self));
        self.stage_place(stage)
            .map_or(&[], |place| index.rows(place))
    }

    pub fn tasks_of(&self, stage: StageKey) -> impl Iterator<Item = Task<'_>> + Clone {
        self.task_rows(stage).iter().map(|row| self.task(*row))
    }
}
