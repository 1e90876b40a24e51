//! `task-retries`: failures that their jobs got over, where that took real time.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::diagnose::case::Case;
use crate::diagnose::errors::Class;
use crate::diagnose::{Finding, Subject};
use crate::model::{Status, Task};
use crate::units::{self, plural};

/// The wall-clock time of failed attempts: spread over the cores, but no less than one partition's in a row.
pub fn cost(case: &Case, tasks: &[Task]) -> f64 {
    let mut stages = FxHashMap::<_, FxHashMap<i64, f64>>::default();
    tasks.iter().for_each(|task| {
        *stages
            .entry(task.stage().key())
            .or_default()
            .entry(task.index())
            .or_default() += task.duration() as f64
    });
    let of_stage = |(key, partitions): (_, FxHashMap<i64, f64>)| {
        let stage = case.app.stage(key)?;
        let longest = partitions.values().copied().fold(0.0, f64::max);
        let is_one_wave = stage.planned_tasks as f64 <= case.slots(stage) * 2.0;
        Some(
            case.wall_of(stage, partitions.values().sum())
                .max(if is_one_wave {
                    longest.min(case.wall(stage))
                } else {
                    0.0
                }),
        )
    };
    stages.into_iter().filter_map(of_stage).sum()
}

pub fn check(case: &Case) -> Vec<Finding> {
    let app = case.app;
    let on_bad_host: FxHashSet<_> = super::bad_host::failing_host(case)
        .into_iter()
        .flat_map(|(_, tasks)| tasks)
        .map(|task| task.row)
        .collect();
    let survived = |task: &Task| match &task.stage().jobs[..] {
        [] => task.stage().status != Status::Failed,
        jobs => jobs
            .iter()
            .all(|job| app.job(*job).is_none_or(|job| job.status != Status::Failed)),
    };
    let retried: Vec<_> = case
        .errors
        .by(Class::Other)
        .tasks
        .iter()
        .copied()
        .filter(|task| survived(task) && !on_bad_host.contains(&task.row))
        .collect();
    let groups = app.failure_groups(retried.iter().copied());
    let Some(commonest) = groups.first() else {
        return Vec::new();
    };
    let time = retried
        .iter()
        .map(|task| task.duration())
        .fold(0, i64::saturating_add);
    let summary = format!(
        "{} failed and ran again: {}",
        plural(retried.len(), "task"),
        app.cause(Some(commonest.failure)).unwrap_or("")
    );
    let finding = Finding::new("task-retries", Subject::View("failures"), summary)
        .at_task(app, app.task(commonest.rows[0]))
        .costing(cost(case, &retried))
        .because(format!(
            "The failed attempts ran for {}",
            units::duration(time)
        ))
        .because((groups.len() > 1).then(|| {
            format!(
                "{} of them had this cause, of {} in all",
                units::count(commonest.rows.len() as i64),
                plural(groups.len(), "cause")
            )
        }))
        .advising(format!(
            "Fix the cause before a task uses up {}.",
            case.setting(None, "spark.task.maxFailures", "4")
        ));
    let finding = Finding {
        count: retried.len(),
        ..finding
    };
    match app
        .executors
        .iter()
        .filter(|executor| executor.ever_excluded)
        .count()
    {
        0 => case.merged_over_floor([finding]),
        excluded => vec![finding.because(format!(
            "Spark excluded {} for failures",
            plural(excluded, "executor")
        ))],
    }
}
