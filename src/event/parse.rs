//! Finds a line's event name, and reads the line as the type that the name stands for.

use std::borrow::Cow;

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::json::{is_too_deep, read_counting};
use super::task::TaskReader;
use super::{Event, JobStart, Text};
use crate::limits::JSON_DEPTH;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum BadLine {
    #[error("it breaks off")]
    Cut,
    #[error("it holds zero bytes, as a crash leaves them")]
    Zeros,
    #[error("its JSON is nested over {JSON_DEPTH} deep, which is the limit")]
    TooDeep,
    #[error("it holds an absurd {0}")]
    Absurd(&'static str),
    #[error("{0}")]
    Invalid(String),
}

impl From<serde_json::Error> for BadLine {
    fn from(error: serde_json::Error) -> Self {
        let message = error.to_string();
        let what = crate::text::fit(
            message
                .rsplit_once(" at line ")
                .map_or(&*message, |(what, _)| what),
            100,
        );
        match error.classify() {
            serde_json::error::Category::Eof => Self::Cut,
            serde_json::error::Category::Syntax => Self::Invalid(format!(
                "it is not JSON ({what} at byte {})",
                error.column()
            )),
            _ => Self::Invalid(format!("it is not a Spark event ({what})")),
        }
    }
}

/// The line without a byte-order mark, line end or padding.
pub(super) fn trimmed(line: &[u8]) -> &[u8] {
    line.strip_prefix("\u{feff}".as_bytes())
        .unwrap_or(line)
        .trim_ascii()
}

/// The value of the line's `Event` key. Where that comes first, as Spark writes it, the rest is not looked at.
pub fn event_name(line: &[u8]) -> Result<Cow<'_, str>, BadLine> {
    #[derive(Deserialize)]
    struct Named {
        #[serde(rename = "Event")]
        event: Text,
    }
    let line = trimmed(line);
    if let Some(rest) = line.strip_prefix(br#"{"Event":""#)
        && let Some(end) = memchr::memchr2(b'"', b'\\', rest).filter(|end| rest[*end] == b'"')
        && let Ok(name) = std::str::from_utf8(&rest[..end])
    {
        return Ok(name.into());
    }
    Ok(read_counting::<Named>(line, &[], &mut 0)?
        .event
        .to_string()
        .into())
}

/// Top-level keys that Spark writes and nothing here needs.
const UNUSED_KEYS: &[&str] = &[
    "Event",
    "Timestamp",
    "SparkContext Id",
    "Metrics Updated",
    "taskFailures",
    "executorFailures",
    "physicalPlanDescription",
    "jobTags",
    "jobGroupId",
    "queryId",
    "errorClassOnException",
];

/// Spark's own events that change nothing shown here, by the end of their names.
const UNUSED_EVENTS: &[&str] = &[
    "SparkListenerTaskGettingResult",
    "SparkListenerBlockManagerRemoved",
    "SparkListenerSpeculativeTaskSubmitted",
    "SparkListenerUnschedulableTaskSetAdded",
    "SparkListenerUnschedulableTaskSetRemoved",
    "SparkListenerMiscellaneousProcessAdded",
    "StreamingQueryListener$QueryIdleEvent",
];

/// Reads lines. It learns the shapes of task lines as it goes, so each thread keeps one for a whole log.
#[derive(Default)]
pub struct Parser {
    tasks: TaskReader,
    /// Keys passed over so far: at any depth of a task event, and at the top of others.
    pub unknown_fields: u64,
}

impl Parser {
    /// `None` for a blank line.
    pub fn parse(&mut self, line: &[u8]) -> Result<Option<Event>, BadLine> {
        let line = trimmed(line);
        if line.is_empty() {
            return Ok(None);
        }
        let mut unknown = 0;
        let event = match self.read(line, &mut unknown) {
            Err(_) if line.ends_with(b"\0") || line.starts_with(b"\0") => {
                return Err(BadLine::Zeros);
            }
            event => event?,
        };
        if let Some(what) = event.absurdity() {
            return Err(BadLine::Absurd(what));
        }
        self.unknown_fields += unknown;
        Ok(Some(event))
    }

    fn read(&mut self, line: &[u8], unknown: &mut u64) -> Result<Event, BadLine> {
        let name = event_name(line).map_err(|bad| {
            if is_too_deep(line, 0) {
                BadLine::TooDeep
            } else {
                bad
            }
        })?;
        match &*name {
            "SparkListenerTaskStart" => {
                return Ok(Event::TaskStart(self.tasks.start(line, unknown)?));
            }
            "SparkListenerTaskEnd" => return Ok(Event::TaskEnd(self.tasks.end(line, unknown)?)),
            _ if is_too_deep(line, 0) => return Err(BadLine::TooDeep),
            _ => {}
        }
        macro_rules! read {
            () => {
                read_counting(line, UNUSED_KEYS, unknown)?
            };
        }
        let short = name
            .strip_prefix("org.apache.spark.")
            .map_or(&*name, |name| name.rsplit('.').next().unwrap_or(name));
        Ok(match short.strip_prefix("SparkListener").unwrap_or(short) {
            "LogStart" => Event::LogStart(read!()),
            "DBCEventLoggingListenerMetadata" => Event::Rollover(read!()),
            "ApplicationStart" => Event::AppStart(read!()),
            "ApplicationEnd" => Event::AppEnd(read!()),
            "EnvironmentUpdate" => Event::Environment(read!()),
            "ResourceProfileAdded" => Event::ResourceProfile(read!()),
            "JobStart" => Event::JobStart(Box::new(JobStart::with_stages(read!()))),
            "JobEnd" => Event::JobEnd(read!()),
            "StageSubmitted" => Event::StageSubmitted(read!()),
            "StageCompleted" => Event::StageCompleted(read!()),
            "ExecutorAdded" => Event::ExecutorAdded(read!()),
            "ExecutorRemoved" => Event::ExecutorRemoved(read!()),
            "BlockManagerAdded" => Event::BlockManagerAdded(read!()),
            "ExecutorMetricsUpdate" => Event::Heartbeat(read!()),
            "StageExecutorMetrics" => Event::StagePeaks(read!()),
            "BlockUpdated" => Event::BlockUpdated(read!()),
            "UnpersistRDD" => Event::Unpersist(read!()),
            "SQLExecutionStart" => Event::SqlStart(read!()),
            "SQLAdaptiveExecutionUpdate" | "SQLAdaptiveSQLMetricUpdates" => {
                Event::SqlUpdate(read!())
            }
            "SQLExecutionEnd" => Event::SqlEnd(read!()),
            "DriverAccumUpdates" => Event::DriverUpdates(read!()),
            "StreamingQueryListener$QueryStartedEvent" => Event::StreamStarted(read!()),
            "StreamingQueryListener$QueryProgressEvent" => Event::StreamProgress(read!()),
            "StreamingQueryListener$QueryTerminatedEvent" => Event::StreamEnded(read!()),
            // Spark 3.1 and later log both wordings; applying one twice changes nothing.
            "ExecutorExcluded"
            | "ExecutorExcludedForStage"
            | "NodeExcluded"
            | "NodeExcludedForStage"
            | "ExecutorBlacklisted"
            | "ExecutorBlacklistedForStage"
            | "NodeBlacklisted"
            | "NodeBlacklistedForStage" => Event::Exclusion {
                excluded: true,
                of: read!(),
            },
            "ExecutorUnexcluded"
            | "NodeUnexcluded"
            | "ExecutorUnblacklisted"
            | "NodeUnblacklisted" => Event::Exclusion {
                excluded: false,
                of: read!(),
            },
            _ => {
                serde_json::from_slice::<IgnoredAny>(line)?;
                if UNUSED_EVENTS.contains(&short) {
                    Event::Ignored
                } else {
                    Event::Unknown((*name).into())
                }
            }
        })
    }
}
