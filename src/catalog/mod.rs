//! Finds the logs in a source, and says what each one is from its head and tail alone.

mod known;
mod last_good;
mod outcomes;
mod peek;
mod rolling;
mod select;
mod sniff;
mod totals;
mod walk;

pub use known::{Known, signature};
pub use last_good::last_good_run;
pub use outcomes::fill_outcomes;
pub use peek::{Head, Peeker, Tail};
pub use rolling::RollingLogs;
pub use select::{Choice, Opened, Survey, open, pick};
pub use totals::ListingTotals;
pub use walk::{Found, Walk};

use crate::analysis::Outcome;
use crate::layout::Log;

/// One row of a list of applications.
#[derive(Clone)]
pub struct Listing {
    pub log: Log,
    pub head: Head,
    /// `None` if it was not asked for, or could be reached only by decoding a large file whole.
    pub tail: Option<Tail>,
    /// Needs the whole log, so it is filled in only on request.
    pub outcome: Option<Outcome>,
}

impl Listing {
    /// A log of which nothing has been read.
    fn unread(log: Log) -> Self {
        Self {
            log,
            head: Head::default(),
            tail: None,
            outcome: None,
        }
    }

    /// Whether the log has an end event. Where its tail is out of reach, its name has to do.
    pub fn is_completed(&self) -> bool {
        self.tail
            .map_or(self.log.in_progress == Some(false), |tail| {
                tail.ended.is_some()
            })
    }

    /// To the end, or to the last event.
    pub fn duration(&self) -> Option<i64> {
        let tail = self.tail?;
        Some(tail.ended.or(tail.last_event)? - self.head.started?)
    }

    /// Orders runs and their attempts from the earliest to the latest.
    pub fn recency(&self) -> impl Ord + use<> {
        let attempt = self
            .head
            .attempt
            .as_ref()
            .and_then(|attempt| attempt.parse::<u64>().ok());
        (
            self.head.started,
            attempt,
            self.log.in_progress != Some(true),
            std::cmp::Reverse(self.log.show()),
        )
    }
}
