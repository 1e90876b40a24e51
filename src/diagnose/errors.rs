//! Sorts every error by its known cause, so that each is explained by exactly one rule.

use rustc_hash::FxHashMap;

use super::{Finding, Severity, Subject};
use crate::analysis::Ending;
use crate::event::FailureKind;
use crate::model::{Application, Failure, FailureId, Job, Status, Task};
use crate::units::{self, plural};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Class {
    OutOfMemory,
    ExecutorLost,
    Corruption,
    ResultSize,
    Broadcast,
    Cancelled,
    Other,
}

#[derive(Default)]
pub struct Affected<'a> {
    pub jobs: Vec<&'a Job>,
    /// Failed ones only, in the order in which they ended.
    pub tasks: Vec<Task<'a>>,
}

pub struct Errors<'a> {
    app: &'a Application,
    classes: Vec<Class>,
    affected: FxHashMap<Class, Affected<'a>>,
    nothing: Affected<'a>,
    decisive_job: Option<i32>,
}

/// The class of the errors that an executor's end causes, or `None` where it explains none.
pub fn class_of_ending(ending: Ending) -> Option<Class> {
    match ending {
        Ending::OutOfHeap | Ending::OverMemoryLimit => Some(Class::OutOfMemory),
        Ending::Exited(0) => None,
        _ => Some(Class::ExecutorLost),
    }
}

const CORRUPTION: [&str; 8] = [
    "STREAMING_SHUFFLE_",
    "Stream is corrupted",
    "FAILED_TO_UNCOMPRESS",
    "orruption detected",
    "is corrupted",
    "PARSING_ERROR",
    "Unknown frame descriptor",
    "CORRUPT_SHUFFLE",
];

/// The driver may take this long to find that an executor has died. One that it removes itself it knows of at once.
const NOTICING_DEATH: i64 = 15 * units::MINUTE;
const NOTICING_REMOVAL: i64 = 5 * units::SECOND;

#[derive(Clone, Copy)]
struct Loss {
    class: Class,
    /// The earliest time at which it can have caused an error.
    since: i64,
}

#[derive(Default)]
struct Losses<'a> {
    by_id: FxHashMap<&'a str, Loss>,
    /// The first that was abnormal, and the first of all.
    firsts: [Option<Loss>; 2],
}

impl<'a> Losses<'a> {
    fn of(app: &'a Application) -> Self {
        let mut losses = Self::default();
        for (executor, ending) in app
            .executors
            .iter()
            .filter_map(|executor| Some((executor, app.ending(executor)?)))
        {
            let Some((class, removed)) = class_of_ending(ending).zip(executor.removed) else {
                continue;
            };
            let is_release = matches!(ending, Ending::Released | Ending::Decommissioned);
            let loss = Loss {
                class,
                since: removed.saturating_sub(if is_release {
                    NOTICING_REMOVAL
                } else {
                    NOTICING_DEATH
                }),
            };
            losses.by_id.insert(app.text(executor.id), loss);
            for first in &mut losses.firsts[usize::from(!ending.is_abnormal())..] {
                *first = Some(
                    first
                        .filter(|first| first.since <= loss.since)
                        .unwrap_or(loss),
                );
            }
        }
        losses
    }
}

/// `seen` is the last time that the error ended a task or a job.
fn classify(app: &Application, failure: &Failure, seen: Option<i64>, losses: &Losses) -> Class {
    let text = app.text(failure.text);
    let says = |fragments: &[&str]| fragments.iter().any(|fragment| text.contains(fragment));
    let in_shuffle = failure.kind == FailureKind::FetchFailed
        || says(&[
            "FetchFailed",
            "STREAMING_SHUFFLE_",
            "ShuffleBlockFetcher",
            "BlockStoreShuffleReader",
        ]);
    let named = || {
        losses.by_id.get(
            text.split_once("ExecutorLostFailure (executor ")?
                .1
                .split(' ')
                .next()?,
        )
    };
    let is_in_time = |loss: &&Loss| seen.is_none_or(|seen| loss.since <= seen);
    let blamed = failure
        .blamed
        .and_then(|id| losses.by_id.get(app.text(id)))
        .filter(is_in_time);
    let blamed = blamed.or_else(named).map(|loss| loss.class);
    if says(&["maxResultSize"]) {
        Class::ResultSize
    } else if says(&[
        "Cannot broadcast the table",
        "to build and broadcast the table",
        "Could not execute broadcast in",
    ]) {
        Class::Broadcast
    } else if in_shuffle && says(&CORRUPTION) {
        Class::Corruption
    } else if let Some(class) = blamed {
        class
    } else if says(&["OutOfMemoryError", "UNABLE_TO_ACQUIRE_MEMORY"]) {
        Class::OutOfMemory
    } else if let Some((_, reason)) = text.split_once("ExecutorLostFailure (") {
        class_of_ending(Ending::of(reason)).unwrap_or(Class::ExecutorLost)
    } else if in_shuffle && failure.blamed.is_none() && says(&["FetchFailed"]) {
        // It names no executor: the output is simply gone, with whichever was lost.
        losses
            .firsts
            .iter()
            .flatten()
            .find(is_in_time)
            .map_or(Class::Other, |loss| loss.class)
    } else {
        Class::Other
    }
}

impl<'a> Errors<'a> {
    pub fn of(app: &'a Application) -> Self {
        let troubled = app.stages.iter().filter(|stage| stage.tasks.failed > 0);
        let failed_tasks = troubled
            .flat_map(|stage| app.tasks_of(stage.key()))
            .filter_map(|task| Some((task, task.failure()?)));
        let (losses, mut seen) = (Losses::of(app), vec![None; app.failures.len()]);
        let job_ends = app
            .jobs
            .iter()
            .filter_map(|job| job.completed.zip(job.failure));
        for (time, failure) in failed_tasks
            .clone()
            .map(|(task, failure)| (task.ended(), failure))
            .chain(job_ends)
        {
            seen[failure.0 as usize] = seen[failure.0 as usize].max(Some(time));
        }
        let classes: Vec<_> = app
            .failures
            .iter()
            .zip(seen)
            .map(|(failure, seen)| classify(app, failure, seen, &losses))
            .collect();
        let mut affected = FxHashMap::<Class, Affected>::default();
        for (job, failure) in app
            .jobs
            .iter()
            .filter_map(|job| Some((&**job, job.failure?)))
        {
            affected
                .entry(if app.is_cancelled(job) {
                    Class::Cancelled
                } else {
                    classes[failure.0 as usize]
                })
                .or_default()
                .jobs
                .push(job);
        }
        for (task, failure) in failed_tasks {
            if !app.failure(failure).is_kill() {
                affected
                    .entry(classes[failure.0 as usize])
                    .or_default()
                    .tasks
                    .push(task);
            }
        }
        affected
            .values_mut()
            .for_each(|affected| affected.tasks.sort_by_key(|task| task.row));
        let decisive_job = app
            .jobs
            .iter()
            .filter(|job| job.status == Status::Failed && !app.is_cancelled(job))
            .max_by_key(|job| job.line)
            .map(|job| job.id);
        Self {
            app,
            classes,
            affected,
            nothing: Affected::default(),
            decisive_job,
        }
    }

    pub fn class(&self, failure: FailureId) -> Class {
        self.classes[failure.0 as usize]
    }

    pub fn by(&self, class: Class) -> &Affected<'a> {
        self.affected.get(&class).unwrap_or(&self.nothing)
    }

    /// Makes a finding that of the given failed jobs, if there are any: critical, and costing the time that they ran.
    pub fn failing(&self, finding: Finding, jobs: &[&Job]) -> Finding {
        let Some(last) = jobs.iter().max_by_key(|job| job.line) else {
            return finding;
        };
        let app = self.app;
        let ran = crate::analysis::Busy::of(
            jobs.iter()
                .filter_map(|job| Some((job.submitted?, job.completed?, 1))),
        );
        let cost = ran.periods().map(|(start, end)| end - start).sum::<i64>();
        let which = if jobs.len() == 1 {
            format!("Job {}", last.id)
        } else {
            format!(
                "{}, the last of them job {},",
                plural(jobs.len(), "job"),
                last.id
            )
        };
        let said = format!(
            "{which} failed{}: {}",
            last.completed
                .and(app.elapsed(last.submitted, last.completed))
                .map_or(String::new(), |ran| format!(
                    " after {}",
                    units::duration(ran)
                )),
            crate::text::fit(app.text(last.title()), 100)
        );
        let mut stages = app.stages_of(last);
        let finding = match stages
            .rfind(|stage| stage.status == Status::Failed)
            .filter(|_| finding.stage.is_none())
        {
            Some(stage) => finding.in_stage(app, stage),
            None => finding,
        };
        let subject = if matches!(finding.subject, Subject::View(_)) {
            Subject::Job(last.id)
        } else {
            finding.subject
        };
        let (is_decisive, cost) = (
            jobs.iter().any(|job| Some(job.id) == self.decisive_job),
            cost.max(finding.cost),
        );
        Finding {
            job: Some(last.id),
            sql: last.sql_id,
            subject,
            is_decisive,
            cost,
            ..finding
        }
        .severity(Severity::Critical)
        .because(said)
    }
}
