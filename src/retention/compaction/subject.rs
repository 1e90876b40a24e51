//! What each line of a log is about, as far as the compactor's filters care.

use crate::event::{BatchReference, DRIVER, Event, Parser, Raw, RawLine, References};

const CORE_PACKAGE: &str = "org.apache.spark.scheduler.";
const CORE_PREFIX: &str = "SparkListener";
const SQL_PREFIX: &str = "org.apache.spark.sql.execution.ui.SparkListener";
const PROGRESS: &str = "org.apache.spark.sql.streaming.StreamingQueryListener$QueryProgressEvent";

/// One is kept for every line, so the large kinds are boxed.
#[derive(Debug, PartialEq)]
pub enum Subject {
    JobStart(Box<Job>),
    JobEnd(i32),
    StageSubmitted {
        stage: i32,
        rdds: Box<[i32]>,
    },
    /// Any other event of a stage.
    Stage(i32),
    TaskStart {
        stage: i32,
        task: i64,
    },
    /// Any other event of a task.
    Task(i64),
    /// An executor's heartbeat, with the metrics of its tasks.
    Updates(Box<[TaskUpdate]>),
    Rdd(i32),
    ExecutorAdded(Raw),
    ExecutorRemoved(Raw),
    /// Any other event of an executor or its block manager.
    Executor(Raw),
    SqlStart {
        execution: i64,
        title: Box<Raw>,
    },
    SqlEnd(i64),
    /// Any other event of a SQL execution.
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

#[derive(Debug, PartialEq)]
pub struct TaskUpdate {
    pub task: i64,
    pub stage: i32,
}

impl Subject {
    pub fn of(line: RawLine, parser: &mut Parser) -> Self {
        match of_event_line(line, parser) {
            Some(subject) => subject,
            None if line.is_blank() || line.is_json() => Self::NotEvent,
            None => Self::NotJson,
        }
    }
}

/// `None`, here and below, if the line is no event, or lacks what its kind of event must have.
fn of_event_line(line: RawLine, parser: &mut Parser) -> Option<Subject> {
    let name = line.event_name()?;
    let without_package = name.strip_prefix(CORE_PACKAGE).unwrap_or(&name);
    if let Some(kind) = without_package.strip_prefix(CORE_PREFIX) {
        of_core_event(kind, line, parser)
    } else if let Some(kind) = name.strip_prefix(SQL_PREFIX) {
        of_sql_event(kind, line)
    } else if name == PROGRESS {
        Some(Subject::Progress(References::read(line)?.progress?))
    } else {
        of_other_event(line)
    }
}

fn of_core_event(kind: &str, line: RawLine, parser: &mut Parser) -> Option<Subject> {
    let ids = || References::read(line);
    match kind {
        "JobStart" | "JobEnd" | "StageSubmitted" | "StageCompleted" | "TaskStart" | "TaskEnd"
        | "UnpersistRDD" => of_parsed(parser.parse(line).ok()??),
        "TaskGettingResult" => Some(Subject::Task(ids()?.task?.task)),
        "SpeculativeTaskSubmitted" => Some(Subject::Stage(ids()?.stage?)),
        "ExecutorMetricsUpdate" => {
            let updates = ids()?.updated_tasks.into_iter().map(|update| TaskUpdate {
                task: update.task,
                stage: update.stage,
            });
            Some(Subject::Updates(updates.collect()))
        }
        "ExecutorAdded" => Some(Subject::ExecutorAdded(ids()?.executor?)),
        "ExecutorRemoved" => Some(Subject::ExecutorRemoved(ids()?.executor?)),
        "ExecutorExcluded"
        | "ExecutorUnexcluded"
        | "ExecutorBlacklisted"
        | "ExecutorUnblacklisted"
        | "StageExecutorMetrics" => Some(Subject::Executor(ids()?.executor?)),
        "BlockManagerAdded" | "BlockManagerRemoved" => of_block_manager(ids()?),
        "BlockUpdated" => of_block_manager(*ids()?.block?),
        _ => of_other_event(line),
    }
}

fn of_sql_event(kind: &str, line: RawLine) -> Option<Subject> {
    let ids = || References::read(line);
    match kind {
        "SQLExecutionStart" => {
            let ids = ids()?;
            Some(Subject::SqlStart {
                execution: ids.execution?,
                title: Box::new(ids.description.unwrap_or_default()),
            })
        }
        "SQLExecutionEnd" => Some(Subject::SqlEnd(ids()?.execution?)),
        "SQLAdaptiveExecutionUpdate" | "DriverAccumUpdates" => {
            Some(Subject::Sql(ids()?.execution?))
        }
        _ => of_other_event(line),
    }
}

fn of_other_event(line: RawLine) -> Option<Subject> {
    line.is_json().then_some(Subject::Other)
}

/// The driver's block manager outlives every filter.
fn of_block_manager(ids: References) -> Option<Subject> {
    let executor = ids.manager?.executor?;
    if executor == *DRIVER {
        return Some(Subject::Other);
    }
    Some(Subject::Executor(executor))
}

fn of_parsed(event: Event) -> Option<Subject> {
    Some(match event {
        Event::JobStart(job) => {
            let last_stage = job.stages.iter().max_by_key(|stage| stage.id);
            let name = last_stage.map(|stage| stage.name.clone());
            Subject::JobStart(Box::new(Job {
                id: job.id,
                stages: job.stages.iter().map(|stage| stage.id).collect(),
                execution: job.properties.sql_id.and_then(|id| id.number()),
                title: job.properties.description.or(name).unwrap_or_default(),
            }))
        }
        Event::JobEnd(job) => Subject::JobEnd(job.id),
        Event::StageSubmitted(stage) => Subject::StageSubmitted {
            stage: stage.info.id,
            rdds: stage.info.rdds.iter().map(|rdd| rdd.id).collect(),
        },
        Event::StageCompleted(stage) => Subject::Stage(stage.info.id),
        Event::TaskStart(task) => Subject::TaskStart {
            stage: task.stage.id,
            task: task.id,
        },
        Event::TaskEnd(end) => Subject::Task(end.info.id),
        Event::Unpersist(unpersist) => Subject::Rdd(unpersist.rdd),
        _ => return None,
    })
}
