//! `unfinished-log` and `events-missing`: what the log itself lacks.

use crate::diagnose::context::RuleContext;
use crate::diagnose::finding::{Finding, Severity, Subject};
use crate::diagnose::prose::{Prose, count, plural, problem, problem_sentence, prose, time};
use crate::diagnose::rule::Rule;
use crate::ingest::{LossCause, Problem, Snapshot};
use crate::model::{Application, Job, Stage, Status};
use crate::text;

/// How many of a log's problems the evidence lists.
const PROBLEMS_LISTED: usize = 5;

/// What was running when the log stopped.
struct Running<'a> {
    job: &'a Job,
    stage: Option<&'a Stage>,
}

/// Why a log has no end event.
#[derive(Clone, Copy, PartialEq)]
enum Stop {
    StillGrowing,
    NothingRunning,
    /// Work was running, although the log's name says that Spark closed it.
    CutShort,
    /// Work was running, and nothing has been written since.
    Silent,
}

pub fn check_unfinished(context: &RuleContext) -> Vec<Finding> {
    if !lacks_its_end(context.snapshot) {
        return Vec::new();
    }
    let running = find_running(context.app);
    let stop = if context.snapshot.is_growing(context.now) {
        Stop::StillGrowing
    } else if running.is_none() {
        Stop::NothingRunning
    } else if context.snapshot.log.in_progress == Some(false) {
        Stop::CutShort
    } else {
        Stop::Silent
    };
    vec![describe_stop(context, stop, running)]
}

fn lacks_its_end(snapshot: &Snapshot) -> bool {
    // A piece from the middle of a log says nothing of how the run ended.
    let is_piece = snapshot.app.start.is_none() && snapshot.log.in_progress != Some(true);
    snapshot.app.end.is_none() && !snapshot.partial && !is_piece
}

fn find_running(app: &Application) -> Option<Running<'_>> {
    let job = app.jobs.iter().rfind(|job| job.status == Status::Running)?;
    let mut stages = app.stages.iter().map(|stage| &**stage);
    let stage = stages.rfind(|stage| stage.status == Status::Running);
    Some(Running { job, stage })
}

fn describe_stop(context: &RuleContext, stop: Stop, running: Option<Running>) -> Finding {
    let app = context.app;
    let summary = stop_summary(stop, describe_running(running.as_ref()));
    let mut finding = Finding::new(Rule::UnfinishedLog, Subject::Events, summary)
        .severity(Severity::Info)
        .advising(stop_advice(context, stop));
    if let Some(span) = app.span {
        finding = finding.because(prose!(
            "The last event is of {}, and there is no end event",
            time(span.end)
        ));
    }
    let Some(Running { job, stage }) = running else {
        return finding;
    };
    let title = text::fit(app.text(job.title()), 100);
    finding = finding.because(prose!("Job {} is {}", job.id, title));
    finding.subject = Subject::Job(job.id);
    finding.location.job = Some(job.id);
    if let Some(stage) = stage {
        finding.subject = Subject::Stage(stage.key());
        finding = finding.in_stage(app, stage);
    }
    if stop == Stop::StillGrowing {
        return finding;
    }
    let lost_time = app.elapsed(job.submitted, None).unwrap_or(0);
    finding
        .severity(Severity::Critical)
        .costing(lost_time as f64)
}

fn describe_running(running: Option<&Running>) -> Prose {
    let Some(Running { job, stage }) = running else {
        return prose!("with no job running");
    };
    let Some(stage) = stage else {
        return prose!("in job {}", job.id);
    };
    prose!(
        "in stage {} of job {}, with {} of {} done",
        stage.label(),
        job.id,
        count(stage.tasks.succeeded),
        plural(stage.planned_tasks, "task")
    )
}

fn stop_summary(stop: Stop, running: Prose) -> Prose {
    match stop {
        Stop::StillGrowing => prose!("The application is still running, {}", running),
        Stop::NothingRunning => prose!("The log has no end event, and stops {}", running),
        Stop::CutShort => prose!("The log breaks off {}", running),
        Stop::Silent => prose!(
            "The log stops {}: the driver died, or has been silent since",
            running
        ),
    }
}

fn stop_advice(context: &RuleContext, stop: Stop) -> String {
    match stop {
        Stop::StillGrowing => "Nothing: the numbers are those so far.".into(),
        Stop::NothingRunning => {
            "The driver is idle, or was ended without stopping Spark; no work was cut off.".into()
        }
        Stop::CutShort => {
            "Its name says that it was closed, so this copy is probably cut short: fetch it again."
                .into()
        }
        Stop::Silent => format!(
            "If the application is gone, its driver was killed or crashed: read the driver's \
             output and its host's, and check {}.",
            context.settings.mention("spark.driver.memory", "1g")
        ),
    }
}

pub fn check_events_missing(context: &RuleContext) -> Vec<Finding> {
    let problems = context.snapshot.problems.iter();
    let damage: Vec<_> = problems
        .filter(|problem| problem.is_damage() && !matches!(problem, Problem::MissingEnd { .. }))
        .collect();
    let finding = match damage.first() {
        None => return Vec::new(),
        Some(Problem::MissingEvents {
            cause: LossCause::DroppedBySpark,
            ..
        }) => describe_dropped(context, &damage),
        Some(_) if context.snapshot.log.is_lone_segment() => describe_lone_segment(&damage),
        Some(_) => describe_unread(&damage),
    };
    vec![finding]
}

fn describe_dropped(context: &RuleContext, damage: &[&Problem]) -> Finding {
    const CAPACITY: &str = "spark.scheduler.listenerbus.eventqueue.capacity";
    let summary = prose!("Spark dropped events, so some totals are too low");
    events_missing(summary, damage).advising(format!(
        "Raise {}, and check that spark.eventLog.excludedPatterns leaves them in.",
        context.settings.mention(CAPACITY, "10000")
    ))
}

fn describe_lone_segment(damage: &[&Problem]) -> Finding {
    let summary = prose!("This is one segment of a rolling log");
    events_missing(summary, damage).advising("Open its directory for the whole run.")
}

fn describe_unread(damage: &[&Problem]) -> Finding {
    // The summary has the first problem, so the evidence repeats it only if there is no other.
    let listed = if damage.len() > 1 {
        &damage[1..]
    } else {
        damage
    };
    let first = problem(damage[0]);
    if is_only_past_limits(damage) {
        let summary = prose!("Part of the log is past a limit: {}", first);
        return events_missing(summary, listed)
            .advising("Nothing: the numbers cover only what could be read.");
    }
    let summary = prose!("The log is damaged: {}", first);
    events_missing(summary, listed)
        .advising("Fetch the whole log again; the numbers cover only what could be read.")
}

/// Whether another copy of the log would be read no better. Events that are missing follow from
/// the lines that were passed over.
fn is_only_past_limits(damage: &[&Problem]) -> bool {
    let may_follow = |problem: &Problem| matches!(problem, Problem::MissingEvents { .. });
    damage[0].is_past_limit()
        && damage
            .iter()
            .all(|problem| problem.is_past_limit() || may_follow(problem))
}

fn events_missing(summary: Prose, problems: &[&Problem]) -> Finding {
    let mut finding = Finding::new(Rule::EventsMissing, Subject::Problems, summary);
    for problem in problems.iter().take(PROBLEMS_LISTED) {
        finding = finding.because(problem_sentence(problem));
    }
    finding
}
