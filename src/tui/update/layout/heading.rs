//! Breaks a page's heading into rows.

use ratatui::text::{Line, Span};

use crate::text;

const MAX_ROWS_PER_LINE: usize = 3;
/// A row that is no longer than this, such as a lone symbol, keeps the start of a long text.
const SHORT_LEAD: usize = 12;
/// Stands before the rows that continue a text.
const INDENT: &str = "  ";

pub fn rows(heading: &[Line<'static>], width: usize) -> Vec<Line<'static>> {
    let rows_of = |line| wrap(line, width).into_iter().take(MAX_ROWS_PER_LINE);
    heading.iter().flat_map(rows_of).collect()
}

/// Breaks a line between its spans, and inside one only if it is too long for a row of its own.
fn wrap(line: &Line<'static>, width: usize) -> Vec<Line<'static>> {
    let mut rows = Vec::new();
    let mut row = Line::default();
    for span in &line.spans {
        let fits = row.width() + text::width(span.content.trim_end()) <= width;
        if !fits && row.width() > SHORT_LEAD {
            rows.push(std::mem::take(&mut row));
        }
        let room = width.saturating_sub(row.width()).max(1);
        let head = text::wrap(&span.content, room)[0];
        row.push_span(Span::styled(head.to_owned(), span.style));

        let rest = span.content[head.len()..].trim_end();
        if rest.is_empty() {
            continue;
        }
        for piece in text::wrap(rest, width.saturating_sub(INDENT.len()).max(1)) {
            rows.push(row);
            row = Span::styled(format!("{INDENT}{piece}"), span.style).into();
        }
    }
    rows.push(row);
    rows
}
