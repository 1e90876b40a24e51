//! The terminal app.
//!
//! [`update`] changes the [`State`] and returns effects; [`workers`] carry them out and answer with messages;
//! [`views`] turn a link into a page, off the main thread; [`draw`] only draws.

mod actions;
mod draw;
mod frame;
pub mod keys;
mod message;
mod page;
mod policy;
mod prompt;
mod state;
mod terminal;
mod theme;
mod update;
mod views;
mod widgets;
mod workers;

use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use message::Effect;
pub use message::Message;
pub use policy::Policy;
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
pub use state::Settings;
use state::State;
pub use theme::Look;
pub use views::picker::remember;

use crate::catalog::Choice;
use crate::ingest::Problem;
use crate::source::Node;

/// After a key, its page gets this long to be built before a frame without it is drawn.
const PATIENCE: Duration = Duration::from_millis(10);
/// Ages on the screen are this coarse.
const TICK: Duration = Duration::from_secs(20);

/// The app without its terminal.
pub struct App {
    state: State,
    workers: workers::Workers,
    messages: Receiver<Message>,
}

impl App {
    /// With no source it opens on the file picker.
    pub fn new(settings: Settings, source: Option<(Node, Choice)>) -> Self {
        let (sender, messages) = channel();
        let mut app = Self {
            workers: workers::Workers::new(sender, &settings),
            state: State::new(settings),
            messages,
        };
        app.handle(Message::Start(source));
        app
    }

    /// Returns the effects that need the terminal.
    pub fn handle(&mut self, message: Message) -> Vec<Effect> {
        let effects = update::update(&mut self.state, message);
        effects
            .into_iter()
            .filter_map(|effect| self.workers.start(effect))
            .collect()
    }

    /// Handles workers' messages until nothing on the screen waits for one, or the time is up.
    pub fn settle(&mut self, within: Duration) -> Vec<Effect> {
        let (deadline, mut effects) = (Instant::now() + within, Vec::new());
        while let Some(left) = deadline.checked_duration_since(Instant::now()) {
            let wait = if self.state.is_waiting() && effects.is_empty() {
                left
            } else {
                Duration::ZERO
            };
            let Ok(message) = self.messages.recv_timeout(wait) else {
                break;
            };
            effects.extend(self.handle(message));
        }
        effects
    }

    pub fn screen(&mut self, width: u16, height: u16) -> Buffer {
        let mut buffer = Buffer::empty(Rect::new(0, 0, width, height));
        draw::draw(&mut self.state, &mut buffer);
        self.state.settings.look.apply(&mut buffer);
        buffer
    }
}

/// Runs until the user quits, and returns what was wrong with the log that was open then.
pub fn run(settings: Settings, source: Option<(Node, Choice)>) -> Result<Vec<Problem>> {
    let mut app = App::new(settings, source);
    let mut terminal = terminal::Terminal::open(app.workers.sender())?;
    let mut effects = Vec::new();
    loop {
        effects.extend(app.settle(PATIENCE));
        for effect in std::mem::take(&mut effects) {
            match effect {
                Effect::Quit(Some(error)) => return Err(anyhow!(error)),
                Effect::Quit(None) => {
                    return Ok(app
                        .state
                        .scene
                        .snapshot
                        .map(|snapshot| snapshot.problems.clone())
                        .unwrap_or_default());
                }
                Effect::Copy(text) => terminal.copy(&text)?,
                Effect::Suspend => terminal.suspend()?,
                Effect::Redraw => terminal.clear()?,
                Effect::Locate(source) => effects.extend(
                    app.handle(Message::Located(source.clone(), terminal.locate(&source)?)),
                ),
                _ => {}
            }
        }
        let (width, height) = terminal.size()?;
        terminal.show(app.screen(width, height))?;
        effects.extend(
            match app.messages.recv_timeout(if effects.is_empty() {
                TICK
            } else {
                Duration::ZERO
            }) {
                Ok(message) => app.handle(message),
                Err(RecvTimeoutError::Timeout | RecvTimeoutError::Disconnected) => {
                    app.handle(Message::Tick)
                }
            },
        );
    }
}
