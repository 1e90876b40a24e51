//! The ids that an event mentions, read also from events that [`super::Parser`] passes over.

use serde::Deserialize;

use super::{Raw, RawLine, bounds};

/// Spark writes some keys by hand and takes others from field names, hence the two styles.
#[derive(Deserialize)]
pub struct References {
    #[serde(rename = "Task Info")]
    pub task: Option<TaskReference>,
    #[serde(rename = "Metrics Updated", default)]
    pub updated_tasks: Vec<TaskReference>,
    #[serde(rename = "stageId")]
    pub stage: Option<i32>,
    #[serde(rename = "Executor ID", alias = "executorId")]
    pub executor: Option<Raw>,
    #[serde(rename = "Block Manager ID")]
    pub manager: Option<Box<References>>,
    #[serde(rename = "Block Updated Info")]
    pub block: Option<Box<References>>,
    #[serde(rename = "executionId")]
    pub execution: Option<i64>,
    pub description: Option<Raw>,
    pub progress: Option<Box<BatchReference>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
pub struct TaskReference {
    #[serde(rename = "Task ID")]
    pub task: i64,
    #[serde(rename = "Stage ID", default)]
    pub stage: i32,
}

/// One batch of a streaming query.
#[derive(Debug, PartialEq, Deserialize)]
pub struct BatchReference {
    pub id: Raw,
    pub name: Option<Raw>,
    #[serde(rename = "batchId")]
    pub batch: i64,
}

impl References {
    pub fn read(line: RawLine) -> Option<Self> {
        bounds::check(line.json(), 0).ok()?;
        serde_json::from_slice(line.json()).ok()
    }
}
