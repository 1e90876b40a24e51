//! Draws a text that can be scrolled, wrapped and searched.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::{from, put};
use crate::text;
use crate::tui::frame::PaneState;
use crate::tui::page::{Content, Document};
use crate::tui::theme;

const PAN_COLUMNS: usize = 20;

pub fn wraps(document: &Document, state: &PaneState) -> bool {
    document.keeps_shape == state.toggled_wrap
}

/// A short text's rows, for drawing it without scrolling.
pub fn wrapped(document: &Document, width: usize) -> impl Iterator<Item = Line<'_>> {
    document.lines.iter().flat_map(move |(line, style)| {
        text::wrap(line, width.max(1))
            .into_iter()
            .map(|row| Line::styled(row, *style))
    })
}

fn document(state: &PaneState) -> Option<&Document> {
    match &state.shown.as_ref()?.content {
        Content::Text(document) => Some(document),
        _ => None,
    }
}

pub fn draw(document: &Document, state: &mut PaneState, area: Rect, buffer: &mut Buffer) {
    let width = if wraps(document, state) {
        usize::from(area.width).max(1)
    } else {
        usize::MAX
    };
    if state.text_rows.1 != Some(width) {
        let top_line = state
            .text_rows
            .0
            .get(state.top)
            .map_or(0, |(line, _)| *line);
        let mut rows = Vec::new();
        for (number, (line, _)) in document.lines.iter().enumerate() {
            let pieces = if line.len() <= width {
                vec![line.as_str()]
            } else {
                text::wrap(line, width)
            };
            pieces.into_iter().fold(0, |start, piece| {
                rows.push((number, start..start + piece.len()));
                start + piece.len()
            });
        }
        if rows
            .get(state.top)
            .is_none_or(|(line, _)| *line != top_line)
        {
            state.top = rows.partition_point(|(line, _)| *line < top_line);
        }
        state.text_rows = (rows, Some(width));
    }
    state.body = area;
    state.top = state
        .top
        .min(state.text_rows.0.len().saturating_sub(area.height.into()));
    let wanted = state.query.filter.to_ascii_lowercase();
    for (row, (number, range)) in state
        .text_rows
        .0
        .iter()
        .skip(state.top)
        .take(area.height.into())
        .enumerate()
    {
        let (line, style) = &document.lines[*number];
        let piece = &line[range.clone()];
        let panned = &piece[piece
            .char_indices()
            .nth(state.left)
            .map_or(piece.len(), |(at, _)| at)..];
        let piece = text::fit(panned, area.width.into());
        let (mut spans, mut done) = (Vec::new(), 0);
        for (at, found) in piece
            .to_ascii_lowercase()
            .match_indices(&wanted)
            .filter(|_| !wanted.is_empty())
        {
            spans.extend([
                Span::styled(&piece[done..at], *style),
                Span::styled(&piece[at..at + found.len()], theme::MATCH),
            ]);
            done = at + found.len();
        }
        spans.push(Span::styled(&piece[done..], *style));
        put(buffer, from(area, 0, row), Line::from(spans));
    }
}

/// Scrolls an unwrapped text sideways. Says whether there was anywhere to go.
pub fn pan(state: &mut PaneState, right: bool) -> bool {
    let Some(document) = document(state).filter(|document| !wraps(document, state)) else {
        return false;
    };
    let visible = document
        .lines
        .iter()
        .skip(state.top)
        .take(state.body.height.into());
    let last = visible
        .map(|(line, _)| line.len())
        .max()
        .unwrap_or(0)
        .saturating_sub(state.body.width.into());
    let left = if right {
        (state.left + PAN_COLUMNS).min(last.max(state.left))
    } else {
        state.left.saturating_sub(PAN_COLUMNS)
    };
    std::mem::replace(&mut state.left, left) != left
}

/// Scrolls to the next match, the one before, or with a `direction` of 0 the nearest from here on. Goes round the end.
pub fn find(state: &mut PaneState, direction: isize) {
    let (rows, wanted) = (&state.text_rows.0, state.query.filter.to_ascii_lowercase());
    let Some(document) =
        document(state).filter(|_| !wanted.is_empty() && state.text_rows.1.is_some())
    else {
        return;
    };
    let found_in = |row: &usize| {
        let (number, range) = &rows[*row];
        let line = &document.lines[*number].0;
        // A match may run on into the next row.
        let text = &line[range.start..line.ceil_char_boundary(range.end + wanted.len() - 1)];
        text.to_ascii_lowercase().find(&wanted).map(|at| (*row, at))
    };
    let start = if direction == 0 {
        state.top
    } else {
        state
            .cursor
            .max(state.top)
            .min(state.top + usize::from(state.body.height))
    };
    let steps = (0..rows.len()).map(|step| {
        if direction < 0 {
            start + 2 * rows.len() - 1 - step
        } else {
            start + direction as usize + step
        }
    });
    if let Some((row, at)) = steps
        .map(|row| row % rows.len())
        .find_map(|row| found_in(&row))
    {
        let hidden = !wraps(document, state) && at + wanted.len() > state.body.width.into();
        (state.cursor, state.top, state.left) = (
            row,
            row.saturating_sub(2),
            if hidden {
                at.saturating_sub(PAN_COLUMNS)
            } else {
                0
            },
        );
    }
}
