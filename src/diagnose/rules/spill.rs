//! `spill`. Spark does not log how long spilling takes, so that is estimated from the bytes.

use crate::diagnose::Finding;
use crate::diagnose::case::Case;
use crate::event::Metric;
use crate::units::{self, plural};

/// Writing, compressing and reading back, for one core.
const BYTES_PER_MILLI: f64 = 50e3;
/// However much is spilled, the tasks also had their own work to do.
const MOST_OF_TASK_TIME: f64 = 0.5;

pub fn check(case: &Case) -> Vec<Finding> {
    case.merged_over_floor(
        case.stages
            .iter()
            .filter(|stage| stage.totals[Metric::DiskSpilled] > 0)
            .filter_map(|stage| {
                let (disk, memory) = (
                    stage.totals[Metric::DiskSpilled],
                    stage.totals[Metric::MemorySpilled],
                );
                // A skewed task's spill is part of the skew.
                if case
                    .outliers()
                    .is_skewed(stage)
                    .is_some_and(|task| task.metric(Metric::DiskSpilled) > disk / 2)
                {
                    return None;
                }
                let spilling = case
                    .app
                    .tasks_of(stage.key())
                    .filter(|task| task.metric(Metric::DiskSpilled) > 0);
                let (tasks, time) = spilling.fold((0, 0.0), |(tasks, time), task| {
                    (tasks + 1, time + task.metric(Metric::RunTime) as f64)
                });
                // Data that compresses well still has to be serialised.
                let millis =
                    (disk.max(memory / 4) as f64 / BYTES_PER_MILLI).min(time * MOST_OF_TASK_TIME);
                let names = case.app.operator_names(stage);
                let operator = names
                    .iter()
                    .find(|name| {
                        ["Sort", "Aggregate", "Window"]
                            .iter()
                            .any(|kind| name.contains(kind))
                    })
                    .map_or(String::new(), |name| format!(" ({name})"));
                let finding = Finding::of_stage(
                    "spill",
                    case.app,
                    stage,
                    format!("spilled {} to disk{operator}", units::bytes(disk)),
                )
                .costing(case.wall_of(stage, millis))
                .because(format!(
                    "{} of {} spilled, {} as it was in memory",
                    units::count(tasks),
                    plural(stage.planned_tasks, "task"),
                    units::bytes(memory)
                ));
                Some(finding.advising(format!(
                    "Give each task less data through {}, or more memory through {}.",
                    case.partition_setting(stage),
                    case.memory_setting()
                )))
            }),
    )
}
