//! Stages, one row for each attempt.

use std::sync::Arc;

use super::Rank::{self, *};
use super::{Builder, Cell, Column, Kind, Link, Of, Table};
use crate::event::{Metric, Metrics};
use crate::ingest::Snapshot;
use crate::model::{Application, Measure};
use crate::units::Unit::*;

/// The places of the attempts of a job's stages.
pub fn of_job(app: &Application, job: i32) -> Vec<u32> {
    app.job(job)
        .into_iter()
        .flat_map(|job| &job.stage_ids)
        .flat_map(|id| app.attempts(*id))
        .collect()
}

pub fn all(snapshot: &Arc<Snapshot>) -> Table {
    table(snapshot, snapshot.app.stages_in_order())
}

pub fn table(snapshot: &Arc<Snapshot>, places: impl IntoIterator<Item = u32>) -> Table {
    let rows = places
        .into_iter()
        .map(|place| snapshot.app.stages[place as usize].clone())
        .collect();
    let mut table = Of::rows(snapshot, rows);
    table.add(
        Column::number("stage_id", Id, Always).titled("Stage"),
        |_, stage| stage.id.into(),
    );
    table.add(
        Column::number("attempt", Id, High).titled("Try"),
        |_, stage| stage.attempt.into(),
    );
    table.add(Column::state("status", Always), |_, stage| {
        stage.status.into()
    });
    table.add(Column::text("name", Always), |app, stage| {
        app.text(stage.name).into()
    });
    table.add(Column::text("description", Low), |app, stage| {
        app.some_text(stage.description)
    });
    table.add(Column::number("submitted", Time, Low), |_, stage| {
        stage.submitted.into()
    });
    table.add(Column::number("completed", Time, OnRequest), |_, stage| {
        stage.completed.into()
    });
    table.add(
        Column::number("duration", Millis, Always).with_bar(),
        |app, stage| app.elapsed(stage.started(), stage.completed).into(),
    );
    table.add(Column::number("tasks", Count, Always), |_, stage| {
        stage.planned_tasks.into()
    });
    table.add(
        Column::number("completed_tasks", Count, Low).titled("Done"),
        |_, stage| stage.tasks.succeeded.into(),
    );
    table.add(
        Column::number("active_tasks", Count, High).titled("Active"),
        |_, stage| stage.tasks.active.into(),
    );
    table.add(
        Column::number("failed_tasks", Count, High).titled("Failed"),
        |_, stage| stage.tasks.failed.into(),
    );
    table.add(
        Column::number("killed_tasks", Count, Medium).titled("Killed"),
        |_, stage| stage.tasks.killed.into(),
    );
    add_totals(&mut table, |stage| &stage.totals);
    table.add(
        Column::new("job_ids", Kind::Ids, Low).titled("Jobs"),
        |_, stage| Cell::ids(stage.jobs.iter().copied()),
    );
    table.add(
        Column::new("parent_ids", Kind::Ids, OnRequest),
        |_, stage| Cell::ids(stage.parents.iter().copied()),
    );
    table.add(Column::text("operators", OnRequest), |app, stage| {
        app.operator_names(stage).join(", ").into()
    });
    table.add(Column::number("sql_id", Id, OnRequest), |app, stage| {
        app.execution_of(stage).map(|execution| execution.id).into()
    });
    table.add(Column::text("pool", OnRequest), |app, stage| {
        app.some_text(stage.pool)
    });
    table.add(Column::text("cause", Medium), |app, stage| {
        app.cause(stage.failure).into()
    });
    table.linked(|_, stage| Some(Link::Stage(stage.key())))
}

/// The column of a measure, in any table that has it.
pub(super) fn measure_column(measure: Measure) -> Column {
    let rank: Rank = match measure {
        Measure::Duration => Always,
        Measure::ShuffleRead
        | Measure::Metric(Metric::InputBytes | Metric::ShuffleWriteBytes | Metric::DiskSpilled) => {
            High
        }
        Measure::Metric(Metric::OutputBytes | Metric::GcTime) => Medium,
        Measure::SchedulerDelay
        | Measure::Metric(Metric::RunTime | Metric::CpuTime | Metric::PeakMemory) => Low,
        _ => OnRequest,
    };
    let column = Column::number(measure.name(), measure.unit(), rank);
    match measure {
        Measure::Duration => column.with_bar(),
        Measure::ShuffleRead => column.titled("Shuf read"),
        Measure::Metric(Metric::ShuffleWriteBytes) => column.titled("Shuf write"),
        Measure::Metric(Metric::GcTime) => column.titled("GC"),
        _ => column,
    }
}

/// A column for each measure that can be summed.
pub(super) fn add_totals<R: Send + Sync + 'static>(
    table: &mut Builder<Of, R>,
    totals: fn(&R) -> &Metrics,
) {
    for measure in Measure::all().filter(|measure| measure.total(&Metrics::default()).is_some()) {
        table.add(measure_column(measure), move |_, row| {
            measure.total(totals(row)).into()
        });
    }
}
