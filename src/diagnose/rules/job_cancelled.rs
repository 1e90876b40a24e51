//! `job-cancelled`. A stream that was stopped, or a job that adaptive execution no longer needed, is only noted.

use crate::diagnose::case::Case;
use crate::diagnose::errors::Class;
use crate::diagnose::{Finding, Severity, Subject};
use crate::model::{Job, Status};

pub fn check(case: &Case) -> Vec<Finding> {
    let app = case.app;
    let is_routine = |job: &Job| {
        let query = job
            .sql_id
            .and_then(|id| app.execution(id))
            .filter(|query| query.has_verdict);
        app.is_stopped_stream(job)
            || query.is_some_and(|query| app.execution_status(query) == Status::Succeeded)
    };
    let finding = |job: &&Job| {
        let cause = app.cause(job.failure).unwrap_or("");
        let (severity, summary, advice) = match (is_routine(job), app.is_stopped_stream(job)) {
            (_, true) => (
                Severity::Info,
                format!(
                    "The stream was stopped on purpose, which cancelled job {}",
                    job.id
                ),
                "Nothing: this is how a stream ends.",
            ),
            (true, _) => (
                Severity::Info,
                format!(
                    "Job {} was cancelled because its query no longer needed it",
                    job.id
                ),
                "Nothing: the query succeeded.",
            ),
            _ if cause.contains("shut down") => (
                Severity::Warning,
                format!(
                    "Job {} was cancelled because the application was shut down while it ran",
                    job.id
                ),
                "The driver stopped or was told to: read its output, and the scheduler's record of the run.",
            ),
            _ => (
                Severity::Warning,
                format!("Job {} was cancelled", job.id),
                "Find what cancelled it: a user, a timeout, or the application's own code.",
            ),
        };
        let cost = if severity == Severity::Info {
            0
        } else {
            app.elapsed(job.submitted, job.completed).unwrap_or(0)
        };
        let finding = Finding::new("job-cancelled", Subject::Job(job.id), summary)
            .severity(severity)
            .costing(cost as f64)
            .because(cause.to_owned());
        Finding {
            job: Some(job.id),
            sql: job.sql_id,
            ..finding.advising(advice)
        }
    };
    let (routine, others): (Vec<_>, Vec<_>) = case
        .errors
        .by(Class::Cancelled)
        .jobs
        .iter()
        .map(finding)
        .partition(|finding| finding.severity == Severity::Info);
    case.merged(others)
        .into_iter()
        .chain(case.merged(routine))
        .collect()
}
