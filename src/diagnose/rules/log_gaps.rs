//! `unfinished-log` and `events-missing`: what the log itself lacks.

use crate::diagnose::case::Case;
use crate::diagnose::{Finding, Severity, Subject};
use crate::model::Status;
use crate::units::{Zone, count, plural};

pub fn unfinished(case: &Case) -> Vec<Finding> {
    let (app, log) = (case.app, &case.snapshot.log);
    // A piece from the middle of a log says nothing of how the run ended.
    if app.end.is_some()
        || case.snapshot.partial
        || (app.start.is_none() && log.in_progress != Some(true))
    {
        return Vec::new();
    }
    let is_growing = case.snapshot.is_growing(case.now);
    let job = app.jobs.iter().rfind(|job| job.status == Status::Running);
    let stage = app
        .stages
        .iter()
        .rfind(|stage| stage.status == Status::Running && job.is_some());
    let doing = match (job, stage) {
        (Some(job), Some(stage)) => format!(
            "in stage {} of job {}, with {} of {} done",
            stage.label(),
            job.id,
            count(stage.tasks.succeeded),
            plural(stage.planned_tasks, "task")
        ),
        (Some(job), None) => format!("in job {}", job.id),
        _ => "with no job running".into(),
    };
    let (severity, summary, advice) = match (is_growing, job) {
        (true, _) => (
            Severity::Info,
            format!("The application is still running, {doing}"),
            "Nothing: the numbers are those so far.".into(),
        ),
        (false, None) => (
            Severity::Info,
            format!("The log has no end event, and stops {doing}"),
            "The driver is idle, or was ended without stopping Spark; no work was cut off.".into(),
        ),
        _ if log.in_progress == Some(false) => (
            Severity::Critical,
            format!("The log breaks off {doing}"),
            "Its name says that it was closed, so this copy is probably cut short: fetch it again."
                .into(),
        ),
        _ => (
            Severity::Critical,
            format!("The log stops {doing}: the driver died, or has been silent since"),
            format!(
                "If the application is gone, its driver was killed or crashed: read the driver's output and its host's, and check {}.",
                case.setting(None, "spark.driver.memory", "1g")
            ),
        ),
    };
    let subject = stage
        .map(|stage| Subject::Stage(stage.key()))
        .or(job.map(|job| Subject::Job(job.id)))
        .unwrap_or(Subject::View("events"));
    let lost = job
        .filter(|_| !is_growing)
        .and_then(|job| app.elapsed(job.submitted, None))
        .unwrap_or(0);
    let finding = Finding {
        job: job.map(|job| job.id),
        ..Finding::new("unfinished-log", subject, summary)
    }
    .severity(severity)
    .costing(lost as f64)
    .because(app.span.map(|(_, last)| {
        format!(
            "The last event is of {}, and there is no end event",
            Zone::UTC.labelled(last)
        )
    }))
    .because(job.map(|job| {
        format!(
            "Job {} is {}",
            job.id,
            crate::text::fit(app.text(job.title()), 100)
        )
    }))
    .advising(advice);
    vec![
        stage
            .into_iter()
            .fold(finding, |finding, stage| finding.in_stage(app, stage)),
    ]
}

pub fn events_missing(case: &Case) -> Vec<Finding> {
    let damage: Vec<_> = case
        .snapshot
        .problems
        .iter()
        .filter(|problem| problem.is_damage && !problem.is_missing_end())
        .collect();
    let Some(first) = damage.first() else {
        return Vec::new();
    };
    let (summary, advice): (String, _) = match first.is_dropped_events() {
        true => (
            "Spark dropped events, so some totals are too low".into(),
            format!(
                "Raise {}, and check that spark.eventLog.excludedPatterns leaves them in.",
                case.setting(
                    None,
                    "spark.scheduler.listenerbus.eventqueue.capacity",
                    "10000"
                )
            ),
        ),
        false if case.snapshot.log.is_lone_segment() => (
            "This is one segment of a rolling log".into(),
            "Open its directory for the whole run.".into(),
        ),
        false => (
            format!("The log is damaged: {}", first.message),
            "Fetch the whole log again; the numbers cover only what could be read.".into(),
        ),
    };
    let evidence = damage
        .iter()
        .skip(usize::from(
            summary.ends_with(&first.message) && damage.len() > 1,
        ))
        .take(5)
        .map(|problem| crate::text::sentence(&problem.message))
        .collect();
    vec![Finding {
        evidence,
        ..Finding::new("events-missing", Subject::View("problems"), summary).advising(advice)
    }]
}
