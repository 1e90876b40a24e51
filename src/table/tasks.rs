//! Tasks, one row for each attempt.

use std::sync::Arc;

use super::Rank::*;
use super::stages::{measure_column, of_job};
use super::{Cell, Column, Kind, Link, Of, Table, TaskScope};
use crate::ingest::Snapshot;
use crate::model::{Application, Measure, pattern};
use crate::units::Unit::*;

/// The rows of the tasks in scope, by id.
pub fn rows(app: &Application, scope: &TaskScope) -> Vec<u32> {
    let of_stage = |place: u32| {
        app.task_rows(app.stages[place as usize].key())
            .iter()
            .copied()
    };
    let mut rows: Vec<u32> = match (scope.stage, scope.job) {
        (Some(stage), _) => app.task_rows(stage).to_vec(),
        (None, Some(job)) => of_job(app, job).into_iter().flat_map(of_stage).collect(),
        (None, None) => (0..app.tasks.len() as u32).collect(),
    };
    if let Some(executor) = &scope.executor {
        rows.retain(|row| app.text(app.task(*row).executor()) == executor);
    }
    if let Some(like) = scope.failure {
        let key = |id| {
            (
                app.failure(id).kind,
                pattern(app.text(app.failure(id).cause)),
            )
        };
        let groups = app.failure_groups(rows.iter().map(|row| app.task(*row)));
        rows = groups
            .into_iter()
            .find(|group| key(group.failure) == key(like))
            .map_or(Vec::new(), |group| group.rows);
    }
    rows.sort_by_cached_key(|row| app.task(*row).id());
    rows
}

pub fn table(snapshot: &Arc<Snapshot>, scope: &TaskScope) -> Table {
    let mut table = Of::rows(snapshot, rows(&snapshot.app, scope));
    let of_many_stages = if scope.stage.is_some() {
        OnRequest
    } else {
        Always
    };
    table.add(
        Column::number("task_id", Id, Always).titled("Task"),
        |app, row| app.task(*row).id().into(),
    );
    table.add(
        Column::number("stage_id", Id, of_many_stages).titled("Stage"),
        |app, row| app.task(*row).stage().id.into(),
    );
    table.add(
        Column::number("stage_attempt", Id, OnRequest),
        |app, row| app.task(*row).stage().attempt.into(),
    );
    table.add(Column::number("index", Id, Always), |app, row| {
        app.task(*row).index().into()
    });
    table.add(
        Column::number("attempt", Id, High).titled("Try"),
        |app, row| app.task(*row).attempt().into(),
    );
    table.add(Column::number("partition", Id, OnRequest), |app, row| {
        app.task(*row).partition().into()
    });
    table.add(Column::state("status", Always), |app, row| {
        app.task(*row).status().into()
    });
    table.add(Column::text("executor", High).titled("Exec"), |app, row| {
        app.text(app.task(*row).executor()).into()
    });
    table.add(Column::identifier("host", Medium), |app, row| {
        app.text(app.task(*row).host()).into()
    });
    table.add(Column::text("locality", OnRequest), |app, row| {
        app.text(app.task(*row).locality()).into()
    });
    table.add(Column::new("speculative", Kind::Flag, Low), |app, row| {
        app.task(*row).is_speculative().into()
    });
    table.add(Column::number("launched", Time, Low), |app, row| {
        app.task(*row).launched().into()
    });
    table.add(Column::number("finished", Time, OnRequest), |app, row| {
        Some(app.task(*row))
            .filter(|task| task.is_finished())
            .map(|task| task.ended())
            .into()
    });
    for measure in Measure::all() {
        table.add(measure_column(measure), move |app, row| {
            match app.task(*row) {
                task if task.is_finished() || measure == Measure::Duration => {
                    task.measure(measure).into()
                }
                _ => Cell::Empty,
            }
        });
    }
    table.add(Column::text("cause", High), |app, row| {
        app.cause(app.task(*row).failure()).into()
    });
    table.add(Column::text("error", OnRequest), |app, row| {
        app.some_text(app.task(*row).failure().map(|id| app.failure(id).text))
    });
    table.linked(|app, row| {
        Some(Link::Task(
            app.task(*row).stage().key(),
            app.task(*row).id(),
        ))
    })
}
