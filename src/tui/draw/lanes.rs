//! Draws a stretch of time beside each row of a table, under one axis.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use crate::model::Period;
use crate::table::RowIndex;
use crate::tui::canvas::{put, skip};
use crate::tui::page::{Glyph, Lanes};
use crate::tui::theme::{self, span};
use crate::units::{self, Zone};

const COLUMNS_PER_TICK: usize = 14;
/// The room that the label of a tick needs.
const TICK_WIDTH: usize = 8;

pub fn draw(
    lanes: &dyn Lanes,
    rows: &[RowIndex],
    period: Period,
    zone: &Zone,
    area: Rect,
    buffer: &mut Buffer,
) {
    if area.width == 0 {
        return;
    }
    draw_axis(period, zone, area, buffer);
    for (screen_row, &row) in (1..).zip(rows) {
        let glyphs = lanes.paint(row, period, area.width.into());
        let to_span = |glyph: Glyph| Span::styled(glyph.symbol.to_string(), glyph.style);
        let line: Line = glyphs.into_iter().map(to_span).collect();
        put(buffer, skip(area, 0, screen_row), line);
    }
}

/// The left edge has the time of day, and the ticks count from there.
fn draw_axis(period: Period, zone: &Zone, area: Rect, buffer: &mut Buffer) {
    let pattern = if period.millis() < 10 * units::SECOND {
        "│%T%.3f %Z"
    } else {
        "│%T %Z"
    };
    let start = span(zone.format(period.start, pattern), theme::FAINT);
    let width = usize::from(area.width);
    for column in (0..width.saturating_sub(TICK_WIDTH)).step_by(COLUMNS_PER_TICK) {
        if column > start.width() {
            let offset = (period.millis() as f64 * column as f64 / width as f64) as i64;
            let tick = span(format!("│+{}", units::duration(offset)), theme::FAINT);
            put(buffer, skip(area, column, 0), tick);
        }
    }
    put(buffer, area, start);
}
