//! Timelines: of the application, of a job's stages, and of a stage's tasks.

use std::sync::Arc;

use anyhow::Result;

use crate::analysis::core_history::CoreHistory;
use crate::analysis::slots::{self, Slot};
use crate::analysis::timeline::extent_of_tasks;
use crate::event::StageKey;
use crate::ingest::Snapshot;
use crate::table::timeline::Stretch;
use crate::table::{self, Rank, Table};
use crate::tui::charts::{SlotLanes, StretchLanes};
use crate::tui::page::{Content, Lanes, Page, Pane, Rows, Scene};

/// The rank of the columns whose figures the lanes show.
const DRAWN: Rank = Rank::OnRequest;

pub fn page(scene: &Scene) -> Result<Page> {
    let pane = Pane::of("Timeline", scene.snapshot()?, |snapshot| {
        let rows = table::timeline::of_application(&snapshot.app);
        stretches(snapshot, rows, Some(CoreHistory::of(&snapshot.app)))
    });
    Ok(Page::of(pane))
}

pub fn of_job(snapshot: &Arc<Snapshot>, id: i32) -> Pane {
    Pane::of("Graph", snapshot, move |snapshot| {
        let rows = match snapshot.app.job(id) {
            Some(job) => table::timeline::of_job(&snapshot.app, job),
            None => Vec::new(),
        };
        stretches(snapshot, rows, None)
    })
}

pub fn of_stage(snapshot: &Arc<Snapshot>, key: StageKey) -> Pane {
    let pane = Pane::of("Timeline", snapshot, move |snapshot| {
        let slots: Arc<[Slot]> = slots::of_stage(&snapshot.app, key).into();
        let table = table::slots::table(snapshot, key, slots.clone(), DRAWN);
        let lanes = SlotLanes {
            snapshot: snapshot.clone(),
            slots,
            period: extent_of_tasks(&snapshot.app, key),
        };
        with_lanes(table, lanes)
    });
    pane.when_empty("No task has started.")
}

fn stretches(snapshot: &Arc<Snapshot>, rows: Vec<Stretch>, cores: Option<CoreHistory>) -> Content {
    let rows: Arc<[Stretch]> = rows.into();
    let table = table::timeline::table(snapshot, rows.clone(), DRAWN);
    with_lanes(table, StretchLanes::new(rows, cores))
}

fn with_lanes(table: Table, lanes: impl Lanes + 'static) -> Content {
    Content::Table(Rows {
        lanes: Some(Arc::new(lanes)),
        ..table.into()
    })
}
