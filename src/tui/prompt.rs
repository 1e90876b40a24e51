//! The line at the bottom of the screen, while something is being typed in it.

use std::path::PathBuf;

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use tui_input::{Input, InputRequest};

use super::actions;
use super::frame::{Frame, Shown};
use super::keys::Action;
use super::message::Effect;
use super::policy::Policy;
use super::state::State;
use super::widgets::text;
use crate::table::Tone;

pub enum Purpose {
    Filter,
    Palette,
    /// Takes effect as it is typed. Esc goes back to `before`.
    Setting {
        key: &'static str,
        before: Box<Policy>,
        error: Option<String>,
    },
    Save(Box<Shown>),
    Overwrite(PathBuf, Box<Shown>),
}

pub struct Prompt {
    pub purpose: Purpose,
    pub input: Input,
    /// Enter was pressed before the rows for what was typed had arrived.
    pub is_accepted: bool,
}

impl Prompt {
    pub fn new(purpose: Purpose, text: &str) -> Self {
        Self {
            purpose,
            input: Input::new(text.into()),
            is_accepted: false,
        }
    }

    pub fn label(&self) -> String {
        match &self.purpose {
            Purpose::Filter => "/".into(),
            Purpose::Palette => ":".into(),
            Purpose::Setting { key, .. } => format!("{}: ", key.rsplit('.').next().unwrap_or(key)),
            Purpose::Save(_) => "Save as: ".into(),
            Purpose::Overwrite(path, _) => {
                format!("{} exists. Overwrite it? (y/n) ", path.display())
            }
        }
    }
}

fn edit(key: KeyEvent) -> Option<InputRequest> {
    Some(
        match (key.code, key.modifiers.contains(KeyModifiers::CONTROL)) {
            (KeyCode::Char('w'), true) => InputRequest::DeletePrevWord,
            (KeyCode::Char('u'), true) => InputRequest::DeleteLine,
            (KeyCode::Char('k'), true) => InputRequest::DeleteTillEnd,
            (KeyCode::Char('a'), true) | (KeyCode::Home, _) => InputRequest::GoToStart,
            (KeyCode::Char('e'), true) | (KeyCode::End, _) => InputRequest::GoToEnd,
            (KeyCode::Char('h'), true) | (KeyCode::Backspace, _) => InputRequest::DeletePrevChar,
            (KeyCode::Delete, _) => InputRequest::DeleteNextChar,
            (KeyCode::Left, _) => InputRequest::GoToPrevChar,
            (KeyCode::Right, _) => InputRequest::GoToNextChar,
            (KeyCode::Char(c), false) if !crate::text::is_unsafe(c) => InputRequest::InsertChar(c),
            _ => return None,
        },
    )
}

pub fn paste(state: &mut State, text: &str) {
    if let Some(prompt) = &mut state.prompt {
        prompt.input = Input::new(format!(
            "{}{}",
            prompt.input.value(),
            crate::text::fit(text.trim(), 4096)
        ));
    }
    try_setting(state);
}

pub fn press(state: &mut State, key: KeyEvent) {
    let Some(mut prompt) = state.prompt.take() else {
        return;
    };
    let save = |state: &mut State, path, shown, overwrite| {
        let (ticket, scene) = (state.work.errand.ticket(), Box::new(state.scene.clone()));
        state.effects.push(Effect::Save {
            ticket,
            path,
            shown,
            scene,
            overwrite,
        });
    };
    match (key.code, prompt.purpose) {
        (KeyCode::Char('y'), Purpose::Overwrite(path, shown)) => save(state, path, shown, true),
        (_, Purpose::Overwrite(..))
        | (KeyCode::Esc, Purpose::Save(_))
        | (KeyCode::Enter, Purpose::Filter) => {}
        (KeyCode::Enter, Purpose::Save(shown)) => save(
            state,
            crate::tui::views::picker::expand(prompt.input.value()),
            shown,
            false,
        ),
        (KeyCode::Esc, Purpose::Setting { before, .. }) => state.set_policy(*before),
        (
            KeyCode::Enter,
            Purpose::Setting {
                before,
                error: Some(error),
                ..
            },
        ) => {
            state.set_policy(*before);
            state.say(Tone::Bad, error);
        }
        (KeyCode::Enter, Purpose::Setting { .. }) => {
            let mut settled = state.scene.policy.clone();
            settled.is_draft = false;
            state.set_policy(settled);
        }
        (KeyCode::Esc, Purpose::Palette) => drop(state.stack.pop()),
        (KeyCode::Esc, Purpose::Filter) => state
            .stack
            .last_mut()
            .and_then(Frame::pane)
            .into_iter()
            .for_each(|pane| pane.query.filter.clear()),
        (code, purpose) => {
            prompt.is_accepted = code == KeyCode::Enter;
            match (code, edit(key)) {
                (KeyCode::Down | KeyCode::Tab, _) => step(state, 1),
                (KeyCode::Up | KeyCode::BackTab, _) => step(state, -1),
                (_, request) => drop(request.map(|request| prompt.input.handle(request))),
            }
            state.prompt = Some(Prompt { purpose, ..prompt });
            try_setting(state);
        }
    }
}

fn try_setting(state: &mut State) {
    let Some(Prompt {
        purpose: Purpose::Setting { key, before, error },
        input,
        ..
    }) = &mut state.prompt
    else {
        return;
    };
    let draft = before.with(key, input.value());
    // The prompt already shows the key and the value.
    *error = draft
        .as_ref()
        .err()
        .map(|error| error.to_string())
        .map(|error| {
            error
                .split_once("; ")
                .map_or(&*error, |(_, forms)| forms)
                .to_owned()
        });
    draft.into_iter().for_each(|draft| state.set_policy(draft));
}

fn step(state: &mut State, by: isize) {
    state
        .stack
        .last_mut()
        .and_then(Frame::pane)
        .map(|pane| pane.step(by));
}

/// Hands what has been typed to its pane, and opens the palette's choice once that has caught up.
pub fn apply_typed(state: &mut State) {
    let Some(prompt) = state
        .prompt
        .as_ref()
        .filter(|prompt| matches!(prompt.purpose, Purpose::Filter | Purpose::Palette))
    else {
        return;
    };
    let Some(pane) = state.stack.last_mut().and_then(Frame::pane) else {
        return;
    };
    if pane.query.filter != prompt.input.value() {
        (pane.query.filter, pane.query.anchor) = (prompt.input.value().into(), None);
        pane.is_placed &= matches!(prompt.purpose, Purpose::Filter);
        text::find(pane, 0);
    }
    if prompt.is_accepted
        && pane
            .shown
            .as_ref()
            .is_some_and(|shown| shown.query == pane.query)
    {
        let has_choice = pane.selected().is_some();
        state.prompt = None;
        if has_choice {
            actions::perform(state, Action::Enter)
        } else {
            drop(state.stack.pop())
        }
    }
}
