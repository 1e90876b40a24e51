//! What clicks and the wheel do.

use crossterm::event::{MouseButton, MouseEvent, MouseEventKind};
use ratatui::layout::Position;

use super::{actions, navigation, sorting};
use crate::table::Target;
use crate::tui::action::Action;
use crate::tui::state::{Frame, PaneState, State};

const WHEEL_ROWS: isize = 3;

pub fn handle(state: &mut State, event: MouseEvent) {
    if state.prompt.is_some() {
        return;
    }
    let position = Position::new(event.column, event.row);
    match event.kind {
        MouseEventKind::Down(MouseButton::Left) => click(state, position),
        MouseEventKind::ScrollDown => scroll(state, position, WHEEL_ROWS),
        MouseEventKind::ScrollUp => scroll(state, position, -WHEEL_ROWS),
        _ => {}
    }
}

fn scroll(state: &mut State, position: Position, rows: isize) {
    if let Some(frame) = state.stack.last_mut()
        && let Some(index) = pane_at(frame, position)
    {
        frame.panes[index].step(rows);
    }
}

/// A click opens a tab, sorts by a heading or selects a row. A second one opens the row.
fn click(state: &mut State, position: Position) {
    let tabs = &state.layout.tabs;
    if let Some(tab) = tabs.iter().find(|tab| tab.area.contains(position)) {
        navigation::follow(state, Target::View(tab.view));
        return;
    }
    let Some(frame) = state.stack.last_mut() else {
        return;
    };
    let Some(index) = pane_at(frame, position) else {
        return;
    };
    let was_focused = frame.focus == index;
    frame.focus = index;
    let pane = &mut frame.panes[index];
    if let Some(column) = heading_at(pane, position) {
        sorting::by_column(pane, column);
    } else if let Some(row) = row_at(pane, position) {
        let was_selected = was_focused && pane.cursor == row;
        pane.cursor = row;
        pane.is_row_picked = true;
        if was_selected {
            actions::perform(state, Action::Enter);
        }
    }
}

fn pane_at(frame: &Frame, position: Position) -> Option<usize> {
    let is_hit = |pane: &PaneState| pane.layout.area.contains(position);
    frame.panes.iter().position(is_hit)
}

/// The index of the table's column whose heading is there.
fn heading_at(pane: &PaneState, position: Position) -> Option<usize> {
    let table = pane.layout.table.as_ref()?;
    let mut columns = table.columns.iter();
    let column = columns.find(|column| table.cell(column, 0).contains(position))?;
    Some(column.index)
}

/// What the cursor would be on the row that is there.
fn row_at(pane: &PaneState, position: Position) -> Option<usize> {
    let body = pane.layout.body;
    if !body.contains(position) {
        return None;
    }
    let row = pane.top + usize::from(position.y - body.y);
    (row < pane.rows().len()).then_some(row)
}
