//! Fits the state to the window: where everything stands, and how far each pane is scrolled.

mod heading;
mod heights;
mod page;
mod table;
mod text;

use ratatui::layout::{Constraint, Layout, Rect};

use crate::table::View;
use crate::tui::canvas::skip;
use crate::tui::state::{Banner, ScreenLayout, State, TabLayout};

const MAX_OVERLAY_WIDTH: u16 = 110;
/// Around a tab's title: its digit, and three spaces.
const TAB_PADDING: usize = 4;

pub fn lay_out(state: &mut State, window: Rect) {
    let has_tabs = !state.tabs().is_empty();
    let has_banner = Banner::of(state).is_some();
    let [header, tab_bar, banner, body, footer] = Layout::vertical([
        Constraint::Length(1),
        Constraint::Length(has_tabs.into()),
        Constraint::Length(has_banner.into()),
        Constraint::Fill(1),
        Constraint::Length(1),
    ])
    .areas(window);
    state.layout = ScreenLayout {
        header,
        tabs: lay_out_tabs(state.tabs(), tab_bar),
        banner,
        footer,
    };

    let overlay = body.centered_horizontally(Constraint::Max(MAX_OVERLAY_WIDTH));
    let first_visible = state.first_visible_frame();
    let frames = state.stack[first_visible..].iter_mut();
    for (frame, area) in frames.zip([body, overlay]) {
        page::lay_out(frame, &state.scene.zone, area);
    }
}

fn lay_out_tabs(views: &[View], mut room: Rect) -> Vec<TabLayout> {
    let mut tabs = Vec::new();
    for &view in views {
        let width = view.title().len() + TAB_PADDING;
        let area = Rect {
            width: room.width.min(width as u16),
            ..room
        };
        tabs.push(TabLayout { view, area });
        room = skip(room, width, 0);
    }
    tabs
}
