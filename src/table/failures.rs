//! Tasks that did not succeed, grouped by cause.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::Rank::*;
use super::{Cell, Column, Kind, Link, Of, Table, TaskScope};
use crate::analysis::FailureGroup;
use crate::ingest::Snapshot;
use crate::model::Status;
use crate::units::Unit::*;

struct Row {
    group: FailureGroup,
    stages: BTreeSet<i32>,
    executors: usize,
    task_time: i64,
}

/// Each row leads to the first task of its group.
pub fn table(snapshot: &Arc<Snapshot>, scope: &TaskScope) -> Table {
    let app = &snapshot.app;
    let places = match (scope.stage, scope.job) {
        (Some(stage), _) => app.stage_place(stage).into_iter().collect(),
        (None, Some(job)) => super::stages::of_job(app, job),
        (None, None) => app.stages_in_order().collect(),
    };
    let troubled = places
        .into_iter()
        .map(|place| &app.stages[place as usize])
        .filter(|stage| stage.tasks.failed + stage.tasks.killed > 0);
    let tasks = troubled.flat_map(|stage| app.tasks_of(stage.key()));
    let in_scope = tasks.filter(|task| {
        scope
            .executor
            .as_ref()
            .is_none_or(|executor| app.text(task.executor()) == executor)
    });
    let row = |group: FailureGroup| {
        let tasks = || group.rows.iter().map(|row| app.task(*row));
        Row {
            stages: tasks().map(|task| task.stage().id).collect(),
            executors: tasks()
                .map(|task| task.executor())
                .collect::<BTreeSet<_>>()
                .len(),
            task_time: tasks().fold(0, |sum, task| sum.saturating_add(task.duration())),
            group,
        }
    };
    let mut table = Of::rows(
        snapshot,
        app.failure_groups(in_scope).into_iter().map(row).collect(),
    );
    table.add(Column::number("tasks", Count, Always), |_, row| {
        row.group.rows.len().into()
    });
    table.add(Column::state("status", Always), |app, row| {
        if app.failure(row.group.failure).is_kill() {
            Status::Killed
        } else {
            Status::Failed
        }
        .into()
    });
    let of_many_stages = if scope.stage.is_some() {
        OnRequest
    } else {
        High
    };
    table.add(
        Column::new("stage_ids", Kind::Ids, of_many_stages).titled("Stages"),
        |_, row| Cell::ids(row.stages.iter().copied()),
    );
    table.add(
        Column::number("executors", Count, Low).titled("Execs"),
        |_, row| row.executors.into(),
    );
    table.add(Column::number("task_time", Millis, OnRequest), |_, row| {
        row.task_time.into()
    });
    table.add(
        Column::number("first_task_id", Id, OnRequest),
        |app, row| app.task(row.group.rows[0]).id().into(),
    );
    table.add(Column::text("cause", Always), |app, row| {
        app.cause(Some(row.group.failure)).into()
    });
    table.linked(|app, row| {
        let first = app.task(row.group.rows[0]);
        Some(Link::Task(first.stage().key(), first.id()))
    })
}
