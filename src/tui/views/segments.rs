//! The files of a log, and what compaction would make of them.

use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result};

use super::heading::{Facts, heading};
use crate::layout::Form;
use crate::retention::{compaction, keys};
use crate::table::{self, Link};
use crate::tui::message::Ticket;
use crate::tui::page::{Document, Page, Pane, Scene};

pub fn page(scene: &Scene) -> Result<Page> {
    let snapshot = scene.snapshot()?;
    let pane = Pane::of("Segments", snapshot, |it| table::TableName::Segments.of(it))
        .or_else("Spark has not written a segment yet.");
    let mut page = Page {
        heading: heading([Facts::default().and(snapshot.log.show())]),
        ..Page::of(pane)
    };
    if snapshot.log.form == Form::Rolling {
        page.related.push(Link::Setting(keys::MAX_FILES));
        page.panes.extend(compaction_panes(scene)?);
    }
    Ok(page)
}

fn compaction_panes(scene: &Scene) -> Result<Vec<Pane>> {
    let settings = match scene.policy.compaction() {
        Ok(settings) if settings.max_files < i32::MAX as usize => settings,
        other => {
            let off = "Compaction is off in the History Server's settings. c previews it for a maxFilesToRetain.";
            let why = other.map_or_else(|error| format!("{error:#}"), |_| off.into());
            return Ok(vec![Pane::ready("Compaction", Document::plain(&why))]);
        }
    };
    let (log, max_files, made) = (
        scene.snapshot()?.log.clone(),
        settings.max_files,
        OnceLock::new(),
    );
    let preview = Arc::new(move |ticket: &Ticket| -> Result<Arc<compaction::Preview>> {
        if let Some(preview) = made.get() {
            return Ok(Arc::clone(preview));
        }
        let preview = compaction::preview(&log, &settings, &mut |_| ticket.is_wanted())?
            .context("reading was cancelled")?;
        Ok(made.get_or_init(|| Arc::new(preview)).clone())
    });
    let of_losses = preview.clone();
    Ok(vec![
        Pane::new("Compaction", move |_, ticket| {
            let sentences = preview(ticket)?.sentences().join("\n");
            Ok(Document::plain(&format!("With maxFilesToRetain {max_files}:\n{sentences}")).into())
        }),
        Pane::new("Would be lost", move |_, ticket| {
            Ok(table::compaction::losses(&*of_losses(ticket)?).into())
        })
        .or_else("No job, query or streaming progress."),
    ])
}
