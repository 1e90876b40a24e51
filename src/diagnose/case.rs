//! What the rules share: the run, figures that are worked out once, and the floors under which nothing is said.

use std::cell::OnceCell;

use super::errors::Errors;
use super::rules::outliers::Outliers;
use super::{Finding, Subject};
use crate::analysis::Busy;
use crate::event::Metric;
use crate::ingest::Snapshot;
use crate::model::{Application, Stage, Status};
use crate::units::{self, SECOND};

/// A performance finding has to be worth this long, and this share of the run.
pub const FLOOR: i64 = 3 * SECOND;
pub const FLOOR_SHARE: f64 = 0.05;
/// How many further occurrences are named in the evidence.
const OTHERS_NAMED: usize = 5;

pub struct Case<'a> {
    pub snapshot: &'a Snapshot,
    pub app: &'a Application,
    pub now: i64,
    pub errors: Errors<'a>,
    /// The stages whose speed says something: those that ran, did not fail, and are not meant to run for long.
    pub stages: Vec<&'a Stage>,
    busy: OnceCell<Busy>,
    held: OnceCell<Busy>,
    outliers: OnceCell<Outliers<'a>>,
}

impl<'a> Case<'a> {
    pub fn new(snapshot: &'a Snapshot, now: i64) -> Self {
        let app = &snapshot.app;
        let may_be_real_time = app
            .plans
            .iter()
            .flat_map(|plan| &plan.operators)
            .any(|operator| app.text(operator.name).contains("RealTime"));
        let is_real_time = |stage: &Stage| {
            may_be_real_time
                && stage
                    .jobs
                    .iter()
                    .filter_map(|job| app.job(*job))
                    .any(|job| app.mode_of(job).real_time)
        };
        let is_telling = |stage: &&Stage| {
            matches!(stage.status, Status::Succeeded | Status::Running)
                && stage.tasks.succeeded > 0
                && !is_real_time(stage)
        };
        let stages = app
            .stages
            .iter()
            .map(|stage| &**stage)
            .filter(is_telling)
            .collect();
        Self {
            snapshot,
            app,
            now,
            errors: Errors::of(app),
            stages,
            busy: OnceCell::new(),
            held: OnceCell::new(),
            outliers: OnceCell::new(),
        }
    }

    pub fn held(&self) -> &Busy {
        self.held.get_or_init(|| self.app.held_slots())
    }

    pub fn outliers(&self) -> &Outliers<'a> {
        self.outliers.get_or_init(|| Outliers::of(self))
    }

    /// The share of the held cores that had no task in the period.
    pub fn idle_share(&self, from: i64, to: i64) -> f64 {
        match self.held().area(from, to) {
            held if held > 0.0 => (1.0
                - self
                    .busy
                    .get_or_init(|| self.app.busy_slots())
                    .area(from, to)
                    / held)
                .max(0.0),
            // Old logs do not say how many cores there were.
            _ => 1.0,
        }
    }

    /// From its first task to its end: a stage may wait long for cores after it is submitted.
    pub fn period(&self, stage: &Stage) -> (i64, i64) {
        let end = stage.completed.unwrap_or(self.app.last_time());
        (
            stage
                .first_launch
                .or(stage.submitted)
                .unwrap_or(end)
                .min(end),
            end,
        )
    }

    pub fn wall(&self, stage: &Stage) -> f64 {
        let (start, end) = self.period(stage);
        (end - start) as f64
    }

    /// The cores that were held while the stage ran.
    pub fn slots(&self, stage: &Stage) -> f64 {
        self.held().means(self.period(stage), 1)[0]
    }

    /// The wall-clock time that `millis` of the stage's task time took: shared out over the cores that it could use.
    pub fn wall_of(&self, stage: &Stage, millis: f64) -> f64 {
        let all = stage.totals[Metric::RunTime].max(1) as f64;
        let width = (all / self.wall(stage).max(1.0))
            .max(self.slots(stage).min(stage.planned_tasks as f64))
            .max(1.0);
        (millis / width).min(self.wall(stage))
    }

    pub fn is_worth_saying(&self, millis: i64) -> bool {
        millis >= FLOOR && millis as f64 >= self.app.duration().unwrap_or(0) as f64 * FLOOR_SHARE
    }

    /// One finding for all of a rule's, if together they pass the floors.
    pub fn merged_over_floor(&self, findings: impl IntoIterator<Item = Finding>) -> Vec<Finding> {
        self.merged(findings)
            .into_iter()
            .filter(|finding| self.is_worth_saying(finding.cost))
            .collect()
    }

    /// The costliest, with the count and the cost of them all.
    pub fn merged(&self, findings: impl IntoIterator<Item = Finding>) -> Option<Finding> {
        let mut findings: Vec<_> = findings.into_iter().collect();
        findings.sort_by_key(|finding| (finding.severity, std::cmp::Reverse(finding.cost)));
        let place = |finding: &Finding| match (finding.subject, finding.stage) {
            (Subject::Operator(query, _) | Subject::Query(query), _) => {
                Some(format!("query {query}"))
            }
            (_, Some((stage, _))) => Some(format!("stage {stage}")),
            _ => None,
        };
        let mut others: Vec<_> = findings
            .iter()
            .skip(1)
            .take(OTHERS_NAMED)
            .filter_map(place)
            .collect();
        others.dedup();
        // Stages that ran side by side can add up to more than the run.
        let cost = findings
            .iter()
            .map(|finding| finding.cost)
            .fold(0, i64::saturating_add)
            .min(self.app.duration().unwrap_or(i64::MAX));
        let (count, worst) = (
            findings.iter().map(|finding| finding.count).sum(),
            findings.into_iter().next()?,
        );
        let more = if count > OTHERS_NAMED + 1 {
            " and others"
        } else {
            ""
        };
        let also = format!(
            "{} in all; also in {}{more}",
            units::plural(count, "time"),
            others.join(", ")
        );
        Some(Finding {
            cost,
            count,
            ..worst.because((!others.is_empty()).then_some(also))
        })
    }

    /// `key (now value)`, as it was for the stage.
    pub fn setting(&self, stage: Option<&Stage>, key: &str, default: &str) -> String {
        match self
            .app
            .setting_in(stage.and_then(|stage| self.app.execution_of(stage)), key)
        {
            Some(value) => format!("{key} (now {value})"),
            None if self.app.environment.spark.0.is_empty() => {
                format!("{key} (its value is not in the log)")
            }
            None => format!("{key} (now {default}, the default)"),
        }
    }

    /// `None` where it is not set.
    pub fn flag(&self, stage: Option<&Stage>, key: &str) -> Option<bool> {
        let value = self
            .app
            .setting_in(stage.and_then(|stage| self.app.execution_of(stage)), key);
        value.map(|value| value.eq_ignore_ascii_case("true"))
    }

    /// A sentence that says what a setting would do, with a space before it, unless the setting is on already.
    pub fn suggest(&self, key: &str, effect: &str) -> String {
        match self.flag(None, key) == Some(true) || self.is_local() {
            true => String::new(),
            false => format!(" {} {effect}.", self.setting(None, key, "false")),
        }
    }

    /// The setting that gives tasks their heap.
    pub fn memory_setting(&self) -> String {
        self.setting(
            None,
            if self.is_local() {
                "spark.driver.memory"
            } else {
                "spark.executor.memory"
            },
            "1g",
        )
    }

    pub fn is_local(&self) -> bool {
        self.app
            .setting("spark.master")
            .is_some_and(|master| master == "local" || master.starts_with("local["))
    }

    /// What to change for the stage to have more, smaller tasks, or fewer, larger ones.
    pub fn partition_setting(&self, stage: &Stage) -> String {
        match (
            self.app.execution_of(stage),
            stage.totals.shuffle_read() > 0,
        ) {
            (Some(_), true) => self.setting(Some(stage), "spark.sql.shuffle.partitions", "200"),
            (Some(_), false) if stage.totals[Metric::InputBytes] > 0 => {
                self.setting(Some(stage), "spark.sql.files.maxPartitionBytes", "128m")
            }
            _ => format!(
                "the partition count in the code (now {})",
                units::count(stage.planned_tasks)
            ),
        }
    }
}
