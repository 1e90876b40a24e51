//! The files of a log, and what compaction would make of them.

use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result};

use super::heading::{Facts, heading};
use crate::layout::{Form, Log};
use crate::retention::compaction::{self, Preview};
use crate::retention::keys;
use crate::table::{self, TableName, Target};
use crate::tui::hints;
use crate::tui::page::{Document, Page, Pane, Scene};
use crate::tui::ticket::Ticket;

pub fn page(scene: &Scene) -> Result<Page> {
    let snapshot = scene.snapshot()?;
    let pane = Pane::table("Segments", snapshot, TableName::Segments)
        .when_empty("Spark has not written a segment yet.");
    let mut page = Page {
        heading: heading([Facts::default().and(snapshot.log.show())]),
        ..Page::of(pane)
    };
    if snapshot.log.form == Form::Rolling {
        page.related.push(Target::Setting(keys::MAX_FILES));
        page.panes.extend(compaction_panes(scene, &snapshot.log));
    }
    Ok(page)
}

/// A preview, which is made once, when the first pane that needs it is built.
struct LazyPreview {
    log: Log,
    settings: compaction::Settings,
    preview: OnceLock<Preview>,
}

impl LazyPreview {
    fn get(&self, ticket: &Ticket) -> Result<&Preview> {
        if let Some(preview) = self.preview.get() {
            return Ok(preview);
        }
        let preview = compaction::preview(&self.log, &self.settings, &mut |_| ticket.is_wanted())?;
        let preview = preview.context("reading was cancelled")?;
        Ok(self.preview.get_or_init(|| preview))
    }
}

fn compaction_panes(scene: &Scene, log: &Log) -> Vec<Pane> {
    let no_preview = |why: String| vec![Pane::ready("Compaction", Document::plain(&why))];
    let settings = match scene.policy.compaction() {
        Ok(settings) if settings.is_on() => settings,
        Ok(_) => return no_preview(hints::compaction_is_off()),
        Err(error) => return no_preview(format!("{error:#}")),
    };
    let preview = Arc::new(LazyPreview {
        log: log.clone(),
        settings,
        preview: OnceLock::new(),
    });
    vec![outcome(preview.clone()), losses(preview)]
}

fn outcome(preview: Arc<LazyPreview>) -> Pane {
    Pane::new("Compaction", move |_, ticket| {
        let max_files = preview.settings.max_files;
        let sentences = preview.get(ticket)?.sentences().join("\n");
        let text = format!("With maxFilesToRetain {max_files}:\n{sentences}");
        Ok(Document::plain(&text).into())
    })
}

fn losses(preview: Arc<LazyPreview>) -> Pane {
    let pane = Pane::new("Would be lost", move |_, ticket| {
        Ok(table::compaction::losses(preview.get(ticket)?).into())
    });
    pane.when_empty("No job, query or streaming progress.")
}
