//! The cores that ran a stage, with their time in each phase of a task.

use std::sync::Arc;

use super::context::AppContext;
use crate::analysis::slots::{PHASES, PhaseTimes, Slot};
use crate::event::StageKey;
use crate::ingest::Snapshot;
use crate::model::Sym;
use crate::table::core::Rank::*;
use crate::table::core::{Column, Rank, Scope, Table, Target};
use crate::units::Unit::*;

struct Row {
    executor: Sym,
    core: usize,
    tasks: usize,
    phases: PhaseTimes,
}

/// `detail` is the rank of the columns that a drawing of the slots makes needless.
pub fn table(snapshot: &Arc<Snapshot>, stage: StageKey, slots: Arc<[Slot]>, detail: Rank) -> Table {
    let rows = slots.iter().map(|slot| Row {
        executor: slot.executor,
        core: slot.number,
        tasks: slot.rows.len(),
        phases: slot.phases(&snapshot.app),
    });
    let mut table = AppContext::builder(snapshot, rows.collect());
    table.add(
        Column::text("executor_id", Always).titled("Exec"),
        |app, row| app.text(row.executor).into(),
    );
    table.add(Column::number("core", Id, Always), |_, row| row.core.into());
    table.add(Column::number("tasks", Count, Always), |_, row| {
        row.tasks.into()
    });
    for (phase, name) in PHASES.into_iter().enumerate() {
        table.add(Column::number(name, Millis, detail), move |_, row| {
            row.phases[phase].into()
        });
    }
    table.leading_to(move |app, row| {
        let scope = Scope::stage(stage).on_executor(app.text(row.executor));
        Some(Target::Tasks(scope, None))
    })
}
