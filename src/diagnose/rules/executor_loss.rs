//! `executor-oom` and `executor-lost`. An executor's end, the fetch failures that follow and the
//! stages that run again are one finding.

use std::collections::BTreeSet;

use crate::analysis::executors::{self, Ending, ShutdownCleaner};
use crate::analysis::{Occupancy, failures};
use crate::diagnose::context::RuleContext;
use crate::diagnose::errors::{Affected, Class};
use crate::diagnose::finding::{Finding, Severity, Subject};
use crate::diagnose::prose::{Prose, count, plural, prose, time};
use crate::diagnose::rule::Rule;
use crate::event::{FailureKind, Metric};
use crate::model::{Application, Executor, ExecutorIndex, Stage, Sym, Task};
use crate::text;

/// How many of the lost executors the evidence names.
const LOSSES_NAMED: usize = 3;

struct Loss<'a> {
    /// In [`Application::executors`].
    index: ExecutorIndex,
    executor: &'a Executor,
    ending: Ending,
}

/// A stage whose finished tasks had to run again, because their output went with an executor.
struct LostOutput<'a> {
    stage: &'a Stage,
    tasks: usize,
}

/// The losses of one class, and all that followed from them.
struct Incident<'a> {
    class: Class,
    /// The abnormal ones first, and then in the order of their removal.
    losses: Vec<Loss<'a>>,
    failed: &'a Affected<'a>,
    failed_fetches: Vec<Task<'a>>,
    retried_stages: Vec<&'a Stage>,
    lost_outputs: Vec<LostOutput<'a>>,
}

impl Incident<'_> {
    fn resubmitted_tasks(&self) -> usize {
        self.lost_outputs.iter().map(|lost| lost.tasks).sum()
    }

    /// Whether the cluster only took back executors that held nothing of value.
    fn is_harmless(&self) -> bool {
        let was_taken_back = |loss: &Loss| {
            matches!(
                loss.ending,
                Ending::Preempted | Ending::Deleted | Ending::BadNode | Ending::Terminated
            )
        };
        self.failed.tasks.is_empty()
            && self.lost_outputs.is_empty()
            && self.losses.iter().all(was_taken_back)
    }
}

pub fn check_out_of_memory(context: &RuleContext) -> Vec<Finding> {
    let incident = find(context, Class::OutOfMemory);
    Vec::from_iter(describe(context, Rule::ExecutorOom, &incident))
}

pub fn check_lost(context: &RuleContext) -> Vec<Finding> {
    let incident = find(context, Class::ExecutorLost);
    Vec::from_iter(describe(context, Rule::ExecutorLost, &incident))
}

fn find<'a>(context: &'a RuleContext, class: Class) -> Incident<'a> {
    let app = context.app;
    let failed = context.errors.affected_by(class);
    let losses = find_losses(app, class, &failed.tasks);
    let failed_fetches: Vec<_> = of_kind(app, &failed.tasks, FailureKind::FetchFailed).collect();
    Incident {
        class,
        retried_stages: find_retried_stages(app, &failed_fetches),
        lost_outputs: find_lost_outputs(app, &losses),
        losses,
        failed,
        failed_fetches,
    }
}

fn of_kind<'a>(
    app: &Application,
    tasks: &[Task<'a>],
    kind: FailureKind,
) -> impl Iterator<Item = Task<'a>> {
    tasks.iter().copied().filter(move |task| {
        let failure = task.failure();
        failure.is_some_and(|failure| app.failure(failure).kind == kind)
    })
}

/// The executors of this class of ending that did harm, or ended abnormally while work went on.
fn find_losses<'a>(app: &'a Application, class: Class, failed: &[Task]) -> Vec<Loss<'a>> {
    let mut did_harm: BTreeSet<Sym> = failed
        .iter()
        .filter_map(|task| app.failure(task.failure()?).blamed)
        .collect();
    did_harm.extend(app.stages.iter().flat_map(|stage| &stage.lost_outputs));
    let shutdown = shutdown_start(app).unwrap_or(i64::MAX);

    let mut losses = Vec::new();
    for (index, executor) in app.indexed_executors() {
        let Some(ending) = Ending::of(app, executor) else {
            continue;
        };
        let died_at_work = ending.is_abnormal() && executor.removed < Some(shutdown);
        let matters = died_at_work || did_harm.contains(&executor.id);
        if matters && Class::of_ending(ending) == Some(class) {
            losses.push(Loss {
                index,
                executor,
                ending,
            });
        }
    }
    losses.sort_by_key(|loss| (!loss.ending.is_abnormal(), loss.executor.removed));
    losses
}

/// When the last job of a finished application ended. Executors that go after that are part of the
/// shutdown, however they go.
fn shutdown_start(app: &Application) -> Option<i64> {
    app.end?;
    let ends = app.jobs.iter().map(|job| job.completed.unwrap_or(i64::MAX));
    ends.max()
}

/// The later attempts of stages in the jobs that had a fetch fail.
fn find_retried_stages<'a>(app: &'a Application, failed_fetches: &[Task]) -> Vec<&'a Stage> {
    let jobs: BTreeSet<i32> = failed_fetches
        .iter()
        .flat_map(|task| task.stage().jobs.iter().copied())
        .collect();
    app.stages
        .iter()
        .map(|stage| &**stage)
        .filter(|stage| stage.attempt > 0 && stage.has_run())
        .filter(|stage| stage.jobs.iter().any(|job| jobs.contains(job)))
        .collect()
}

fn find_lost_outputs<'a>(app: &'a Application, losses: &[Loss]) -> Vec<LostOutput<'a>> {
    let lost: BTreeSet<Sym> = losses.iter().map(|loss| loss.executor.id).collect();
    let mut outputs = Vec::new();
    for stage in &app.stages {
        let holders = stage.lost_outputs.iter();
        let tasks = holders.filter(|holder| lost.contains(holder)).count();
        if tasks > 0 {
            outputs.push(LostOutput { stage, tasks });
        }
    }
    outputs
}

/// The stages that were done twice, the attempts that failed, and the output that was made again.
fn cost(context: &RuleContext, incident: &Incident) -> f64 {
    let cores = &context.cores;
    // The later attempt of a stage that failed to fetch does work that was still to do.
    let fetches = incident.failed_fetches.iter();
    let readers: BTreeSet<_> = fetches.map(|task| task.stage().id).collect();
    let done_twice = incident
        .retried_stages
        .iter()
        .filter(|stage| !readers.contains(&stage.id))
        .map(|stage| {
            context
                .app
                .period(stage.started().unwrap_or(0), stage.completed)
        });
    let mut millis = Occupancy::counting(done_twice).occupied_millis() as f64;

    for task in &incident.failed.tasks {
        millis += cores.task_time_to_wall_clock(task.stage(), task.duration() as f64);
    }
    for &LostOutput { stage, tasks } in &incident.lost_outputs {
        let mean_time = stage.totals[Metric::RunTime] as f64 / stage.tasks.succeeded.max(1) as f64;
        millis += cores.task_time_to_wall_clock(stage, mean_time * tasks as f64);
    }
    millis
}

/// `None` if nothing of the incident's class happened.
fn describe(context: &RuleContext, rule: Rule, incident: &Incident) -> Option<Finding> {
    let app = context.app;
    let (subject, mut summary) = describe_cause(app, incident)?;
    if let Some(consequence) = describe_consequence(incident) {
        summary.push(prose!("; {}", consequence));
    }
    let mut finding = Finding::new(rule, subject, summary)
        .times(incident.losses.len().max(1))
        .costing(cost(context, incident))
        .advising(advice(context, incident));
    finding.evidence = evidence(app, incident);
    if incident.is_harmless() {
        finding = finding.severity(Severity::Info);
    }
    let tasks = &incident.failed.tasks;
    if let Some(task) = of_kind(app, tasks, FailureKind::Exception).next() {
        let cause = app.cause(task.failure()).unwrap_or("");
        let threw = prose!("Task {} threw {}", task.id(), cause);
        finding = finding.at_task(app, task).because(threw);
    } else if let Some(task) = tasks.first() {
        finding = finding.in_stage(app, task.stage());
    }
    Some(context.with_failed_jobs(finding, &incident.failed.jobs))
}

/// The first loss; or the error, where the log has no executor's removal for it.
fn describe_cause(app: &Application, incident: &Incident) -> Option<(Subject, Prose)> {
    if let Some(first) = incident.losses.first() {
        let id = app.text(first.executor.id);
        let mut summary = prose!("Executor {} {}", id, first.ending.to_string());
        if incident.losses.len() > 1 {
            summary.push(prose!(", the first of {} lost", incident.losses.len()));
        }
        return Some((Subject::Executor(first.index), summary));
    }
    let failed = incident.failed;
    let failure = failed.last_job_failure().or(failed.first_task_failure())?;
    let cause = failures::cause(app, failure);
    let summary = match incident.class {
        Class::OutOfMemory => prose!("Tasks ran out of memory: {}", cause),
        _ => prose!("An executor was lost: {}", cause),
    };
    Some((Subject::Failure(failure), summary))
}

/// The worst that followed.
fn describe_consequence(incident: &Incident) -> Option<Prose> {
    if let Some(job) = incident.failed.jobs.last() {
        return Some(prose!("job {} failed", job.id));
    }
    let stages: BTreeSet<_> = incident.retried_stages.iter().map(|it| it.id).collect();
    let tasks = incident.failed.tasks.len() + incident.resubmitted_tasks();
    let repeated = match Vec::from_iter(stages).as_slice() {
        [] if tasks == 0 => return None,
        [] => plural(tasks, "task"),
        &[only] => prose!("stage {}", only),
        &[first, second] => prose!("stages {} and {}", first, second),
        many => plural(many.len(), "stage"),
    };
    Some(prose!("{} ran again", repeated))
}

fn evidence(app: &Application, incident: &Incident) -> Vec<Prose> {
    let mut evidence = Vec::new();
    for Loss { executor, .. } in incident.losses.iter().take(LOSSES_NAMED) {
        evidence.push(prose!(
            "Executor {} on {} was removed at {}: {}",
            app.text(executor.id),
            app.text(executor.host),
            time(executor.removed.unwrap_or(0)),
            text::fit(executors::removal_reason(app, executor), 200)
        ));
    }
    if !incident.failed.tasks.is_empty() {
        evidence.push(prose!(
            "{} failed because of it, {} of them fetching shuffle output that was gone",
            plural(incident.failed.tasks.len(), "task"),
            count(incident.failed_fetches.len())
        ));
    }
    if let Some(cleaner) = ShutdownCleaner::of(app) {
        evidence.push(prose!("Settings: {}", cleaner.to_string()));
    }
    if !incident.lost_outputs.is_empty() {
        let tasks = plural(incident.resubmitted_tasks(), "finished task");
        evidence.push(prose!("The output of {} had to be made again", tasks));
    }
    evidence
}

fn advice(context: &RuleContext, incident: &Incident) -> String {
    let settings = context.settings;
    let overhead = settings.mention("spark.executor.memoryOverhead", "10% of the heap");
    let keep_shuffle = settings.suggest(
        "spark.shuffle.service.enabled",
        "would let shuffle output outlive its executor",
    );
    let move_blocks = settings.suggest(
        "spark.storage.decommission.enabled",
        "would move its blocks away first",
    );
    match incident.losses.first().map(|loss| loss.ending) {
        Some(Ending::OverMemoryLimit) => format!(
            "Memory outside the heap (Python, buffers, native code) passed the limit: raise \
             {overhead}."
        ),
        _ if incident.class == Class::OutOfMemory => format!(
            "Raise {}, or give each task less: more partitions, and no huge row or group.",
            settings.mention_heap()
        ),
        Some(Ending::Killed) => format!(
            "SIGKILL comes from outside Spark, often from the kernel or the container's memory \
             limit: check the host, and {overhead}.{keep_shuffle}"
        ),
        Some(Ending::Heartbeat) => format!(
            "Look for long GC pauses or network trouble before raising {}.",
            settings.mention("spark.network.timeout", "120s")
        ),
        Some(
            Ending::Preempted
            | Ending::Decommissioned
            | Ending::Deleted
            | Ending::Released
            | Ending::Terminated,
        ) => format!(
            "The cluster took the executor back; for work that must not be redone, use capacity \
             that is not reclaimed.{keep_shuffle}{move_blocks}"
        ),
        _ => format!("Read the executor's own log, and its host's.{keep_shuffle}"),
    }
}
