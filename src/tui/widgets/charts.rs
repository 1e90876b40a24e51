//! Charts of columns.

use std::sync::Arc;

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::Line;

use super::{from, put};
use crate::tui::page::{Chart, Content};
use crate::tui::theme::{self, span};

/// Columns over an axis. Their values are asked for at each size, so the chart is as fine as the window allows.
pub struct Columns {
    /// The values for a number of columns.
    pub values: Box<dyn Fn(usize) -> Vec<f64> + Send + Sync>,
    /// Drawn faintly behind them, such as a capacity.
    pub behind: Option<Box<dyn Fn(usize) -> Vec<f64> + Send + Sync>>,
    /// Words for the top of the scale.
    pub scale: Box<dyn Fn(f64) -> String + Send + Sync>,
    /// Words for the point that lies a fraction along the axis.
    pub axis: Box<dyn Fn(f64) -> String + Send + Sync>,
    pub note: String,
    pub style: Style,
}

impl From<Columns> for Content {
    fn from(chart: Columns) -> Self {
        Self::Chart(Arc::new(chart))
    }
}

const SCALE_COLUMNS: usize = 9;

impl Chart for Columns {
    fn heights(&self) -> (u16, u16) {
        (2, 6)
    }

    fn note(&self) -> String {
        self.note.clone()
    }

    fn draw(&self, area: Rect, buffer: &mut Buffer) {
        let plot = from(area, SCALE_COLUMNS, 0);
        let (width, height) = (
            usize::from(plot.width),
            usize::from(plot.height.saturating_sub(1).max(1)),
        );
        if plot.is_empty() {
            return;
        }
        let (values, behind) = (
            (self.values)(width),
            self.behind
                .as_ref()
                .map_or(Vec::new(), |behind| behind(width)),
        );
        let top = values.iter().chain(&behind).copied().fold(0.0, f64::max);
        let scale = crate::text::fit(&(self.scale)(top), SCALE_COLUMNS - 1).into_owned();
        put(
            buffer,
            area,
            span(
                format!("{scale:>width$}", width = SCALE_COLUMNS - 1),
                theme::FAINT,
            )
            .into(),
        );
        for row in 0..height {
            let filled = |value: f64| value / top * height as f64 - (height - 1 - row) as f64;
            let cell = |(column, value): (usize, &f64)| match theme::level(
                filled(*value) - if row + 1 < height { 0.06 } else { 0.0 },
            ) {
                ' ' if behind.get(column).is_some_and(|held| filled(*held) > 0.3) => {
                    span("·", theme::FAINT)
                }
                symbol => span(symbol.to_string(), self.style),
            };
            put(
                buffer,
                from(plot, 0, row),
                Line::from_iter(values.iter().enumerate().map(cell)),
            );
        }
        let axis = from(plot, 0, height);
        put(buffer, axis, span((self.axis)(0.0), theme::FAINT).into());
        if width >= 50 {
            put(
                buffer,
                axis,
                Line::from(span((self.axis)(0.5), theme::FAINT)).centered(),
            );
        }
        put(
            buffer,
            axis,
            Line::from(span((self.axis)(1.0), theme::FAINT)).right_aligned(),
        );
    }
}
