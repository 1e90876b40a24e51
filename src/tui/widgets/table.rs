//! Draws the visible rows of a table.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::Line;

use super::{from, lanes, put};
use crate::table::{Cell, Column, Kind, Rank, State, Tone};
use crate::text;
use crate::tui::frame::PaneState;
use crate::tui::theme::{self, span};
use crate::units::{Unit, Zone};

const YEAR: &str = "2027-";
const BAR_WIDTHS: std::ops::RangeInclusive<usize> = 6..=20;

pub fn draw(state: &mut PaneState, focused: bool, zone: &Zone, area: Rect, buffer: &mut Buffer) {
    let Some(rows) = state.table().cloned() else {
        return;
    };
    let Some(shown) = &mut state.shown else {
        return;
    };
    let table = &*rows.table;
    state.body = from(area, 0, 1);
    state.body.height -= u16::from(rows.lanes.is_some() && state.body.height > 1);
    let height = usize::from(state.body.height).max(1);
    state.top = state
        .top
        .clamp((state.cursor + 1).saturating_sub(height), state.cursor)
        .min(shown.rows.len().saturating_sub(height));
    let visible = &shown.rows[state.top..(state.top + height).min(shown.rows.len())];

    // A number is never cut, and a text that the sample missed gets its room.
    let sorted = shown.sort.map(|sort| sort.column);
    let mut candidates = shown.fit.columns(table, Rank::Low);
    candidates.extend(sorted);
    candidates.retain(|column| table.columns[*column].kind != Kind::State);
    shown
        .fit
        .measure(table, visible.iter().copied(), &candidates, zone);
    let mut fit = shown.fit.clone();
    // A narrow window has no room for the year, unless the rows need it to be told apart; then the time of day goes.
    let times = table
        .columns
        .iter()
        .position(|column| column.kind == Kind::Number(Unit::Time) && column.rank <= Rank::High);
    let ends = [shown.rows.first(), shown.rows.last()]
        .into_iter()
        .flatten()
        .chain(visible.iter());
    let years: Vec<_> = ends
        .filter_map(|row| Some(zone.format(table.cell(*row, times?).number()?, "%Y")))
        .collect();
    let has_years = years.windows(2).any(|pair| pair[0] != pair[1]);
    let is_short_time =
        |column: &Column| column.kind == Kind::Number(Unit::Time) && area.width < 120;
    for (width, column) in fit
        .widths
        .iter_mut()
        .zip(&table.columns)
        .filter(|(_, column)| is_short_time(column))
    {
        *width = text::width(&column.heading(zone)).max(width.saturating_sub(YEAR.len()));
    }
    if let Some(column) = sorted {
        fit.widths[column] =
            fit.widths[column].max(text::width(&table.columns[column].heading(zone)) + 1);
    }
    let whole = usize::from(area.width).saturating_sub(3);
    let gap = if whole >= 100 { 2 } else { 1 };
    let has_bar = rows.lanes.is_none() && shown.longest_bar > 0;
    let room = match &rows.lanes {
        Some(_) => whole * 4 / 9,
        None => {
            whole
                - if has_bar && whole >= 100 {
                    whole / 12
                } else {
                    0
                }
        }
    };
    let layout = fit.within(table, room, gap, sorted);
    let used = layout.iter().map(|(_, width)| width + gap).sum::<usize>();
    let bar_width = Some((whole.saturating_sub(used)).min(*BAR_WIDTHS.end()))
        .filter(|width| has_bar && BAR_WIDTHS.contains(width));

    state.column_edges.clear();
    let mut x = 2;
    for &(place, width) in &layout {
        let column = &table.columns[place];
        let cell_area = |row: usize| {
            let rest = from(area, x, row);
            Rect {
                width: rest.width.min(width as u16),
                ..rest
            }
        };
        let aligned = |content: &str, style: Style| {
            let line = Line::from(span(column.fit(content, width), style));
            if column.is_right_aligned() {
                line.right_aligned()
            } else {
                line
            }
        };
        let arrow = shown
            .sort
            .filter(|sort| sort.column == place)
            .map(|sort| if sort.descending { "▾" } else { "▴" });
        put(
            buffer,
            cell_area(0),
            aligned(
                &(column.heading(zone) + arrow.unwrap_or("")),
                if arrow.is_some() {
                    theme::TITLE
                } else {
                    theme::STRONG
                },
            ),
        );
        state
            .column_edges
            .push((cell_area(0).x..cell_area(0).right(), place));
        let bar_width = bar_width.filter(|_| column.has_bar);
        for (line, &row) in visible.iter().enumerate().take(state.body.height.into()) {
            let cell = table.cell(row, place);
            if let (Some(bar_width), Some(value)) = (bar_width, cell.number()) {
                let bar = theme::bar(value as f64 / shown.longest_bar as f64, bar_width);
                put(
                    buffer,
                    from(area, x + width + 1, line + 1),
                    span(bar, theme::BAR).into(),
                );
            }
            let (content, style) = look(cell, column, zone);
            let short = if has_years {
                content.get(.."2027-01-02".len())
            } else {
                content.get(YEAR.len()..)
            };
            let content = short.filter(|_| is_short_time(column)).unwrap_or(&content);
            put(buffer, cell_area(line + 1), aligned(content, style));
        }
        x += width + gap + bar_width.map_or(0, |bar_width| bar_width + 1);
    }

    if let Some(row) = state
        .cursor
        .checked_sub(state.top)
        .map(|line| from(state.body, 0, line))
        .filter(|row| focused && !row.is_empty())
    {
        put(buffer, row, span("▶", theme::PLAIN).into());
        let width = if rows.lanes.is_some() {
            row.width.min(x as u16 - 1)
        } else {
            row.width
        };
        buffer.set_style(
            Rect {
                height: 1,
                width,
                ..row
            },
            theme::SELECTED.not_dim(),
        );
    }
    if let Some(painter) = &rows.lanes {
        let mut lane_area = from(area, x, 0);
        lane_area.width = lane_area.width.saturating_sub(1);
        lanes::draw(&**painter, visible, state.zoom, zone, lane_area, buffer);
        put(
            buffer,
            from(area, 2, usize::from(state.body.height) + 1),
            painter.legend(),
        );
    }
}

fn look<'a>(cell: Cell<'a>, column: &Column, zone: &Zone) -> (std::borrow::Cow<'a, str>, Style) {
    let style = match &cell {
        Cell::State(State(tone, word)) => {
            return (
                format!("{} {word}", theme::symbol(*tone)).into(),
                theme::tone(*tone),
            );
        }
        _ if column.kind == Kind::Mark => theme::tone(Tone::Warning),
        Cell::Number(0) | Cell::Amount(0, _) | Cell::Flag(false)
            if column.kind != Kind::Number(Unit::Id) =>
        {
            return ("·".into(), theme::FAINT);
        }
        _ if column.name.starts_with("failed_") || column.name == "cause" => theme::tone(Tone::Bad),
        _ if column.kind == Kind::Number(Unit::Time) => theme::FAINT,
        _ => theme::PLAIN,
    };
    (cell.show(column.kind, zone), style)
}
