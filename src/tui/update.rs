//! Changes the state for one message, and says what work is needed next.

use std::sync::Arc;

use crossterm::event::{KeyEventKind, MouseButton, MouseEvent, MouseEventKind};
use ratatui::layout::Position;

use super::frame::Frame;
use super::keys::{self, Action};
use super::message::{Answer, Build, Claim, Effect, Message, Ticket};
use super::page::Scene;
use super::prompt::{self, Prompt, Purpose};
use super::state::{Load, State};
use super::{actions, views};
use crate::catalog::Choice;
use crate::table::{Link, Tone};

/// Outcomes are asked for in small batches, so that the rows on screen get their turn soon after a scroll.
const OUTCOME_BATCH: usize = 32;
const OUTCOME_BATCH_BYTES: u64 = 8 << 20;

pub fn update(state: &mut State, message: Message) -> Vec<Effect> {
    match message {
        Message::Start(Some((root, choice))) => {
            state.open_source(root, choice);
            state.is_first_source = true;
        }
        Message::Start(None) => actions::perform(state, Action::Open),
        Message::Key(key) if key.kind == KeyEventKind::Release => {}
        Message::Key(key) => {
            state.flash = None;
            match keys::action(key) {
                Some(action @ (Action::Interrupt | Action::Suspend | Action::Redraw)) => {
                    actions::perform(state, action)
                }
                _ if state.prompt.is_some() => prompt::press(state, key),
                Some(action) => actions::perform(state, action),
                None => {}
            }
        }
        Message::Paste(text) => prompt::paste(state, &text),
        Message::Mouse(mouse) if state.prompt.is_none() => point(state, mouse),
        Message::Mouse(_) => {}
        Message::Tick => {
            let unfinished = state
                .scene
                .snapshot
                .as_ref()
                .is_some_and(|snapshot| snapshot.app.end.is_none());
            state.refresh(|link| unfinished && *link == Link::Named(views::OVERVIEW));
        }
        Message::Located(source, Ok(root)) => {
            state.effects.push(Effect::Remember(source));
            state.open_source(root, Choice::default());
        }
        Message::Located(_, Err(error)) => state.say(Tone::Bad, error),
        Message::Answer(ticket, answer) if ticket.is_wanted() => {
            take_answer(state, &ticket, answer)
        }
        Message::Answer(..) => {}
    }
    prompt::apply_typed(state);
    ask_for_page(state);
    ask_for_outcomes(state);
    std::mem::take(&mut state.effects)
}

fn take_answer(state: &mut State, ticket: &Ticket, answer: Answer) {
    let is_for = |claim: &Option<Claim>| claim.as_ref().is_some_and(|claim| claim.is_for(ticket));
    let frame = state
        .stack
        .iter_mut()
        .chain(&mut state.parked)
        .find(|frame| is_for(&frame.building));
    let of_directory = |link: &Link| *link == Link::Named(views::APPS);
    match (answer, frame) {
        (Answer::Page(page), Some(frame)) => frame.set_page(page),
        (Answer::Pane(title, shown), Some(frame)) => frame.show(title, *shown),
        (Answer::PageEnded, Some(frame)) => frame.building = None,
        (Answer::Failed(error), Some(frame)) => (frame.building, frame.error) = (None, Some(error)),
        (Answer::OneLog(log), _) => state.open_log(*log),
        (Answer::Listed(changes), _) => {
            if state.scene.directory.is_none() {
                (state.scene.directory, state.is_first_source) =
                    (state.source.as_ref().map(|(root, _)| root.clone()), false);
                state.stack.insert(0, Frame::new(Link::Named(views::APPS)));
            }
            for (place, listing) in changes {
                state
                    .scene
                    .listings
                    .resize(state.scene.listings.len().max(place + 1), None);
                state.scene.listings[place] = listing;
                state.outcomes_tried.remove(&place);
            }
            state.refresh(of_directory);
        }
        (Answer::WalkEnded { problems, known }, _) => {
            (state.scene.directory_problems, state.known) = (problems, Some(known))
        }
        (Answer::Outcomes(filled), _) => {
            for (place, listing) in filled
                .into_iter()
                .filter(|(place, _)| state.outcomes_tried.contains(place))
            {
                state.scene.listings[place] = Some(listing);
            }
            state.work.outcomes = None;
            state.refresh(of_directory);
        }
        (Answer::Loading(share, snapshot), _) => {
            state.load = Load::Reading(share);
            if let Some(snapshot) = snapshot.filter(|_| {
                state
                    .scene
                    .snapshot
                    .as_ref()
                    .is_none_or(|shown| shown.partial)
            }) {
                state.scene.snapshot = Some(snapshot);
                state.refresh(views::needs_log);
            }
        }
        (Answer::Loaded(snapshot), _) => {
            (state.load, state.log, state.is_first_source) =
                (Load::Done, Some(snapshot.log.clone()), false);
            state.scene.snapshot = Some(snapshot);
            state.refresh(views::needs_log);
        }
        (Answer::Saved(what), _) => state.say(Tone::Good, what),
        (Answer::Exists(path, shown), _) => {
            state.prompt = Some(Prompt::new(Purpose::Overwrite(path, shown), ""))
        }
        (Answer::Picked(path), _) => state.effects.push(Effect::Locate(path.into())),
        (Answer::Failed(error), None)
            if state.is_first_source && !state.work.errand.is_for(ticket) =>
        {
            state.effects.push(Effect::Quit(Some(error)))
        }
        (Answer::Failed(error), None) if is_for(&state.work.log) => {
            state.load = Load::Failed(error)
        }
        (Answer::Failed(error), None) => {
            state.work.outcomes.take_if(|claim| claim.is_for(ticket));
            if state
                .work
                .source
                .take_if(|claim| claim.is_for(ticket))
                .is_some()
                && state.stack.is_empty()
            {
                actions::perform(state, Action::Open);
            }
            state.say(Tone::Bad, error);
        }
        (Answer::Page(_) | Answer::Pane(..) | Answer::PageEnded, None) => {}
    }
}

fn ask_for_page(state: &mut State) {
    let has_log = state.scene.snapshot.is_some();
    let wanted =
        |frame: &&mut Frame| frame.needs_building() && (has_log || !views::needs_log(&frame.link));
    if let Some(frame) = state
        .stack
        .last_mut()
        .filter(|frame| frame.building.is_some())
    {
        // A search for what was typed a moment ago may take long, and is no longer wanted.
        let filters = frame.panes.iter().map(|pane| &pane.query.filter);
        if !frame.building_for.is_empty() && filters.ne(&frame.building_for) {
            (frame.building, frame.is_stale) = (None, frame.is_stale || frame.is_rebuilding);
        }
    }
    let Some(frame) = state.stack.last_mut().filter(wanted) else {
        return;
    };
    state.scene.now = (state.settings.clock)();
    let page = frame
        .page
        .clone()
        .filter(|_| !std::mem::take(&mut frame.is_stale));
    (frame.is_stale, frame.is_rebuilding) = (false, page.is_none());
    frame.building_for = frame
        .panes
        .iter()
        .map(|pane| pane.query.filter.clone())
        .collect();
    let panes = frame
        .panes
        .iter()
        .map(|pane| {
            (
                pane.title,
                pane.query.clone(),
                pane.shown.clone().filter(|_| page.is_some()),
            )
        })
        .collect();
    let focus = frame.panes.get(frame.focus).map(|pane| pane.title);
    let ticket = frame.building.insert(Claim::default()).ticket();
    let scene = Scene {
        ticket: ticket.clone(),
        ..state.scene.clone()
    };
    state.effects.push(Effect::Build(
        ticket,
        Box::new(Build {
            link: frame.link.clone(),
            scene,
            page,
            panes,
            focus,
        }),
    ));
}

fn ask_for_outcomes(state: &mut State) {
    let idle = state.is_on(views::APPS) && state.work.outcomes.is_none();
    let (Some(frame), true) = (
        state
            .stack
            .last()
            .filter(|frame| frame.building.is_none() || state.known.is_some()),
        idle,
    ) else {
        return;
    };
    let Some((pane, rows)) = frame
        .panes
        .first()
        .and_then(|pane| Some((pane, pane.table()?)))
    else {
        return;
    };
    let lacking = |place: usize| {
        let listing = state.scene.listings.get(place)?.as_ref()?;
        (listing.outcome.is_none() && !state.outcomes_tried.contains(&place))
            .then(|| (place, Arc::clone(listing)))
    };
    let place_of = |row: &u32| match rows.table.link(*row) {
        Some(Link::Log(place)) => Some(place),
        _ => None,
    };
    let on_screen = pane
        .rows()
        .iter()
        .skip(pane.top)
        .take(usize::from(pane.body.height).max(OUTCOME_BATCH));
    let mut batch: Vec<_> = on_screen.filter_map(place_of).filter_map(lacking).collect();
    batch.sort_by_key(|(_, listing)| listing.log.size());
    // A remote log has to be fetched whole to be judged, so that is left to those that are small and on the screen.
    let is_remote = state
        .scene
        .directory
        .as_ref()
        .is_some_and(|directory| directory.is_remote());
    batch.retain(|(_, listing)| {
        !is_remote || (1..OUTCOME_BATCH_BYTES).contains(&listing.log.size())
    });
    if batch.is_empty() && state.known.is_some() && !is_remote {
        batch.extend(
            (0..state.scene.listings.len())
                .filter_map(lacking)
                .take(OUTCOME_BATCH),
        );
    }
    let mut bytes = 0u64;
    batch.retain(|(_, listing)| {
        let is_first = bytes == 0;
        bytes = bytes.saturating_add(listing.log.size().max(1));
        is_first || bytes < OUTCOME_BATCH_BYTES
    });
    if !batch.is_empty() {
        state
            .outcomes_tried
            .extend(batch.iter().map(|(place, _)| *place));
        let ticket = state.work.outcomes.insert(Claim::default()).ticket();
        state.effects.push(Effect::Outcomes(
            ticket,
            batch,
            state.known.clone().unwrap_or_default(),
        ));
    }
}

fn point(state: &mut State, mouse: MouseEvent) {
    let (position, clicked) = (
        Position::new(mouse.column, mouse.row),
        mouse.kind == MouseEventKind::Down(MouseButton::Left),
    );
    if let Some((_, tab)) = state
        .tab_edges
        .iter()
        .find(|(columns, _)| clicked && mouse.row == 1 && columns.contains(&mouse.column))
    {
        return actions::follow(state, Link::Named(tab));
    }
    let Some(frame) = state.stack.last_mut() else {
        return;
    };
    let Some(place) = frame
        .panes
        .iter()
        .position(|pane| pane.area.contains(position))
    else {
        return;
    };
    let pane = &mut frame.panes[place];
    match mouse.kind {
        MouseEventKind::ScrollDown => drop(pane.step(3)),
        MouseEventKind::ScrollUp => drop(pane.step(-3)),
        _ if clicked => {
            let was_focused = std::mem::replace(&mut frame.focus, place) == place;
            let row = pane.top + usize::from(mouse.row.saturating_sub(pane.body.y));
            let heading = pane.column_edges.iter().find(|(columns, _)| {
                mouse.row + 1 == pane.body.y && columns.contains(&mouse.column)
            });
            if let Some((_, column)) = heading.cloned() {
                actions::sort_by(pane, column);
            } else if pane.body.contains(position) && row < pane.rows().len() {
                pane.is_placed = true;
                if std::mem::replace(&mut pane.cursor, row) == row && was_focused {
                    actions::perform(state, Action::Enter);
                }
            }
        }
        _ => {}
    }
}
