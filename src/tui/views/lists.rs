//! Views that are one table or one text.

use anyhow::{Context, Result};

use super::heading::{Facts, heading};
use super::{LOG_TABS, Needs, PROBLEMS, VIEWS};
use crate::report::{Format, Report};
use crate::table::{self, Builder, Column, Link, Rank, TableName, TaskScope, Tone};
use crate::tui::page::{Document, Page, Pane, Scene};
use crate::tui::theme;
use crate::{text, units};

const NOTHING_RAN: &str = "The application ran no job, or none that this log still holds.";

pub fn jobs(scene: &Scene) -> Result<Page> {
    Ok(Page::of(
        Pane::of("Jobs", scene.snapshot()?, |it| TableName::Jobs.of(it)).or_else(NOTHING_RAN),
    ))
}

pub fn stages(scene: &Scene) -> Result<Page> {
    Ok(Page::of(
        Pane::of("Stages", scene.snapshot()?, |it| TableName::Stages.of(it)).or_else(NOTHING_RAN),
    ))
}

pub fn executors(scene: &Scene) -> Result<Page> {
    let snapshot = scene.snapshot()?;
    let all = Pane::of("Executors", snapshot, |it| TableName::Executors.of(it));
    let mut page = Page::of(all.or_else("No executor had registered by the end of this log."));
    if snapshot
        .app
        .executors
        .iter()
        .any(|executor| executor.removed.is_some())
    {
        page.panes.push(Pane::of(
            "How they ended",
            snapshot,
            table::executors::endings,
        ));
    }
    Ok(page)
}

pub fn tasks(scene: &Scene) -> Result<Page> {
    tasks_in(scene, &TaskScope::default(), None)
}

pub fn tasks_pane(scene: &Scene, scope: TaskScope) -> Result<Pane> {
    let pane = Pane::of("Tasks", scene.snapshot()?, move |snapshot| {
        TableName::Tasks.within(snapshot, &scope)
    });
    Ok(pane.or_else("No task ran here, or spark.eventLog.excludedPatterns left task events out."))
}

pub fn tasks_in(scene: &Scene, scope: &TaskScope, sort: Option<&'static str>) -> Result<Page> {
    let facts = Facts::default().faint(
        scope
            .executor
            .as_ref()
            .map(|id| format!("On executor {id}")),
    );
    Ok(Page {
        heading: heading([facts]),
        ..Page::of(Pane {
            sort: sort.map(|column| (column, true)),
            ..tasks_pane(scene, scope.clone())?
        })
    })
}

pub fn failures_pane(scene: &Scene, scope: TaskScope) -> Result<Pane> {
    Ok(Pane::of("Failures", scene.snapshot()?, move |snapshot| {
        TableName::Failures.within(snapshot, &scope)
    })
    .or_else("No task failed or was killed."))
}

pub fn failures(scene: &Scene) -> Result<Page> {
    failures_pane(scene, TaskScope::default()).map(Page::of)
}

pub fn sql(scene: &Scene) -> Result<Page> {
    Ok(Page::of(
        Pane::of("SQL", scene.snapshot()?, |it| TableName::Sql.of(it))
            .or_else("The application ran no SQL or DataFrame query; jobs on RDDs have no plan."),
    ))
}

pub fn storage(scene: &Scene) -> Result<Page> {
    let snapshot = scene.snapshot()?;
    let hint = format!(
        "Sizes are logged only with {}=true.",
        table::storage::SETTING
    );
    let hint = Some(hint).filter(|_| !table::storage::has_sizes(&snapshot.app));
    let pane = Pane::of("Storage", snapshot, |it| TableName::Storage.of(it))
        .or_else("No stage used a cached RDD or table.");
    Ok(Page {
        heading: heading([Facts::default().faint(hint)]),
        ..Page::of(pane)
    })
}

pub fn partitions(scene: &Scene, id: i32) -> Result<Page> {
    let snapshot = scene.snapshot()?;
    let rdd = snapshot
        .app
        .rdds
        .get(&id)
        .with_context(|| format!("RDD {id} is not in the log"))?;
    let pane = Pane::ready("Partitions", table::storage::partitions(snapshot, rdd));
    let pane = pane.or_else(format!(
        "None is cached, or {} was off.",
        table::storage::SETTING
    ));
    Ok(Page {
        heading: heading([Facts::default().styled(snapshot.app.text(rdd.name), theme::STRONG)]),
        ..Page::of(pane)
    })
}

pub fn environment(scene: &Scene) -> Result<Page> {
    Ok(Page::of(
        Pane::of("Environment", scene.snapshot()?, |it| {
            TableName::Environment.of(it)
        })
        .or_else("The log's environment event is missing."),
    ))
}

pub fn summary(scene: &Scene) -> Result<Page> {
    let mut text = Vec::new();
    Report::new(&TableName::Summary.of(scene.snapshot()?), &[0], &scene.zone)
        .write_record(Format::Table, &mut text)?;
    Ok(Page::of(Pane::ready(
        "Summary",
        Document::plain(&String::from_utf8_lossy(&text)),
    )))
}

pub fn more(_: &Scene) -> Result<Page> {
    let others = VIEWS.iter().filter(|view| {
        (view.needs == Needs::Log && !LOG_TABS.contains(&view.name)) || view.name == PROBLEMS
    });
    let mut table = Builder::new((), others.collect());
    table.add(Column::text("view", Rank::Always), |_, view| {
        view.title.into()
    });
    table.add(Column::text("shows", Rank::Always), |_, view| {
        view.about.into()
    });
    Ok(Page::of(Pane::ready(
        "More views",
        table.linked(|_, view| Some(Link::Named(view.name))),
    )))
}

pub fn problems(scene: &Scene) -> Result<Page> {
    let mut document = Document::default();
    let mut add = |tone: Tone, message: &str| {
        document.add(
            &format!("{} {}", theme::symbol(tone), text::sentence(message)),
            theme::tone(tone),
        )
    };
    match &scene.snapshot {
        Some(snapshot) => {
            snapshot.problems.iter().for_each(|problem| {
                add(
                    if problem.is_damage {
                        Tone::Warning
                    } else {
                        Tone::Busy
                    },
                    &problem.message,
                )
            });
            if snapshot.problems.is_empty() {
                add(
                    Tone::Good,
                    if snapshot.partial {
                        "the log has not been read to its end"
                    } else {
                        "nothing is missing from this log"
                    },
                );
            }
            for (name, count) in &snapshot.tally.unknown_events {
                add(
                    Tone::Quiet,
                    &format!(
                        "passed over {}: {name}",
                        units::plural(*count, "unknown event")
                    ),
                );
            }
            if snapshot.tally.unknown_fields > 0 {
                add(
                    Tone::Quiet,
                    &format!(
                        "passed over {}",
                        units::plural(snapshot.tally.unknown_fields, "unknown field")
                    ),
                );
            }
        }
        None if scene.directory_problems.is_empty() => {
            add(Tone::Good, "everything here could be read")
        }
        None => scene
            .directory_problems
            .iter()
            .for_each(|problem| add(Tone::Warning, problem)),
    }
    Ok(Page::of(Pane::ready("Problems", document)))
}
