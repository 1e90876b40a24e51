//! Messages and progress on standard error.

use std::io::{IsTerminal, Write, stderr};
use std::time::{Duration, Instant};

use crate::text;

pub fn say(level: &str, message: &str) {
    // With standard error closed there is nobody left to tell.
    let _ = writeln!(stderr(), "{level}: {}", text::line(message));
}

/// A line that is redrawn during work that takes long enough to notice, and wiped after it. Only on a terminal.
pub struct ProgressLine {
    due: Option<Instant>,
    drawn: bool,
}

impl ProgressLine {
    pub fn new() -> Self {
        Self {
            due: stderr()
                .is_terminal()
                .then(|| Instant::now() + Duration::from_millis(400)),
            drawn: false,
        }
    }

    pub fn update(&mut self, message: impl FnOnce() -> String) {
        if self.due.is_some_and(|due| Instant::now() >= due) {
            let _ = write!(stderr(), "\r\x1b[K{}", text::fit(&message(), 70));
            (self.due, self.drawn) = (Some(Instant::now() + Duration::from_millis(100)), true);
        }
    }
}

impl Drop for ProgressLine {
    fn drop(&mut self) {
        if self.drawn {
            let _ = write!(stderr(), "\r\x1b[K");
        }
    }
}
