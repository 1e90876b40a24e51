//! The raw log, a window of lines at a time, and one event in full.

use std::sync::{Arc, Mutex};

use anyhow::Result;

use super::heading::{Facts, heading};
use crate::event::{Event, Parser};
use crate::ingest::{RawEvent, Search, Snapshot};
use crate::table::{self, Link};
use crate::text;
use crate::threads::lock;
use crate::tui::message::Ticket;
use crate::tui::page::{Content, Document, Page, Pane, Rows, Scene};
use crate::tui::theme;

const WINDOW_LINES: u64 = 1_000;
const PREVIEW_BYTES: usize = 400;

/// The numbers of the lines that a filter finds, or `None` if it asks for nothing. `type=NAME` picks events by name.
fn find(
    snapshot: &Snapshot,
    filter: &str,
    reveal: bool,
    ticket: &Ticket,
) -> Result<Option<Vec<u64>>> {
    let terms: Vec<_> = filter
        .split('"')
        .enumerate()
        .flat_map(|(place, part)| part.split(move |c| c == ' ' && place % 2 == 0))
        .filter(|term| !term.is_empty())
        .collect();
    let types: Vec<_> = terms
        .iter()
        .filter_map(|term| term.strip_prefix("type="))
        .flat_map(|names| names.split('|'))
        .collect();
    let words: Vec<_> = terms
        .iter()
        .filter(|term| !term.starts_with("type="))
        .collect();
    let (search, mut lines) = (Search::new(&types, &words, reveal), Vec::new());
    if search.is_empty() {
        return Ok(None);
    }
    search.run(
        &snapshot.log,
        |_, _| (),
        |found| {
            lines.extend(
                found
                    .into_iter()
                    .map(|(line, ())| line)
                    .filter(|line| *line < snapshot.lines()),
            );
            ticket.is_wanted()
        },
    )?;
    Ok(Some(lines))
}

pub fn page(scene: &Scene) -> Result<Page> {
    let (snapshot, reveal) = (scene.snapshot()?.clone(), scene.reveal);
    let found = Mutex::new((String::new(), None::<Vec<u64>>));
    let pane = Pane::new("Events", move |query, ticket| {
        let mut found = lock(&found);
        if found.0 != query.filter {
            let lines = find(&snapshot, &query.filter, reveal, ticket)?;
            *found = (
                if ticket.is_wanted() {
                    query.filter.clone()
                } else {
                    "\0".into()
                },
                lines,
            );
        }
        let total = found
            .1
            .as_ref()
            .map_or(snapshot.lines(), |lines| lines.len() as u64);
        let first = query
            .anchor
            .unwrap_or(0)
            .saturating_sub(WINDOW_LINES / 2)
            .min(total.saturating_sub(WINDOW_LINES));
        let lines = (first..total.min(first + WINDOW_LINES))
            .map(|row| found.1.as_ref().map_or(row, |lines| lines[row as usize]));
        let parser = Mutex::new(Parser::default());
        let preview =
            |line: &[u8]| RawEvent::new(&mut lock(&parser), 0, line, reveal, PREVIEW_BYTES);
        let events = snapshot
            .parse_lines(lines, preview)?
            .into_iter()
            .map(|(line, event)| RawEvent { line, ..event });
        let note = if query.filter.is_empty() {
            "(/ searches; type=TaskEnd picks by name)".into()
        } else {
            String::new()
        };
        Ok(Content::Table(Rows {
            window: Some((first, total)),
            note,
            ..table::events::table(events.collect()).into()
        }))
    });
    Ok(Page::of(
        pane.answering_query().or_else("The log has no line yet."),
    ))
}

/// What an event is about.
fn subjects(snapshot: &Arc<Snapshot>, text: &str) -> Vec<Link> {
    let executor = |id: &str| {
        snapshot
            .app
            .executors
            .iter()
            .rposition(|executor| snapshot.app.text(executor.id) == id)
            .map(|place| Link::Executor(place as u32))
    };
    let of_task = |task: &crate::event::TaskInfo| {
        [Link::Stage(task.stage)]
            .into_iter()
            .chain(executor(&task.executor))
            .collect()
    };
    match Parser::default().parse(text.as_bytes()).ok().flatten() {
        Some(Event::TaskStart(task)) => of_task(&task),
        Some(Event::TaskEnd(task)) => of_task(&task.info),
        Some(Event::JobStart(job)) => vec![Link::Job(job.id)],
        Some(Event::JobEnd(job)) => vec![Link::Job(job.id)],
        Some(Event::StageSubmitted(stage) | Event::StageCompleted(stage)) => {
            vec![Link::Stage(stage.info.key())]
        }
        Some(Event::SqlStart(query)) => vec![Link::Query(query.execution_id)],
        Some(Event::SqlUpdate(query)) => vec![Link::Query(query.execution_id)],
        Some(Event::SqlEnd(query)) => vec![Link::Query(query.execution_id)],
        Some(Event::ExecutorAdded(added)) => executor(&added.id).into_iter().collect(),
        Some(Event::ExecutorRemoved(removed)) => executor(&removed.id).into_iter().collect(),
        _ => Vec::new(),
    }
}

pub fn one(scene: &Scene, line: u64) -> Result<Page> {
    let snapshot = scene.snapshot()?;
    let event = snapshot.event(line, scene.reveal)?;
    let facts = Facts::default()
        .styled(&event.name, theme::STRONG)
        .faint(Some(snapshot.show_line(line)))
        .faint(event.time.map(|time| scene.zone.labelled(time)));
    let pane = Pane::ready("Event", Document::plain(&text::indent_json(&event.text)));
    Ok(Page {
        heading: heading([facts]),
        panes: vec![pane],
        related: subjects(snapshot, &event.text),
    })
}
