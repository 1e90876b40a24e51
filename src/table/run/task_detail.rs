//! Tables about one task.

use anyhow::Result;

use super::measures;
use crate::analysis::stage_tasks;
use crate::ingest::Snapshot;
use crate::model::Accumulator;
use crate::model::{Measure, Task};
use crate::table::core::Rank::*;
use crate::table::core::{Builder, Cell, Column, Kind, Table};
use crate::units::Unit::*;

struct MetricRow {
    measure: Measure,
    value: i64,
    stage_mean: Option<i64>,
}

/// Every measure, those that are not zero first, beside the mean of its stage.
pub fn metrics(task: Task) -> Table {
    let mut rows: Vec<_> = Measure::all()
        .filter(|measure| measures::is_known(task, *measure))
        .map(|measure| MetricRow {
            measure,
            value: task.measure(measure),
            stage_mean: stage_tasks::mean(task.stage(), measure),
        })
        .collect();
    rows.sort_by_key(|row| row.value == 0);
    let mut table = Builder::new((), rows);
    table.add(Column::text("metric", Always), |_, row| {
        Column::title_of(row.measure.name()).into()
    });
    table.add(Column::new("value", Kind::Mixed, Always), |_, row| {
        Cell::Amount(row.value, row.measure.unit())
    });
    table.add(Column::new("stage_mean", Kind::Mixed, High), |_, row| {
        let unit = row.measure.unit();
        row.stage_mean.map(|mean| Cell::Amount(mean, unit)).into()
    });
    table.build()
}

/// The SQL metrics and the application's own accumulators on a task's line.
pub fn accumulators(snapshot: &Snapshot, line: u64) -> Result<Table> {
    let is_wanted = |accumulator: &Accumulator| {
        let name = accumulator.name.as_deref().unwrap_or("");
        !name.starts_with("internal.metrics.")
    };
    let mut by_line = snapshot.accumulators([line], is_wanted)?;
    let rows = by_line.remove(&line).unwrap_or_default();
    let mut table = Builder::new((), rows);
    table.add(
        Column::number("accumulator_id", Id, High).titled("ID"),
        |_, row| row.id.into(),
    );
    table.add(Column::text("name", Always), |_, row| {
        row.name.as_deref().into()
    });
    table.add(Column::text("update", Always), |_, row| {
        row.update.as_deref().into()
    });
    table.add(
        Column::text("total", High).titled("Total so far"),
        |_, row| row.value.as_deref().into(),
    );
    Ok(table.build())
}
