//! What each line of a log is about, as far as the compactor's filters care.

use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::event::{DRIVER, Event, Parser, Text, event_name};

#[derive(Debug, PartialEq)]
pub enum Subject {
    JobStart(Box<Job>),
    JobEnd(i32),
    /// With the RDDs of the stage.
    StageSubmitted(i32, Box<[i32]>),
    Stage(i32),
    TaskStart {
        stage: i32,
        task: i64,
    },
    Task(i64),
    /// Task and stage for each update.
    Updates(Box<[(i64, i32)]>),
    Rdd(i32),
    ExecutorAdded(Text),
    ExecutorRemoved(Text),
    Executor(Text),
    SqlStart(i64, Box<Text>),
    SqlEnd(i64),
    Sql(i64),
    Progress(Box<Progress>),
    /// No filter judges it, so it stays.
    Other,
    /// Spark's replay of the file stops at it. It stays too.
    NotEvent,
    /// The compactor fails at it.
    NotJson,
}

#[derive(Debug, PartialEq)]
pub struct Job {
    pub id: i32,
    pub stages: Vec<i32>,
    pub execution: Option<i64>,
    pub title: Text,
}

#[derive(Debug, PartialEq, Deserialize)]
pub struct Progress {
    pub id: Text,
    pub name: Option<Text>,
    #[serde(rename = "batchId")]
    pub batch: i64,
}

/// The ids in events that [`Parser`] has no use for. Spark writes some keys by hand, and some from field names.
#[derive(Deserialize)]
struct Ids {
    #[serde(rename = "Task Info")]
    task: Option<TaskIds>,
    #[serde(rename = "Metrics Updated", default)]
    updates: Vec<TaskIds>,
    #[serde(rename = "stageId")]
    stage: Option<i32>,
    #[serde(rename = "Executor ID", alias = "executorId")]
    executor: Option<Text>,
    #[serde(rename = "Block Manager ID")]
    manager: Option<Box<Ids>>,
    #[serde(rename = "Block Updated Info")]
    block: Option<Box<Ids>>,
    #[serde(rename = "executionId")]
    execution: Option<i64>,
    description: Option<Text>,
    progress: Option<Box<Progress>>,
}

#[derive(Deserialize)]
struct TaskIds {
    #[serde(rename = "Task ID")]
    task: i64,
    #[serde(rename = "Stage ID", default)]
    stage: i32,
}

impl Subject {
    pub fn of(line: &[u8], parser: &mut Parser) -> Self {
        let is_json =
            || line.trim_ascii().is_empty() || serde_json::from_slice::<IgnoredAny>(line).is_ok();
        Self::read(line, parser).unwrap_or_else(|| {
            if is_json() {
                Self::NotEvent
            } else {
                Self::NotJson
            }
        })
    }

    fn read(line: &[u8], parser: &mut Parser) -> Option<Self> {
        let name = event_name(line).ok()?;
        let ids = || serde_json::from_slice::<Ids>(line).ok();
        // The driver's block manager outlives every filter.
        let of_manager = |ids: Ids| {
            let executor = ids.manager?.executor?;
            Some(if &*executor == DRIVER {
                Self::Other
            } else {
                Self::Executor(executor)
            })
        };
        let own = name
            .strip_prefix("org.apache.spark.scheduler.")
            .unwrap_or(&name)
            .strip_prefix("SparkListener");
        let sql = name.strip_prefix("org.apache.spark.sql.execution.ui.SparkListener");
        Some(match (own, sql) {
            (
                Some(
                    "JobStart" | "JobEnd" | "StageSubmitted" | "StageCompleted" | "TaskStart"
                    | "TaskEnd" | "UnpersistRDD",
                ),
                _,
            ) => Self::of_event(parser.parse(line).ok()??)?,
            (Some("TaskGettingResult"), _) => Self::Task(ids()?.task?.task),
            (Some("SpeculativeTaskSubmitted"), _) => Self::Stage(ids()?.stage?),
            (Some("ExecutorMetricsUpdate"), _) => Self::Updates(
                ids()?
                    .updates
                    .into_iter()
                    .map(|update| (update.task, update.stage))
                    .collect(),
            ),
            (Some("ExecutorAdded"), _) => Self::ExecutorAdded(ids()?.executor?),
            (Some("ExecutorRemoved"), _) => Self::ExecutorRemoved(ids()?.executor?),
            (
                Some(
                    "ExecutorExcluded"
                    | "ExecutorUnexcluded"
                    | "ExecutorBlacklisted"
                    | "ExecutorUnblacklisted"
                    | "StageExecutorMetrics",
                ),
                _,
            ) => Self::Executor(ids()?.executor?),
            (Some("BlockManagerAdded" | "BlockManagerRemoved"), _) => of_manager(ids()?)?,
            (Some("BlockUpdated"), _) => of_manager(*ids()?.block?)?,
            (_, Some("SQLExecutionStart")) => {
                let ids = ids()?;
                Self::SqlStart(
                    ids.execution?,
                    Box::new(ids.description.unwrap_or_default()),
                )
            }
            (_, Some("SQLExecutionEnd")) => Self::SqlEnd(ids()?.execution?),
            (_, Some("SQLAdaptiveExecutionUpdate" | "DriverAccumUpdates")) => {
                Self::Sql(ids()?.execution?)
            }
            _ if name
                == "org.apache.spark.sql.streaming.StreamingQueryListener$QueryProgressEvent" =>
            {
                Self::Progress(ids()?.progress?)
            }
            _ => serde_json::from_slice::<IgnoredAny>(line)
                .ok()
                .map(|_| Self::Other)?,
        })
    }

    fn of_event(event: Event) -> Option<Self> {
        Some(match event {
            Event::JobStart(job) => {
                let name = job
                    .stages
                    .iter()
                    .max_by_key(|stage| stage.id)
                    .map(|stage| stage.name.clone());
                Self::JobStart(Box::new(Job {
                    id: job.id,
                    stages: job.stages.iter().map(|stage| stage.id).collect(),
                    execution: job.properties.sql_id.and_then(|id| id.parse().ok()),
                    title: job.properties.description.or(name).unwrap_or_default(),
                }))
            }
            Event::JobEnd(job) => Self::JobEnd(job.id),
            Event::StageSubmitted(stage) => Self::StageSubmitted(
                stage.info.id,
                stage.info.rdds.iter().map(|rdd| rdd.id).collect(),
            ),
            Event::StageCompleted(stage) => Self::Stage(stage.info.id),
            Event::TaskStart(task) => Self::TaskStart {
                stage: task.stage.0,
                task: task.id,
            },
            Event::TaskEnd(end) => Self::Task(end.info.id),
            Event::Unpersist(unpersist) => Self::Rdd(unpersist.rdd),
            _ => return None,
        })
    }
}
