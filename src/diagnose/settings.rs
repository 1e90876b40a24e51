//! Names Spark's settings in advice, each with the value that it had in the run.

use crate::event::Metric;
use crate::model::{Application, Execution, Stage};
use crate::units;

/// The application's settings, or those of one query's session over them.
#[derive(Clone, Copy)]
pub struct Settings<'a> {
    app: &'a Application,
    query: Option<&'a Execution>,
}

impl<'a> Settings<'a> {
    pub fn of(app: &'a Application) -> Self {
        Self { app, query: None }
    }

    /// As they were for the stage.
    pub fn in_stage(self, stage: &Stage) -> Self {
        Self {
            app: self.app,
            query: self.app.execution_of(stage),
        }
    }

    /// `key (now value)`. `default` is what Spark takes where the key is not set.
    pub fn mention(self, key: &str, default: &str) -> String {
        match self.app.setting_in(self.query, key) {
            Some(value) => format!("{key} (now {value})"),
            None if self.app.environment.spark.0.is_empty() => {
                format!("{key} (its value is not in the log)")
            }
            None => format!("{key} (now {default}, the default)"),
        }
    }

    /// `None` where it is not set.
    pub fn flag(self, key: &str) -> Option<bool> {
        let value = self.app.setting_in(self.query, key)?;
        Some(value.eq_ignore_ascii_case("true"))
    }

    /// A sentence to append, with a space before it, on what turning on a cluster's feature would
    /// do. It is empty if the feature is on already, and in local mode.
    pub fn suggest(self, key: &str, effect: &str) -> String {
        if self.flag(key) == Some(true) || self.is_local_mode() {
            return String::new();
        }
        format!(" {} {effect}.", self.mention(key, "false"))
    }

    pub fn is_local_mode(self) -> bool {
        let master = self.app.setting("spark.master").unwrap_or("");
        master == "local" || master.starts_with("local[")
    }

    /// Mentions the setting that gives tasks their heap.
    pub fn mention_heap(self) -> String {
        if self.is_local_mode() {
            self.mention("spark.driver.memory", "1g")
        } else {
            self.mention("spark.executor.memory", "1g")
        }
    }

    pub fn mention_broadcast_threshold(self) -> String {
        self.mention("spark.sql.autoBroadcastJoinThreshold", "10m")
    }

    /// Mentions what decides how many tasks the stage has.
    pub fn mention_partitions(self, stage: &Stage) -> String {
        let settings = self.in_stage(stage);
        let is_sql = settings.query.is_some();
        if is_sql && stage.totals.shuffle_read() > 0 {
            settings.mention("spark.sql.shuffle.partitions", "200")
        } else if is_sql && stage.totals[Metric::InputBytes] > 0 {
            settings.mention("spark.sql.files.maxPartitionBytes", "128m")
        } else {
            let tasks = units::count(stage.planned_tasks);
            format!("the partition count in the code (now {tasks})")
        }
    }
}
