//! The main loop: take messages, update the state, start the work, draw.

use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use super::message::{Effect, Message, Source, TerminalEffect};
use super::settings::Settings;
use super::state::State;
use super::terminal::Terminal;
use super::workers::Workers;
use super::{draw, update};
use crate::ingest::Problem;
use crate::library::Choice;
use crate::source::Node;

/// After a key, its page gets this long to be built before a screen without it is drawn.
const PATIENCE: Duration = Duration::from_millis(10);
/// How often an idle screen is brought up to date, which makes the ages on it this coarse.
const TICK: Duration = Duration::from_secs(20);

/// The app without its terminal.
pub struct App {
    state: State,
    workers: Workers,
    messages: Receiver<Message>,
    /// What is waiting for [`run`], which has the terminal.
    terminal_effects: Vec<TerminalEffect>,
}

impl App {
    /// With no source it opens on the file picker.
    pub fn new(settings: Settings, source: Option<(Node, Choice)>) -> Self {
        let (sender, messages) = channel();
        let mut app = Self {
            workers: Workers::new(sender, settings.clone()),
            state: State::new(settings),
            messages,
            terminal_effects: Vec::new(),
        };
        let source = source.map(|(root, choice)| Source { root, choice });
        app.handle(Message::Start(source));
        app
    }

    /// Updates the state for one message, and starts the work that follows from it.
    pub fn handle(&mut self, message: Message) {
        for effect in update::update(&mut self.state, message) {
            match effect {
                Effect::Work(ticket, work) => self.workers.start(ticket, work),
                Effect::Remember(source) => self.workers.remember(&source),
                Effect::Terminal(effect) => self.terminal_effects.push(effect),
            }
        }
    }

    /// Handles messages until nothing on the screen waits for one, or the time is up.
    pub fn settle(&mut self, within: Duration) {
        let deadline = Instant::now() + within;
        while let Some(time_left) = deadline.checked_duration_since(Instant::now()) {
            let wait = if self.state.is_waiting() {
                time_left
            } else {
                Duration::ZERO
            };
            let Some(message) = self.next_message(wait) else {
                break;
            };
            self.handle(message);
        }
    }

    /// Lays the state out for a window of this size, and draws it.
    pub fn screen(&mut self, width: u16, height: u16) -> Buffer {
        let window = Rect::new(0, 0, width, height);
        update::lay_out(&mut self.state, window);
        let mut buffer = Buffer::empty(window);
        draw::draw(&self.state, &mut buffer);
        buffer
    }

    /// Waits that long at most, and not at all while the terminal has something to do.
    fn next_message(&self, wait: Duration) -> Option<Message> {
        if self.terminal_effects.is_empty() {
            self.messages.recv_timeout(wait).ok()
        } else {
            self.messages.try_recv().ok()
        }
    }

    fn problems_of_open_log(&self) -> Vec<Problem> {
        match &self.state.scene.snapshot {
            Some(snapshot) => snapshot.problems.clone(),
            None => Vec::new(),
        }
    }
}

/// Runs until the user quits, and returns what was wrong with the log that was open then.
pub fn run(settings: Settings, source: Option<(Node, Choice)>) -> Result<Vec<Problem>> {
    let mut app = App::new(settings, source);
    let mut terminal = Terminal::open(app.workers.sender())?;
    loop {
        app.settle(PATIENCE);
        for effect in std::mem::take(&mut app.terminal_effects) {
            match effect {
                TerminalEffect::Quit => return Ok(app.problems_of_open_log()),
                TerminalEffect::Fail(error) => bail!(error),
                TerminalEffect::Copy(text) => terminal.copy(&text)?,
                TerminalEffect::Suspend => terminal.suspend()?,
                TerminalEffect::Redraw => terminal.clear()?,
                TerminalEffect::Locate(source) => {
                    let located = terminal.locate(&source)?;
                    app.handle(Message::Located(source, located));
                }
            }
        }
        let size = terminal.size()?;
        terminal.show(app.screen(size.width, size.height))?;
        let message = app.next_message(TICK);
        app.handle(message.unwrap_or(Message::Tick));
    }
}
