//! The two steps that all drawing is made of. Both are safe in a window of any size.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::Line;
use ratatui::widgets::Widget;

/// Draws a line of safe text in the first row of the area.
pub fn put<'a>(buffer: &mut Buffer, area: Rect, line: impl Into<Line<'a>>) {
    line.into().render(area.intersection(buffer.area), buffer);
}

/// What is left of the area without its first `columns` columns and its first `rows` rows.
pub fn skip(area: Rect, columns: usize, rows: usize) -> Rect {
    let columns = columns.min(area.width.into()) as u16;
    let rows = rows.min(area.height.into()) as u16;
    Rect {
        x: area.x + columns,
        y: area.y + rows,
        width: area.width - columns,
        height: area.height - rows,
    }
}
