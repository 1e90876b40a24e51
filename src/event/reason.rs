//! Why a task or job ended, worded as the History Server words it.

use serde::{Deserialize, Serialize};

use super::json::or_default;
use super::{BlockManagerId, Text};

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
        text: String,
        /// The executor that was lost, or that could not be fetched from.
        blamed: Option<Text>,
    },
}

#[derive(Deserialize)]
struct Logged {
    #[serde(rename = "Reason")]
    reason: Text,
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
    message: Option<Text>,
    #[serde(rename = "Class Name", default, deserialize_with = "or_default")]
    class: Text,
    #[serde(rename = "Description", default, deserialize_with = "or_default")]
    description: Text,
    #[serde(rename = "Stack Trace", default, deserialize_with = "or_default")]
    frames: Vec<Frame>,
    #[serde(rename = "Full Stack Trace")]
    trace: Option<Text>,
    #[serde(rename = "Kill Reason")]
    kill_reason: Option<Text>,
    #[serde(rename = "Job ID")]
    job: Option<i64>,
    #[serde(rename = "Partition ID")]
    partition: Option<i64>,
    #[serde(rename = "Attempt Number")]
    attempt: Option<i64>,
    #[serde(rename = "Executor ID")]
    executor: Option<Text>,
    #[serde(rename = "Exit Caused By App")]
    caused_by_app: Option<bool>,
    #[serde(rename = "Loss Reason")]
    loss_reason: Option<Text>,
}

impl EndReason {
    /// Nearly every task's reason, exactly as it is logged.
    pub(super) const SUCCESS: &[u8] = br#"{"Reason":"Success"}"#;

    pub(super) fn parse(json: &[u8]) -> serde_json::Result<Self> {
        if json == Self::SUCCESS {
            return Ok(Self::Success);
        }
        let end: Logged = serde_json::from_slice(json)?;
        let or = |text: &Option<Text>, absent: &str| text.as_deref().unwrap_or(absent).to_owned();
        let (kind, text) = match &*end.reason {
            "Success" => return Ok(Self::Success),
            "Resubmitted" => return Ok(Self::Resubmitted),
            "ExceptionFailure" => {
                let from_frames = || {
                    let frames: Vec<_> = end
                        .frames
                        .iter()
                        .map(|frame| format!("        {frame}"))
                        .collect();
                    format!("{}: {}\n{}", end.class, end.description, frames.join("\n"))
                };
                (
                    FailureKind::Exception,
                    end.trace.as_deref().map_or_else(from_frames, str::to_owned),
                )
            }
            "FetchFailed" => {
                let address = end.address.as_ref().map_or("null".into(), |address| {
                    format!(
                        "BlockManagerId({}, {}, {}, None)",
                        address.executor, address.host, address.port
                    )
                });
                let map_index = end
                    .map_index
                    .map_or("Unknown".into(), |index| index.to_string());
                let (shuffle, map, reduce) = (end.shuffle, end.map, end.reduce);
                let ids = format!(
                    "shuffleId={shuffle}, mapIndex={map_index}, mapId={map}, reduceId={reduce}"
                );
                let message = or(&end.message, "Unknown reason");
                (
                    FailureKind::FetchFailed,
                    format!("FetchFailed({address}, {ids}, message=\n{message}\n)"),
                )
            }
            "ExecutorLostFailure" => {
                let blame = if end.caused_by_app.unwrap_or(true) {
                    "caused by one of"
                } else {
                    "unrelated to"
                };
                let why = end
                    .loss_reason
                    .as_ref()
                    .map_or(String::new(), |reason| format!(" Reason: {reason}"));
                let executor = or(&end.executor, "Unknown");
                let text = format!(
                    "ExecutorLostFailure (executor {executor} exited {blame} the running tasks){why}"
                );
                (FailureKind::ExecutorLost, text)
            }
            "TaskKilled" => (FailureKind::Killed, or(&end.kill_reason, "unknown reason")),
            "TaskCommitDenied" => {
                let [job, partition, attempt] =
                    [end.job, end.partition, end.attempt].map(|id| id.unwrap_or(-1));
                let ids = format!("job: {job}, partition: {partition}, attemptNumber: {attempt}");
                (
                    FailureKind::CommitDenied,
                    format!("TaskCommitDenied (Driver denied task commit) for {ids}"),
                )
            }
            "TaskResultLost" => (
                FailureKind::Other,
                "TaskResultLost (result lost from block manager)".into(),
            ),
            other => (FailureKind::Other, other.into()),
        };
        Ok(Self::Failure {
            kind,
            text,
            blamed: end.executor.or(end.address.map(|address| address.executor)),
        })
    }
}

#[derive(Debug, PartialEq, Deserialize)]
pub(super) struct Exception {
    #[serde(rename = "Message", default, deserialize_with = "or_default")]
    message: Text,
    #[serde(rename = "Stack Trace", default, deserialize_with = "or_default")]
    frames: Vec<Frame>,
}

impl Exception {
    pub fn text(&self) -> String {
        self.frames
            .iter()
            .fold(self.message.to_string(), |text, frame| {
                text + &format!("\n\tat {frame}")
            })
    }
}

#[derive(Debug, PartialEq, Deserialize)]
struct Frame {
    #[serde(rename = "Declaring Class")]
    class: Text,
    #[serde(rename = "Method Name")]
    method: Text,
    #[serde(rename = "File Name")]
    file: Option<Text>,
    #[serde(rename = "Line Number", default)]
    line: i64,
}

/// As Java prints a stack frame.
impl std::fmt::Display for Frame {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{}.{}", self.class, self.method)?;
        match (&self.file, self.line) {
            (_, -2) => write!(formatter, "(Native Method)"),
            (Some(file), line @ 0..) => write!(formatter, "({file}:{line})"),
            (Some(file), _) => write!(formatter, "({file})"),
            (None, _) => write!(formatter, "(Unknown Source)"),
        }
    }
}
