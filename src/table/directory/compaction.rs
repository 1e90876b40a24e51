//! Compaction previews, and what one of them would lose.

use crate::retention::compaction::{Fold, LossKind, Preview};
use crate::table::core::Rank::*;
use crate::table::core::{Builder, Cell, Column, Kind, Table};
use crate::units::Unit::*;

/// `None` for a log that would not be compacted.
fn fold(preview: &Preview) -> Option<&Fold> {
    preview.outcome.as_ref().ok()
}

fn lost(preview: &Preview, kind: LossKind) -> u64 {
    fold(preview).map_or(0, |fold| fold.lost(kind).map(|loss| loss.count).sum())
}

/// One row for each log.
pub fn table(previews: &[Preview]) -> Table {
    let mut table = Builder::new((), previews.to_vec());
    table.add(Column::identifier("path", Always), |_, log| {
        log.path.as_str().into()
    });
    table.add(Column::new("compacts", Kind::Flag, Always), |_, log| {
        log.outcome.is_ok().into()
    });
    table.add(Column::new("score", Kind::Decimal, High), |_, log| {
        log.score().into()
    });
    table.add(
        Column::new("threshold", Kind::Decimal, OnRequest),
        |_, log| log.threshold.into(),
    );
    table.add(
        Column::number("input_files", Count, High).titled("Files"),
        |_, log| fold(log).map_or(0, |_| log.candidates.len()).into(),
    );
    table.add(Column::text("output", Low), |_, log| {
        fold(log).map(|fold| fold.output.as_str()).into()
    });
    table.add(Column::number("input", Bytes, Low), |_, log| {
        fold(log).map_or(0, |_| log.candidate_bytes).into()
    });
    table.add(Column::number("output_size", Bytes, OnRequest), |_, log| {
        fold(log).map(|fold| fold.output_bytes).into()
    });
    table.add(Column::number("saved", Bytes, High), |_, log| {
        log.bytes_saved().into()
    });
    table.add(Column::number("events_kept", Count, Low), |_, log| {
        fold(log).map_or(0, |fold| fold.events_kept).into()
    });
    table.add(Column::number("events_dropped", Count, Medium), |_, log| {
        fold(log).map_or(0, |fold| fold.events_dropped).into()
    });
    for (name, kind) in [
        ("jobs_lost", LossKind::Job),
        ("sql_executions_lost", LossKind::SqlExecution),
        ("progress_events_lost", LossKind::StreamingProgress),
    ] {
        table.add(Column::number(name, Count, Medium), move |_, log| {
            lost(log, kind).into()
        });
    }
    table.add(Column::text("reason", Always), |_, log| log.reason().into());
    table.build()
}

/// One row for each job, SQL execution and streaming query.
pub fn losses(preview: &Preview) -> Table {
    let losses = fold(preview).map(|fold| fold.losses.clone());
    let mut table = Builder::new((), losses.unwrap_or_default());
    table.add(Column::number("id", Id, Always), |_, loss| {
        (*loss.ids.start()).into()
    });
    table.add(
        Column::number("last_id", Id, High).titled("To"),
        |_, loss| match loss.kind {
            LossKind::StreamingProgress => (*loss.ids.end()).into(),
            _ => Cell::Empty,
        },
    );
    table.add(Column::text("kind", Always), |_, loss| {
        loss.kind.name().into()
    });
    table.add(
        Column::text("title", Always).titled("Description"),
        |_, loss| loss.title.as_str().into(),
    );
    table.build()
}
