//! Events about the application as a whole.

use serde::{Deserialize, Serialize};

use super::json::or_default;
use super::{Members, Raw};

#[derive(Debug, PartialEq, Deserialize)]
pub struct LogStart {
    #[serde(rename = "Spark Version")]
    pub spark_version: Raw,
}

#[derive(Debug, PartialEq, Deserialize)]
pub struct Rollover {
    #[serde(rename = "Spark Version")]
    pub spark_version: Option<Raw>,
    #[serde(rename = "Rollover Number")]
    pub number: Option<u32>,
}

#[derive(Debug, PartialEq, Deserialize)]
pub struct AppStart {
    #[serde(rename = "App Name")]
    pub name: Raw,
    #[serde(rename = "App ID")]
    pub id: Option<Raw>,
    #[serde(rename = "App Attempt ID")]
    pub attempt: Option<Raw>,
    #[serde(rename = "Timestamp")]
    pub time: i64,
    #[serde(rename = "User")]
    pub user: Option<Raw>,
    #[serde(rename = "Driver Logs")]
    pub driver_logs: Option<Members>,
    #[serde(rename = "Driver Attributes")]
    pub driver_attributes: Option<Members>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct AppEnd {
    #[serde(rename = "Timestamp")]
    pub time: i64,
    #[serde(rename = "ExitCode")]
    pub exit_code: Option<i32>,
}

#[derive(Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Environment {
    #[serde(rename = "JVM Information")]
    pub jvm: Members,
    #[serde(rename = "Spark Properties")]
    pub spark: Members,
    #[serde(rename = "Hadoop Properties")]
    pub hadoop: Members,
    #[serde(rename = "System Properties")]
    pub system: Members,
    #[serde(rename = "Metrics Properties")]
    pub metrics: Members,
    #[serde(rename = "Classpath Entries")]
    pub classpath: Members,
}

#[derive(Debug, PartialEq, Deserialize)]
pub struct ResourceProfileAdded {
    #[serde(rename = "Resource Profile Id")]
    pub id: i32,
    #[serde(rename = "Executor Resource Requests", default)]
    pub executor: Members<LoggedRequest>,
    #[serde(rename = "Task Resource Requests", default)]
    pub task: Members<LoggedRequest>,
}

#[derive(Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct LoggedRequest {
    #[serde(rename = "Resource Name")]
    pub name: Raw,
    #[serde(rename = "Amount")]
    pub amount: f64,
    #[serde(rename = "Discovery Script")]
    pub discovery_script: Option<Raw>,
    #[serde(rename = "Vendor")]
    pub vendor: Option<Raw>,
}

/// The properties of a job or stage that say what it belongs to.
#[derive(Debug, Default, PartialEq, Deserialize)]
pub struct Properties {
    #[serde(rename = "spark.job.description")]
    pub description: Option<Raw>,
    #[serde(rename = "spark.jobGroup.id")]
    pub group: Option<Raw>,
    #[serde(rename = "spark.job.tags", default, deserialize_with = "or_default")]
    pub tags: Raw,
    #[serde(rename = "spark.scheduler.pool")]
    pub pool: Option<Raw>,
    #[serde(rename = "spark.sql.execution.id")]
    pub sql_id: Option<Raw>,
    #[serde(rename = "streaming.sql.batchId")]
    pub batch_id: Option<Raw>,
    #[serde(rename = "sql.streaming.queryId")]
    pub stream_id: Option<Raw>,
}
