//! What each key does.

use super::frame::{Frame, PaneState};
use super::keys::{self, Action};
use super::message::Effect;
use super::page::Content;
use super::prompt::{Prompt, Purpose};
use super::state::{Load, State};
use super::views;
use super::widgets::{lanes, text};
use crate::report::{Format, Report};
use crate::table::{Kind, Link, Tone};
use crate::units::{self, Zone};

/// Terminals refuse longer OSC 52 sequences, often without a word.
const LARGEST_COPY: usize = 70_000;

pub fn perform(state: &mut State, action: Action) {
    match action {
        Action::Quit
            if state.stack.len() > 1
                && state
                    .stack
                    .last()
                    .is_some_and(|frame| views::is_overlay(&frame.link)) =>
        {
            drop(state.stack.pop())
        }
        Action::Quit | Action::Interrupt => state.effects.push(Effect::Quit(None)),
        Action::Suspend => state.effects.push(Effect::Suspend),
        Action::Redraw => state.effects.push(Effect::Redraw),
        Action::Back => back(state),
        Action::Enter => enter(state),
        Action::Inspect => inspect(state),
        Action::Toggle if state.is_on(views::APPS) => mark(state),
        Action::View(place) => state
            .tabs()
            .get(place)
            .into_iter()
            .for_each(|tab| follow(state, Link::Named(tab))),
        Action::NextView | Action::PreviousView if !state.tabs().is_empty() => {
            let (count, now) = (state.tabs().len(), state.tab().unwrap_or(0));
            perform(
                state,
                Action::View(
                    (now + if action == Action::NextView {
                        1
                    } else {
                        count - 1
                    }) % count,
                ),
            );
        }
        Action::Help if state.is_on(views::HELP) => drop(state.stack.pop()),
        Action::Help => follow(state, Link::Named(views::HELP)),
        Action::Problems => follow(state, Link::Named(views::PROBLEMS)),
        Action::Palette => {
            follow(state, Link::Named(views::PALETTE));
            state.prompt = Some(Prompt::new(Purpose::Palette, ""));
        }
        Action::Open => follow(
            state,
            Link::Folder(std::env::current_dir().unwrap_or_else(|_| ".".into())),
        ),
        Action::Dialog if state.settings.has_display => state
            .effects
            .push(Effect::Dialog(state.work.errand.ticket(), ".".into())),
        Action::Dialog => state.say(
            Tone::Warning,
            "There is no display here for a dialog; o opens the picker",
        ),
        Action::ItsJob
        | Action::ItsStage
        | Action::ItsQuery
        | Action::ItsExecutor
        | Action::ItsEvent
        | Action::MaxAge
        | Action::MaxNum
        | Action::Server
        | Action::MaxFiles => {
            let related = state
                .stack
                .last()
                .and_then(|frame| frame.page.as_ref())
                .map_or(&[][..], |page| &page.related);
            if let Some(link) = related
                .iter()
                .find(|link| views::key_for(link) == Some(action))
                .cloned()
            {
                follow(state, link);
            }
        }
        Action::Filter => {
            let filter = state
                .stack
                .last_mut()
                .and_then(Frame::pane)
                .map(|pane| pane.query.filter.clone());
            state.prompt = filter.map(|filter| Prompt::new(Purpose::Filter, &filter));
        }
        Action::Copy => copy(state),
        Action::Save => offer_to_save(state),
        Action::Follow => {
            state.following.set(!state.following.is_set());
            state.say(
                Tone::Busy,
                if state.following.is_set() {
                    "Following"
                } else {
                    "Paused; F follows again"
                },
            );
        }
        Action::Reload => match (state.log.clone(), state.source.clone()) {
            (Some(log), _) => {
                log.root.reload();
                state.load_log(log)
            }
            (None, Some((root, choice))) if state.is_on(views::APPS) => {
                root.reload();
                state.open_source(root, choice)
            }
            _ => {
                state.scene.policy.forget_directory();
                state.refresh(|_| true)
            }
        },
        Action::Zone => {
            state.scene.zone = if state.scene.zone.is_local() {
                Zone::UTC
            } else {
                Zone::local()
            };
            state.say(
                Tone::Busy,
                format!("Times are {}", state.scene.zone.label()),
            );
            state.refresh(|_| true);
        }
        _ => state
            .stack
            .last_mut()
            .into_iter()
            .for_each(|frame| within_frame(frame, action)),
    }
}

fn within_frame(frame: &mut Frame, action: Action) {
    let (count, focus) = (frame.panes.len(), frame.focus);
    let is_chart = |pane: &PaneState| {
        pane.shown
            .as_ref()
            .is_some_and(|shown| matches!(shown.content, Content::Chart(_)))
    };
    let usable =
        |place: &usize| !is_chart(&frame.panes[*place]) || frame.panes[*place].body.is_empty();
    let next = (1..=count)
        .map(|step| (focus + step) % count)
        .find(usable)
        .unwrap_or(focus);
    let previous = (1..=count)
        .map(|step| (focus + count - step) % count)
        .find(usable)
        .unwrap_or(focus);
    let maximised = frame.maximised;
    let Some(pane) = frame.pane() else { return };
    let page = pane.body.height.max(1) as isize;
    match action {
        Action::Down if !pane.step(1) && next > focus && !maximised => frame.focus = next,
        Action::Up if !pane.step(-1) && previous < focus && !maximised => frame.focus = previous,
        Action::PageDown => drop(pane.step(page)),
        Action::PageUp => drop(pane.step(-page)),
        Action::HalfDown => drop(pane.step(page / 2 + 1)),
        Action::HalfUp => drop(pane.step(-page / 2 - 1)),
        Action::First => {
            pane.step(isize::MIN);
            pane.is_placed = false;
        }
        Action::Last => drop(pane.step(isize::MAX)),
        Action::Right | Action::Left
            if lanes::pan(pane, action == Action::Right)
                || text::pan(pane, action == Action::Right) => {}
        Action::Right | Action::NextPane => frame.focus = next,
        Action::Left | Action::PreviousPane => frame.focus = previous,
        Action::Maximise => frame.maximised = !maximised,
        Action::ZoomIn | Action::ZoomOut => lanes::zoom(pane, action == Action::ZoomIn),
        Action::NextMatch => text::find(pane, 1),
        Action::PreviousMatch => text::find(pane, -1),
        Action::Wrap => (pane.toggled_wrap, pane.left) = (!pane.toggled_wrap, 0),
        Action::SortRight | Action::SortLeft | Action::Reverse => resort(pane, action),
        Action::Toggle => {
            if let Some(identity) = pane
                .selected()
                .filter(|(rows, _)| rows.is_tree)
                .map(|(rows, row)| rows.table.identity(row))
            {
                pane.is_placed = true;
                if !pane.query.folded.remove(&identity) {
                    pane.query.folded.insert(identity);
                }
            }
        }
        _ => {}
    }
}

/// The column that the pane has been asked to sort by, which it may not show yet, and the direction.
fn asked_sort(pane: &PaneState) -> Option<(usize, bool)> {
    let shown = pane.shown.as_ref()?;
    let asked = pane
        .query
        .sort
        .and_then(|(name, descending)| Some((shown.table()?.table.column(name).ok()?, descending)));
    asked.or(shown.sort.map(|sort| (sort.column, sort.descending)))
}

fn resort(pane: &mut PaneState, action: Action) {
    let (Some(shown), Some(rows)) = (&pane.shown, pane.table()) else {
        return;
    };
    let (count, now) = (
        rows.table.columns.len(),
        asked_sort(pane).map_or(0, |(column, _)| column),
    );
    let step = |by: usize| {
        (1..=count)
            .map(|times| (now + by * times) % count)
            .find(|column| !shown.fit.blank[*column])
    };
    let column = match action {
        Action::SortRight => step(1),
        Action::SortLeft => step(count - 1),
        _ => Some(now),
    };
    sort_by(pane, column.unwrap_or(now));
}

/// Sorts by the column, amounts with the largest first; or reverses the sort if it is that already.
pub fn sort_by(pane: &mut PaneState, column: usize) {
    let Some(definition) = pane
        .table()
        .filter(|rows| rows.window.is_none())
        .and_then(|rows| rows.table.columns.get(column))
    else {
        return;
    };
    let descending = match asked_sort(pane).unwrap_or((0, false)) {
        (now, descending) if now == column => !descending,
        _ => {
            definition.kind != Kind::Number(units::Unit::Id)
                && !matches!(definition.kind, Kind::Text | Kind::State | Kind::Ids)
        }
    };
    pane.query.sort = Some((definition.name, descending));
}

/// Goes where a link leads.
pub fn follow(state: &mut State, link: Link) {
    state.stack.pop_if(|frame| {
        views::is_overlay(&frame.link)
            || matches!((&frame.link, &link), (Link::Folder(_), Link::Folder(_)))
    });
    match link {
        Link::Source(source) => state.effects.push(Effect::Locate(source)),
        Link::Log(place) => {
            if let Some(listing) = state.scene.listings.get(place).cloned().flatten() {
                state.open_log(listing.log.clone());
            }
        }
        Link::Entry(name) => {
            let ticket = state.work.errand.ticket();
            state.effects.extend(
                state
                    .scene
                    .directory
                    .clone()
                    .map(|directory| Effect::OpenEntry(ticket, directory, name)),
            );
        }
        Link::Setting(key) => {
            let before = Box::new(state.scene.policy.clone());
            state.prompt = Some(Prompt::new(
                Purpose::Setting {
                    key,
                    before,
                    error: None,
                },
                "",
            ));
        }
        Link::Named(name) if views::named(name).is_none() => keys::bindings()
            .filter(|binding| binding.label == name)
            .for_each(|binding| perform(state, binding.action)),
        Link::Named(name)
            if views::LOG_TABS.contains(&name) || views::DIRECTORY_TABS.contains(&name) =>
        {
            switch_to(state, name)
        }
        link if state.stack.last().is_some_and(|frame| frame.link == link) => {}
        link => state.stack.push(Frame::new(link)),
    }
}

/// Tabs do not pile up: each stands directly on the first of its kind.
fn switch_to(state: &mut State, tab: &'static str) {
    if views::DIRECTORY_TABS.contains(&tab) {
        state.close_log();
    }
    let (link, home) = (
        Link::Named(tab),
        state.tabs().first().map(|home| Link::Named(home)),
    );
    let Some(home) = state
        .stack
        .iter()
        .position(|frame| Some(&frame.link) == home.as_ref())
    else {
        return;
    };
    let left = state
        .stack
        .drain(home + 1..)
        .next()
        .filter(|frame| matches!(frame.link, Link::Named(_)));
    if let Some(frame) = left {
        state.parked.retain(|parked| parked.link != frame.link);
        state.parked.push(frame);
    }
    if state.stack[home].link != link {
        let parked = state.parked.iter().position(|frame| frame.link == link);
        state
            .stack
            .push(parked.map_or_else(|| Frame::new(link), |place| state.parked.swap_remove(place)));
    }
}

fn back(state: &mut State) {
    let depth = state.stack.len();
    let Some(frame) = state.stack.last_mut() else {
        return;
    };
    let came_filtered = matches!(frame.link, Link::Filtered(..));
    if let Some(pane) = frame
        .pane()
        .filter(|pane| (!pane.query.filter.is_empty() && !came_filtered) || pane.zoom.is_some())
    {
        (pane.query.filter, pane.zoom) = Default::default();
    } else if frame.maximised {
        frame.maximised = false;
    } else if frame.link != Link::Named(views::OVERVIEW) {
        state.stack.pop_if(|_| depth > 1);
    } else if depth > 1 {
        state.close_log();
    } else if matches!(state.load, Load::Reading(_)) {
        (state.work.log, state.load, state.is_first_source) = (None, Load::Cancelled, false);
    }
}

fn enter(state: &mut State) {
    let Some(pane) = state.stack.last_mut().and_then(Frame::pane) else {
        return;
    };
    pane.is_placed = true;
    match pane.selected().map(|(rows, row)| rows.table.link(row)) {
        Some(Some(link)) => follow(state, link),
        Some(None) => inspect(state),
        None => {}
    }
}

/// The selected row with a line for each column that says something.
fn selected_record(state: &State) -> Option<String> {
    let frame = state.stack.last()?;
    let (rows, row) = frame.panes.get(frame.focus)?.selected()?;
    let columns = (0..rows.table.columns.len())
        .filter(|column| *column == 0 || !rows.table.cell(row, *column).is_blank());
    let (selected, mut text) = ([row], Vec::new());
    let report = Report {
        columns: Some(columns.collect()),
        ..Report::new(&rows.table, &selected, &state.scene.zone)
    };
    report.write_record(Format::Table, &mut text).ok()?;
    String::from_utf8(text).ok()
}

fn inspect(state: &mut State) {
    if let Some(record) = selected_record(state) {
        follow(state, Link::Text("Row".into(), record));
    }
}

fn mark(state: &mut State) {
    let selected = state
        .stack
        .last_mut()
        .and_then(Frame::pane)
        .and_then(|pane| pane.selected().and_then(|(rows, row)| rows.table.link(row)));
    let (Some(Link::Log(place)), marked) = (selected, &mut state.scene.marked) else {
        return;
    };
    match (marked.contains(&place), marked.first().copied()) {
        (true, _) => marked.clear(),
        (false, None) => marked.push(place),
        (false, Some(first)) => {
            marked.clear();
            follow(state, Link::Diff(first, place));
        }
    }
    state.refresh(|link| *link == Link::Named(views::APPS));
}

fn copy(state: &mut State) {
    let shown = state
        .stack
        .last_mut()
        .and_then(Frame::pane)
        .and_then(|pane| pane.shown.as_ref());
    let text = match shown.map(|shown| &shown.content) {
        Some(Content::Text(document)) => Some(document.text()),
        _ => selected_record(state),
    };
    match text {
        Some(text) if text.len() > LARGEST_COPY => state.say(
            Tone::Warning,
            "That is more than a terminal will copy; s saves it to a file",
        ),
        Some(text) => {
            let lines = units::plural(text.lines().count(), "line");
            state.say(
                Tone::Good,
                format!("Sent {lines} to the clipboard. If your terminal ignores that, s saves to a file"),
            );
            state.effects.push(Effect::Copy(text));
        }
        None => {}
    }
}

fn offer_to_save(state: &mut State) {
    let Some(pane) = state.stack.last_mut().and_then(Frame::pane) else {
        return;
    };
    let extension = match pane.shown.as_ref().map(|shown| &shown.content) {
        Some(Content::Table(_)) => "csv",
        Some(Content::Text(_)) => "txt",
        _ => return,
    };
    let name = format!(
        "{}.{extension}",
        pane.title.to_lowercase().replace(' ', "-")
    );
    let path = crate::guard::folder_for_output().join(name);
    state.prompt = pane
        .shown
        .clone()
        .map(|shown| Prompt::new(Purpose::Save(Box::new(shown)), &path.to_string_lossy()));
}
