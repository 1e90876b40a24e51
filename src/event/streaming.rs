//! Events about Structured Streaming queries.

use serde::{Deserialize, Deserializer, Serialize};

use super::json::or_default;
use super::{Pairs, Text};

/// A number that may be written as text, as `"NaN"` and Kafka's metrics are. NaN where it is none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Loose(pub f64);

impl<'de> Deserialize<'de> for Loose {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let json = <&serde_json::value::RawValue>::deserialize(deserializer)?;
        Ok(Self(
            json.get().trim_matches('"').parse().unwrap_or(f64::NAN),
        ))
    }
}

fn iso_time<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<i64>, D::Error> {
    let text = Option::<Text>::deserialize(deserializer)?;
    Ok(text
        .and_then(|text| text.parse::<jiff::Timestamp>().ok())
        .map(|time| time.as_millisecond()))
}

/// A query's start or its end.
#[derive(Debug, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct StreamChange {
    pub id: Text,
    pub run_id: Text,
    pub name: Option<Text>,
    #[serde(default, deserialize_with = "iso_time")]
    pub timestamp: Option<i64>,
    pub exception: Option<Text>,
}

#[derive(Debug, PartialEq, Deserialize)]
pub struct StreamProgress {
    pub progress: Progress,
}

#[derive(Debug, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Progress {
    pub id: Text,
    pub run_id: Text,
    pub name: Option<Text>,
    /// When the batch began.
    #[serde(default, deserialize_with = "iso_time")]
    pub timestamp: Option<i64>,
    #[serde(default)]
    pub batch_id: i64,
    pub batch_duration: Option<i64>,
    #[serde(default, deserialize_with = "or_default")]
    pub duration_ms: Pairs<i64>,
    #[serde(default, deserialize_with = "or_default")]
    pub event_time: EventTime,
    #[serde(default, deserialize_with = "or_default")]
    pub state_operators: Vec<StateOperator>,
    #[serde(default, deserialize_with = "or_default")]
    pub sources: Vec<StreamEnd>,
    #[serde(default, deserialize_with = "or_default")]
    pub sink: StreamEnd,
}

#[derive(Debug, Default, PartialEq, Deserialize)]
pub struct EventTime {
    #[serde(default, deserialize_with = "iso_time")]
    pub watermark: Option<i64>,
}

#[derive(Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct StateOperator {
    pub operator_name: Option<Text>,
    pub num_rows_total: i64,
    pub num_rows_updated: i64,
    pub num_rows_removed: i64,
    pub num_rows_dropped_by_watermark: i64,
    pub commit_time_ms: i64,
    pub memory_used_bytes: i64,
    pub num_shuffle_partitions: i64,
    #[serde(deserialize_with = "or_default")]
    pub custom_metrics: Pairs<Loose>,
}

/// A source or the sink.
#[derive(Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct StreamEnd {
    pub description: Option<Text>,
    pub num_input_rows: i64,
    pub num_output_rows: Option<i64>,
    pub input_rows_per_second: Loose,
    pub processed_rows_per_second: Loose,
    #[serde(deserialize_with = "or_default")]
    pub metrics: Pairs<Loose>,
}
