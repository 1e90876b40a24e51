//! Tables about one task.

use anyhow::Result;

use super::Rank::*;
use super::{Builder, Cell, Column, Kind, Table};
use crate::event::Accumulator;
use crate::ingest::Snapshot;
use crate::model::{Measure, Task};
use crate::units::Unit;

/// Every measure, those that are not zero first, beside the mean of its stage.
pub fn metrics(task: Task) -> Table {
    let stage = task.stage();
    let ended = stage.tasks.succeeded + stage.tasks.failed + stage.tasks.killed
        - stage.lost_outputs.len() as i64;
    let row = |measure: Measure| {
        (
            measure,
            task.measure(measure),
            measure
                .total(&stage.totals)
                .map(|total| total / ended.max(1)),
        )
    };
    let mut rows: Vec<_> = Measure::all()
        .filter(|measure| task.is_finished() || *measure == Measure::Duration)
        .map(row)
        .collect();
    rows.sort_by_key(|(_, value, _)| *value == 0);
    let mut table = Builder::new((), rows);
    table.add(Column::text("metric", Always), |_, (measure, ..)| {
        Column::title_of(measure.name()).into()
    });
    table.add(
        Column::new("value", Kind::Mixed, Always),
        |_, (measure, value, _)| Cell::Amount(*value, measure.unit()),
    );
    table.add(
        Column::new("stage_mean", Kind::Mixed, High),
        |_, (measure, _, mean)| mean.map(|mean| Cell::Amount(mean, measure.unit())).into(),
    );
    table.build()
}

/// The SQL metrics and the application's own accumulators on a task's line.
pub fn accumulators(snapshot: &Snapshot, line: u64) -> Result<Table> {
    let wanted = |one: &Accumulator| {
        !one.name
            .as_ref()
            .is_some_and(|name| name.starts_with("internal.metrics."))
    };
    let rows = snapshot
        .accumulators([line], wanted)?
        .remove(&line)
        .unwrap_or_default();
    let mut table = Builder::new((), rows);
    table.add(
        Column::number("accumulator_id", Unit::Id, High).titled("ID"),
        |_, one| one.id.into(),
    );
    table.add(Column::text("name", Always), |_, one| {
        one.name.as_deref().into()
    });
    table.add(Column::text("update", Always), |_, one| {
        one.update.as_deref().into()
    });
    table.add(
        Column::text("total", High).titled("Total so far"),
        |_, one| one.value.as_deref().into(),
    );
    Ok(table.build())
}
