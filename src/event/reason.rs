//! Why a task or job ended, worded as the History Server words it.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::json::or_default;
use super::{BlockManagerId, Raw};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum FailureKind {
    Exception,
    FetchFailed,
    ExecutorLost,
    Killed,
    CommitDenied,
    Other,
}

#[derive(Debug, PartialEq)]
pub enum EndReason {
    Success,
    /// A second end for a task that had succeeded: its output was lost with its executor.
    Resubmitted,
    Failure {
        kind: FailureKind,
        text: Raw,
        /// The executor that was lost, or that could not be fetched from.
        blamed: Option<Raw>,
    },
}

impl EndReason {
    /// Nearly every task's reason, exactly as it is logged.
    pub(super) const SUCCESS: &[u8] = br#"{"Reason":"Success"}"#;

    pub(super) fn parse(json: &[u8]) -> serde_json::Result<Self> {
        if json == Self::SUCCESS {
            return Ok(Self::Success);
        }
        let logged: LoggedReason = serde_json::from_slice(json)?;
        let (kind, text) = match logged.reason.as_str() {
            "Success" => return Ok(Self::Success),
            "Resubmitted" => return Ok(Self::Resubmitted),
            "ExceptionFailure" => (FailureKind::Exception, logged.exception()),
            "FetchFailed" => (FailureKind::FetchFailed, logged.fetch_failure()),
            "ExecutorLostFailure" => (FailureKind::ExecutorLost, logged.executor_loss()),
            "TaskKilled" => (FailureKind::Killed, logged.kill()),
            "TaskCommitDenied" => (FailureKind::CommitDenied, logged.denied_commit()),
            "TaskResultLost" => (FailureKind::Other, RESULT_LOST.into()),
            other => (FailureKind::Other, other.into()),
        };
        let fetched_from = logged.address.map(|address| address.executor);
        Ok(Self::Failure {
            kind,
            text: text.into(),
            blamed: logged.executor.or(fetched_from),
        })
    }
}

const RESULT_LOST: &str = "TaskResultLost (result lost from block manager)";

/// The fields of every kind of `Task End Reason`.
#[derive(Deserialize)]
struct LoggedReason {
    #[serde(rename = "Reason")]
    reason: Raw,
    #[serde(rename = "Block Manager Address")]
    address: Option<BlockManagerId>,
    #[serde(rename = "Shuffle ID", default)]
    shuffle: i64,
    #[serde(rename = "Map ID", default)]
    map: i64,
    #[serde(rename = "Map Index")]
    map_index: Option<i64>,
    #[serde(rename = "Reduce ID", default)]
    reduce: i64,
    #[serde(rename = "Message")]
    message: Option<Raw>,
    #[serde(rename = "Class Name", default, deserialize_with = "or_default")]
    class: Raw,
    #[serde(rename = "Description", default, deserialize_with = "or_default")]
    description: Raw,
    #[serde(rename = "Stack Trace", default, deserialize_with = "or_default")]
    frames: Vec<Frame>,
    #[serde(rename = "Full Stack Trace")]
    trace: Option<Raw>,
    #[serde(rename = "Kill Reason")]
    kill_reason: Option<Raw>,
    #[serde(rename = "Job ID")]
    job: Option<i64>,
    #[serde(rename = "Partition ID")]
    partition: Option<i64>,
    #[serde(rename = "Attempt Number")]
    attempt: Option<i64>,
    #[serde(rename = "Executor ID")]
    executor: Option<Raw>,
    #[serde(rename = "Exit Caused By App")]
    caused_by_app: Option<bool>,
    #[serde(rename = "Loss Reason")]
    loss_reason: Option<Raw>,
}

fn text_or<'a>(text: &'a Option<Raw>, when_absent: &'a str) -> &'a str {
    text.as_ref().map_or(when_absent, Raw::as_str)
}

impl LoggedReason {
    fn exception(&self) -> String {
        if let Some(trace) = &self.trace {
            return trace.as_str().into();
        }
        let indented = |frame| format!("        {frame}");
        let frames: Vec<_> = self.frames.iter().map(indented).collect();
        let class = self.class.as_str();
        let description = self.description.as_str();
        format!("{class}: {description}\n{}", frames.join("\n"))
    }

    fn fetch_failure(&self) -> String {
        let address = match &self.address {
            Some(address) => format!(
                "BlockManagerId({}, {}, {}, None)",
                address.executor.as_str(),
                address.host.as_str(),
                address.port
            ),
            None => "null".into(),
        };
        let map_index = match self.map_index {
            Some(index) => index.to_string(),
            None => "Unknown".into(),
        };
        let ids = format!(
            "shuffleId={}, mapIndex={map_index}, mapId={}, reduceId={}",
            self.shuffle, self.map, self.reduce
        );
        let message = text_or(&self.message, "Unknown reason");
        format!("FetchFailed({address}, {ids}, message=\n{message}\n)")
    }

    fn executor_loss(&self) -> String {
        let executor = text_or(&self.executor, "Unknown");
        let blame = if self.caused_by_app.unwrap_or(true) {
            "caused by one of"
        } else {
            "unrelated to"
        };
        let reason = match &self.loss_reason {
            Some(reason) => format!(" Reason: {}", reason.as_str()),
            None => String::new(),
        };
        format!(
            "ExecutorLostFailure (executor {executor} exited {blame} the running tasks){reason}"
        )
    }

    fn kill(&self) -> String {
        text_or(&self.kill_reason, "unknown reason").into()
    }

    fn denied_commit(&self) -> String {
        let ids = format!(
            "job: {}, partition: {}, attemptNumber: {}",
            self.job.unwrap_or(-1),
            self.partition.unwrap_or(-1),
            self.attempt.unwrap_or(-1)
        );
        format!("TaskCommitDenied (Driver denied task commit) for {ids}")
    }
}

/// The exception with which a job failed.
#[derive(Debug, PartialEq, Deserialize)]
pub(super) struct Exception {
    #[serde(rename = "Message", default, deserialize_with = "or_default")]
    message: Raw,
    #[serde(rename = "Stack Trace", default, deserialize_with = "or_default")]
    frames: Vec<Frame>,
}

impl Exception {
    /// The message and the stack trace.
    pub fn text(&self) -> Raw {
        let mut text = self.message.as_str().to_owned();
        for frame in &self.frames {
            text.push_str(&format!("\n\tat {frame}"));
        }
        text.into()
    }
}

#[derive(Debug, PartialEq, Deserialize)]
struct Frame {
    #[serde(rename = "Declaring Class")]
    class: Raw,
    #[serde(rename = "Method Name")]
    method: Raw,
    #[serde(rename = "File Name")]
    file: Option<Raw>,
    #[serde(rename = "Line Number", default)]
    line: i64,
}

/// As Java prints a stack frame.
impl fmt::Display for Frame {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        const NATIVE_METHOD: i64 = -2;
        write!(
            formatter,
            "{}.{}",
            self.class.as_str(),
            self.method.as_str()
        )?;
        match (self.file.as_ref().map(Raw::as_str), self.line) {
            (_, NATIVE_METHOD) => write!(formatter, "(Native Method)"),
            (Some(file), line @ 0..) => write!(formatter, "({file}:{line})"),
            (Some(file), _) => write!(formatter, "({file})"),
            (None, _) => write!(formatter, "(Unknown Source)"),
        }
    }
}
