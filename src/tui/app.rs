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
}

impl App {
    /// With no source it opens on the file picker.
    pub fn new(settings: Settings, source: Option<(Node, Choice)>) -> Self {
        let (sender, messages) = channel();
        let mut app = Self {
            workers: Workers::new(sender, settings.clone()),
            state: State::new(settings),
            messages,
        };
        let source = source.map(|(root, choice)| Source { root, choice });
        app.handle(Message::Start(source));
        app
    }

    /// Updates the state for one message, and starts the work that follows from it. Returns what
    /// only the terminal can do.
    pub fn handle(&mut self, message: Message) -> Vec<TerminalEffect> {
        let mut for_terminal = Vec::new();
        for effect in update::update(&mut self.state, message) {
            match effect {
                Effect::Work(ticket, work) => self.workers.start(ticket, work),
                Effect::Remember(source) => self.workers.remember(&source),
                Effect::Terminal(effect) => for_terminal.push(effect),
            }
        }
        for_terminal
    }

    /// Handles messages until nothing on the screen waits for one, the terminal has something to
    /// do, or the time is up.
    pub fn settle(&mut self, within: Duration) -> Vec<TerminalEffect> {
        let deadline = Instant::now() + within;
        let mut for_terminal = Vec::new();
        while let Some(time_left) = deadline.checked_duration_since(Instant::now()) {
            let may_wait = self.state.is_waiting() && for_terminal.is_empty();
            let wait = if may_wait { time_left } else { Duration::ZERO };
            let Ok(message) = self.messages.recv_timeout(wait) else {
                break;
            };
            for_terminal.extend(self.handle(message));
        }
        for_terminal
    }

    /// Lays the state out for a window of this size, and draws it.
    pub fn screen(&mut self, width: u16, height: u16) -> Buffer {
        let window = Rect::new(0, 0, width, height);
        update::lay_out(&mut self.state, window);
        let mut buffer = Buffer::empty(window);
        draw::draw(&self.state, &mut buffer);
        buffer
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
    let mut effects = Vec::new();
    loop {
        effects.extend(app.settle(PATIENCE));
        for effect in std::mem::take(&mut effects) {
            match effect {
                TerminalEffect::Quit => return Ok(app.problems_of_open_log()),
                TerminalEffect::Fail(error) => bail!(error),
                TerminalEffect::Copy(text) => terminal.copy(&text)?,
                TerminalEffect::Suspend => terminal.suspend()?,
                TerminalEffect::Redraw => terminal.clear()?,
                TerminalEffect::Locate(source) => {
                    let located = terminal.locate(&source)?;
                    effects.extend(app.handle(Message::Located(source, located)));
                }
            }
        }
        let size = terminal.size()?;
        terminal.show(app.screen(size.width, size.height))?;
        let wait = if effects.is_empty() {
            TICK
        } else {
            Duration::ZERO
        };
        let message = app.messages.recv_timeout(wait).unwrap_or(Message::Tick);
        effects.extend(app.handle(message));
    }
}
