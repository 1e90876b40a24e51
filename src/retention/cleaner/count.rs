//! The count pass. While the server has more records of logs than maxNum, it visits applications
//! from the oldest, by id among equals, and takes all the completed attempts of each.
//!
//! With a maxNum of 3, these six logs are three too many:
//!
//! ```text
//! written  log               a running server        excess after
//! 09:00    app-1_1           takes both attempts          1
//! 10:00    app-2.inprogress  cannot take it               1
//! 11:00    app-3             takes it, and stops          0
//! 12:00    app-1_2           (went with app-1_1)
//! 13:00    app-4
//! 14:00    app-5
//! ```
//!
//! Now let it be in doubt whether the server lists `app-1_2` as completed. `app-1` then gives up
//! two logs or one, so the pass is run at both extremes. The shortest run stops at `app-3` as
//! before, and the longest goes on to `app-4`. What even the shortest reaches is deleted: `app-1_1`
//! and `app-3`. What only the longest reaches is at risk: `app-4`. So is `app-1_2` itself.

use std::borrow::Cow;

use super::one_server::Cleaner;
use super::outcome::{Doubt, Outcome, Rule};
use crate::retention::inventory::{Entry, Shape};

/// What is known of a number that is in doubt.
#[derive(Clone, Copy, Debug, Default)]
pub struct Bounds {
    least: i64,
    most: i64,
}

impl Bounds {
    const ZERO: Self = Self::new(0, 0);
    const ONE: Self = Self::new(1, 1);
    const ZERO_OR_ONE: Self = Self::new(0, 1);

    const fn new(least: i64, most: i64) -> Self {
        Self { least, most }
    }
}

/// What the count pass of one server came to.
#[derive(Clone, Copy, Debug, Default)]
pub struct CountPass {
    /// Records over maxNum.
    excess: Bounds,
    /// Logs that it counted although the age pass had removed them.
    pub counted_twice: i64,
    /// The mtime of the last application that it may visit.
    pub horizon: Option<i64>,
}

impl CountPass {
    pub fn may_take_logs(&self) -> bool {
        self.excess.most > 0
    }
}

/// An application that the pass may visit.
struct Candidate {
    /// The index of its oldest log.
    oldest_log: usize,
    /// The time that the server sorts it by: that of its oldest attempt.
    time: Bounds,
    /// How many logs it gives up.
    logs: Bounds,
}

/// One of the two runs of the pass, in which every doubt goes the same way.
#[derive(Clone, Copy)]
enum Run {
    Shortest,
    Longest,
}

impl Run {
    fn excess(self, excess: Bounds) -> i64 {
        match self {
            Self::Shortest => excess.least,
            Self::Longest => excess.most,
        }
    }

    fn time(self, app: &Candidate) -> i64 {
        match self {
            Self::Shortest => app.time.least,
            Self::Longest => app.time.most,
        }
    }

    fn logs(self, app: &Candidate) -> i64 {
        match self {
            Self::Shortest => app.logs.most,
            Self::Longest => app.logs.least,
        }
    }
}

/// The last application that a run visits.
struct Stop<'a> {
    time: i64,
    id: Cow<'a, str>,
}

impl Stop<'_> {
    const BEFORE_ALL: Self = Self::at(i64::MIN);
    const AFTER_ALL: Self = Self::at(i64::MAX);

    const fn at(time: i64) -> Self {
        Self {
            time,
            id: Cow::Borrowed(""),
        }
    }

    /// Whether the run visits the application of this log, if that is sorted by this time.
    fn reaches(&self, time: i64, log: &Entry) -> bool {
        time < self.time || (time == self.time && log.app_id() <= self.id)
    }
}

/// One attempt, over all the files that hold it.
struct Attempt {
    /// The index of the newest of them.
    newest_log: usize,
    /// The server is sure to have it among its records after the age pass.
    is_certain: bool,
    is_completed: bool,
    may_be_completed: bool,
}

impl<'a> Cleaner<'a> {
    /// Adds to `outcomes`, which hold what the passes by age did with each entry.
    pub fn by_count(&self, outcomes: &mut [Outcome]) -> CountPass {
        if self.inventory.entries.len() as i64 <= self.settings.max_num {
            return CountPass::default();
        }
        let mut pass = self.count_records(outcomes);
        if pass.may_take_logs() && self.server.is_running() {
            pass.horizon = Some(self.take_oldest(outcomes, pass.excess));
        } else if pass.may_take_logs() {
            self.race_the_parser(outcomes);
        }
        pass
    }

    fn count_records(&self, outcomes: &[Outcome]) -> CountPass {
        let mut records = Bounds::ZERO;
        let mut counted_twice = 0;
        for (entry, &outcome) in self.inventory.entries.iter().zip(outcomes) {
            let own = if self.is_counted_after_removal(entry, outcome) {
                counted_twice += 1;
                if entry.is_in_doubt() {
                    Bounds::ZERO_OR_ONE
                } else {
                    Bounds::ONE
                }
            } else {
                self.records_of(entry, outcome)
            };
            records.least += own.least;
            records.most += own.most;
        }
        let max_num = self.settings.max_num;
        CountPass {
            excess: Bounds::new(records.least - max_num, records.most - max_num),
            counted_twice,
            horizon: None,
        }
    }

    fn is_counted_after_removal(&self, entry: &Entry, by_age: Outcome) -> bool {
        by_age != Outcome::Kept
            && entry.is_attempt()
            && !self.is_unscanned(entry)
            && self
                .server
                .counts_removed(self.inventory.directory(entry).has_scheme)
    }

    /// What an entry adds to the number of records that the pass finds.
    fn records_of(&self, entry: &Entry, by_age: Outcome) -> Bounds {
        let is_running = self.server.is_running();
        match entry.shape {
            // A restarted server's first count pass comes before its first look at driver logs.
            Shape::DriverLog if is_running && self.settings.driver_log_cleaner().is_some() => {
                Bounds::ONE
            }
            // It may be a record, and it may be what the pass takes instead of another.
            Shape::Unknown => Bounds::new(-1, 1),
            _ if !entry.is_log() => Bounds::ZERO,
            _ if self.is_unscanned(entry) => Bounds::ZERO_OR_ONE,
            _ => match by_age {
                Outcome::Kept => Bounds::ONE,
                Outcome::Deleted(_) if is_running || self.server.deletes_unread() => Bounds::ZERO,
                // Before 3.4 a restarted server must parse an expired log first, and may not have.
                Outcome::Deleted(_) | Outcome::MayBeDeleted(_) => Bounds::ZERO_OR_ONE,
            },
        }
    }

    /// A restarted server's pass takes whichever completed logs have been parsed when it runs.
    fn race_the_parser(&self, outcomes: &mut [Outcome]) {
        for (entry, outcome) in self.inventory.entries.iter().zip(outcomes) {
            if *outcome == Outcome::Kept && entry.may_be_completed() {
                *outcome = Outcome::MayBeDeleted(Doubt::StartupRace);
            }
        }
    }

    /// Returns the time at which the longest run stops.
    fn take_oldest(&self, outcomes: &mut [Outcome], excess: Bounds) -> i64 {
        let mut apps = self.oldest_apps(outcomes, excess.most);
        let shortest = self.stop_of(Run::Shortest, &mut apps, excess);
        let longest = self.stop_of(Run::Longest, &mut apps, excess);
        for app in &apps {
            let oldest_log = self.entry(app.oldest_log);
            if !longest.reaches(app.time.least, oldest_log) {
                continue;
            }
            let is_surely_visited = shortest.reaches(app.time.most, oldest_log);
            for log in self.groups.logs_of_application(app.oldest_log) {
                if !outcomes[log].is_deleted() && self.entry(log).may_be_completed() {
                    outcomes[log] = self.visit(log, is_surely_visited);
                }
            }
        }
        longest.time
    }

    /// What becomes of a log that may be completed, of an application that the pass may visit.
    fn visit(&self, log: usize, is_surely_visited: bool) -> Outcome {
        let entry = self.entry(log);
        if self.groups.has_copy(log) {
            Outcome::MayBeDeleted(Doubt::SeveralCopies)
        } else if self.is_unscanned(entry) {
            Outcome::MayBeDeleted(Doubt::Unscanned)
        } else if entry.is_in_doubt() {
            Outcome::MayBeDeleted(Doubt::Unseen)
        } else if is_surely_visited {
            Outcome::Deleted(Rule::Count)
        } else {
            Outcome::MayBeDeleted(Doubt::ReachOfCount)
        }
    }

    /// Enough of the applications that the age pass has left to cover `excess` whatever the doubts,
    /// and all that may be sorted before one of those.
    fn oldest_apps(&self, outcomes: &[Outcome], excess: i64) -> Vec<Candidate> {
        let entries = &self.inventory.entries;
        let mut apps = Vec::with_capacity(entries.len().min(excess as usize));
        let mut seen = vec![false; entries.len()];
        let mut sure_logs = 0;
        let mut latest_needed = i64::MIN;
        for (log, entry) in entries.iter().enumerate() {
            if sure_logs >= excess && entry.modified > latest_needed {
                break;
            }
            if seen[log] || !self.is_left(log, outcomes) {
                continue;
            }
            let app = self.candidate(log, outcomes, &mut seen);
            if sure_logs < excess && app.logs.least > 0 {
                sure_logs += app.logs.least;
                latest_needed = latest_needed.max(app.time.most);
            }
            apps.push(app);
        }
        apps
    }

    /// Whether the log is an attempt that the age pass may have left.
    fn is_left(&self, log: usize, outcomes: &[Outcome]) -> bool {
        self.entry(log).is_attempt() && !outcomes[log].is_deleted()
    }

    /// The application of this log. Marks all its logs as seen.
    fn candidate(&self, oldest_log: usize, outcomes: &[Outcome], seen: &mut [bool]) -> Candidate {
        let mut logs = Bounds::ZERO;
        let mut newest_log = oldest_log;
        let mut oldest_certain_log = usize::MAX;
        for log in self.groups.logs_of_application(oldest_log) {
            if seen[log] || !self.is_left(log, outcomes) {
                continue;
            }
            let attempt = self.attempt(log, outcomes, seen);
            logs.least += i64::from(attempt.is_certain && attempt.is_completed);
            logs.most += i64::from(attempt.may_be_completed);
            newest_log = newest_log.max(attempt.newest_log);
            if attempt.is_certain {
                oldest_certain_log = oldest_certain_log.min(attempt.newest_log);
            }
        }
        // The server may lack any attempt that is not certain, and then sorts by a later one.
        let latest = self.entry(oldest_certain_log.min(newest_log)).modified;
        let time = Bounds {
            least: self.entry(oldest_log).modified,
            most: latest.saturating_add(self.inventory.mtime_precision),
        };
        Candidate {
            oldest_log,
            time,
            logs,
        }
    }

    /// The attempt of this log. Marks all its copies as seen.
    fn attempt(&self, log: usize, outcomes: &[Outcome], seen: &mut [bool]) -> Attempt {
        let mut attempt = Attempt {
            newest_log: log,
            is_certain: true,
            is_completed: true,
            may_be_completed: false,
        };
        for copy in self.groups.copies_of_attempt(log) {
            let entry = self.entry(copy);
            seen[copy] = true;
            attempt.newest_log = attempt.newest_log.max(copy);
            attempt.is_certain &= outcomes[copy] == Outcome::Kept
                && !entry.is_in_doubt()
                && !self.is_unscanned(entry);
            attempt.is_completed &= entry.is_completed();
            attempt.may_be_completed |= entry.may_be_completed();
        }
        attempt
    }

    /// Where a run has taken as many logs as it must. Sorts `apps` as that run does.
    fn stop_of(&self, run: Run, apps: &mut [Candidate], excess: Bounds) -> Stop<'a> {
        let mut excess = run.excess(excess);
        if excess <= 0 {
            return Stop::BEFORE_ALL;
        }
        if !apps.is_sorted_by_key(|app| run.time(app)) {
            apps.sort_by_key(|app| run.time(app));
        }
        for equals in apps.chunk_by(|a, b| run.time(a) == run.time(b)) {
            // Ids cost time to work out, and matter only among the equals where the run stops.
            let logs: i64 = equals.iter().map(|app| run.logs(app)).sum();
            if logs < excess {
                excess -= logs;
                continue;
            }
            let time = run.time(&equals[0]);
            let id_and_logs =
                |app: &Candidate| (self.entry(app.oldest_log).app_id(), run.logs(app));
            let mut by_id: Vec<_> = equals.iter().map(id_and_logs).collect();
            by_id.sort_unstable();
            for (id, logs) in by_id {
                excess -= logs;
                if excess <= 0 {
                    return Stop { time, id };
                }
            }
        }
        Stop::AFTER_ALL
    }
}
