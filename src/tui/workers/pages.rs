//! Builds a page and its panes, and sorts and filters their tables.

use std::sync::Arc;

use anyhow::Result;

use super::Reply;
use crate::table::{Filter, Fit, Kind, RowIndex, Table, Tone};
use crate::tui::message::{Answer, PageAnswer, PageRequest, PaneRequest};
use crate::tui::page::{Content, Document, Pane, Query, Shown};
use crate::tui::ticket::Ticket;
use crate::tui::{routes, theme};
use crate::units::Zone;

/// Columns are sized for this many first rows, and for as many others, evenly spread.
const MEASURED_ROWS: usize = 100;
/// A state is drawn after its symbol and a space.
const STATE_SYMBOL_WIDTH: usize = 2;

pub fn build(reply: &Reply, mut request: PageRequest) -> Result<()> {
    let send = |answer| reply.send(Answer::Page(answer));
    let page = match request.page {
        Some(page) => page,
        None => {
            let page = Arc::new(routes::build(&request.target, &request.scene)?);
            send(PageAnswer::Outline(page.clone()));
            page
        }
    };
    let has_focus = |pane: &Pane| match request.focus {
        Some(title) => title == pane.title,
        None => pane.focused,
    };
    let mut panes: Vec<&Pane> = page.panes.iter().collect();
    panes.sort_by_key(|pane| !has_focus(pane));
    for pane in panes.into_iter().take_while(|_| reply.ticket.is_wanted()) {
        let asked = match request.panes.iter().position(|it| it.title == pane.title) {
            Some(index) => request.panes.swap_remove(index),
            None => PaneRequest::default(),
        };
        if let Some(shown) = answer(pane, asked, &request.scene.zone, &reply.ticket) {
            send(PageAnswer::Pane(pane.title, Box::new(shown)));
        }
    }
    send(PageAnswer::Ended);
    Ok(())
}

/// What the pane should show for its query, or `None` if it shows that already.
fn answer(pane: &Pane, asked: PaneRequest, zone: &Zone, ticket: &Ticket) -> Option<Shown> {
    let mut shown = match asked.shown {
        Some(shown) if shown.query == asked.query => return None,
        Some(shown) if !pane.answers_query => shown,
        _ => measured(content_of(pane, &asked.query, ticket), zone),
    };
    shown.query = asked.query;
    select_rows(pane, &mut shown, zone);
    Some(shown)
}

/// An error becomes the pane's content, so that the other panes are still of use.
fn content_of(pane: &Pane, query: &Query, ticket: &Ticket) -> Content {
    (pane.make_content)(query, ticket).unwrap_or_else(|error| {
        Document::styled(&format!("{error:#}"), |_| theme::tone(Tone::Bad)).into()
    })
}

/// Works out what holds for any query.
fn measured(content: Content, zone: &Zone) -> Shown {
    let mut shown = Shown {
        content,
        query: Query::default(),
        rows: [].into(),
        sort: None,
        fit: Fit::default(),
        longest_bar: 0,
        filter_error: None,
    };
    if let Content::Table(rows) = &shown.content {
        shown.fit = column_widths(&rows.table, zone);
        shown.longest_bar = longest_bar(&rows.table).unwrap_or(0);
    }
    shown
}

fn column_widths(table: &Table, zone: &Zone) -> Fit {
    let all_rows = 0..table.len() as RowIndex;
    let first = all_rows.clone().take(MEASURED_ROWS);
    let spread = all_rows.rev().step_by(table.len() / MEASURED_ROWS + 1);
    let columns: Vec<usize> = (0..table.columns.len()).collect();
    let mut fit = Fit::new(table, zone);
    fit.measure(table, first.chain(spread), &columns, zone);
    for (width, column) in fit.widths.iter_mut().zip(&table.columns) {
        if column.kind == Kind::State {
            *width += STATE_SYMBOL_WIDTH;
        }
    }
    fit
}

fn longest_bar(table: &Table) -> Option<i64> {
    let column = table.columns.iter().rposition(|column| column.has_bar)?;
    let rows = 0..table.len() as RowIndex;
    rows.filter_map(|row| table.cell(row, column).number())
        .max()
}

/// Filters and sorts a table as its query says.
fn select_rows(pane: &Pane, shown: &mut Shown, zone: &Zone) {
    let Content::Table(rows) = &shown.content else {
        return;
    };
    let table = &rows.table;
    let order = shown.query.sort.or(pane.sort);
    shown.sort = order.and_then(|order| order.in_table(table));
    // A pane that answers its query has filtered its own rows, but a tree has only folded them.
    let is_filtered = pane.answers_query && !rows.is_tree;
    let words = if is_filtered { "" } else { &shown.query.filter };
    let filter = Filter::parse(table, words, zone);
    shown.filter_error = filter.as_ref().err().map(|error| error.to_string());
    let filter = filter.unwrap_or_default();
    shown.rows = table.select(&filter, shown.sort.as_slice()).into();
}
