//! The whole text of an error.

use std::sync::Arc;

use anyhow::{Context, Result};

use crate::ingest::Snapshot;
use crate::model::FailureId;
use crate::table::Tone;
use crate::tui::page::{Document, Page, Pane, Scene};
use crate::tui::theme;

pub fn page(scene: &Scene, id: FailureId) -> Result<Page> {
    Ok(Page::of(pane(scene.snapshot()?, id)?))
}

pub fn pane(snapshot: &Arc<Snapshot>, id: FailureId) -> Result<Pane> {
    let failure = snapshot.app.failures.get(id.position());
    let failure = *failure.context("that error is not in the log any more")?;
    Ok(Pane::of("Error", snapshot, move |snapshot| {
        let app = &snapshot.app;
        document(app.text(failure.text), app.text(failure.cause))
    }))
}

/// The frames of the stack trace are faint, and the root cause is marked.
fn document(text: &str, cause: &str) -> Document {
    Document::styled(text, |line| {
        let line = line.trim_start();
        if line.starts_with("at ") || line.starts_with("... ") {
            theme::FAINT
        } else if line.contains(cause) {
            theme::tone(Tone::Bad).patch(theme::STRONG)
        } else {
            theme::PLAIN
        }
    })
}
