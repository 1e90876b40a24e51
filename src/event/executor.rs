//! Events about executors and the blocks that they store.

use serde::{Deserialize, Serialize};

use super::json::or_default;
use super::{Pairs, Peaks, Text};

pub const DRIVER: &str = "driver";

#[derive(Debug, PartialEq, Deserialize)]
pub struct ExecutorAdded {
    #[serde(rename = "Timestamp")]
    pub time: i64,
    #[serde(rename = "Executor ID")]
    pub id: Text,
    #[serde(rename = "Executor Info")]
    pub info: ExecutorInfo,
}

#[derive(Debug, PartialEq, Deserialize)]
pub struct ExecutorInfo {
    #[serde(rename = "Host")]
    pub host: Text,
    #[serde(rename = "Total Cores")]
    pub cores: i32,
    #[serde(rename = "Log Urls", default, deserialize_with = "or_default")]
    pub logs: Pairs,
    #[serde(rename = "Attributes", default, deserialize_with = "or_default")]
    pub attributes: Pairs,
    #[serde(rename = "Resources", default, deserialize_with = "or_default")]
    pub resources: Pairs<Resource>,
    #[serde(rename = "Resource Profile Id", default)]
    pub resource_profile: i32,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Resource {
    pub name: Text,
    pub addresses: Vec<Text>,
}

#[derive(Debug, PartialEq, Deserialize)]
pub struct ExecutorRemoved {
    #[serde(rename = "Timestamp")]
    pub time: i64,
    #[serde(rename = "Executor ID")]
    pub id: Text,
    #[serde(rename = "Removed Reason")]
    pub reason: Option<Text>,
}

#[derive(Debug, PartialEq, Deserialize)]
pub struct BlockManagerId {
    #[serde(rename = "Executor ID")]
    pub executor: Text,
    #[serde(rename = "Host")]
    pub host: Text,
    #[serde(rename = "Port")]
    pub port: i32,
}

#[derive(Debug, PartialEq, Deserialize)]
pub struct BlockManagerAdded {
    #[serde(rename = "Block Manager ID")]
    pub id: BlockManagerId,
    #[serde(rename = "Maximum Memory")]
    pub memory: i64,
    #[serde(rename = "Timestamp")]
    pub time: Option<i64>,
    #[serde(rename = "Maximum Onheap Memory")]
    pub on_heap: Option<i64>,
    #[serde(rename = "Maximum Offheap Memory")]
    pub off_heap: Option<i64>,
}

/// An executor or a whole host, for the application or for one stage.
#[derive(Debug, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Exclusion {
    pub time: i64,
    pub executor_id: Option<Text>,
    pub host_id: Option<Text>,
    pub stage_id: Option<i32>,
    #[serde(default)]
    pub stage_attempt_id: i32,
}

#[derive(Debug, PartialEq, Deserialize)]
pub struct Heartbeat {
    #[serde(rename = "Executor ID")]
    pub executor: Text,
    #[serde(
        rename = "Executor Metrics Updated",
        default,
        deserialize_with = "or_default"
    )]
    pub samples: Vec<StagePeaks>,
}

#[derive(Debug, PartialEq, Deserialize)]
pub struct StagePeaks {
    /// Empty inside a [`Heartbeat`].
    #[serde(rename = "Executor ID", default)]
    pub executor: Text,
    #[serde(rename = "Stage ID")]
    pub stage: i32,
    #[serde(rename = "Stage Attempt ID", default)]
    pub attempt: i32,
    #[serde(
        rename = "Executor Metrics",
        default,
        deserialize_with = "Peaks::from_json"
    )]
    pub peaks: Peaks,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct StorageLevel {
    #[serde(rename = "Use Disk")]
    pub disk: bool,
    #[serde(rename = "Use Memory")]
    pub memory: bool,
    #[serde(rename = "Use Off Heap")]
    pub off_heap: bool,
    #[serde(rename = "Deserialized")]
    pub deserialized: bool,
    #[serde(rename = "Replication")]
    pub replication: i32,
}

impl StorageLevel {
    pub fn is_stored(self) -> bool {
        (self.memory || self.disk) && self.replication > 0
    }
}

/// In the words of Spark's own pages.
impl std::fmt::Display for StorageLevel {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let disk = if self.disk { "Disk " } else { "" };
        let memory = match (self.memory, self.off_heap) {
            (true, true) => "Memory (off heap) ",
            (true, false) => "Memory ",
            (false, _) => "",
        };
        let form = if self.deserialized {
            "Deserialized"
        } else {
            "Serialized"
        };
        write!(
            formatter,
            "{disk}{memory}{form} {}x Replicated",
            self.replication
        )
    }
}

#[derive(Debug, PartialEq, Deserialize)]
pub struct BlockUpdated {
    #[serde(rename = "Block Updated Info")]
    pub block: Block,
}

#[derive(Debug, PartialEq, Deserialize)]
pub struct Block {
    #[serde(rename = "Block Manager ID")]
    pub manager: BlockManagerId,
    #[serde(rename = "Block ID")]
    pub id: Text,
    #[serde(rename = "Storage Level")]
    pub level: StorageLevel,
    #[serde(rename = "Memory Size")]
    pub memory: i64,
    #[serde(rename = "Disk Size")]
    pub disk: i64,
}

#[derive(Debug, PartialEq, Deserialize)]
pub struct Unpersist {
    #[serde(rename = "RDD ID")]
    pub rdd: i32,
}
