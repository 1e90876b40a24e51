//! The count pass. It visits applications from the oldest, by id among equals, and while there are more records than
//! maxNum takes all the completed attempts of each.
//!
//! Where something is in doubt, the pass is run at both extremes: what even the shortest run reaches is deleted, and
//! what only the longest reaches is at risk.

use std::borrow::Cow;

use super::age::{Cleaner, is_in_doubt};
use super::fate::{Doubt, Step};
use super::{Entry, Mode, Rule, Shape};

/// Bounds on a number.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Range {
    pub least: i64,
    pub most: i64,
}

/// What the count pass of one server came to.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Pass {
    /// Records over maxNum.
    pub excess: Range,
    /// Logs that it counted although the age pass had removed them.
    pub counted_twice: i64,
    /// The mtime of the last application that it may visit.
    pub horizon: Option<i64>,
}

struct App {
    /// Its oldest attempt's time, and how many logs it gives up.
    time: Range,
    logs: Range,
    first: usize,
}

impl Cleaner<'_> {
    /// Adds to `steps`, which hold what the passes by age did with each entry.
    pub fn by_count(&self, steps: &mut [Step]) -> Pass {
        if self.inventory.entries.len() as i64 <= self.settings.max_num {
            return Pass::default();
        }
        let mut pass = self.count_records(steps);
        match self.model.mode {
            _ if pass.excess.most <= 0 => {}
            Mode::Running => pass.horizon = Some(self.take_oldest(steps, pass.excess)),
            Mode::Restarted => {
                for (entry, step) in self.inventory.entries.iter().zip(steps) {
                    if *step == Step::Spared && may_be_completed(entry) {
                        *step = Step::Perhaps(Doubt::Race);
                    }
                }
            }
        }
        pass
    }

    fn count_records(&self, steps: &[Step]) -> Pass {
        let excess = Range {
            least: -self.settings.max_num,
            most: -self.settings.max_num,
        };
        let mut pass = Pass {
            excess,
            ..Pass::default()
        };
        let is_running = self.model.mode == Mode::Running;
        // A new server's first count pass comes before its first look at driver logs.
        let tracks_drivers = is_running
            && self
                .settings
                .driver_logs
                .as_ref()
                .is_some_and(|it| it.cleaned);
        for (entry, step) in self.inventory.entries.iter().zip(steps) {
            let lingers = || {
                entry.is_attempt()
                    && self
                        .model
                        .counts_removed(self.inventory.directory(entry).has_scheme)
            };
            let (least, most) = match (entry.shape, *step) {
                (Shape::DriverLog, _) => (tracks_drivers.into(), tracks_drivers.into()),
                // It may be a record, and it may be what the pass takes instead of another.
                (Shape::Unknown, _) => (-1, 1),
                _ if !entry.is_log() => (0, 0),
                _ if self.is_unscanned(entry) => (0, 1),
                (_, Step::Spared) => (1, 1),
                _ if lingers() => {
                    pass.counted_twice += 1;
                    ((!is_in_doubt(entry)).into(), 1)
                }
                // Before 3.4 a new server has to parse an expired log first, and may not have yet.
                (_, Step::Deleted(_)) if is_running || self.model.deletes_unread() => (0, 0),
                _ => (0, 1),
            };
            pass.excess.least += least;
            pass.excess.most += most;
        }
        pass
    }

    /// Returns the horizon.
    fn take_oldest(&self, steps: &mut [Step], excess: Range) -> i64 {
        let mut apps = self.oldest_apps(steps, excess.most);
        let shortest = self.last_visited(&mut apps, excess.least, |app| {
            (app.time.least, app.logs.most)
        });
        let longest = self.last_visited(&mut apps, excess.most, |app| {
            (app.time.most, app.logs.least)
        });
        let reaches = |last: &(i64, Cow<str>), time: i64, app: &App| {
            time < last.0
                || (time == last.0 && self.inventory.entries[app.first].app_id() <= last.1)
        };
        for app in apps
            .iter()
            .filter(|app| reaches(&longest, app.time.least, app))
        {
            let is_visited = reaches(&shortest, app.time.most, app);
            for at in self.kin.family(app.first) {
                let step = &mut steps[at];
                let entry = &self.inventory.entries[at];
                *step = match *step {
                    before if before.is_deleted() || !may_be_completed(entry) => before,
                    _ if self.kin.has_twin(at) => Step::Perhaps(Doubt::Twin),
                    _ if self.is_unscanned(entry) => Step::Perhaps(Doubt::Unscanned),
                    _ if is_in_doubt(entry) => Step::Perhaps(Doubt::Unseen),
                    _ if is_visited => Step::Deleted(Rule::Count),
                    _ => Step::Perhaps(Doubt::Reach),
                };
            }
        }
        longest.0
    }

    /// Enough of the applications that the age pass has left to cover `excess`, whatever the doubts.
    fn oldest_apps(&self, steps: &[Step], excess: i64) -> Vec<App> {
        let entries = &self.inventory.entries;
        let is_left = |at: &usize| entries[*at].is_attempt() && !steps[*at].is_deleted();
        let is_firm = |at: usize| {
            steps[at] == Step::Spared
                && !is_in_doubt(&entries[at])
                && !self.is_unscanned(&entries[at])
        };
        let (mut apps, mut seen) = (
            Vec::with_capacity(entries.len().min(excess as usize)),
            vec![false; entries.len()],
        );
        let (mut covered, mut bound) = (0, i64::MIN);
        for first in (0..entries.len()).filter(is_left) {
            if covered >= excess && entries[first].modified > bound {
                break;
            } else if seen[first] {
                continue;
            }
            let (mut logs, mut newest, mut oldest_firm) = (Range::default(), first, None::<usize>);
            for attempt in self.kin.family(first).filter(is_left) {
                if seen[attempt] {
                    continue;
                }
                let (mut firm, mut last, mut all, mut any) = (true, attempt, true, false);
                for twin in self.kin.twins(attempt) {
                    seen[twin] = true;
                    (firm, last) = (firm && is_firm(twin), last.max(twin));
                    (all, any) = (
                        all && entries[twin].is_completed(),
                        any || may_be_completed(&entries[twin]),
                    );
                }
                logs.least += i64::from(firm && all);
                logs.most += i64::from(any);
                newest = newest.max(last);
                oldest_firm = if firm {
                    Some(oldest_firm.map_or(last, |other| other.min(last)))
                } else {
                    oldest_firm
                };
            }
            let latest = entries[oldest_firm.unwrap_or(newest)]
                .modified
                .saturating_add(self.inventory.slack);
            if covered < excess && logs.least > 0 {
                (covered, bound) = (covered + logs.least, bound.max(latest));
            }
            apps.push(App {
                time: Range {
                    least: entries[first].modified,
                    most: latest,
                },
                logs,
                first,
            });
        }
        apps
    }

    /// The time and id at which the pass stops, where `extreme` gives each application's time and logs.
    fn last_visited(
        &self,
        apps: &mut [App],
        mut excess: i64,
        extreme: impl Fn(&App) -> (i64, i64),
    ) -> (i64, Cow<'_, str>) {
        if excess <= 0 {
            return (i64::MIN, "".into());
        }
        if !apps.is_sorted_by_key(|app| extreme(app).0) {
            apps.sort_by_key(|app| extreme(app).0);
        }
        for equals in apps.chunk_by(|a, b| extreme(a).0 == extreme(b).0) {
            let logs: i64 = equals.iter().map(|app| extreme(app).1).sum();
            if logs < excess {
                excess -= logs;
                continue;
            }
            let id = |app: &App| self.inventory.entries[app.first].app_id();
            let mut by_id: Vec<_> = equals.iter().map(|app| (id(app), extreme(app))).collect();
            by_id.sort_unstable();
            for (id, (time, logs)) in by_id {
                excess -= logs;
                if excess <= 0 {
                    return (time, id);
                }
            }
        }
        (i64::MAX, "".into())
    }
}

fn may_be_completed(entry: &Entry) -> bool {
    entry.is_completed() || (entry.is_attempt() && !entry.is_in_progress() && is_in_doubt(entry))
}
