//! What a rule has found.

use crate::event::StageKey;
use crate::model::{Application, FailureId, Stage, Task};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    Critical,
    Warning,
    Info,
}

/// Where the evidence is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Subject {
    Job(i32),
    Stage(StageKey),
    Task(StageKey, i64),
    /// By its place.
    Executor(u32),
    Operator(i64, u32),
    Query(i64),
    Stream(usize),
    Failure(FailureId),
    /// A view, by its name.
    View(&'static str),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Finding {
    pub rule: &'static str,
    pub severity: Severity,
    pub summary: String,
    pub evidence: Vec<String>,
    pub advice: String,
    /// Wall-clock milliseconds. Always an estimate, but for the duration of a job that failed.
    pub cost: i64,
    /// How many times it occurred; the rest describes the worst.
    pub count: usize,
    pub subject: Subject,
    pub stage: Option<StageKey>,
    pub job: Option<i32>,
    pub sql: Option<i64>,
    /// It is why the job failed that decided the run's outcome.
    pub(super) is_decisive: bool,
}

impl Finding {
    pub(super) fn new(rule: &'static str, subject: Subject, summary: String) -> Self {
        let (severity, evidence, advice) = (Severity::Warning, Vec::new(), String::new());
        Self {
            rule,
            severity,
            summary,
            evidence,
            advice,
            cost: 0,
            count: 1,
            subject,
            stage: None,
            job: None,
            sql: None,
            is_decisive: false,
        }
    }

    pub(super) fn in_stage(self, app: &Application, stage: &Stage) -> Self {
        let sql = self
            .sql
            .or(app.execution_of(stage).map(|execution| execution.id));
        Self {
            stage: Some(stage.key()),
            job: self.job.or(stage.jobs.first().copied()),
            sql,
            ..self
        }
    }

    pub(super) fn of_stage(
        rule: &'static str,
        app: &Application,
        stage: &Stage,
        what: String,
    ) -> Self {
        Self::new(
            rule,
            Subject::Stage(stage.key()),
            format!("Stage {}: {what}", stage.label()),
        )
        .in_stage(app, stage)
    }

    /// Points at the task, rather than at what it pointed at.
    pub(super) fn at_task(self, app: &Application, task: Task) -> Self {
        Self {
            subject: Subject::Task(task.stage().key(), task.id()),
            ..self
        }
        .in_stage(app, task.stage())
    }

    pub(super) fn severity(self, severity: Severity) -> Self {
        Self { severity, ..self }
    }

    pub(super) fn costing(self, millis: f64) -> Self {
        Self {
            cost: millis.max(0.0) as i64,
            ..self
        }
    }

    pub(super) fn because(mut self, evidence: impl Into<Option<String>>) -> Self {
        self.evidence.extend(evidence.into());
        self
    }

    pub(super) fn advising(self, advice: impl Into<String>) -> Self {
        Self {
            advice: advice.into(),
            ..self
        }
    }
}
