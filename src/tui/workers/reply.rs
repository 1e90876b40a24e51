//! A worker's line back to the main thread.

use std::sync::mpsc::Sender;
use std::time::{Duration, Instant};

use crate::tui::message::{Answer, Message};
use crate::tui::ticket::{Flag, Ticket};

/// How often a worker that pauses looks whether it should go on.
const WAKE_EVERY: Duration = Duration::from_millis(100);

pub struct Reply {
    pub ticket: Ticket,
    pub sender: Sender<Message>,
}

impl Reply {
    /// Returns whether the work is still wanted.
    pub fn send(&self, answer: Answer) -> bool {
        let message = Message::Answer(self.ticket.clone(), answer);
        self.sender.send(message).is_ok() && self.ticket.is_wanted()
    }

    /// Waits that long, and then for as long as following is off, unless the work is called off.
    pub fn pause(&self, time: Duration, following: &Flag) {
        let until = Instant::now() + time;
        while self.ticket.is_wanted() && (Instant::now() < until || !following.is_set()) {
            std::thread::sleep(WAKE_EVERY);
        }
    }
}
