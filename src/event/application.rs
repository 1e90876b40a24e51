//! Events about the application as a whole.

use serde::{Deserialize, Serialize};

use super::json::or_default;
use super::{Pairs, Text};

#[derive(Debug, PartialEq, Deserialize)]
pub struct LogStart {
    #[serde(rename = "Spark Version")]
    pub spark_version: Text,
}

#[derive(Debug, PartialEq, Deserialize)]
pub struct Rollover {
    #[serde(rename = "Spark Version")]
    pub spark_version: Option<Text>,
    #[serde(rename = "Rollover Number")]
    pub number: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AppStart {
    #[serde(rename = "App Name")]
    pub name: Text,
    #[serde(rename = "App ID")]
    pub id: Option<Text>,
    #[serde(rename = "App Attempt ID")]
    pub attempt: Option<Text>,
    #[serde(rename = "Timestamp")]
    pub time: i64,
    #[serde(rename = "User")]
    pub user: Option<Text>,
    #[serde(rename = "Driver Logs")]
    pub driver_logs: Option<Pairs>,
    #[serde(rename = "Driver Attributes")]
    pub driver_attributes: Option<Pairs>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct AppEnd {
    #[serde(rename = "Timestamp")]
    pub time: i64,
    #[serde(rename = "ExitCode")]
    pub exit_code: Option<i32>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Environment {
    #[serde(rename = "JVM Information")]
    pub jvm: Pairs,
    #[serde(rename = "Spark Properties")]
    pub spark: Pairs,
    #[serde(rename = "Hadoop Properties")]
    pub hadoop: Pairs,
    #[serde(rename = "System Properties")]
    pub system: Pairs,
    #[serde(rename = "Metrics Properties")]
    pub metrics: Pairs,
    #[serde(rename = "Classpath Entries")]
    pub classpath: Pairs,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ResourceProfile {
    #[serde(rename = "Resource Profile Id")]
    pub id: i32,
    #[serde(rename = "Executor Resource Requests", default)]
    pub executor: Pairs<ResourceRequest>,
    #[serde(rename = "Task Resource Requests", default)]
    pub task: Pairs<ResourceRequest>,
}

impl ResourceProfile {
    /// `executor: cores 4, memory 8192; task: cpus 1`
    pub fn summary(&self) -> String {
        let list = |requests: &Pairs<ResourceRequest>| {
            requests
                .iter()
                .map(|(name, request)| format!("{name} {}", request.amount))
                .collect::<Vec<_>>()
                .join(", ")
        };
        format!(
            "executor: {}; task: {}",
            list(&self.executor),
            list(&self.task)
        )
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ResourceRequest {
    #[serde(rename = "Resource Name")]
    pub name: Text,
    #[serde(rename = "Amount")]
    pub amount: f64,
    #[serde(rename = "Discovery Script")]
    pub discovery_script: Option<Text>,
    #[serde(rename = "Vendor")]
    pub vendor: Option<Text>,
}

/// The properties of a job or stage that say what it belongs to.
#[derive(Debug, Default, PartialEq, Deserialize)]
pub struct Properties {
    #[serde(rename = "spark.job.description")]
    pub description: Option<Text>,
    #[serde(rename = "spark.jobGroup.id")]
    pub group: Option<Text>,
    #[serde(rename = "spark.job.tags", default, deserialize_with = "or_default")]
    pub tags: Text,
    #[serde(rename = "spark.scheduler.pool")]
    pub pool: Option<Text>,
    #[serde(rename = "spark.sql.execution.id")]
    pub sql_id: Option<Text>,
    #[serde(rename = "streaming.sql.batchId")]
    pub batch_id: Option<Text>,
    #[serde(rename = "sql.streaming.queryId")]
    pub stream_id: Option<Text>,
}
