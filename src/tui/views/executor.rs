//! One executor.

use anyhow::{Context, Result};

use super::heading::{Facts, cause, heading};
use super::lists;
use crate::analysis::executors::heap_size;
use crate::event::PEAK_NAMES;
use crate::model::{Application, Executor};
use crate::table::{self, Link, TaskScope};
use crate::tui::page::{Document, Page, Pane, Scene};
use crate::tui::theme;
use crate::units;

pub fn page(scene: &Scene, place: u32) -> Result<Page> {
    let app = &scene.snapshot()?.app;
    let executor = app
        .executors
        .get(place as usize)
        .context("that executor is not in the log")?;
    let facts = Facts::of(
        table::executors::state(app, executor),
        app.elapsed(Some(executor.added), executor.removed),
    )
    .and(app.text(executor.host))
    .counted(executor.cores, "core", &[])
    .tasks(executor.started_tasks, &executor.tasks)
    .data(&executor.totals);
    let scope = TaskScope {
        executor: Some(app.text(executor.id).into()),
        ..TaskScope::default()
    };
    let mut panes = vec![lists::tasks_pane(scene, scope.clone())?];
    if executor.tasks.failed + executor.tasks.killed > 0 {
        panes.insert(0, lists::failures_pane(scene, scope)?);
    }
    panes.push(Pane::ready("Details", details(app, executor)));
    let tone = table::executors::state(app, executor).0;
    let ending = cause(
        table::executors::ending(app, executor)
            .map(|words| format!("It {words}"))
            .as_deref(),
        tone,
    );
    Ok(Page {
        heading: heading([facts, ending]),
        panes,
        related: vec![Link::Event(executor.line)],
    })
}

fn details(app: &Application, executor: &Executor) -> Document {
    let mut document = Document::default();
    let mut add =
        |name: &str, value: &str| document.add(&format!("{name:26} {value}"), theme::PLAIN);
    executor
        .removed_reason
        .inspect(|reason| add("Removed because", app.text(*reason)));
    let peak = executor.peak("JVMHeapMemory");
    add(
        "Peak heap",
        &match (peak, heap_size(app, executor)) {
            (Some(peak), Some(heap)) => {
                format!(
                    "{} of {} ({})",
                    units::bytes(peak),
                    units::bytes(heap),
                    units::percent(peak, heap)
                )
            }
            (Some(peak), None) => units::bytes(peak),
            (None, _) => "not sampled; set spark.executor.metrics.pollingInterval".into(),
        },
    );
    add(
        "Storage memory",
        &format!(
            "{} of {}",
            units::bytes(executor.storage_used.total),
            units::bytes(executor.storage.total)
        ),
    );
    if executor.ever_excluded {
        add(
            "Excluded",
            if executor.excluded {
                "for the application"
            } else {
                "for a stage or for a time, after failures"
            },
        );
    }
    if let Some(profile) = app.resource_profiles.get(&executor.resource_profile) {
        add(
            &format!("Resource profile {}", profile.id),
            &profile.summary(),
        );
    }
    for (name, resource) in executor.resources.iter() {
        add(
            name,
            &resource
                .addresses
                .iter()
                .map(|address| &**address)
                .collect::<Vec<_>>()
                .join(", "),
        );
    }
    executor
        .logs
        .iter()
        .chain(executor.attributes.iter())
        .for_each(|(name, value)| add(name, value));
    for (name, peak) in executor
        .peaks
        .iter()
        .flat_map(|peaks| PEAK_NAMES.into_iter().zip(peaks.0))
        .filter(|(_, peak)| *peak > 0)
    {
        add(
            name,
            &if name.ends_with("Memory") {
                units::bytes(peak)
            } else if name.ends_with("Time") {
                units::duration(peak)
            } else {
                units::count(peak)
            },
        );
    }
    document
}
