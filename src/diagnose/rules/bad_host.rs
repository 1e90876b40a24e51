//! `bad-host`: slowness or failures that follow one host.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::quantiles;
use crate::diagnose::case::Case;
use crate::diagnose::errors::Class;
use crate::diagnose::{Finding, Subject};
use crate::event::Metric;
use crate::model::{Measure, Status, Sym, Task};
use crate::units::{self, plural};

const RULE: &str = "bad-host";
const SLOWER: f64 = 2.0;
const FEWEST_SLOW_TASKS: usize = 4;
const FEWEST_FAILURES: usize = 3;
const SHARE_OF_FAILURES: f64 = 0.8;
/// Of a larger stage, this many evenly spread tasks stand for all.
const TASKS_SAMPLED: usize = 4_000;

pub struct SlowHost {
    pub host: Sym,
    /// The median of its tasks' times over their stages' medians elsewhere.
    factor: f64,
    tasks: usize,
    cost: f64,
}

fn has_several_hosts(case: &Case) -> bool {
    case.app
        .executors
        .iter()
        .filter(|executor| executor.cores > 0)
        .map(|executor| executor.host)
        .collect::<FxHashSet<_>>()
        .len()
        > 1
}

pub fn slow_hosts(case: &Case) -> Vec<SlowHost> {
    let mut hosts = FxHashMap::<Sym, (Vec<i64>, f64)>::default();
    let long = case.stages.iter().filter(|stage| {
        stage.tasks.succeeded >= 4 && stage.totals[Metric::RunTime] / stage.tasks.succeeded >= 100
    });
    for stage in long.filter(|_| has_several_hosts(case)).take(TASKS_SAMPLED) {
        let (rows, data) = (case.app.task_rows(stage.key()), |task: &Task| {
            task.measure(Measure::ShuffleRead)
                .saturating_add(task.metric(Metric::InputBytes))
        });
        let (step, usual_data) = (
            rows.len() / TASKS_SAMPLED + 1,
            stage
                .totals
                .shuffle_read()
                .saturating_add(stage.totals[Metric::InputBytes])
                / stage.tasks.succeeded,
        );
        let is_ordinary = |task: &Task| {
            task.status() == Status::Succeeded
                && (usual_data / 2..=usual_data.saturating_mul(3) / 2).contains(&data(task))
        };
        let mut times = FxHashMap::<Sym, Vec<i64>>::default();
        for task in rows
            .iter()
            .step_by(step)
            .map(|row| case.app.task(*row))
            .filter(is_ordinary)
        {
            times
                .entry(task.host())
                .or_default()
                .push(task.metric(Metric::RunTime).clamp(0, 1 << 40));
        }
        let mut medians: Vec<_> = times
            .values_mut()
            .map(|times| quantiles(times, &[0.499])[0])
            .collect();
        let usual = quantiles(&mut medians, &[0.499])[0].max(1);
        for (host, times) in times.into_iter().filter(|_| medians.len() > 1) {
            let (ratios, cost) = hosts.entry(host).or_default();
            ratios.extend(times.iter().map(|time| time * 100 / usual));
            let longest = times.iter().max().map_or(0, |longest| longest - usual) as f64;
            *cost += case
                .wall_of(
                    stage,
                    (times.iter().map(|time| time - usual).sum::<i64>() * step as i64) as f64,
                )
                .max(longest.min(case.wall(stage)));
        }
    }
    let judge = |(host, (mut ratios, cost)): (Sym, (Vec<i64>, f64))| {
        let factor = quantiles(&mut ratios, &[0.499])[0] as f64 / 100.0;
        (factor >= SLOWER && ratios.len() >= FEWEST_SLOW_TASKS).then_some(SlowHost {
            host,
            factor,
            tasks: ratios.len(),
            cost,
        })
    };
    // A host that joined late is slow only while its JVM is cold, which its few short tasks do not make worth saying.
    let mut slow: Vec<_> = hosts
        .into_iter()
        .filter_map(judge)
        .filter(|slow| case.is_worth_saying(slow.cost as i64))
        .collect();
    slow.sort_by_key(|slow| slow.host);
    slow
}

fn finding(case: &Case, host: Sym, summary: String) -> Finding {
    let place = case
        .app
        .executors
        .iter()
        .position(|executor| executor.host == host && executor.cores > 0);
    let advice = format!(
        "Check that machine's disks, network and other load, or take it out.{}",
        match case.flag(None, "spark.blacklist.enabled") {
            Some(true) => String::new(),
            _ => case.suggest("spark.excludeOnFailure.enabled", "would let Spark avoid it"),
        }
    );
    Finding::new(
        RULE,
        place.map_or(Subject::View("executors"), |place| {
            Subject::Executor(place as u32)
        }),
        summary,
    )
    .advising(advice)
}

pub fn slow(case: &Case) -> Vec<Finding> {
    case.merged_over_floor(slow_hosts(case).into_iter().map(
        |SlowHost {
             host,
             factor,
             tasks,
             cost,
         }| {
            finding(
                case,
                host,
                format!(
                    "Tasks on {} ran {factor:.1} times as long as on other hosts",
                    case.app.text(host)
                ),
            )
            .costing(cost)
            .because(format!(
                "That is the median over {} with ordinary amounts of data",
                plural(tasks, "task")
            ))
        },
    ))
}

/// The host that nearly all unexplained failures were on, though several partitions failed and most tasks ran elsewhere.
pub fn failing_host<'a>(case: &Case<'a>) -> Option<(Sym, Vec<Task<'a>>)> {
    let failed = &case.errors.by(Class::Other).tasks;
    // A failed fetch is the fault of the host that was asked.
    let host_of = |task: &Task| {
        task.failure()
            .and_then(|id| case.app.executor(case.app.failure(id).blamed?))
            .map_or(task.host(), |executor| executor.host)
    };
    let mut hosts = FxHashMap::<Sym, Vec<Task>>::default();
    failed
        .iter()
        .for_each(|task| hosts.entry(host_of(task)).or_default().push(*task));
    let (host, tasks) = hosts.into_iter().find(|(_, tasks)| {
        tasks.len() >= FEWEST_FAILURES
            && tasks.len() as f64 >= failed.len() as f64 * SHARE_OF_FAILURES
    })?;
    let partitions: FxHashSet<_> = tasks
        .iter()
        .map(|task| (task.stage().id, task.index()))
        .collect();
    let succeeded = |on_host: bool| {
        case.app
            .executors
            .iter()
            .filter(|executor| (executor.host == host) == on_host)
            .map(|executor| executor.tasks.succeeded)
            .sum::<i64>()
    };
    (partitions.len() > 1 && succeeded(false) > 0 && succeeded(false) >= succeeded(true))
        .then_some((host, tasks))
}

pub fn failing(case: &Case) -> Vec<Finding> {
    let finding = |(host, tasks): (Sym, Vec<Task>)| {
        let (app, all) = (case.app, case.errors.by(Class::Other).tasks.len());
        finding(
            case,
            host,
            format!(
                "{} of {} were on {}: {}",
                units::count(tasks.len() as i64),
                plural(all, "task failure"),
                app.text(host),
                app.cause(tasks[0].failure()).unwrap_or("")
            ),
        )
        .at_task(app, tasks[0])
        .costing(super::task_retries::cost(case, &tasks))
        .because("Several partitions failed there, while other hosts ran most of the tasks that succeeded".to_owned())
    };
    failing_host(case).map(finding).into_iter().collect()
}
