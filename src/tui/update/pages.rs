//! Asks a worker for whatever the page on the screen lacks.

use crate::tui::message::{PageRequest, PaneRequest, Work};
use crate::tui::page::Scene;
use crate::tui::state::{Building, Frame, PaneState, State};
use crate::tui::targets;
use crate::tui::ticket::Claim;

pub fn request(state: &mut State) {
    let Some(frame) = state.stack.last_mut() else {
        return;
    };
    cancel_if_filters_changed(frame);
    let awaits_log = targets::needs_log(&frame.target) && state.scene.snapshot.is_none();
    if !frame.needs_building() || awaits_log {
        return;
    }
    state.scene.now = (state.settings.clock)();
    let claim = Claim::default();
    let ticket = claim.ticket();
    let mut scene = state.scene.clone();
    scene.ticket = ticket.clone();

    let request = request_for(frame, scene);
    frame.is_stale = false;
    frame.building = Some(Building {
        claim,
        filters: filters(frame).cloned().collect(),
        is_whole_page: request.page.is_none(),
    });
    state.start_work(ticket, Work::Build(Box::new(request)));
}

/// A search for what was typed a moment ago may take long, and is no longer wanted.
fn cancel_if_filters_changed(frame: &mut Frame) {
    if let Some(building) = &frame.building
        && !building.filters.is_empty()
        && filters(frame).ne(&building.filters)
    {
        frame.is_stale |= building.is_whole_page;
        frame.building = None;
    }
}

fn filters(frame: &Frame) -> impl Iterator<Item = &String> {
    frame.panes.iter().map(|pane| &pane.query.filter)
}

/// The worker gets the page and the content that the frame has, unless they are out of date.
fn request_for(frame: &Frame, scene: Scene) -> PageRequest {
    let is_reusable = frame.page.is_some() && !frame.is_stale;
    let pane_request = |pane: &PaneState| PaneRequest {
        title: pane.title,
        query: pane.query.clone(),
        shown: if is_reusable {
            pane.shown.clone()
        } else {
            None
        },
    };
    PageRequest {
        target: frame.target.clone(),
        scene,
        page: if is_reusable {
            frame.page.clone()
        } else {
            None
        },
        panes: frame.panes.iter().map(pane_request).collect(),
        focus: frame.pane().map(|pane| pane.title),
    }
}
