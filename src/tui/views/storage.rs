//! Cached RDDs and tables, and the partitions of one.

use anyhow::{Context, Result};

use super::heading::{Facts, heading};
use crate::table::TableName;
use crate::table::storage::{self, SETTING};
use crate::tui::page::{Page, Pane, Scene};

pub fn page(scene: &Scene) -> Result<Page> {
    let snapshot = scene.snapshot()?;
    let lacks_sizes = !storage::has_sizes(&snapshot.app);
    let hint = lacks_sizes.then(|| format!("Sizes are logged only with {SETTING}=true."));
    let pane = Pane::table("Storage", snapshot, TableName::Storage)
        .when_empty("No stage used a cached RDD or table.");
    Ok(Page {
        heading: heading([Facts::default().faint(hint)]),
        ..Page::of(pane)
    })
}

pub fn partitions(scene: &Scene, id: i32) -> Result<Page> {
    let snapshot = scene.snapshot()?;
    let rdd = snapshot.app.rdds.get(&id);
    let rdd = rdd.with_context(|| format!("RDD {id} is not in the log"))?;
    let pane = Pane::ready("Partitions", storage::partitions(snapshot, rdd))
        .when_empty(format!("None is cached, or {SETTING} was off."));
    Ok(Page {
        heading: heading([Facts::default().strong(snapshot.app.text(rdd.name))]),
        ..Page::of(pane)
    })
}
