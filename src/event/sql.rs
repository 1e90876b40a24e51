//! Events about SQL executions.

use serde::{Deserialize, Deserializer};

use super::json::{or_default, read_counting};
use super::plan::{LoggedMetric, Plan, Tree};
use super::{Pairs, Text};

fn flattened<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Plan<Text>, D::Error> {
    Ok(Option::<Tree>::deserialize(deserializer)?
        .map(|tree| tree.flatten().0)
        .unwrap_or_default())
}

#[derive(Debug, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SqlStart {
    pub execution_id: i64,
    pub root_execution_id: Option<i64>,
    pub description: Option<Text>,
    #[serde(default, deserialize_with = "or_default")]
    pub details: Text,
    #[serde(rename = "sparkPlanInfo", default, deserialize_with = "flattened")]
    pub plan: Plan<Text>,
    pub time: i64,
    #[serde(default, deserialize_with = "or_default")]
    pub modified_configs: Pairs,
    pub query_id: Option<Text>,
}

/// Adaptive execution's new plan, or only more metrics for the one in force.
#[derive(Debug, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SqlUpdate {
    pub execution_id: i64,
    #[serde(rename = "sparkPlanInfo", default, deserialize_with = "flattened")]
    pub plan: Plan<Text>,
    #[serde(default)]
    pub sql_plan_metrics: Vec<LoggedMetric>,
}

#[derive(Debug, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SqlEnd {
    pub execution_id: i64,
    pub time: i64,
    /// Empty for success, and absent before Spark 3.4.
    pub error_message: Option<Text>,
}

#[derive(Debug, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct DriverUpdates {
    pub execution_id: i64,
    /// Accumulator ids and values.
    pub accum_updates: Vec<(i64, i64)>,
}

/// The parts of a plan that are too large to keep, read again from the line that has them.
#[derive(Default)]
pub struct PlanDetails {
    pub text: String,
    pub plan: Plan<Text>,
    /// For each operator.
    pub descriptions: Vec<String>,
}

impl PlanDetails {
    pub fn parse(line: &[u8]) -> serde_json::Result<Self> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Logged {
            #[serde(default, deserialize_with = "or_default")]
            physical_plan_description: Text,
            spark_plan_info: Option<Tree>,
        }
        let logged: Logged = read_counting(super::parse::trimmed(line), &[], &mut 0)?;
        let (plan, descriptions) = logged
            .spark_plan_info
            .map(Tree::flatten)
            .unwrap_or_default();
        Ok(Self {
            text: logged.physical_plan_description.0.into(),
            plan,
            descriptions: descriptions.into_iter().map(|text| text.0.into()).collect(),
        })
    }
}
