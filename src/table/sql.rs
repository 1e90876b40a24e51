//! SQL executions.

use std::sync::Arc;

use super::Rank::*;
use super::{Cell, Column, Kind, Link, Of, Table};
use crate::ingest::Snapshot;
use crate::units::Unit::*;

pub fn table(snapshot: &Arc<Snapshot>) -> Table {
    let app = &snapshot.app;
    let mut table = Of::rows(
        snapshot,
        app.executions
            .values()
            .map(|execution| (execution.clone(), app.totals_of(execution)))
            .collect(),
    );
    table.add(
        Column::number("sql_id", Id, Always).titled("Query"),
        |_, (query, _)| query.id.into(),
    );
    table.add(Column::state("status", Always), |app, (query, _)| {
        app.execution_status(query).into()
    });
    table.add(Column::text("description", Always), |app, (query, _)| {
        app.some_text(query.description)
    });
    table.add(
        Column::number("submitted", Time, Medium),
        |_, (query, _)| query.submitted.into(),
    );
    table.add(
        Column::number("completed", Time, OnRequest),
        |_, (query, _)| query.completed.into(),
    );
    table.add(
        Column::number("duration", Millis, Always).with_bar(),
        |app, (query, _)| app.elapsed(query.submitted, query.completed).into(),
    );
    table.add(
        Column::new("job_ids", Kind::Ids, High).titled("Jobs"),
        |_, (query, _)| Cell::ids(query.jobs.iter().copied()),
    );
    table.add(
        Column::number("root_id", Id, Low).titled("Part of"),
        |_, (query, _)| Some(query.root).filter(|root| *root != query.id).into(),
    );
    table.add(
        Column::number("operators", Count, Low),
        |app, (query, _)| app.plan(query).map(|plan| plan.operators.len()).into(),
    );
    super::stages::add_totals(&mut table, |(_, totals)| totals);
    table.add(Column::text("cause", High), |app, (query, _)| {
        app.cause(app.execution_failure(query)).into()
    });
    table.add(Column::text("error", OnRequest), |app, (query, _)| {
        app.some_text(app.execution_failure(query).map(|id| app.failure(id).text))
    });
    table.linked(|_, (query, _)| Some(Link::Query(query.id)))
}
