//! How a run went. The jobs decide, because Spark records exit code 0 for many runs that failed.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::failures;
use crate::model::{Application, FailureId, Job, Status};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Verdict {
    Failed,
    /// Its last job was cancelled.
    Cancelled,
    /// The log has no end event, and no job has failed.
    Unfinished,
    Succeeded,
}

impl Verdict {
    pub fn name(self) -> &'static str {
        match self {
            Self::Failed => "failed",
            Self::Cancelled => "cancelled",
            Self::Unfinished => "unfinished",
            Self::Succeeded => "succeeded",
        }
    }
}

/// What went wrong in a run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Cause {
    /// The root line of an error.
    Error(String),
    /// The driver exited with this code, and no job failed.
    ExitCode(i32),
}

impl fmt::Display for Cause {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Error(line) => out.write_str(line),
            Self::ExitCode(code) => {
                write!(
                    out,
                    "The driver exited with code {code}, though no job failed"
                )
            }
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Outcome {
    pub verdict: Verdict,
    pub failed_jobs: i64,
    pub cancelled_jobs: i64,
    pub failed_tasks: i64,
    /// The job that decided a verdict of failed or cancelled.
    pub job: Option<i32>,
    /// Why that job ended, or the driver did; else the commonest task failure.
    pub cause: Option<Cause>,
}

impl Outcome {
    pub fn of(app: &Application) -> Self {
        let (verdict, job) = decide(app);
        let cause = match (verdict, job) {
            (Verdict::Failed, None) => failing_exit_code(app).map(Cause::ExitCode),
            _ => {
                let of_job = job.and_then(|job| job.failure);
                let failure = of_job.or_else(|| commonest_task_failure(app));
                app.cause(failure).map(|line| Cause::Error(line.to_owned()))
            }
        };
        let cancelled = app.jobs.iter().filter(|job| is_cancelled(app, job));
        Self {
            verdict,
            failed_jobs: failed_jobs(app).count() as i64,
            cancelled_jobs: cancelled.count() as i64,
            failed_tasks: app.stages.iter().map(|stage| stage.tasks.failed).sum(),
            job: job.map(|job| job.id),
            cause,
        }
    }
}

impl Verdict {
    /// Quicker than the whole [`Outcome`], which looks at the failed tasks.
    pub fn of(app: &Application) -> Self {
        let (verdict, _) = decide(app);
        verdict
    }
}

/// The verdict, and the job that decided it if one did.
fn decide(app: &Application) -> (Verdict, Option<&Job>) {
    if let Some(job) = deciding_failure(app) {
        return (Verdict::Failed, Some(job));
    }
    if app.end.is_none() {
        return (Verdict::Unfinished, None);
    }
    if let Some(job) = deciding_cancel(app) {
        return (Verdict::Cancelled, Some(job));
    }
    if failing_exit_code(app).is_some() {
        return (Verdict::Failed, None);
    }
    if app.jobs.iter().any(|job| job.status == Status::Running) {
        return (Verdict::Unfinished, None);
    }
    (Verdict::Succeeded, None)
}

/// The jobs that failed and were not cancelled.
fn failed_jobs(app: &Application) -> impl Iterator<Item = &Job> {
    let jobs = app.jobs.iter().map(|job| &**job);
    jobs.filter(|job| job.status == Status::Failed && !is_cancelled(app, job))
}

/// The job whose failure makes the run a failed one: the last to fail.
pub fn deciding_failure(app: &Application) -> Option<&Job> {
    failed_jobs(app).max_by_key(|job| job.line)
}

/// Adaptive execution cancels jobs that it no longer needs, so a cancel counts only if no job
/// ended after it.
fn deciding_cancel(app: &Application) -> Option<&Job> {
    let ended = app.jobs.iter().filter(|job| job.status != Status::Running);
    let last = ended.max_by_key(|job| job.line)?;
    (is_cancelled(app, last) && !is_stopped_stream(app, last)).then_some(last)
}

/// The driver's exit code, if the log has one and it is not zero.
pub fn failing_exit_code(app: &Application) -> Option<i32> {
    let code = app.end?.exit_code?;
    (code != 0).then_some(code)
}

fn commonest_task_failure(app: &Application) -> Option<FailureId> {
    let groups = failures::group(app, failures::tasks_of_troubled_stages(app));
    let commonest = groups.first()?.failure;
    (!app.failure(commonest).is_kill()).then_some(commonest)
}

fn first_error_line<'a>(app: &'a Application, job: &Job) -> &'a str {
    let Some(failure) = job.failure else {
        return "";
    };
    let text = app.text(app.failure(failure).text);
    text.lines().next().unwrap_or("")
}

/// Spark logs a cancel as a failure with one of a few wordings.
pub fn is_cancelled(app: &Application, job: &Job) -> bool {
    let error = first_error_line(app, job);
    if job.status != Status::Failed || error.starts_with("Job aborted") {
        return false;
    }
    error.contains(&format!("Job {} cancelled", job.id))
        || error.contains("SPARK_JOB_CANCELLED")
        || error.starts_with("Job cancelled")
}

/// Whether the job was cancelled because its streaming query was told to stop, which is how a
/// stream ends.
pub fn is_stopped_stream(app: &Application, job: &Job) -> bool {
    if job.batch.is_none() || !is_cancelled(app, job) {
        return false;
    }
    let error = first_error_line(app, job);
    error.contains("was stopped") || error.contains("cancelled job group")
}
