//! Cached RDDs and tables.

use std::sync::Arc;

use super::Rank::*;
use super::{Column, Link, Of, State, Table, Tone};
use crate::ingest::Snapshot;
use crate::model::{Application, Rdd};
use crate::units::Unit::*;

pub const SETTING: &str = "spark.eventLog.logBlockUpdates.enabled";

/// Without block updates the log says what was to be cached, but not how much of it was.
pub fn has_sizes(app: &Application) -> bool {
    app.setting(SETTING)
        .is_some_and(|on| on.eq_ignore_ascii_case("true"))
        || app.rdds.values().any(|rdd| !rdd.partitions.is_empty())
}

pub fn table(snapshot: &Arc<Snapshot>) -> Table {
    let sized = has_sizes(&snapshot.app);
    let mut table = Of::rows(snapshot, snapshot.app.rdds.keys().copied().collect());
    let state = move |rdd: &Rdd| match rdd.partitions.len() as i64 {
        _ if rdd.unpersisted => State(Tone::Quiet, "dropped"),
        _ if !sized => State(Tone::Quiet, "persisted"),
        cached if cached >= rdd.planned_partitions => State(Tone::Good, "cached"),
        _ => State(Tone::Warning, "partial"),
    };
    table.add(
        Column::number("rdd_id", Id, Always).titled("RDD"),
        |_, id| (*id).into(),
    );
    table.add(Column::state("status", Always), move |app, id| {
        state(&app.rdds[id]).into()
    });
    table.add(Column::text("name", Always), |app, id| {
        app.text(app.rdds[id].name).into()
    });
    table.add(Column::text("storage_level", Medium), |app, id| {
        app.rdds[id].level.to_string().into()
    });
    table.add(Column::number("partitions", Count, High), |app, id| {
        app.rdds[id].planned_partitions.into()
    });
    table.add(
        Column::number("cached_partitions", Count, High).titled("Cached"),
        move |app, id| sized.then(|| app.rdds[id].partitions.len()).into(),
    );
    table.add(
        Column::number("memory", Bytes, High).with_bar(),
        move |app, id| sized.then(|| app.rdds[id].memory).into(),
    );
    table.add(Column::number("disk", Bytes, High), move |app, id| {
        sized.then(|| app.rdds[id].disk).into()
    });
    table.linked(|_, id| Some(Link::Rdd(*id)))
}

pub fn partitions(snapshot: &Arc<Snapshot>, rdd: &Rdd) -> Table {
    let level = rdd.level;
    let mut table = Of::rows(snapshot, rdd.partitions.clone().into_iter().collect());
    table.add(Column::number("partition", Id, Always), |_, (index, _)| {
        (*index).into()
    });
    table.add(
        Column::text("storage_level", High),
        move |_, (_, partition)| partition.level(level).to_string().into(),
    );
    table.add(
        Column::number("memory", Bytes, Always).with_bar(),
        |_, (_, partition)| partition.memory.into(),
    );
    table.add(Column::number("disk", Bytes, High), |_, (_, partition)| {
        partition.disk.into()
    });
    table.add(Column::text("executors", Always), |app, (_, partition)| {
        partition
            .executors
            .iter()
            .map(|id| app.text(*id))
            .collect::<Vec<_>>()
            .join(" ")
            .into()
    });
    table.build()
}
