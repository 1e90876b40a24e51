//! Cached RDDs and tables.

use std::sync::Arc;

use super::context::AppContext;
use crate::ingest::Snapshot;
use crate::model::{Application, Rdd};
use crate::table::core::Rank::*;
use crate::table::core::{Column, State, Table, Target, Tone};
use crate::units::Unit::*;

pub const SETTING: &str = "spark.eventLog.logBlockUpdates.enabled";

/// Without block updates the log says what was to be cached, but not how much of it was.
pub fn has_sizes(app: &Application) -> bool {
    let is_on = app
        .setting(SETTING)
        .unwrap_or("")
        .eq_ignore_ascii_case("true");
    is_on || app.rdds.values().any(|rdd| !rdd.partitions.is_empty())
}

fn state(rdd: &Rdd, has_sizes: bool) -> State {
    if rdd.unpersisted {
        State::new(Tone::Quiet, "dropped")
    } else if !has_sizes {
        State::new(Tone::Quiet, "persisted")
    } else if rdd.partitions.len() as i64 >= rdd.planned_partitions {
        State::new(Tone::Good, "cached")
    } else {
        State::new(Tone::Warning, "partial")
    }
}

pub(in crate::table) fn table(snapshot: &Arc<Snapshot>) -> Table {
    let has_sizes = has_sizes(&snapshot.app);
    let mut table = AppContext::builder(snapshot, snapshot.app.rdds.keys().copied().collect());
    table.add(
        Column::number("rdd_id", Id, Always).titled("RDD"),
        |_, id| (*id).into(),
    );
    table.add(Column::state("status", Always), move |app, id| {
        state(&app.rdds[id], has_sizes).into()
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
        move |app, id| has_sizes.then(|| app.rdds[id].partitions.len()).into(),
    );
    table.add(
        Column::number("memory", Bytes, High).with_bar(),
        move |app, id| has_sizes.then(|| app.rdds[id].memory).into(),
    );
    table.add(Column::number("disk", Bytes, High), move |app, id| {
        has_sizes.then(|| app.rdds[id].disk).into()
    });
    table.leading_to(|_, id| Some(Target::Rdd(*id)))
}

pub fn partitions(snapshot: &Arc<Snapshot>, rdd: &Rdd) -> Table {
    let level = rdd.level;
    let mut table = AppContext::builder(snapshot, rdd.partitions.clone().into_iter().collect());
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
        app.joined_texts(&partition.executors, " ")
    });
    table.build()
}
