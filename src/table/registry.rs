//! The tables of one run, by name. The commands, the views and the export take them from here.

use std::sync::Arc;

use super::core::{Rank, Scope, Table};
use super::diagnosis::findings;
use super::run::{
    environment, executors, failures, jobs, segments, slots, sql, stages, storage, streams,
    summary, tasks, timeline,
};
use crate::analysis;
use crate::diagnose::diagnose;
use crate::ingest::Snapshot;
use crate::units::{self, Zone};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TableName {
    Summary,
    Findings,
    Jobs,
    Stages,
    Tasks,
    Failures,
    Executors,
    Sql,
    Timeline,
    Streams,
    Storage,
    Environment,
    Segments,
}

impl TableName {
    pub const ALL: &[Self] = &[
        Self::Summary,
        Self::Findings,
        Self::Jobs,
        Self::Stages,
        Self::Tasks,
        Self::Failures,
        Self::Executors,
        Self::Sql,
        Self::Timeline,
        Self::Streams,
        Self::Storage,
        Self::Environment,
        Self::Segments,
    ];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Summary => "summary",
            Self::Findings => "findings",
            Self::Jobs => "jobs",
            Self::Stages => "stages",
            Self::Tasks => "tasks",
            Self::Failures => "failures",
            Self::Executors => "executors",
            Self::Sql => "sql",
            Self::Timeline => "timeline",
            Self::Streams => "streams",
            Self::Storage => "storage",
            Self::Environment => "env",
            Self::Segments => "segments",
        }
    }

    /// The table of the whole run.
    pub fn of(self, snapshot: &Arc<Snapshot>) -> Table {
        self.within(snapshot, &Scope::default())
    }

    /// The scope narrows the stages, the tasks, the failures and the timeline. The other tables
    /// are always of the whole run.
    pub fn within(self, snapshot: &Arc<Snapshot>, scope: &Scope) -> Table {
        match self {
            Self::Summary => summary::table(snapshot),
            // These are the findings as data. To show them to a person, give their zone instead.
            Self::Findings => findings::table(diagnose(snapshot, units::now()), &Zone::UTC),
            Self::Jobs => jobs::table(snapshot, |_| true),
            Self::Stages => stages::table(snapshot, scope.stages(&snapshot.app)),
            Self::Tasks => tasks::table(snapshot, scope),
            Self::Failures => failures::table(snapshot, scope),
            Self::Executors => executors::table(snapshot),
            Self::Sql => sql::table(snapshot),
            Self::Timeline => timeline_within(snapshot, scope),
            Self::Streams => streams::runs(snapshot),
            Self::Storage => storage::table(snapshot),
            Self::Environment => environment::table(snapshot),
            Self::Segments => segments::table(snapshot),
        }
    }
}

/// A stage's cores, a job's graph of stages, or all of the run's work and executors.
fn timeline_within(snapshot: &Arc<Snapshot>, scope: &Scope) -> Table {
    let app = &snapshot.app;
    if let Some(stage) = scope.stage {
        let cores = analysis::slots::of_stage(app, stage);
        return slots::table(snapshot, stage, cores.into(), Rank::Medium);
    }
    let stretches = match scope.job.and_then(|id| app.job(id)) {
        Some(job) => timeline::of_job(app, job),
        None => timeline::of_application(app),
    };
    timeline::table(snapshot, stretches.into(), Rank::Medium)
}
