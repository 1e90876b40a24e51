//! A stretch of time.

use crate::model::Application;

/// From `start` to `end`, in milliseconds since the epoch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Period {
    pub start: i64,
    pub end: i64,
}

impl Period {
    pub fn new(start: i64, end: i64) -> Self {
        Self { start, end }
    }

    /// The period of something that may not have ended: it then lasts until the latest event.
    pub fn so_far(app: &Application, start: i64, end: Option<i64>) -> Self {
        Self::new(start, end.unwrap_or(app.last_time()))
    }

    pub fn millis(self) -> i64 {
        self.end.saturating_sub(self.start)
    }
}
