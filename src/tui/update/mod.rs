//! Changes the state for one message, and says what work is needed next. Nothing here waits, reads
//! a log or sorts a table.

mod actions;
mod answers;
mod layout;
mod mouse;
mod movement;
mod navigation;
mod outcomes;
mod pages;
mod prompt;
mod selection;
mod sorting;
mod sources;
mod text;
mod zoom;

use crossterm::event::{KeyEvent, KeyEventKind};
pub use layout::lay_out;

use super::action::Action;
use super::keys;
use super::message::{Effect, Message, Source};
use super::state::State;
use crate::library::Choice;
use crate::table::{Tone, View};

pub fn update(state: &mut State, message: Message) -> Vec<Effect> {
    match message {
        Message::Start(Some(source)) => {
            sources::open_source(state, source);
            state.is_first_source = true;
        }
        Message::Start(None) => navigation::open_picker(state),
        Message::Key(key) => press(state, key),
        Message::Paste(text) => prompt::paste(state, &text),
        Message::Mouse(event) => mouse::handle(state, event),
        Message::Tick => tick(state),
        Message::Located(name, Ok(root)) => {
            state.effects.push(Effect::Remember(name));
            let choice = Choice::default();
            sources::open_source(state, Source { root, choice });
        }
        Message::Located(_, Err(error)) => state.say(Tone::Bad, error),
        Message::Answer(ticket, answer) => answers::take(state, &ticket, answer),
    }
    prompt::apply_to_pane(state);
    pages::request(state);
    outcomes::request(state);
    std::mem::take(&mut state.effects)
}

fn press(state: &mut State, key: KeyEvent) {
    if key.kind == KeyEventKind::Release {
        return;
    }
    state.flash = None;
    let action = keys::action(key);
    let works_in_a_prompt = matches!(
        action,
        Some(Action::Interrupt | Action::Suspend | Action::Redraw)
    );
    if state.prompt.is_some() && !works_in_a_prompt {
        prompt::press(state, key);
    } else if let Some(action) = action {
        actions::perform(state, action);
    }
}

/// The overview of an unfinished run says how long ago its last event was.
fn tick(state: &mut State) {
    if state.scene.app().is_some_and(|app| app.end.is_none()) {
        state.refresh_view(View::Overview);
    }
}
