//! One task: its error, its metrics and its accumulators.

use std::sync::Arc;

use anyhow::{Context, Result};

use super::heading::{Facts, cause, heading};
use crate::event::StageKey;
use crate::ingest::Snapshot;
use crate::model::FailureId;
use crate::table::{Link, State, Tone, task_detail};
use crate::tui::page::{Document, Page, Pane, Scene};
use crate::tui::theme;

pub fn page(scene: &Scene, stage: StageKey, id: i64) -> Result<Page> {
    let snapshot = scene.snapshot()?;
    let app = &snapshot.app;
    let task = app
        .tasks_of(stage)
        .find(|task| task.id() == id)
        .with_context(|| format!("task {id} is not in the log"))?;
    let facts = Facts::of(task.status(), Some(task.duration()))
        .and(format!(
            "index {}, attempt {}{}",
            task.index(),
            task.attempt(),
            if task.is_speculative() {
                ", speculative"
            } else {
                ""
            }
        ))
        .and(format!(
            "executor {} on {}",
            app.text(task.executor()),
            app.text(task.host())
        ))
        .faint(Some(app.text(task.locality())))
        .faint(Some(scene.zone.labelled(task.launched())));
    let (row, line, for_names) = (task.row, task.line(), snapshot.clone());
    let mut panes = Vec::from_iter(
        task.failure()
            .map(|failure| error_pane(snapshot, failure))
            .transpose()?,
    );
    panes.push(Pane::of("Metrics", snapshot, move |snapshot| {
        task_detail::metrics(snapshot.app.task(row))
    }));
    let accumulators = Pane::new("Accumulators", move |_, _| {
        Ok(task_detail::accumulators(&for_names, line)?.into())
    });
    panes.push(
        accumulators
            .or_else("It updated no SQL metric and no accumulator of the application's own.")
            .beside(),
    );
    let executor = app
        .executors
        .iter()
        .rposition(|executor| executor.id == task.executor() && executor.added <= task.ended());
    let mut related = vec![Link::Stage(stage)];
    related.extend(task.stage().jobs.last().map(|job| Link::Job(*job)));
    related.extend(
        app.execution_of(task.stage())
            .map(|query| Link::Query(query.id)),
    );
    related.extend(
        executor
            .map(|place| Link::Executor(place as u32))
            .into_iter()
            .chain([Link::Event(line)]),
    );
    Ok(Page {
        heading: heading([
            facts,
            cause(app.cause(task.failure()), State::from(task.status()).0),
        ]),
        panes,
        related,
    })
}

/// A whole error, with the frames faint and the root cause marked.
pub fn error_document(text: &str, cause: &str) -> Document {
    Document::styled(text, |line| match line.trim_start() {
        frame if frame.starts_with("at ") || frame.starts_with("... ") => theme::FAINT,
        message if message.contains(cause) => theme::tone(Tone::Bad).patch(theme::STRONG),
        _ => theme::PLAIN,
    })
}

pub fn error_pane(snapshot: &Arc<Snapshot>, id: FailureId) -> Result<Pane> {
    let failure = *snapshot
        .app
        .failures
        .get(id.0 as usize)
        .context("that error is not in the log any more")?;
    Ok(Pane::of("Error", snapshot, move |snapshot| {
        error_document(
            snapshot.app.text(failure.text),
            snapshot.app.text(failure.cause),
        )
    }))
}
