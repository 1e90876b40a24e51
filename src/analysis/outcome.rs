//! How a run went. The jobs decide, because Spark records exit code 0 for many runs that failed.

use serde::{Deserialize, Serialize};

use crate::model::{Application, Job, Status};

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

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Outcome {
    pub verdict: Verdict,
    pub failed_jobs: i64,
    pub cancelled_jobs: i64,
    pub failed_tasks: i64,
    /// The job that decided a verdict of failed or cancelled.
    pub job: Option<i32>,
    /// The root cause of that job's end; else of the commonest task failure.
    pub cause: Option<String>,
}

impl Application {
    fn error_of(&self, job: &Job) -> &str {
        job.failure
            .map_or("", |failure| self.text(self.failure(failure).text))
            .lines()
            .next()
            .unwrap_or("")
    }

    /// Spark logs a cancel as a failure with one of a few wordings.
    pub fn is_cancelled(&self, job: &Job) -> bool {
        let error = self.error_of(job);
        let id = format!("Job {} cancelled", job.id);
        job.status == Status::Failed
            && !error.starts_with("Job aborted")
            && (error.contains(&id)
                || error.contains("SPARK_JOB_CANCELLED")
                || error.starts_with("Job cancelled"))
    }

    /// Whether the job was cancelled because its streaming query was told to stop, which is how a stream ends.
    pub fn is_stopped_stream(&self, job: &Job) -> bool {
        job.batch.is_some() && self.is_cancelled(job) && {
            let error = self.error_of(job);
            error.contains("was stopped") || error.contains("cancelled job group")
        }
    }

    pub fn outcome(&self) -> Outcome {
        let jobs = || self.jobs.iter().map(|job| &**job);
        let (cancelled, failed): (Vec<_>, Vec<_>) = jobs()
            .filter(|job| job.status == Status::Failed)
            .partition(|job| self.is_cancelled(job));
        // Adaptive execution cancels jobs that it no longer needs, so a cancel counts only if nothing ended after it.
        let last = jobs()
            .filter(|job| job.status != Status::Running)
            .max_by_key(|job| job.line);
        let final_cancel =
            last.filter(|job| self.is_cancelled(job) && !self.is_stopped_stream(job));
        let (verdict, job) = match (failed.iter().max_by_key(|job| job.line), self.end) {
            (Some(job), _) => (Verdict::Failed, Some(*job)),
            (None, None) => (Verdict::Unfinished, None),
            (None, Some(_)) if final_cancel.is_some() => (Verdict::Cancelled, final_cancel),
            (None, Some(end)) if end.exit_code.is_some_and(|code| code != 0) => {
                (Verdict::Failed, None)
            }
            (None, Some(_)) if jobs().any(|job| job.status == Status::Running) => {
                (Verdict::Unfinished, None)
            }
            (None, Some(_)) => (Verdict::Succeeded, None),
        };
        let troubled = self.stages.iter().filter(|stage| stage.tasks.failed > 0);
        let commonest = || {
            let groups = self.failure_groups(
                troubled
                    .clone()
                    .flat_map(|stage| self.tasks_of(stage.key())),
            );
            groups
                .first()
                .map(|group| group.failure)
                .filter(|failure| !self.failure(*failure).is_kill())
        };
        let exit = self
            .end
            .and_then(|end| end.exit_code)
            .filter(|_| verdict == Verdict::Failed && job.is_none());
        let cause = match exit {
            Some(code) => Some(format!(
                "The driver exited with code {code}, though no job failed"
            )),
            None => self
                .cause(job.and_then(|job| job.failure).or_else(commonest))
                .map(str::to_owned),
        };
        Outcome {
            verdict,
            failed_jobs: failed.len() as i64,
            cancelled_jobs: cancelled.len() as i64,
            failed_tasks: troubled.map(|stage| stage.tasks.failed).sum(),
            job: job.map(|job| job.id),
            cause,
        }
    }
}
