//! `tiny-tasks`, `large-partitions` and `low-parallelism`: work cut in the wrong sizes.

use crate::analysis::quantiles;
use crate::diagnose::case::{Case, FLOOR};
use crate::diagnose::{Finding, Subject};
use crate::event::Metric;
use crate::model::{Measure, Stage, Status};
use crate::units::{self, MIB, plural};

/// The shortest task that Spark's tuning guide says it runs efficiently.
const TINY_MILLIS: i64 = 200;
const TINY_BYTES: i64 = 2 * MIB;
const FEWEST_TINY_TASKS: i64 = 100;
/// Tasks for each core, from which they are too many.
const WAVES: f64 = 8.0;
/// What the driver spends on a task, outside the task's own time.
const SCHEDULING_MILLIS: i64 = 1;
const LARGE_BYTES: i64 = 512 * MIB;
const SERIAL_FLOOR: i64 = units::MINUTE;
const TASKS_SAMPLED: usize = 1_000;

/// Quantiles of a measure over a stage's successful tasks, or over an even sample of them.
fn spread<const N: usize>(case: &Case, stage: &Stage, measure: Measure, at: [f64; N]) -> [i64; N] {
    let rows = case.app.task_rows(stage.key());
    let tasks = rows
        .iter()
        .step_by(rows.len() / TASKS_SAMPLED + 1)
        .map(|row| case.app.task(*row))
        .filter(|task| task.status() == Status::Succeeded);
    let values = quantiles(
        &mut tasks.map(|task| task.measure(measure)).collect::<Vec<_>>(),
        &at,
    );
    std::array::from_fn(|place| values[place])
}

pub fn tiny(case: &Case) -> Vec<Finding> {
    case.merged_over_floor(case.stages.iter().filter(|stage| stage.tasks.succeeded >= FEWEST_TINY_TASKS).filter_map(
        |stage| {
            let (tasks, slots) = (stage.tasks.succeeded, case.slots(stage).max(1.0));
            let each = stage.totals.shuffle_read().saturating_add(stage.totals[Metric::InputBytes]) / tasks;
            if each >= TINY_BYTES || (tasks as f64) < slots * WAVES {
                return None;
            }
            // What even the quickest tasks take is the price of having a task at all.
            let [fixed, median] = spread(case, stage, Measure::Duration, [0.05, 0.5]);
            (median < TINY_MILLIS).then(|| {
                Finding::of_stage(
                    "tiny-tasks",
                    case.app,
                    stage,
                    format!("{} of about {} each", plural(tasks, "task"), units::duration(median)),
                )
                .costing(
                    ((tasks as f64 - 2.0 * slots) * (fixed + SCHEDULING_MILLIS) as f64 / slots)
                        .min(case.wall(stage) * 0.9),
                )
                .because(format!(
                    "Each read {} on average, and even the quickest took {}, on {slots:.0} cores",
                    units::bytes(each),
                    units::duration(fixed)
                ))
                .advising(format!("Use fewer, larger tasks: coalesce, or change {}.", case.partition_setting(stage)))
            })
        },
    ))
}

pub fn large(case: &Case) -> Vec<Finding> {
    let kinds = [
        ("read", Measure::ShuffleRead),
        ("read", Measure::Metric(Metric::InputBytes)),
        ("wrote", Measure::Metric(Metric::OutputBytes)),
    ];
    let findings = case
        .stages
        .iter()
        .filter(|stage| case.wall(stage) >= FLOOR as f64)
        .filter_map(|stage| {
            let may_be_large = |(_, measure): &(&str, Measure)| {
                measure
                    .total(&stage.totals)
                    .is_some_and(|total| total / stage.tasks.succeeded >= LARGE_BYTES / 2)
            };
            let medians = kinds
                .into_iter()
                .filter(may_be_large)
                .map(|(verb, measure)| (spread(case, stage, measure, [0.499])[0], verb));
            let (bytes, verb) = medians.max().filter(|(bytes, _)| *bytes >= LARGE_BYTES)?;
            let [median] = spread(case, stage, Measure::Duration, [0.5]);
            let finding = Finding::of_stage(
                "large-partitions",
                case.app,
                stage,
                format!("the median task {verb} {}", units::bytes(bytes)),
            )
            // In the last wave, cores stand idle for half a task on average.
            .costing(median as f64 / 2.0)
            .because(format!(
                "{} took {} each; partitions of 100 to 200 MiB spill less and fail more cheaply",
                plural(stage.planned_tasks, "task"),
                units::duration(median)
            ))
            .advising(format!(
                "Use more, smaller partitions: repartition, or change {}.",
                case.partition_setting(stage)
            ));
            Some((case.wall(stage) as i64, finding))
        });
    // The floors are held against the time that such stages took: their risk is in all of it.
    let (walls, findings): (Vec<_>, Vec<_>) = findings.unzip();
    case.merged(findings)
        .filter(|_| case.is_worth_saying(walls.into_iter().fold(0, i64::saturating_add)))
        .into_iter()
        .collect()
}

/// Stages that are each too short to mention, but ran one after another on a single core.
fn serial_stages(case: &Case) -> Option<Finding> {
    let single = case.stages.iter().filter(|stage| {
        stage.planned_tasks == 1 && case.wall(stage) < FLOOR as f64 && !case.app.is_of_batch(stage)
    });
    let is_alone = |stage: &Stage| {
        let (start, end) = case.period(stage);
        case.slots(stage) >= 4.0 && case.idle_share(start, end) >= 0.7
    };
    let time = |stages: &[&&Stage]| stages.iter().map(|stage| case.wall(stage)).sum::<f64>() as i64;
    let mut stages: Vec<_> = single.collect();
    if time(&stages) < SERIAL_FLOOR {
        return None;
    }
    stages.retain(|stage| is_alone(stage));
    let (total, longest) = (
        time(&stages),
        stages.iter().max_by_key(|stage| case.wall(stage) as i64)?,
    );
    let slots = case.slots(longest);
    let summary = format!(
        "{} of one task each ran for {} on {slots:.0} cores",
        plural(stages.len(), "short stage"),
        units::duration(total)
    );
    let finding = Finding::new("low-parallelism", Subject::View("timeline"), summary)
        .costing(total as f64 * (1.0 - 1.0 / slots))
        .because(format!("The longest is stage {}: {}", longest.label(), crate::text::fit(case.app.text(longest.name), 100)))
        .advising("Look for a loop on the driver that runs a small job each turn: do its turns in one job, or from several threads.");
    (total >= SERIAL_FLOOR).then_some(Finding {
        count: stages.len(),
        ..finding
    })
}

pub fn too_few(case: &Case) -> Vec<Finding> {
    let mut findings = too_few_in_long_stages(case);
    findings.extend(case.merged_over_floor(serial_stages(case)));
    findings
}

fn too_few_in_long_stages(case: &Case) -> Vec<Finding> {
    case.merged_over_floor(
        case.stages.iter().filter(|stage| case.wall(stage) >= FLOOR as f64 && stage.attempt == 0).filter_map(|stage| {
            let (slots, tasks, (start, end)) = (case.slots(stage), stage.planned_tasks as f64, case.period(stage));
            if tasks * 2.0 > slots + 0.01 || case.idle_share(start, end) < 0.45 {
                return None;
            }
            // By the median task, since one slow task among them is a finding of its own.
            let working =
                (spread(case, stage, Measure::Metric(Metric::RunTime), [0.499])[0] as f64).min(case.wall(stage));
            let cost = working * case.idle_share(start, end).min(1.0 - tasks / slots);
            (cost >= FLOOR as f64).then(|| {
                Finding::of_stage(
                    "low-parallelism",
                    case.app,
                    stage,
                    format!(
                        "{} on {slots:.0} cores for {}",
                        plural(stage.planned_tasks, "task"),
                        units::duration(end - start)
                    ),
                )
                .costing(cost)
                .because(format!("{:.0}% of the cores were idle meanwhile", case.idle_share(start, end) * 100.0))
                .advising(format!(
                    "Look for coalesce(1), a window with no partition, or a file that cannot be split; else change {}.",
                    case.partition_setting(stage)
                ))
            })
        }),
    )
}
