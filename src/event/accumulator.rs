//! Accumulators: SQL operators' metrics, Spark's internal ones, and the user's own.

use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use super::json::or_default;
use super::{Raw, RawLine};

#[derive(Debug, PartialEq)]
pub struct LoggedAccumulator {
    pub id: i64,
    pub name: Option<Raw>,
    /// One task's share.
    pub update: Option<Raw>,
    /// The running total.
    pub value: Option<Raw>,
    /// Made by the application, rather than by Spark.
    pub from_user: bool,
}

/// Borrows from the line, since most accumulators are dropped unread.
#[derive(Deserialize)]
struct Borrowed<'a> {
    #[serde(rename = "ID")]
    id: i64,
    #[serde(rename = "Name", borrow)]
    name: Option<&'a RawValue>,
    #[serde(rename = "Update", borrow)]
    update: Option<&'a RawValue>,
    #[serde(rename = "Value", borrow)]
    value: Option<&'a RawValue>,
    #[serde(rename = "Internal", default)]
    internal: bool,
    #[serde(rename = "Metadata", borrow)]
    metadata: Option<&'a RawValue>,
}

impl Borrowed<'_> {
    fn is_from_user(&self) -> bool {
        let is_sql_metric = self.metadata.is_some_and(|json| json.get() == "\"sql\"");
        !self.internal && !is_sql_metric
    }

    fn to_owned(&self) -> LoggedAccumulator {
        LoggedAccumulator {
            id: self.id,
            name: self.name.map(as_text),
            update: self.update.map(as_text),
            value: self.value.map(as_text),
            from_user: self.is_from_user(),
        }
    }
}

/// A string's contents, or the JSON of any other value.
fn as_text(json: &RawValue) -> Raw {
    serde_json::from_str(json.get()).unwrap_or_else(|_| json.get().into())
}

/// Reads a list of accumulators, and keeps the user's own.
pub(super) fn from_user<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Vec<LoggedAccumulator>, D::Error> {
    let all: Vec<Borrowed> = or_default(deserializer)?;
    let from_user = all.iter().filter(|accumulator| accumulator.is_from_user());
    Ok(from_user.map(Borrowed::to_owned).collect())
}

/// All accumulators on a task's line. The model keeps only their numbers, so their names are read
/// when someone looks.
pub fn task_accumulators(line: RawLine) -> serde_json::Result<Vec<LoggedAccumulator>> {
    #[derive(Deserialize)]
    struct Task<'a> {
        #[serde(rename = "Task Info", borrow)]
        info: Info<'a>,
    }

    #[derive(Deserialize)]
    struct Info<'a> {
        #[serde(rename = "Accumulables", borrow)]
        accumulators: Option<Vec<Borrowed<'a>>>,
    }

    let json = String::from_utf8_lossy(line.json());
    let task: Task = serde_json::from_str(&json)?;
    let accumulators = task.info.accumulators.unwrap_or_default();
    Ok(accumulators.iter().map(Borrowed::to_owned).collect())
}
