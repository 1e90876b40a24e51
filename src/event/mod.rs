//! One line to one typed event. Every difference between Spark versions ends here.

mod accumulator;
mod application;
mod executor;
mod json;
mod metric;
mod parse;
mod plan;
mod reason;
mod scheduler;
mod sql;
mod streaming;
mod task;

pub use accumulator::{Accumulator, Updates, task_accumulators};
pub use application::*;
pub use executor::*;
pub use json::{Pairs, Text};
pub use metric::{Metric, Metrics, PEAK_NAMES, Peaks};
pub use parse::{BadLine, Parser, event_name};
pub use plan::{CODE_BLOCK, MetricKind, Operator, Plan, PlanMetric};
pub use reason::{EndReason, FailureKind};
pub use scheduler::*;
pub use sql::*;
pub use streaming::*;
pub use task::{TaskEnd, TaskInfo};

#[derive(Debug, PartialEq)]
pub enum Event {
    LogStart(LogStart),
    /// Starts each segment of a Databricks log.
    Rollover(Rollover),
    AppStart(Box<AppStart>),
    AppEnd(AppEnd),
    Environment(Box<Environment>),
    ResourceProfile(Box<ResourceProfile>),
    JobStart(Box<JobStart>),
    JobEnd(Box<JobEnd>),
    StageSubmitted(Box<StageEvent>),
    StageCompleted(Box<StageEvent>),
    TaskStart(TaskInfo),
    TaskEnd(Box<TaskEnd>),
    ExecutorAdded(Box<ExecutorAdded>),
    ExecutorRemoved(ExecutorRemoved),
    BlockManagerAdded(Box<BlockManagerAdded>),
    Exclusion {
        excluded: bool,
        of: Exclusion,
    },
    Heartbeat(Heartbeat),
    StagePeaks(Box<StagePeaks>),
    BlockUpdated(Box<BlockUpdated>),
    Unpersist(Unpersist),
    SqlStart(Box<SqlStart>),
    SqlUpdate(Box<SqlUpdate>),
    SqlEnd(SqlEnd),
    DriverUpdates(DriverUpdates),
    StreamStarted(Box<StreamChange>),
    StreamProgress(Box<StreamProgress>),
    StreamEnded(Box<StreamChange>),
    /// One of Spark's own that changes nothing shown here.
    Ignored,
    Unknown(Text),
}

impl Event {
    /// When it happened, for those that say.
    pub fn time(&self) -> Option<i64> {
        let time = match self {
            Self::AppStart(start) => start.time,
            Self::AppEnd(end) => end.time,
            Self::JobStart(job) => job.time?,
            Self::JobEnd(job) => job.time?,
            Self::StageSubmitted(stage) => stage.info.submitted?,
            Self::StageCompleted(stage) => stage.info.completed?,
            Self::TaskStart(task) => task.launched,
            Self::TaskEnd(task) => task.info.finished,
            Self::ExecutorAdded(executor) => executor.time,
            Self::ExecutorRemoved(executor) => executor.time,
            Self::BlockManagerAdded(manager) => manager.time?,
            Self::Exclusion { of, .. } => of.time,
            Self::SqlStart(start) => start.time,
            Self::SqlEnd(end) => end.time,
            Self::StreamStarted(start) => start.timestamp?,
            Self::StreamProgress(event) => event.progress.timestamp?,
            _ => return None,
        };
        Some(time).filter(|time| *time > 0)
    }

    /// Names a value that no real log holds. Later arithmetic relies on times having passed this.
    fn absurdity(&self) -> Option<&'static str> {
        const YEAR_3000: i64 = 32_503_680_000_000;
        let bad_time = |time: i64| !(-1..YEAR_3000).contains(&time);
        let stage = |info: &StageInfo| {
            let times = [info.submitted, info.completed]
                .into_iter()
                .flatten()
                .any(bad_time);
            let numbers = info.id < 0 || info.attempt < 0 || info.tasks < 0;
            times
                .then_some("time")
                .or(numbers.then_some("stage id or task count"))
        };
        let task = |task: &TaskInfo| {
            let times =
                bad_time(task.launched) || bad_time(task.finished) || bad_time(task.getting_result);
            let ids = task.id < 0 || task.stage.0 < 0 || task.stage.1 < 0;
            times.then_some("time").or(ids.then_some("id"))
        };
        match self {
            Self::TaskStart(info) => task(info),
            Self::TaskEnd(end) => task(&end.info),
            Self::StageSubmitted(event) | Self::StageCompleted(event) => stage(&event.info),
            _ if self.time().is_some_and(bad_time) => Some("time"),
            Self::JobStart(job) if job.id < 0 => Some("job id"),
            Self::JobStart(job) => job.stages.iter().find_map(stage),
            Self::AppStart(_) | Self::AppEnd(_) | Self::SqlStart(_) | Self::SqlEnd(_)
                if self.time().is_none() =>
            {
                Some("time")
            }
            _ => None,
        }
    }
}
