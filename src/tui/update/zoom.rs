//! Zooms and pans the timelines beside a table's rows.

use super::movement::Direction;
use crate::model::Period;
use crate::table::RowIndex;
use crate::tui::page::Lanes;
use crate::tui::state::PaneState;

const SHORTEST_MILLIS: i64 = 20;
/// A row is painted in this many parts to find the middle of what it shows.
const PARTS: usize = 1_000;

pub fn zoom_in(pane: &mut PaneState) {
    zoom(pane, |length| (length / 2).max(SHORTEST_MILLIS));
}

pub fn zoom_out(pane: &mut PaneState) {
    zoom(pane, |length| length * 2);
}

/// Zooms about the middle of what the selected row shows, so that it stays in sight.
fn zoom(pane: &mut PaneState, new_length: impl Fn(i64) -> i64) {
    let Some(selected) = pane.selected() else {
        return;
    };
    let Some(lanes) = &selected.rows.lanes else {
        return;
    };
    let whole = lanes.period();
    let shown = pane.zoom.unwrap_or(whole);
    let middle = middle_of_row(&**lanes, selected.row, shown);
    let length = new_length(shown.millis());
    pane.zoom = part_of(whole, middle - length / 2, length);
}

/// The time halfway between the first and the last thing that a row shows in a period.
fn middle_of_row(lanes: &dyn Lanes, row: RowIndex, period: Period) -> i64 {
    let glyphs = lanes.paint(row, period, PARTS);
    let first = glyphs.iter().position(|glyph| !glyph.is_blank());
    let last = glyphs.iter().rposition(|glyph| !glyph.is_blank());
    let half_parts = match (first, last) {
        (Some(first), Some(last)) => first + last + 1,
        _ => PARTS,
    };
    period.start + (period.millis() as f64 * half_parts as f64 / (2 * PARTS) as f64) as i64
}

/// Moves by a quarter of what is shown. Returns false if the pane is not a zoomed timeline.
pub fn pan(pane: &mut PaneState, direction: Direction) -> bool {
    let lanes = pane.table().and_then(|rows| rows.lanes.as_ref());
    let (Some(lanes), Some(shown)) = (lanes, pane.zoom) else {
        return false;
    };
    let start = match direction {
        Direction::Forward => shown.start + shown.millis() / 4,
        Direction::Back => shown.start - shown.millis() / 4,
    };
    pane.zoom = part_of(lanes.period(), start, shown.millis());
    true
}

/// The period of this length that starts nearest to `start` within the whole, or `None` if that
/// would be all of it.
fn part_of(whole: Period, start: i64, length: i64) -> Option<Period> {
    if length >= whole.millis() {
        return None;
    }
    let start = start.clamp(whole.start, whole.end - length);
    Some(Period::new(start, start + length))
}
