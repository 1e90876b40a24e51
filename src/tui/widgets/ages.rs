//! Entries by age, each column stacked by verdict, with the cutoff between them.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::Line;

use super::{from, put};
use crate::retention::{Histogram, Totals, Verdict};
use crate::table::State;
use crate::tui::page::Chart;
use crate::tui::theme::{self, span};
use crate::units::{self, count};

const SCALE_COLUMNS: usize = 9;

pub struct Ages(pub Histogram);

/// The verdict of the entry that stands `place` high in a column. What is kept is at the bottom.
fn verdict_at(totals: &Totals, place: f64) -> Verdict {
    let mut below = 0;
    let mut stacked = Verdict::ALL
        .into_iter()
        .rev()
        .filter(|verdict| totals[*verdict].entries > 0);
    let reaching = stacked.find(|verdict| {
        below += totals[*verdict].entries;
        below as f64 >= place.min(totals.all().entries as f64)
    });
    reaching.unwrap_or(Verdict::Keep)
}

impl Chart for Ages {
    fn heights(&self) -> (u16, u16) {
        (3, 7)
    }

    fn note(&self) -> String {
        format!("a column is {}", units::duration(self.0.step))
    }

    fn draw(&self, area: Rect, buffer: &mut Buffer) {
        let (
            Histogram {
                buckets, cutoff, ..
            },
            plot,
        ) = (&self.0, from(area, SCALE_COLUMNS, 0));
        let height = usize::from(plot.height.saturating_sub(1));
        let each = (usize::from(plot.width).saturating_sub(1) / buckets.len().max(1)).max(1);
        let top = buckets
            .iter()
            .map(|bucket| bucket.totals.all().entries)
            .max()
            .unwrap_or(0)
            .max(1);
        put(
            buffer,
            area,
            span(format!("{:>8}", count(top as i64)), theme::FAINT).into(),
        );
        for row in 0..height {
            let (level, per_row) = ((height - 1 - row) as f64, top as f64 / height as f64);
            let cell = |totals: &Totals| {
                let symbol =
                    theme::level(totals.all().entries as f64 / per_row - level).to_string();
                let State(tone, _) = verdict_at(totals, (level + 0.5) * per_row).into();
                span(
                    format!("{:each$}", symbol.repeat(each - usize::from(each > 2))),
                    theme::tone(tone),
                )
            };
            let mut cells: Vec<_> = buckets.iter().map(|bucket| cell(&bucket.totals)).collect();
            cells.insert(*cutoff, span("│", theme::TITLE));
            put(buffer, from(plot, 0, row), Line::from(cells));
        }
        let (axis, at) = (from(plot, 0, height), cutoff * each);
        let age = |place: usize| {
            buckets
                .get(place)
                .map(|bucket| units::duration(bucket.from))
                .unwrap_or_default()
        };
        let oldest = format!(
            "{:>end$}",
            format!("{}+", age(buckets.len() - 1)),
            end = buckets.len() * each + 1
        );
        let label = format!("cutoff {}", age(*cutoff));
        if (buckets.len() - cutoff) * each > 12 {
            put(buffer, axis, span(oldest, theme::FAINT).into());
        }
        put(buffer, axis, span("now", theme::FAINT).into());
        put(
            buffer,
            from(axis, at.saturating_sub(label.len() + 1), 0),
            span(label + " │", theme::TITLE).into(),
        );
    }
}
