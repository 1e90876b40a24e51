//! The passes that go by age: a restarted server's first scan, the age pass, the pass for logs
//! without an application id, and the cleaner of driver logs.

use super::one_server::Cleaner;
use super::outcome::{Doubt, Outcome, Rule};
use crate::retention::inventory::{Entry, Shape};

impl Cleaner<'_> {
    pub fn by_age(&self, index: usize) -> Outcome {
        let entry = self.entry(index);
        match entry.shape {
            Shape::Log { .. } => match self.event_log(index) {
                Outcome::Kept => Outcome::Kept,
                _ if self.is_unscanned(entry) => Outcome::MayBeDeleted(Doubt::Unscanned),
                outcome => outcome,
            },
            Shape::DriverLog => self.driver_log(entry),
            Shape::Unknown => Outcome::MayBeDeleted(Doubt::Unseen),
            Shape::Broken(_) | Shape::Hidden | Shape::OtherDirectory => Outcome::Kept,
        }
    }

    fn event_log(&self, index: usize) -> Outcome {
        let entry = self.entry(index);
        let cutoff = self.settings.cutoff(self.now);
        if entry.has_vanished() {
            return Outcome::Kept;
        }
        if self.server.is_running() && !entry.is_attempt() {
            // This pass alone also takes what is exactly as old as the cutoff.
            return self.if_written_before(entry, cutoff.saturating_add(1), Rule::NoId);
        }
        let by_age = self.if_written_before(entry, cutoff, Rule::Age);
        if by_age == Outcome::Kept || self.server.deletes_unread() {
            return by_age;
        }
        if self.server.is_restarted() {
            // It times a log that is not completed from when it reads it, so that only a maxAge of
            // zero can reach that log.
            if !entry.is_completed() && self.settings.max_age > 0 {
                return Outcome::Kept;
            }
            if !entry.is_completed() || entry.is_in_doubt() {
                return Outcome::MayBeDeleted(Doubt::Unseen);
            }
        }
        if self.groups.has_copy(index) {
            return Outcome::MayBeDeleted(Doubt::SeveralCopies);
        }
        by_age
    }

    fn if_written_before(&self, entry: &Entry, limit: i64, rule: Rule) -> Outcome {
        let earliest = entry.modified;
        let latest = earliest.saturating_add(self.inventory.mtime_precision);
        if latest < limit {
            Outcome::Deleted(rule)
        } else if earliest < limit {
            Outcome::MayBeDeleted(Doubt::CoarseMtime)
        } else {
            Outcome::Kept
        }
    }

    /// A driver log's age counts from the run of the cleaner that notices its last write. That is
    /// up to one interval after the write, and for a restarted server it is now.
    fn driver_log(&self, entry: &Entry) -> Outcome {
        let Some(cleaner) = self.settings.driver_log_cleaner() else {
            return Outcome::Kept;
        };
        let cutoff = self.now.saturating_sub(cleaner.max_age);
        let overdue_by = cutoff.saturating_sub(entry.modified);
        if self.server.is_restarted() || overdue_by < 0 {
            Outcome::Kept
        } else if overdue_by < cleaner.interval + self.inventory.mtime_precision {
            Outcome::MayBeDeleted(Doubt::DriverLogClock)
        } else {
            Outcome::Deleted(Rule::Age)
        }
    }
}
