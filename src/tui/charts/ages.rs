//! A directory's entries by age, each column stacked by verdict, with the cutoff between them.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::Span;

use super::{draw_scale, plot_area};
use crate::retention::{Histogram, Totals, Verdict};
use crate::table::State;
use crate::tui::canvas::{put, skip};
use crate::tui::page::{Chart, Heights};
use crate::tui::theme::{self, span};
use crate::units;

/// The age of the oldest bucket is written only if more columns than this follow the cutoff.
const OLDEST_LABEL_WIDTH: usize = 12;

pub struct Ages {
    pub histogram: Histogram,
}

impl Chart for Ages {
    fn heights(&self) -> Heights {
        Heights { least: 3, best: 7 }
    }

    fn note(&self) -> String {
        format!("a column is {}", units::duration(self.histogram.step))
    }

    fn draw(&self, area: Rect, buffer: &mut Buffer) {
        let buckets = &self.histogram.buckets;
        let plot = plot_area(area);
        // The axis takes a row, and the cutoff a column.
        let height = usize::from(plot.height.saturating_sub(1));
        let width = usize::from(plot.width.saturating_sub(1));
        let bucket_width = (width / buckets.len().max(1)).max(1);
        let entries = buckets.iter().map(|bucket| bucket.totals.all().entries);
        let top = entries.max().unwrap_or(0).max(1);
        draw_scale(&units::count(top as i64), area, buffer);

        let entries_per_row = top as f64 / height as f64;
        for row in 0..height {
            let rows_below = (height - 1 - row) as f64;
            let mut spans = Vec::new();
            for bucket in buckets {
                spans.push(slice(
                    &bucket.totals,
                    rows_below,
                    entries_per_row,
                    bucket_width,
                ));
            }
            spans.insert(self.histogram.cutoff, span("│", theme::TITLE));
            put(buffer, skip(plot, 0, row), spans);
        }
        self.draw_axis(bucket_width, skip(plot, 0, height), buffer);
    }
}

impl Ages {
    fn draw_axis(&self, bucket_width: usize, area: Rect, buffer: &mut Buffer) {
        let buckets = &self.histogram.buckets;
        let cutoff = self.histogram.cutoff;
        let age_of = |index: usize| match buckets.get(index) {
            Some(bucket) => units::duration(bucket.from),
            None => String::new(),
        };
        if (buckets.len() - cutoff) * bucket_width > OLDEST_LABEL_WIDTH {
            let oldest = format!("{}+", age_of(buckets.len() - 1));
            let width = buckets.len() * bucket_width + 1;
            put(
                buffer,
                area,
                span(format!("{oldest:>width$}"), theme::FAINT),
            );
        }
        put(buffer, area, span("now", theme::FAINT));
        let label = format!("cutoff {} ", age_of(cutoff));
        let start = (cutoff * bucket_width).saturating_sub(label.len());
        put(
            buffer,
            skip(area, start, 0),
            span(label + "│", theme::TITLE),
        );
    }
}

/// One row of a bucket's column, in the colour of the entries at the middle of that row.
fn slice(totals: &Totals, rows_below: f64, entries_per_row: f64, width: usize) -> Span<'static> {
    let filled = totals.all().entries as f64 / entries_per_row - rows_below;
    // Wide columns stand a space apart.
    let bar_width = if width > 2 { width - 1 } else { width };
    let bar = theme::level(filled).to_string().repeat(bar_width);
    let State { tone, .. } = verdict_at(totals, (rows_below + 0.5) * entries_per_row).into();
    span(format!("{bar:width$}"), theme::tone(tone))
}

/// The verdict of the entry that stands this high in a column. What is kept is at the bottom.
fn verdict_at(totals: &Totals, height: f64) -> Verdict {
    let height = height.min(totals.all().entries as f64);
    let mut stacked = 0;
    for verdict in Verdict::ALL.into_iter().rev() {
        let entries = totals[verdict].entries;
        stacked += entries;
        if entries > 0 && stacked as f64 >= height {
            return verdict;
        }
    }
    Verdict::Keep
}
