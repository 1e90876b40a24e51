//! `job-cancelled`. A stream that was stopped, or a job that adaptive execution no longer needed,
//! is only noted.

use crate::analysis::outcome;
use crate::diagnose::context::RuleContext;
use crate::diagnose::errors::Class;
use crate::diagnose::finding::{Finding, Severity, Subject};
use crate::diagnose::prose::{Prose, prose};
use crate::diagnose::rule::Rule;
use crate::model::{Application, Job, Status};

/// Why a job was cancelled.
#[derive(Clone, Copy)]
enum Reason {
    StreamStopped,
    NoLongerNeeded,
    Shutdown,
    Unknown,
}

impl Reason {
    fn of(app: &Application, job: &Job) -> Self {
        if outcome::is_stopped_stream(app, job) {
            Self::StreamStopped
        } else if its_query_succeeded(app, job) {
            Self::NoLongerNeeded
        } else if app.cause(job.failure).unwrap_or("").contains("shut down") {
            Self::Shutdown
        } else {
            Self::Unknown
        }
    }

    fn is_routine(self) -> bool {
        matches!(self, Self::StreamStopped | Self::NoLongerNeeded)
    }
}

pub fn check(context: &RuleContext) -> Vec<Finding> {
    let jobs = &context.errors.affected_by(Class::Cancelled).jobs;
    let (routine, unexpected): (Vec<_>, Vec<_>) = jobs
        .iter()
        .map(|job| describe(context.app, job))
        .partition(|finding| finding.severity == Severity::Info);
    let mut findings = context.merge(unexpected);
    findings.extend(context.merge(routine));
    findings
}

fn its_query_succeeded(app: &Application, job: &Job) -> bool {
    let query = job.sql_id.and_then(|id| app.execution(id));
    query.is_some_and(|query| query.has_verdict && app.execution_status(query) == Status::Succeeded)
}

fn describe(app: &Application, job: &Job) -> Finding {
    let reason = Reason::of(app, job);
    let summary = summary(reason, job.id);
    let finding = Finding::new(Rule::JobCancelled, Subject::Job(job.id), summary)
        .in_job(job)
        .because(app.cause(job.failure).unwrap_or(""))
        .advising(advice(reason));
    if reason.is_routine() {
        finding.severity(Severity::Info)
    } else {
        finding.costing(app.elapsed(job.submitted, job.completed).unwrap_or(0) as f64)
    }
}

fn summary(reason: Reason, job: i32) -> Prose {
    match reason {
        Reason::StreamStopped => prose!(
            "The stream was stopped on purpose, which cancelled job {}",
            job
        ),
        Reason::NoLongerNeeded => prose!(
            "Job {} was cancelled because its query no longer needed it",
            job
        ),
        Reason::Shutdown => prose!(
            "Job {} was cancelled because the application was shut down while it ran",
            job
        ),
        Reason::Unknown => prose!("Job {} was cancelled", job),
    }
}

fn advice(reason: Reason) -> &'static str {
    match reason {
        Reason::StreamStopped => "Nothing: this is how a stream ends.",
        Reason::NoLongerNeeded => "Nothing: the query succeeded.",
        Reason::Shutdown => {
            "The driver stopped or was told to: read its output, and the scheduler's record of the \
             run."
        }
        Reason::Unknown => {
            "Find what cancelled it: a user, a timeout, or the application's own code."
        }
    }
}
