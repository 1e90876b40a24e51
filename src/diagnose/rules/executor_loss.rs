//! `executor-oom` and `executor-lost`. An executor's end, the fetch failures that follow and the stages that run
//! again are one finding.

use std::collections::BTreeSet;

use crate::analysis::{Busy, Ending};
use crate::diagnose::case::Case;
use crate::diagnose::errors::{Class, class_of_ending};
use crate::diagnose::{Finding, Severity, Subject};
use crate::event::FailureKind;
use crate::model::{Executor, Stage};
use crate::units::{self, Zone, plural};

struct Loss<'a> {
    place: u32,
    executor: &'a Executor,
    ending: Ending,
}

pub fn out_of_memory(case: &Case) -> Vec<Finding> {
    check(case, "executor-oom", Class::OutOfMemory)
        .into_iter()
        .collect()
}

pub fn lost(case: &Case) -> Vec<Finding> {
    check(case, "executor-lost", Class::ExecutorLost)
        .into_iter()
        .collect()
}

fn losses<'a>(case: &Case<'a>, class: Class) -> Vec<Loss<'a>> {
    let app = case.app;
    let blamed: BTreeSet<_> = case
        .errors
        .by(class)
        .tasks
        .iter()
        .filter_map(|task| app.failure(task.failure()?).blamed)
        .collect();
    let lost_outputs: BTreeSet<_> = app
        .stages
        .iter()
        .flat_map(|stage| &stage.lost_outputs)
        .collect();
    // Executors that go after the last job has ended are part of the shutdown, however they go.
    let work_ended = app
        .end
        .and(
            app.jobs
                .iter()
                .map(|job| job.completed.unwrap_or(i64::MAX))
                .max(),
        )
        .unwrap_or(i64::MAX);
    let loss = |(executor, place): (&'a Executor, u32)| {
        let ending = app
            .ending(executor)
            .filter(|ending| class_of_ending(*ending) == Some(class))?;
        let did_harm = blamed.contains(&executor.id) || lost_outputs.contains(&executor.id);
        (did_harm || (ending.is_abnormal() && executor.removed < Some(work_ended))).then_some(
            Loss {
                place,
                executor,
                ending,
            },
        )
    };
    let mut losses: Vec<_> = app.executors.iter().zip(0..).filter_map(loss).collect();
    losses.sort_by_key(|loss| (!loss.ending.is_abnormal(), loss.executor.removed));
    losses
}

fn check(case: &Case, rule: &'static str, class: Class) -> Option<Finding> {
    let (app, affected, losses) = (case.app, case.errors.by(class), losses(case, class));
    let failure = affected
        .jobs
        .last()
        .and_then(|job| job.failure)
        .or(affected.tasks.first().and_then(|task| task.failure()));
    let (subject, mut summary) = match losses.first() {
        Some(Loss {
            place,
            executor,
            ending,
        }) => {
            let others = if losses.len() > 1 {
                format!(", the first of {} lost", losses.len())
            } else {
                String::new()
            };
            (
                Subject::Executor(*place),
                format!(
                    "Executor {} {}{others}",
                    app.text(executor.id),
                    ending.words()
                ),
            )
        }
        None if class == Class::OutOfMemory => (
            Subject::Failure(failure?),
            format!("Tasks ran out of memory: {}", app.cause(failure)?),
        ),
        None => (
            Subject::Failure(failure?),
            format!("An executor was lost: {}", app.cause(failure)?),
        ),
    };

    // Work is redone in the later attempts of the jobs that had a fetch fail.
    let is_fetch = |task: &&crate::model::Task| {
        task.failure()
            .is_some_and(|failure| app.failure(failure).kind == FailureKind::FetchFailed)
    };
    let jobs: BTreeSet<i32> = affected
        .tasks
        .iter()
        .filter(is_fetch)
        .flat_map(|task| task.stage().jobs.iter().copied())
        .collect();
    let is_retry = |stage: &&Stage| {
        stage.attempt > 0 && stage.has_run() && stage.jobs.iter().any(|job| jobs.contains(job))
    };
    let retried: Vec<&Stage> = app
        .stages
        .iter()
        .map(|stage| &**stage)
        .filter(is_retry)
        .collect();
    let lost: rustc_hash::FxHashSet<_> = losses.iter().map(|loss| loss.executor.id).collect();
    let resubmitted = |stage: &Stage| {
        stage
            .lost_outputs
            .iter()
            .filter(|id| lost.contains(*id))
            .count()
    };
    let outputs: usize = app.stages.iter().map(|stage| resubmitted(stage)).sum();
    let ids: BTreeSet<_> = retried.iter().map(|stage| stage.id).collect();
    match Vec::from_iter(&ids)[..] {
        _ if !affected.jobs.is_empty() => {
            summary += &format!("; job {} failed", affected.jobs[affected.jobs.len() - 1].id)
        }
        [] if !affected.tasks.is_empty() || outputs > 0 => {
            summary += &format!(
                "; {} ran again",
                plural(affected.tasks.len() + outputs, "task")
            )
        }
        [] => {}
        [only] => summary += &format!("; stage {only} ran again"),
        [first, second] => summary += &format!("; stages {first} and {second} ran again"),
        _ => summary += &format!("; {} ran again", plural(ids.len(), "stage")),
    }

    // A reader's later attempt does work that was still to do; only that of the stages it reads from is done twice.
    let readers: BTreeSet<_> = affected
        .tasks
        .iter()
        .filter(is_fetch)
        .map(|task| task.stage().id)
        .collect();
    let redone = retried
        .iter()
        .filter(|stage| !readers.contains(&stage.id))
        .map(|stage| (stage.started().unwrap_or(0), case.period(stage).1, 1));
    let redone: i64 = Busy::of(redone)
        .periods()
        .map(|(start, end)| end - start)
        .sum();
    let wasted: f64 = affected
        .tasks
        .iter()
        .map(|task| case.wall_of(task.stage(), task.duration() as f64))
        .sum();
    let mean_task = |stage: &Stage| {
        stage.totals[crate::event::Metric::RunTime] as f64 / stage.tasks.succeeded.max(1) as f64
    };
    let recomputed: f64 = app
        .stages
        .iter()
        .filter(|stage| resubmitted(stage) > 0)
        .map(|stage| case.wall_of(stage, mean_task(stage) * resubmitted(stage) as f64))
        .sum();

    let is_harmless = affected.tasks.is_empty()
        && outputs == 0
        && losses.iter().all(|loss| {
            matches!(
                loss.ending,
                Ending::Preempted | Ending::Deleted | Ending::BadNode | Ending::Terminated
            )
        });
    let mut finding = Finding {
        count: losses.len().max(1),
        ..Finding::new(rule, subject, summary)
    }
    .costing(redone as f64 + wasted + recomputed);
    finding = finding.severity(if is_harmless {
        Severity::Info
    } else {
        Severity::Warning
    });
    for Loss { executor, .. } in losses.iter().take(3) {
        let reason = crate::text::fit(
            executor
                .removed_reason
                .map_or("", |reason| app.text(reason)),
            200,
        );
        finding = finding.because(format!(
            "Executor {} on {} was removed at {}: {reason}",
            app.text(executor.id),
            app.text(executor.host),
            Zone::UTC.labelled(executor.removed.unwrap_or(0))
        ));
    }
    let fetches = affected.tasks.iter().filter(is_fetch).count();
    let tasks = format!(
        "{} failed because of it, {} of them fetching shuffle output that was gone",
        plural(affected.tasks.len(), "task"),
        units::count(fetches as i64)
    );
    finding = finding
        .because((!affected.tasks.is_empty()).then_some(tasks))
        .because(
            app.shutdown_cleaner()
                .map(|cleaner| format!("Settings: {cleaner}")),
        );
    finding = finding.because((outputs > 0).then(|| {
        format!(
            "The output of {} had to be made again",
            plural(outputs, "finished task")
        )
    }));
    let thrown = affected.tasks.iter().find(|task| {
        task.failure()
            .is_some_and(|failure| app.failure(failure).kind == FailureKind::Exception)
    });
    let finding = match (thrown, affected.tasks.first()) {
        (Some(task), _) => finding.at_task(app, *task).because(format!(
            "Task {} threw {}",
            task.id(),
            app.cause(task.failure()).unwrap_or("")
        )),
        (_, Some(task)) => finding.in_stage(app, task.stage()),
        _ => finding,
    };
    Some(case.errors.failing(
        finding.advising(advice(case, losses.first().map(|loss| loss.ending), class)),
        &affected.jobs,
    ))
}

fn advice(case: &Case, ending: Option<Ending>, class: Class) -> String {
    let overhead = case.setting(None, "spark.executor.memoryOverhead", "10% of the heap");
    let keep_shuffle = case.suggest(
        "spark.shuffle.service.enabled",
        "would let shuffle output outlive its executor",
    );
    match ending {
        Some(Ending::OverMemoryLimit) => {
            format!(
                "Memory outside the heap (Python, buffers, native code) passed the limit: raise {overhead}."
            )
        }
        _ if class == Class::OutOfMemory => format!(
            "Raise {}, or give each task less: more partitions, and no huge row or group.",
            case.memory_setting()
        ),
        Some(Ending::Killed) => format!(
            "SIGKILL comes from outside Spark, often from the kernel or the container's memory limit: check the host, and {overhead}.{keep_shuffle}"
        ),
        Some(Ending::Heartbeat) => format!(
            "Look for long GC pauses or network trouble before raising {}.",
            case.setting(None, "spark.network.timeout", "120s")
        ),
        Some(
            Ending::Preempted
            | Ending::Decommissioned
            | Ending::Deleted
            | Ending::Released
            | Ending::Terminated,
        ) => {
            format!(
                "The cluster took the executor back; for work that must not be redone, use capacity that is not reclaimed.{keep_shuffle}{}",
                case.suggest(
                    "spark.storage.decommission.enabled",
                    "would move its blocks away first"
                )
            )
        }
        _ => format!("Read the executor's own log, and its host's.{keep_shuffle}"),
    }
}
