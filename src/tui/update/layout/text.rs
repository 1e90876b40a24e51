//! Breaks a text into rows of the screen.

use crate::text;
use crate::tui::page::Document;
use crate::tui::state::{PaneState, TextRow, TextRows};

pub fn lay_out(pane: &mut PaneState, document: &Document) {
    pane.layout.body = pane.layout.padded;
    let width = if pane.wraps(document) {
        usize::from(pane.layout.body.width).max(1)
    } else {
        usize::MAX
    };
    if pane.text_rows.width != Some(width) {
        rewrap(pane, document, width);
    }
    pane.top = pane.top.min(pane.last_text_top());
}

/// The line at the top of the pane stays there.
fn rewrap(pane: &mut PaneState, document: &Document, width: usize) {
    let line_at_top = |rows: &[TextRow]| rows.get(pane.top).map(|row| row.line);
    let top_line = line_at_top(&pane.text_rows.rows).unwrap_or(0);
    let rows = break_into_rows(document, width);
    if line_at_top(&rows) != Some(top_line) {
        pane.top = rows.partition_point(|row| row.line < top_line);
    }
    pane.text_rows = TextRows {
        rows,
        width: Some(width),
    };
}

fn break_into_rows(document: &Document, width: usize) -> Vec<TextRow> {
    let mut rows = Vec::new();
    for (index, line) in document.lines.iter().enumerate() {
        let pieces = if line.text.len() <= width {
            vec![line.text.as_str()]
        } else {
            text::wrap(&line.text, width)
        };
        let mut start = 0;
        for piece in pieces {
            let end = start + piece.len();
            rows.push(TextRow {
                line: index,
                bytes: start..end,
            });
            start = end;
        }
    }
    rows
}
