//! Shares a page's room among its heading and panes. Panes that do not fit are named in a row at the bottom.

use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Margin, Rect};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, BorderType, Borders, Paragraph, Widget, Wrap};

use super::{from, put, table, text};
use crate::table::Tone;
use crate::tui::frame::{Frame, PaneState};
use crate::tui::page::{Content, Pane};
use crate::tui::theme::{self, span};
use crate::units::{self, Zone};

/// Panes stand side by side from this width.
const WIDE: u16 = 130;
const HEADING_ROWS_PER_LINE: usize = 3;

pub fn draw(frame: &mut Frame, zone: &Zone, mut area: Rect, buffer: &mut Buffer) {
    frame
        .panes
        .iter_mut()
        .for_each(|pane| (pane.area, pane.body) = Default::default());
    if let Some(error) = &frame.error {
        return paragraph(
            span(crate::text::sentence(error), theme::tone(Tone::Bad)),
            area.inner(Margin::new(1, 1)),
            buffer,
        );
    }
    let Some(page) = frame.page.clone() else {
        return;
    };
    for line in page.heading.iter().filter(|_| !frame.maximised) {
        for row in wrap(line, usize::from(area.width).saturating_sub(2))
            .into_iter()
            .take(HEADING_ROWS_PER_LINE)
        {
            put(buffer, from(area, 1, 0), row);
            area = from(area, 0, 1);
        }
    }
    let mut rows: Vec<Vec<usize>> = Vec::new();
    for (place, pane) in page
        .panes
        .iter()
        .enumerate()
        .filter(|(place, _)| !frame.maximised || *place == frame.focus)
    {
        match rows
            .last_mut()
            .filter(|_| pane.beside && area.width >= WIDE)
        {
            Some(row) => row.push(place),
            None => rows.push(vec![place]),
        }
    }
    let needs = |row: &Vec<usize>| {
        let heights = row.iter().map(|place| {
            heights(
                &page.panes[*place],
                &frame.panes[*place],
                area.width / row.len() as u16,
            )
        });
        heights.fold((0, 0), |(least, best), (a, b)| (a.max(least), b.max(best)))
    };
    let needs: Vec<(u16, u16)> = rows.iter().map(needs).collect();
    // Boxes cost a row each, which a crowded screen spends on content instead.
    let boxed = rows.len() == 1
        || needs
            .iter()
            .map(|(least, best)| usize::from((*best).min(least + 2)) + 2)
            .sum::<usize>()
            <= area.height.into();
    let focused = rows
        .iter()
        .position(|row| row.contains(&frame.focus))
        .unwrap_or(0);
    let mut heights = share(&needs, focused, 1 + u16::from(boxed), area.height);
    if heights.contains(&0) {
        heights = share(
            &needs,
            focused,
            1 + u16::from(boxed),
            area.height.saturating_sub(1),
        );
    }
    let mut closed = Vec::<usize>::new();
    for (row, height) in rows.iter().zip(heights) {
        closed.extend(row.iter().filter(|_| height == 0));
        let cells = Layout::horizontal(vec![Constraint::Fill(1); row.len()]).split(Rect {
            height: height.min(area.height),
            ..area
        });
        for (place, cell) in row
            .iter()
            .zip(cells.iter())
            .filter(|(_, cell)| !cell.is_empty())
        {
            let dress = Dress {
                boxed,
                focused: *place == frame.focus,
                busy: frame.building.is_some(),
            };
            draw_pane(
                &page.panes[*place],
                &mut frame.panes[*place],
                dress,
                zone,
                *cell,
                buffer,
            );
        }
        area = from(area, 0, height.into());
    }
    for place in closed {
        let pane: &mut PaneState = &mut frame.panes[place];
        let title = Line::from(vec![
            span(" ▸ ", theme::ACCENT),
            span(pane.title, theme::PLAIN),
        ]);
        pane.area = Rect {
            width: area.width.min(title.width() as u16),
            height: area.height.min(1),
            ..area
        };
        put(buffer, pane.area, title);
        area = from(area, usize::from(pane.area.width) + 1, 0);
    }
}

/// Breaks a heading between its spans, and inside one only if it is too long for a row of its own.
fn wrap(line: &Line<'static>, width: usize) -> Vec<Line<'static>> {
    let mut rows = vec![Line::default()];
    for piece in &line.spans {
        let used = rows.last().map_or(0, Line::width);
        let breaks = used > 0 && used + crate::text::width(piece.content.trim_end()) > width;
        // A short lead, such as a symbol, stays with a long text.
        let (first, starts_row) = if breaks && used > 12 {
            (width, true)
        } else {
            (width.saturating_sub(used), false)
        };
        let head = crate::text::wrap(&piece.content, first.max(1)).swap_remove(0);
        let rest = Some(piece.content[head.len()..].trim_end()).filter(|rest| !rest.is_empty());
        rows.extend(starts_row.then(Line::default));
        rows.last_mut()
            .into_iter()
            .for_each(|row| row.push_span(Span::styled(head.to_owned(), piece.style)));
        let more = rest
            .into_iter()
            .flat_map(|rest| crate::text::wrap(rest, width.saturating_sub(2).max(1)));
        rows.extend(more.map(|row| Line::from(Span::styled(format!("  {row}"), piece.style))));
    }
    rows
}

/// The least and the best height of a pane's inside.
fn heights(pane: &Pane, state: &PaneState, width: u16) -> (u16, u16) {
    let width = usize::from(width.saturating_sub(4).max(1));
    let (least, best) = match state.shown.as_ref().map(|shown| &shown.content) {
        None => (1, 1),
        Some(Content::Chart(chart)) => return chart.heights(),
        Some(Content::Table(rows)) if rows.table.is_empty() => {
            (1, crate::text::wrap(&pane.empty, width).len())
        }
        Some(Content::Table(rows)) => {
            let chrome = 1 + usize::from(rows.lanes.is_some());
            let details = rows
                .details
                .iter()
                .map(|details| text::wrapped(details, width).count() + 1)
                .max()
                .unwrap_or(0);
            (
                3 + chrome + details.min(5),
                rows.table.len() + chrome + details,
            )
        }
        Some(Content::Text(document)) => {
            let rows_of = |line: &str| {
                if text::wraps(document, state) {
                    crate::text::wrap(line, width).len()
                } else {
                    1
                }
            };
            (
                if document.lines.len() > 30 { 6 } else { 3 },
                document
                    .lines
                    .iter()
                    .take(100)
                    .map(|(line, _)| rows_of(&line[..line.floor_char_boundary(2_000)]))
                    .sum(),
            )
        }
    };
    (least.min(best) as u16, best.min(1_000) as u16)
}

/// The height of each row of panes, or 0 where it does not fit. The focused one is served first, then the others in
/// order, then all in turn.
fn share(needs: &[(u16, u16)], focused: usize, border: u16, mut left: u16) -> Vec<u16> {
    let mut heights = vec![0; needs.len()];
    for row in [focused]
        .into_iter()
        .chain((0..needs.len()).filter(|row| *row != focused))
    {
        let Some((least, best)) = needs.get(row).copied() else {
            continue;
        };
        let wanted = if row == focused {
            (best.min((left / 2).saturating_sub(1).max(least)) + border).min(left)
        } else {
            least + border
        };
        if wanted <= left {
            (heights[row], left) = (wanted, left - wanted);
        }
    }
    while left > 0 {
        let open = || (0..needs.len()).filter(|row| heights[*row] > 0);
        let hungry = open()
            .filter(|row| heights[*row] < needs[*row].1 + border)
            .min_by_key(|row| heights[*row] / (1 + u16::from(*row == focused)));
        let Some(row) = hungry.or(open().next_back()) else {
            break;
        };
        (heights[row], left) = (heights[row] + 1, left - 1);
    }
    heights
}

#[derive(Clone, Copy)]
struct Dress {
    boxed: bool,
    focused: bool,
    busy: bool,
}

fn draw_pane(
    pane: &Pane,
    state: &mut PaneState,
    dress: Dress,
    zone: &Zone,
    area: Rect,
    buffer: &mut Buffer,
) {
    let edge = if dress.focused {
        theme::ACCENT
    } else {
        theme::FAINT
    };
    let mut title = vec![span(
        format!(" {} ", pane.title),
        if dress.focused {
            theme::TITLE
        } else {
            theme::STRONG
        },
    )];
    title.extend(
        Some(note(state))
            .filter(|note| !note.is_empty())
            .map(|note| span(note + " ", theme::FAINT)),
    );
    title.extend((!state.query.filter.is_empty()).then(|| {
        span(
            format!("/{} ", state.query.filter),
            theme::tone(Tone::Warning),
        )
    }));
    let is_behind = dress.busy
        && state
            .shown
            .as_ref()
            .is_none_or(|shown| shown.query != state.query);
    title.extend(is_behind.then(|| span("working… ", theme::ACCENT)));
    let boxed = dress.boxed && area.height > 2;
    title.insert(0, span("─", edge));
    let block = Block::new()
        .borders(if boxed { Borders::ALL } else { Borders::TOP })
        .border_type(BorderType::Rounded)
        .border_style(edge);
    let inside = block.inner(area);
    block.render(area, buffer);
    put(
        buffer,
        Rect {
            height: area.height.min(1),
            ..area.inner(Margin::new(u16::from(boxed), 0))
        },
        Line::from_iter(title.into_iter().map(|span| {
            span.clone().style(
                span.style
                    .remove_modifier(!span.style.add_modifier)
                    .fg(span.style.fg.unwrap_or_default()),
            )
        })),
    );
    state.area = area;
    let Some(content) = state
        .shown
        .as_ref()
        .map(|shown| shown.content.clone())
        .filter(|_| !inside.is_empty())
    else {
        return;
    };
    let padded = inside.inner(Margin::new(1, 0));
    match content {
        Content::Table(rows) if rows.table.is_empty() && state.query.filter.is_empty() => {
            paragraph(span(&pane.empty, theme::FAINT), padded, buffer)
        }
        Content::Table(_) if state.rows().is_empty() => paragraph(
            span("No row matches the filter; esc clears it.", theme::FAINT),
            padded,
            buffer,
        ),
        Content::Table(rows) => {
            let height = if rows.details.is_empty() {
                inside.height
            } else {
                (state.rows().len() as u16 + 1).min((inside.height * 2 / 5).max(2))
            };
            table::draw(
                state,
                dress.focused,
                zone,
                Rect {
                    height: height.min(inside.height),
                    ..inside
                },
                buffer,
            );
            let (below, details) = (
                from(padded, 0, height.into()),
                state
                    .selected()
                    .and_then(|(_, row)| rows.details.get(row as usize)),
            );
            let lines: Vec<_> = details
                .into_iter()
                .flat_map(|details| text::wrapped(details, below.width.into()))
                .collect();
            let gap = usize::from(lines.len() < below.height.into());
            lines
                .into_iter()
                .enumerate()
                .for_each(|(row, line)| put(buffer, from(below, 0, row + gap), line));
        }
        Content::Text(document) => text::draw(&document, state, padded, buffer),
        Content::Chart(chart) => {
            state.body = padded;
            chart.draw(padded, buffer);
        }
    }
    let total = if state.is_text() {
        state.text_rows.0.len()
    } else {
        state.rows().len()
    };
    draw_scrollbar(
        state.top,
        total,
        Rect {
            x: area.right().saturating_sub(1),
            width: 1,
            ..state.body
        },
        buffer,
    );
}

fn draw_scrollbar(top: usize, total: usize, track: Rect, buffer: &mut Buffer) {
    let height = usize::from(track.height);
    if total > height && height > 0 {
        let length = (height * height / total).max(1);
        let start = ((height - length) * top).div_ceil(total - height);
        (start..start + length)
            .for_each(|row| put(buffer, from(track, 0, row), span("┃", theme::ACCENT).into()));
    }
}

/// How many rows there are, or what a chart wants said.
fn note(state: &PaneState) -> String {
    let count = |count: u64| units::count(count as i64);
    match state
        .shown
        .as_ref()
        .map(|shown| (&shown.content, shown.rows.len()))
    {
        Some((Content::Chart(chart), _)) => chart.note(),
        Some((Content::Table(rows), shown)) => {
            let counted = match rows.window {
                Some((before, total)) => {
                    format!(
                        "{} of {}",
                        count((before + state.cursor as u64 + 1).min(total)),
                        count(total)
                    )
                }
                None if shown < rows.table.len() => {
                    format!(
                        "{} of {}",
                        count(shown as u64),
                        count(rows.table.len() as u64)
                    )
                }
                None => count(shown as u64),
            };
            format!("{counted} {}", rows.note).trim_end().into()
        }
        _ => String::new(),
    }
}

fn paragraph(text: Span, area: Rect, buffer: &mut Buffer) {
    Paragraph::new(text)
        .wrap(Wrap { trim: true })
        .render(area, buffer);
}
