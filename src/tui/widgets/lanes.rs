//! Draws a stretch of time beside each row of a table, under one axis that can be zoomed.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::{from, put};
use crate::tui::frame::PaneState;
use crate::tui::page::Lanes;
use crate::tui::theme::{self, span};
use crate::units::{self, Zone};

const SHORTEST_PERIOD: i64 = 20;
const TICK_COLUMNS: usize = 14;

pub fn draw(
    lanes: &dyn Lanes,
    rows: &[u32],
    zoom: Option<(i64, i64)>,
    zone: &Zone,
    area: Rect,
    buffer: &mut Buffer,
) {
    let (period, width) = (zoom.unwrap_or(lanes.period()), usize::from(area.width));
    if width == 0 {
        return;
    }
    // Ticks count from the left edge, which has the time of day.
    let length = period.1 - period.0;
    let start = zone.format(
        period.0,
        if length < 10 * units::SECOND {
            "│%T%.3f %Z"
        } else {
            "│%T %Z"
        },
    );
    let ticks = (0..width.saturating_sub(8))
        .step_by(TICK_COLUMNS)
        .filter(|column| *column > start.chars().count());
    for column in ticks {
        let offset = (length as f64 * column as f64 / width as f64) as i64;
        put(
            buffer,
            from(area, column, 0),
            span(format!("│+{}", units::duration(offset)), theme::FAINT).into(),
        );
    }
    put(buffer, area, span(start, theme::FAINT).into());
    for (line, row) in rows.iter().enumerate() {
        let cells = lanes
            .paint(*row, period, width)
            .into_iter()
            .map(|(symbol, style)| Span::styled(symbol.to_string(), style));
        put(buffer, from(area, 0, line + 1), Line::from_iter(cells));
    }
}

fn move_to(state: &mut PaneState, whole: (i64, i64), start: i64, length: i64) {
    let start = start.min(whole.1 - length).max(whole.0);
    state.zoom = (length < whole.1 - whole.0).then_some((start, start + length));
}

/// Zooms about the middle of what the selected row shows, so that it stays in sight.
pub fn zoom(state: &mut PaneState, closer: bool) {
    let Some((lanes, row)) = state
        .selected()
        .and_then(|(rows, row)| Some((rows.lanes.clone()?, row)))
    else {
        return;
    };
    let (start, end) = state.zoom.unwrap_or(lanes.period());
    const PARTS: usize = 1_000;
    let painted = lanes.paint(row, (start, end), PARTS);
    let is_drawn = |(symbol, _): &(char, _)| *symbol != ' ';
    let middle = painted
        .iter()
        .position(is_drawn)
        .zip(painted.iter().rposition(is_drawn))
        .map_or(PARTS, |(first, last)| first + last + 1);
    let centre = start + ((end - start) as f64 * middle as f64 / (2 * PARTS) as f64) as i64;
    let length = if closer {
        ((end - start) / 2).max(SHORTEST_PERIOD)
    } else {
        (end - start) * 2
    };
    move_to(state, lanes.period(), centre - length / 2, length);
}

/// Says whether the pane is a zoomed timeline, and so took the key.
pub fn pan(state: &mut PaneState, later: bool) -> bool {
    let Some(((start, end), whole)) = state.zoom.zip(
        state
            .table()
            .and_then(|rows| Some(rows.lanes.as_ref()?.period())),
    ) else {
        return false;
    };
    move_to(
        state,
        whole,
        start + (end - start) / if later { 4 } else { -4 },
        end - start,
    );
    true
}
