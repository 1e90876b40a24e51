//! `result-size` and `accumulator-bloat`: too much sent back to the driver, as rows or as accumulators.

use crate::diagnose::case::Case;
use crate::diagnose::errors::Class;
use crate::diagnose::{Finding, Subject};
use crate::event::Metric;
use crate::model::{Stage, Status};
use crate::units::{self, MIB, plural};

const LIMIT: &str = "spark.driver.maxResultSize";
const NEAR_LIMIT: f64 = 0.8;
/// Large results from every task: each this large on average, and this much together.
const LARGE_EACH: i64 = 8 * MIB;
const LARGE_TOTAL: i64 = 256 * MIB;
/// A task that returns no rows sends back a few KiB.
const BLOATED_EACH: i64 = MIB / 4;
const BLOATED_TOTAL: i64 = 32 * MIB;
/// What the driver can take in, for estimates.
const BYTES_PER_MILLI: f64 = 100e3;

fn mean_result(stage: &Stage) -> i64 {
    stage.totals[Metric::ResultSize] / stage.tasks.succeeded.max(1)
}

/// How many state-store instance metrics the stage's plan has.
fn instance_metrics(case: &Case, stage: &Stage) -> usize {
    let plan = case
        .app
        .execution_of(stage)
        .and_then(|execution| case.app.plan(execution));
    plan.map_or(0, |plan| {
        plan.metrics()
            .filter(|metric| {
                case.app
                    .text(metric.name)
                    .starts_with("SnapshotLastUploaded")
            })
            .count()
    })
}

/// Its tasks return no rows, so whatever they send back is accumulators.
fn returns_no_rows(case: &Case, stage: &Stage) -> bool {
    let writes =
        stage.totals[Metric::ShuffleWriteBytes] > 0 || stage.totals[Metric::OutputBytes] > 0;
    let has_state = || {
        case.app
            .operator_names(stage)
            .iter()
            .any(|name| name.contains("State") || name.starts_with("Streaming"))
    };
    writes || instance_metrics(case, stage) > 0 || (case.app.is_of_batch(stage) && has_state())
}

fn bloat(case: &Case, stage: &Stage) -> Finding {
    let (each, metrics) = (
        units::bytes(mean_result(stage)),
        instance_metrics(case, stage),
    );
    let advice = match metrics {
        0 => "Look for a collection accumulator, or metrics kept for each partition, file or block, and drop or cap them.".into(),
        _ => format!("This Spark registers a metric for every state-store instance: use fewer partitions than {}, or a release that reports only the lagging ones.", case.setting(Some(stage), "spark.sql.shuffle.partitions", "200")),
    };
    Finding::of_stage(
        "accumulator-bloat",
        case.app,
        stage,
        format!(
            "each of {} sent {each} of accumulators to the driver",
            plural(stage.planned_tasks, "task")
        ),
    )
    .because(format!(
        "Its tasks return no rows, yet their results came to {}",
        units::bytes(stage.totals[Metric::ResultSize])
    ))
    .because((metrics > 0).then(|| {
        format!(
            "Its plan has {}",
            plural(metrics, "state-store instance metric")
        )
    }))
    .advising(advice)
}

pub fn check(case: &Case) -> Vec<Finding> {
    let (app, failed) = (case.app, &case.errors.by(Class::ResultSize).jobs);
    let advice = format!(
        "Write the result out, or aggregate or limit it, instead of collecting it. Raise {} only if the driver's heap has room.",
        case.setting(None, LIMIT, "1g")
    );
    let is_bloated =
        |stage: &Stage| mean_result(stage) >= BLOATED_EACH && returns_no_rows(case, stage);
    if let Some(job) = failed.last() {
        let cause = app.cause(job.failure).unwrap_or("");
        let mut stages = app.stages_of(job);
        let finding = match stages.rfind(|stage| stage.status == Status::Failed) {
            Some(stage) if is_bloated(stage) => bloat(case, stage).because(cause.to_owned()),
            stage => {
                let whole = stage
                    .filter(|stage| stage.tasks.succeeded > 0)
                    .map(|stage| {
                        format!(
                            "At {} a task, all {} would return about {}",
                            units::bytes(mean_result(stage)),
                            units::count(stage.planned_tasks),
                            units::bytes(mean_result(stage).saturating_mul(stage.planned_tasks))
                        )
                    });
                let summary = format!("Job {} collected more than {LIMIT} allows", job.id);
                Finding::new("result-size", Subject::Job(job.id), summary)
                    .because(cause.to_owned())
                    .because(whole)
                    .advising(advice)
            }
        };
        return vec![Finding {
            count: failed.len(),
            ..case.errors.failing(finding, failed)
        }];
    }
    let limit = units::spark_size(app.setting(LIMIT).unwrap_or("1g"), 1).filter(|limit| *limit > 0);
    let (mut bloated, mut large) = (Vec::new(), Vec::new());
    for stage in &case.stages {
        let total = stage.totals[Metric::ResultSize];
        let cost = (total as f64 / BYTES_PER_MILLI).min(case.wall(stage));
        let near = limit.filter(|limit| {
            total as f64 >= *limit as f64 * NEAR_LIMIT
                && stage.totals[Metric::ShuffleWriteBytes] == 0
        });
        if (total >= BLOATED_TOTAL || near.is_some()) && is_bloated(stage) {
            bloated.push(bloat(case, stage).costing(cost));
        } else if near.is_some() || (total >= LARGE_TOTAL && mean_result(stage) >= LARGE_EACH) {
            let share = limit.map_or(String::new(), |limit| {
                format!(", {} of {LIMIT}", units::percent(total, limit))
            });
            let finding = Finding::of_stage(
                "result-size",
                app,
                stage,
                format!(
                    "its tasks returned {} to the driver{share}",
                    units::bytes(total)
                ),
            );
            large.push(
                finding
                    .costing(cost)
                    .because(format!(
                        "{} of {} each",
                        plural(stage.tasks.succeeded, "result"),
                        units::bytes(mean_result(stage))
                    ))
                    .advising(&*advice),
            );
        }
    }
    case.merged(bloated)
        .into_iter()
        .chain(case.merged(large))
        .collect()
}
