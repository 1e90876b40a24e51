//! Executors, one row for each life.

use std::sync::Arc;

use super::Rank::*;
use super::{Builder, Column, Kind, Link, Of, State, Table, Tone, natural_order};
use crate::event::{DRIVER, Metric};
use crate::ingest::Snapshot;
use crate::model::{Application, Executor, Measure};
use crate::units::Unit::*;

/// The id and the status of the wanted executors, the driver first.
fn listed(
    snapshot: &Arc<Snapshot>,
    wanted: impl Fn(&Executor) -> bool,
) -> Builder<Of, (Executor, u32)> {
    let app = &snapshot.app;
    let mut rows: Vec<_> = app
        .executors
        .iter()
        .cloned()
        .zip(0..)
        .filter(|(executor, _)| wanted(executor))
        .collect();
    let id = |executor: &Executor| {
        Some(app.text(executor.id))
            .filter(|id| *id != DRIVER)
            .unwrap_or("")
    };
    rows.sort_by(|(a, _), (b, _)| natural_order(id(a), id(b)));
    let mut table = Of::rows(snapshot, rows);
    table.add(
        Column::text("executor_id", Always).titled("Exec"),
        |app, (executor, _)| app.text(executor.id).into(),
    );
    table.add(Column::state("status", Always), |app, (executor, _)| {
        state(app, executor).into()
    });
    table
}

/// Those of whose end something is known.
pub fn endings(snapshot: &Arc<Snapshot>) -> Table {
    let mut table = listed(snapshot, |executor| {
        ending(&snapshot.app, executor).is_some()
    });
    table.add(
        Column::number("removed", Time, Medium),
        |_, (executor, _)| executor.removed.into(),
    );
    table.add(Column::text("ending", Always), |app, (executor, _)| {
        ending(app, executor).into()
    });
    table.linked(|_, (_, place)| Some(Link::Executor(*place)))
}

pub fn table(snapshot: &Arc<Snapshot>) -> Table {
    let mut table = listed(snapshot, |_| true);
    table.add(Column::identifier("host", Medium), |app, (executor, _)| {
        app.text(executor.host).into()
    });
    table.add(
        Column::number("cores", Count, Medium),
        |_, (executor, _)| executor.cores.into(),
    );
    table.add(Column::number("added", Time, Low), |_, (executor, _)| {
        Some(executor.added).filter(|time| *time > 0).into()
    });
    table.add(
        Column::number("removed", Time, OnRequest),
        |_, (executor, _)| executor.removed.into(),
    );
    table.add(
        Column::number("uptime", Millis, Medium),
        |app, (executor, _)| {
            app.elapsed(
                Some(executor.added).filter(|time| *time > 0),
                executor.removed,
            )
            .into()
        },
    );
    table.add(
        Column::number("tasks", Count, Always),
        |_, (executor, _)| executor.started_tasks.into(),
    );
    table.add(
        Column::number("completed_tasks", Count, OnRequest),
        |_, (executor, _)| executor.tasks.succeeded.into(),
    );
    table.add(
        Column::number("active_tasks", Count, High).titled("Active"),
        |_, (executor, _)| executor.tasks.active.into(),
    );
    table.add(
        Column::number("failed_tasks", Count, High).titled("Failed"),
        |_, (executor, _)| executor.tasks.failed.into(),
    );
    table.add(
        Column::number("killed_tasks", Count, OnRequest),
        |_, (executor, _)| executor.tasks.killed.into(),
    );
    table.add(
        Column::number("task_time", Millis, Always).with_bar(),
        |_, (executor, _)| executor.task_time.into(),
    );
    let totals = [
        Metric::GcTime,
        Metric::InputBytes,
        Metric::OutputBytes,
        Metric::ShuffleWriteBytes,
        Metric::DiskSpilled,
    ]
    .map(Measure::Metric);
    for measure in Measure::all()
        .filter(|measure| totals.contains(measure) || *measure == Measure::ShuffleRead)
    {
        let column = Column {
            rank: Medium,
            ..super::stages::measure_column(measure)
        };
        table.add(column, move |_, (executor, _)| {
            measure.total(&executor.totals).into()
        });
    }
    table.add(
        Column::number("peak_heap", Bytes, High),
        |_, (executor, _)| executor.peak("JVMHeapMemory").into(),
    );
    table.add(
        Column::number("heap", Bytes, Medium).titled("Max heap"),
        |app, (executor, _)| app.heap_size(executor).into(),
    );
    table.add(
        Column::number("peak_off_heap", Bytes, OnRequest),
        |_, (executor, _)| executor.peak("JVMOffHeapMemory").into(),
    );
    table.add(
        Column::number("storage_used", Bytes, Low),
        |_, (executor, _)| executor.storage_used.total.into(),
    );
    table.add(
        Column::number("storage_max", Bytes, OnRequest),
        |_, (executor, _)| executor.storage.total.into(),
    );
    table.add(
        Column::number("disk_used", Bytes, Low),
        |_, (executor, _)| executor.disk_used.into(),
    );
    table.add(
        Column::number("cached_blocks", Count, OnRequest),
        |_, (executor, _)| executor.cached_blocks.into(),
    );
    table.add(
        Column::new("excluded", Kind::Flag, Medium),
        |_, (executor, _)| executor.ever_excluded.into(),
    );
    table.add(
        Column::number("resource_profile", Id, Low).titled("Profile"),
        |_, (executor, _)| executor.resource_profile.into(),
    );
    table.add(Column::text("ending", High), |app, (executor, _)| {
        ending(app, executor).into()
    });
    table.add(
        Column::text("removed_reason", OnRequest),
        |app, (executor, _)| app.some_text(executor.removed_reason),
    );
    table.add(Column::text("log_urls", OnRequest), |_, (executor, _)| {
        executor
            .logs
            .iter()
            .map(|(_, url)| &**url)
            .collect::<Vec<_>>()
            .join(" ")
            .into()
    });
    table.linked(|_, (_, place)| Some(Link::Executor(*place)))
}

/// How it ended, and beside that any setting that bears on how executors exit.
pub fn ending(app: &Application, executor: &Executor) -> Option<String> {
    let words = app.ending(executor)?.words();
    Some(
        app.shutdown_cleaner()
            .map_or(words.clone(), |cleaner| format!("{words}; {cleaner}")),
    )
}

pub fn state(app: &Application, executor: &Executor) -> State {
    match executor.removed {
        Some(_)
            if app
                .ending(executor)
                .is_some_and(|ending| ending.is_abnormal()) =>
        {
            State(Tone::Bad, "lost")
        }
        Some(_) => State(Tone::Quiet, "removed"),
        None if executor.excluded => State(Tone::Warning, "excluded"),
        None if app.end.is_some() => State(Tone::Good, "ended"),
        None => State(Tone::Busy, "active"),
    }
}
