//! Draws the whole screen: the bars at the top and bottom, and the page between them.

use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Clear, Widget};

use super::keys::Action;
use super::page::Content;
use super::prompt::Purpose;
use super::state::{Load, State};
use super::theme::{self, span};
use super::views;
use super::widgets::{panes, put};
use crate::table::{Link, Tone};
use crate::text;
use crate::units;

pub fn draw(state: &mut State, buffer: &mut Buffer) {
    let banner = banner(state);
    let heights = [
        1,
        u16::from(!state.tabs().is_empty()),
        u16::from(banner.is_some()),
    ]
    .map(Constraint::Length);
    let [top, tabs, warning, body, bottom] = Layout::vertical([
        heights[0],
        heights[1],
        heights[2],
        Constraint::Fill(1),
        Constraint::Length(1),
    ])
    .areas(buffer.area);
    draw_top(state, top, buffer);
    draw_tabs(state, tabs, buffer);
    if let Some((tone, message, hint)) = banner {
        let room = usize::from(warning.width).saturating_sub(text::width(&hint) + 5);
        let message = format!(" {} {}", theme::symbol(tone), text::fit(&message, room));
        put(
            buffer,
            warning,
            Line::from(vec![
                span(message, theme::tone(tone)),
                span(format!(" {hint}"), theme::FAINT),
            ]),
        );
    }
    let has_overlay = state.stack.len() > 1
        && state
            .stack
            .last()
            .is_some_and(|frame| views::is_overlay(&frame.link));
    let shown = state
        .stack
        .len()
        .saturating_sub(1 + usize::from(has_overlay));
    for (depth, frame) in state.stack[shown..].iter_mut().enumerate() {
        let area = if depth == 0 {
            body
        } else {
            body.centered_horizontally(Constraint::Max(110))
        };
        Clear.render(area, buffer);
        panes::draw(frame, &state.scene.zone, area, buffer);
    }
    draw_bottom(state, bottom, buffer);
}

fn draw_top(state: &State, area: Rect, buffer: &mut Buffer) {
    let mut right = Vec::new();
    if let Some(snapshot) = &state.scene.snapshot {
        if snapshot.may_grow() && snapshot.log.root.poll_interval().is_none() {
            right.push(span("r reloads  ", theme::FAINT));
        } else if snapshot.may_grow() {
            right.push(if state.following.is_set() {
                span("● following  ", theme::ACCENT)
            } else {
                span("○ paused  ", theme::FAINT)
            });
        }
        let version = snapshot
            .app
            .spark_version
            .as_ref()
            .map(|version| format!("Spark {} · ", text::fit(version, 12)));
        right.extend((area.width >= 100 || right.is_empty()).then(|| {
            span(
                format!("{}{} ", version.unwrap_or_default(), snapshot.codecs()),
                theme::FAINT,
            )
        }));
    }
    let mut crumbs: Vec<String> = Vec::new();
    for (depth, frame) in state
        .stack
        .iter()
        .enumerate()
        .filter(|(_, frame)| !views::is_overlay(&frame.link))
    {
        if frame.link == Link::Named(views::OVERVIEW) {
            let name = state
                .scene
                .snapshot
                .as_ref()
                .and_then(|snapshot| snapshot.app.name().map(str::to_owned));
            crumbs.push(
                text::fit(
                    &name
                        .or(state.log.as_ref().map(|log| log.root.name().into()))
                        .unwrap_or_default(),
                    32,
                )
                .into(),
            );
        }
        match &frame.link {
            Link::Named(views::APPS) if depth + 1 < state.stack.len() => crumbs.push("apps".into()),
            Link::Named(views::OVERVIEW) if depth + 1 < state.stack.len() => {}
            link => crumbs.push(views::title(link, &state.scene)),
        }
    }
    let right = Line::from(right);
    let room = usize::from(area.width).saturating_sub(right.width() + 12);
    // The application and the last steps matter most.
    while crumbs.len() > 2 && text::width(&crumbs.join(" › ")) > room {
        let droppable = crumbs
            .iter()
            .position(|crumb| crumb == "apps")
            .unwrap_or(1 + usize::from(crumbs[1] == "…"));
        match crumbs.len() - droppable {
            _ if droppable == 0 => drop(crumbs.remove(0)),
            1 => break,
            _ if droppable == 1 => crumbs[1] = "…".into(),
            _ => drop(crumbs.remove(droppable)),
        }
    }
    let last = crumbs.pop().unwrap_or_default();
    let before: String = crumbs.into_iter().map(|crumb| crumb + " › ").collect();
    let last = text::fit(&last, room.saturating_sub(text::width(&before)).max(12)).into_owned();
    put(buffer, area, right.right_aligned());
    put(
        buffer,
        area,
        Line::from(vec![
            span(" emberlog ", theme::SELECTED.patch(theme::STRONG)),
            span(format!(" {before}"), theme::PLAIN),
            span(last + " ", theme::STRONG),
        ]),
    );
}

fn draw_tabs(state: &mut State, area: Rect, buffer: &mut Buffer) {
    let (mut spans, mut x, current) = (Vec::new(), area.x, state.tab());
    state.tab_edges.clear();
    for (place, tab) in state.tabs().iter().enumerate() {
        let title = views::title(&Link::Named(tab), &state.scene);
        let style = if current == Some(place) {
            theme::TITLE.underlined()
        } else {
            theme::PLAIN
        };
        let width = title.len() as u16 + 4;
        spans.extend([
            span(format!(" {} ", place + 1), theme::FAINT),
            span(title, style),
            Span::raw(" "),
        ]);
        state.tab_edges.push((x..x + width, tab));
        x += width;
    }
    put(buffer, area, Line::from(spans));
}

/// What the source has to say of itself. Damage matters more.
fn notice(state: &State) -> Option<String> {
    match &state.scene.snapshot {
        Some(snapshot) => snapshot
            .log
            .root
            .notice()
            .filter(|_| !snapshot.is_damaged()),
        None => state.scene.directory.as_ref()?.notice(),
    }
}

/// Says, above every page, that its numbers are not whole.
fn banner(state: &State) -> Option<(Tone, String, String)> {
    let more = |count: usize| {
        if count > 1 {
            format!("(! shows all {count})")
        } else {
            "(! shows it)".into()
        }
    };
    Some(match &state.load {
        Load::Reading(share) => {
            let bar = share.fraction().map_or(String::new(), |fraction| {
                format!("{:·<16} ", theme::bar(fraction, 16))
            });
            (
                Tone::Busy,
                format!("Reading {bar}{share}; numbers are partial"),
                "(esc cancels)".into(),
            )
        }
        Load::Cancelled => (
            Tone::Warning,
            "Reading was cancelled, so the numbers are partial".into(),
            "(r reads it)".into(),
        ),
        Load::Failed(error) => (Tone::Bad, error.clone(), "(r tries again)".into()),
        Load::Done if state.is_listing() => (
            Tone::Busy,
            format!(
                "Looking for logs: {} so far",
                units::count(state.scene.listed().count() as i64)
            ),
            String::new(),
        ),
        Load::Done if let Some(notice) = notice(state) => (
            Tone::Warning,
            text::sentence(&notice),
            "(r tries again)".into(),
        ),
        Load::Done => match &state.scene.snapshot {
            Some(snapshot) => {
                let worst = snapshot
                    .problems
                    .iter()
                    .min_by_key(|problem| !problem.is_damage)?;
                (
                    if worst.is_damage {
                        Tone::Warning
                    } else {
                        Tone::Quiet
                    },
                    text::sentence(&worst.message),
                    more(snapshot.problems.len()),
                )
            }
            None => (
                Tone::Warning,
                text::sentence(state.scene.directory_problems.first()?),
                more(state.scene.directory_problems.len()),
            ),
        },
    })
}

fn draw_bottom(state: &State, area: Rect, buffer: &mut Buffer) {
    let frame = state.stack.last();
    let pane = frame.and_then(|frame| frame.panes.get(frame.focus));
    if let Some(prompt) = &state.prompt {
        let (label, typed) = (prompt.label(), prompt.input.value());
        let (before, after) = typed.split_at(
            typed
                .char_indices()
                .nth(prompt.input.cursor())
                .map_or(typed.len(), |(at, _)| at),
        );
        let room = usize::from(area.width).saturating_sub(text::width(&label) + 3);
        let before = text::wrap(before, room.max(1)).pop().unwrap_or("");
        let (cursor, after) = after.split_at(after.ceil_char_boundary(1));
        let error = match &prompt.purpose {
            Purpose::Setting { error, .. } => error.as_ref(),
            _ => pane.and_then(|pane| pane.shown.as_ref()?.filter_error.as_ref()),
        };
        let error = error.map_or(String::new(), |error| format!("  {error}"));
        let cursor = span(format!("{cursor:1}"), theme::PLAIN.reversed());
        let line = vec![
            span(format!(" {label}"), theme::TITLE),
            span(before, theme::PLAIN),
            cursor,
            span(after, theme::PLAIN),
            span(error, theme::tone(Tone::Warning)),
        ];
        return put(buffer, area, Line::from(line));
    }
    if let Some((tone, message)) = &state.flash {
        let message = text::fit(message, usize::from(area.width).saturating_sub(3));
        return put(
            buffer,
            area,
            span(
                format!(" {} {message}", theme::symbol(*tone)),
                theme::tone(*tone),
            )
            .into(),
        );
    }
    let mut hints = match pane
        .and_then(|pane| pane.shown.as_ref())
        .map(|shown| &shown.content)
    {
        Some(Content::Table(rows)) if rows.is_tree => {
            vec![Action::Enter, Action::Toggle, Action::Filter]
        }
        Some(Content::Table(rows)) if rows.lanes.is_some() => {
            vec![Action::Enter, Action::ZoomIn, Action::Filter]
        }
        Some(Content::Table(rows)) if rows.window.is_some() => vec![Action::Enter, Action::Filter],
        Some(Content::Table(_)) => vec![Action::Enter, Action::Filter, Action::SortRight],
        Some(Content::Text(_)) => vec![Action::Filter, Action::Wrap, Action::Copy],
        _ => vec![],
    };
    if state.is_on(views::RETENTION) {
        hints.truncate(1);
    }
    hints.extend(
        frame
            .filter(|frame| frame.panes.len() > 1)
            .map(|_| Action::NextPane),
    );
    hints.extend(
        frame
            .and_then(|frame| frame.page.as_ref())
            .into_iter()
            .flat_map(|page| page.related.iter().filter_map(views::key_for)),
    );
    hints.extend((state.stack.len() > 1).then_some(Action::Back));
    hints.extend([
        Action::Palette,
        Action::Maximise,
        Action::Inspect,
        Action::Save,
    ]);
    let spans = |action: Action| {
        let (key, label) = action.hint();
        [
            span(format!(" {key} "), theme::TITLE),
            span(format!("{label} "), theme::FAINT),
        ]
    };
    let always = Line::from_iter([Action::Help, Action::Quit].into_iter().flat_map(spans));
    let mut room = usize::from(area.width).saturating_sub(always.width());
    let fits = |hint: &[Span; 2]| {
        room.checked_sub(hint[0].width() + hint[1].width())
            .inspect(|left| room = *left)
            .is_some()
    };
    put(
        buffer,
        area,
        Line::from_iter(hints.into_iter().map(spans).take_while(fits).flatten()),
    );
    put(buffer, area, always.right_aligned());
}
