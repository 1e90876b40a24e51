//! What each line of a log is about, as far as the compactor's filters care.

use crate::event::{BatchReference, DRIVER, Event, Parser, Raw, RawLine, References};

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
    ExecutorAdded(Raw),
    ExecutorRemoved(Raw),
    Executor(Raw),
    SqlStart(i64, Box<Raw>),
    SqlEnd(i64),
    Sql(i64),
    Progress(Box<BatchReference>),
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
    pub title: Raw,
}

impl Subject {
    pub fn of(line: RawLine, parser: &mut Parser) -> Self {
        let is_json = || line.is_blank() || line.is_json();
        Self::read(line, parser).unwrap_or_else(|| {
            if is_json() {
                Self::NotEvent
            } else {
                Self::NotJson
            }
        })
    }

    fn read(line: RawLine, parser: &mut Parser) -> Option<Self> {
        let name = line.event_name()?;
        let ids = || References::read(line);
        // The driver's block manager outlives every filter.
        let of_manager = |ids: References| {
            let executor = ids.manager?.executor?;
            Some(if executor == *DRIVER {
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
                    .updated_tasks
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
            _ => line.is_json().then_some(Self::Other)?,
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
                    execution: job.properties.sql_id.and_then(|id| id.number()),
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
