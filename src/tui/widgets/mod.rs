//! Draws the parts of a page. Each touches only what is visible.

pub mod ages;
pub mod charts;
pub mod lanes;
pub mod panes;
mod table;
pub mod text;

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::Line;
use ratatui::widgets::Widget;

/// Draws a line of safe text in the first row of the area.
pub fn put(buffer: &mut Buffer, area: Rect, line: Line) {
    line.render(area.intersection(buffer.area), buffer);
}

/// The part of the area from its `row`th row and its `column`th column on.
pub fn from(area: Rect, column: usize, row: usize) -> Rect {
    let (column, row) = (
        column.min(area.width.into()) as u16,
        row.min(area.height.into()) as u16,
    );
    Rect::new(
        area.x + column,
        area.y + row,
        area.width - column,
        area.height - row,
    )
}
