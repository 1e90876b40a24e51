//! Builds a page and its panes, and sorts and filters their tables.

use std::sync::Arc;

use anyhow::Result;

use super::Reply;
use crate::table::{Filter, Fit, Kind, Sort, Table, Tone};
use crate::tui::frame::Shown;
use crate::tui::message::{Answer, Build};
use crate::tui::page::{Content, Document, Pane, Query};
use crate::tui::{theme, views};
use crate::units::Zone;

/// Columns are sized for the first rows and for this many others, evenly spread.
const MEASURED_ROWS: usize = 100;

pub fn build(
    reply: &Reply,
    Build {
        link,
        scene,
        page,
        mut panes,
        focus,
    }: Build,
) -> Result<()> {
    let page = match page {
        Some(page) => page,
        None => {
            let page = Arc::new(views::build(&link, &scene)?);
            reply.send(Answer::Page(page.clone()));
            page
        }
    };
    let mut order: Vec<&Pane> = page.panes.iter().collect();
    order.sort_by_key(|pane| !focus.map_or(pane.focused, |focus| focus == pane.title));
    for pane in order.into_iter().take_while(|_| reply.ticket.is_wanted()) {
        let asked = panes
            .iter()
            .position(|(title, ..)| *title == pane.title)
            .map(|place| panes.swap_remove(place));
        let (query, earlier) =
            asked.map_or_else(Default::default, |(_, query, shown)| (query, shown));
        if earlier
            .as_ref()
            .is_none_or(|earlier| earlier.query != query)
        {
            let shown = match earlier.filter(|_| !pane.answers_query) {
                Some(earlier) => earlier,
                None => prepare((pane.source)(&query, &reply.ticket), &scene.zone),
            };
            reply.send(Answer::Pane(
                pane.title,
                Box::new(select(pane, Shown { query, ..shown }, &scene.zone)),
            ));
        }
    }
    reply.send(Answer::PageEnded);
    Ok(())
}

/// Works out what holds for any query.
fn prepare(content: Result<Content>, zone: &Zone) -> Shown {
    let content = content.unwrap_or_else(|error| {
        Document::styled(&format!("{error:#}"), |_| theme::tone(Tone::Bad)).into()
    });
    let (mut fit, mut longest_bar) = (Fit::default(), 0);
    if let Content::Table(rows) = &content {
        let (table, all) = (&*rows.table, 0..rows.table.len() as u32);
        fit = Fit::new(table, zone);
        let sample = all
            .clone()
            .take(MEASURED_ROWS)
            .chain(all.clone().rev().step_by(table.len() / MEASURED_ROWS + 1));
        fit.measure(
            table,
            sample,
            &(0..table.columns.len()).collect::<Vec<_>>(),
            zone,
        );
        for (place, column) in table.columns.iter().enumerate() {
            fit.widths[place] += if column.kind == Kind::State { 2 } else { 0 };
            if column.has_bar {
                longest_bar = all
                    .clone()
                    .filter_map(|row| table.cell(row, place).number())
                    .max()
                    .unwrap_or(0);
            }
        }
    }
    Shown {
        content,
        query: Query::default(),
        rows: [].into(),
        sort: None,
        fit,
        longest_bar,
        filter_error: None,
    }
}

fn select(pane: &Pane, mut shown: Shown, zone: &Zone) -> Shown {
    let Some(table): Option<Arc<Table>> = shown.table().map(|rows| rows.table.clone()) else {
        return shown;
    };
    let sort = shown.query.sort.or(pane.sort);
    shown.sort = sort.and_then(|(name, descending)| {
        Some(Sort {
            column: table.column(name).ok()?,
            descending,
        })
    });
    let is_filtered = pane.answers_query && !shown.table().is_some_and(|rows| rows.is_tree);
    let filter = Filter::parse(
        &table,
        if is_filtered { "" } else { &shown.query.filter },
        zone,
    );
    shown.filter_error = filter.as_ref().err().map(|error| error.to_string());
    shown.rows = table
        .select(&filter.unwrap_or_default(), shown.sort.as_slice())
        .into();
    shown
}
