//! Why a line could not be read as an event.

use serde::{Deserialize, Serialize};
use serde_json::error::Category;

use crate::limits::{JSON_DEPTH, JSON_OBJECTS, JSON_VALUES};
use crate::units::count;

/// None of these quotes the line: out of its context, a secret could not be told from other text.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
pub enum BadLine {
    #[error("it breaks off")]
    Cut,
    #[error("it holds zero bytes, as a crash leaves them")]
    Zeros,
    #[error("its JSON is nested over {JSON_DEPTH} deep, which is the limit")]
    TooDeep,
    #[error(
        "its JSON has over {} objects or {} values, which is the limit",
        count(JSON_OBJECTS as i64),
        count(JSON_VALUES as i64)
    )]
    TooLarge,
    #[error("it holds an absurd {0}")]
    Absurd(Quantity),
    #[error("it is not JSON ({expected} at byte {column})")]
    NotJson { expected: String, column: usize },
    #[error("it is not a Spark event ({0})")]
    NotEvent(String),
    #[error("it lacks the task's stage, id, index or launch time")]
    TaskWithoutIds,
    #[error("it lacks the reason why the task ended")]
    TaskWithoutReason,
    #[error("it has something else where a number belongs")]
    NotNumber,
}

/// A kind of number in an event.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Quantity {
    Time,
    Id,
    JobId,
    StageIdOrTaskCount,
    Metric,
}

impl std::fmt::Display for Quantity {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(match self {
            Self::Time => "time",
            Self::Id => "id",
            Self::JobId => "job id",
            Self::StageIdOrTaskCount => "stage id or task count",
            Self::Metric => "number",
        })
    }
}

impl BadLine {
    /// Whether the first part of a good line can fail in this way.
    pub fn may_be_cut(&self) -> bool {
        !matches!(
            self,
            Self::Zeros | Self::TooDeep | Self::TooLarge | Self::Absurd(_)
        )
    }
}

impl From<serde_json::Error> for BadLine {
    fn from(error: serde_json::Error) -> Self {
        match error.classify() {
            Category::Eof => Self::Cut,
            Category::Syntax => Self::NotJson {
                expected: describe(&error),
                column: error.column(),
            },
            Category::Data | Category::Io => Self::NotEvent(describe(&error)),
        }
    }
}

/// serde's message without the position, and without the value that it quotes.
fn describe(error: &serde_json::Error) -> String {
    let message = error.to_string();
    let position = format!(" at line {} column {}", error.line(), error.column());
    let message = message.strip_suffix(&position).unwrap_or(&message);
    match (message.find(" \""), message.rfind('"')) {
        (Some(first), Some(last)) => format!("{}{}", &message[..first], &message[last + 1..]),
        _ => message.into(),
    }
}
