//! One application as one row.

use std::sync::Arc;

use super::Rank::*;
use super::{Column, Kind, Of, Table};
use crate::analysis::Outcome;
use crate::event::{DRIVER, Metrics};
use crate::ingest::Snapshot;
use crate::model::{Application, Status};
use crate::units::Unit::*;

/// Counts over a whole application.
pub struct Summary {
    pub outcome: Outcome,
    pub totals: Metrics,
    /// Stages that ran, each id once.
    pub stages: usize,
    pub skipped_stages: usize,
    pub stage_retries: usize,
    pub killed_tasks: i64,
    /// They succeeded, and then their output was lost. Spark counts them among the failed.
    pub resubmitted_tasks: i64,
    pub executors: usize,
    pub removed_executors: usize,
}

impl Summary {
    pub fn of(app: &Application) -> Self {
        let mut totals = Metrics::default();
        app.stages
            .iter()
            .for_each(|stage| totals.add(&stage.totals));
        let ran = || app.stages.iter().filter(|stage| stage.has_run());
        let executors = || {
            app.executors
                .iter()
                .filter(|executor| executor.cores > 0 || app.text(executor.id) != DRIVER)
        };
        let stage_retries = ran()
            .filter(|stage| app.attempts(stage.id).next() != app.stage_place(stage.key()))
            .count();
        Self {
            outcome: app.outcome(),
            totals,
            stages: ran().count() - stage_retries,
            skipped_stages: app
                .stages
                .iter()
                .filter(|stage| stage.status == Status::Skipped)
                .count(),
            stage_retries,
            killed_tasks: ran().map(|stage| stage.tasks.killed).sum(),
            resubmitted_tasks: ran().map(|stage| stage.lost_outputs.len() as i64).sum(),
            executors: executors().count(),
            removed_executors: executors()
                .filter(|executor| executor.removed.is_some())
                .count(),
        }
    }
}

pub fn table(snapshot: &Arc<Snapshot>) -> Table {
    let mut table = Of::rows(snapshot, vec![Summary::of(&snapshot.app)]);
    table.add(
        Column::text("app_id", Always).titled("Application"),
        |app, _| app.id().into(),
    );
    table.add(Column::text("attempt", High), |app, _| {
        app.start
            .as_ref()
            .and_then(|start| start.attempt.as_deref())
            .into()
    });
    table.add(Column::text("name", Always), |app, _| app.name().into());
    table.add(Column::state("outcome", Always), |_, summary| {
        summary.outcome.verdict.into()
    });
    table.add(Column::text("cause", High), |_, summary| {
        summary.outcome.cause.as_deref().into()
    });
    table.add(
        Column::number("failed_job_id", Id, High).titled("In job"),
        |_, summary| summary.outcome.job.into(),
    );
    table.add(Column::new("completed", Kind::Flag, OnRequest), |app, _| {
        app.end.is_some().into()
    });
    table.add(Column::number("exit_code", Id, High), |app, _| {
        app.end.and_then(|end| end.exit_code).into()
    });
    table.add(Column::text("user", High), |app, _| {
        app.start
            .as_ref()
            .and_then(|start| start.user.as_deref())
            .into()
    });
    table.add(Column::text("spark_version", High), |app, _| {
        app.spark_version.as_deref().into()
    });
    table.add(Column::number("started", Time, High), |app, _| {
        app.started().into()
    });
    table.add(Column::number("ended", Time, High), |app, _| {
        app.end.map(|end| end.time).into()
    });
    let unfinished = if snapshot.app.end.is_none() {
        High
    } else {
        OnRequest
    };
    table.add(Column::number("last_event", Time, unfinished), |app, _| {
        app.span.map(|(_, last)| last).into()
    });
    table.add(Column::number("duration", Millis, High), |app, _| {
        app.duration().into()
    });
    table.add(Column::number("jobs", Count, Always), |app, _| {
        app.jobs.len().into()
    });
    table.add(Column::number("failed_jobs", Count, High), |_, summary| {
        summary.outcome.failed_jobs.into()
    });
    table.add(
        Column::number("cancelled_jobs", Count, High),
        |_, summary| summary.outcome.cancelled_jobs.into(),
    );
    table.add(Column::number("stages", Count, Always), |_, summary| {
        summary.stages.into()
    });
    table.add(
        Column::number("skipped_stages", Count, High),
        |_, summary| summary.skipped_stages.into(),
    );
    table.add(
        Column::number("stage_retries", Count, High),
        |_, summary| summary.stage_retries.into(),
    );
    table.add(Column::number("tasks", Count, Always), |app, _| {
        app.tasks.len().into()
    });
    table.add(Column::number("failed_tasks", Count, High), |_, summary| {
        summary.outcome.failed_tasks.into()
    });
    table.add(
        Column::number("resubmitted_tasks", Count, High).titled("Of them resubmitted"),
        |_, summary| summary.resubmitted_tasks.into(),
    );
    table.add(Column::number("killed_tasks", Count, High), |_, summary| {
        summary.killed_tasks.into()
    });
    table.add(Column::number("executors", Count, Always), |_, summary| {
        summary.executors.into()
    });
    table.add(
        Column::number("removed_executors", Count, High),
        |_, summary| summary.removed_executors.into(),
    );
    super::stages::add_totals(&mut table, |summary| &summary.totals);
    table.add(Column::text("path", Always), |of, _| of.0.log.show().into());
    table.add(Column::text("codec", High), |of, _| of.0.codecs().into());
    table.add(Column::number("size", Bytes, High), |of, _| {
        of.0.progress.bytes_read().into()
    });
    table.add(Column::number("decoded", Bytes, OnRequest), |of, _| {
        of.0.text_bytes().into()
    });
    table.add(Column::number("events", Count, High), |of, _| {
        of.0.events().into()
    });
    table.add(Column::number("unknown_events", Count, High), |of, _| {
        of.0.tally.unknown_events.values().sum::<u64>().into()
    });
    table.add(Column::number("unknown_fields", Count, High), |of, _| {
        of.0.tally.unknown_fields.into()
    });
    table.add(Column::new("damaged", Kind::Flag, High), |of, _| {
        of.0.is_damaged().into()
    });
    table.add(Column::text("problems", OnRequest), |of, _| {
        let messages: Vec<_> =
            of.0.problems
                .iter()
                .map(|problem| problem.message.as_str())
                .collect();
        Some(messages.join("\n"))
            .filter(|all| !all.is_empty())
            .into()
    });
    table.build()
}
