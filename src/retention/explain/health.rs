//! Whether the cleaner is keeping up, and how much room is left.

use super::totals::{Amount, Totals};
use crate::retention::cleaner::{Plan, Verdict};
use crate::retention::inventory::{Directory, Entry, Shape};
use crate::units::{DAY, HOUR};

/// Arrivals are averaged over no less than an hour, and no more than a week.
const SHORTEST_WINDOW: i64 = HOUR;
const LONGEST_WINDOW: i64 = 7 * DAY;
/// Headroom is short below this share of the limit, or below this many days.
const SHORT_SHARE: f64 = 0.1;
const SHORT_DAYS: f64 = 7.0;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Health {
    /// Of every entry.
    pub totals: Totals,
    /// Event logs, broken ones included.
    pub logs: Amount,
    /// The same without those that are sure to be deleted.
    pub logs_after: Amount,
    pub driver_logs: Amount,
    /// What a working cleaner would have deleted at least one interval ago, by age or by count.
    pub backlog: Amount,
    /// Of event logs.
    pub arrivals_per_day: f64,
    /// The directory that is closest to the limit on items, which the remaining fields describe.
    pub fullest: String,
    pub items: u64,
    pub max_items: u64,
    /// How many more items it can take. Below zero if it is over the limit.
    pub headroom: i64,
    /// How long that lasts if nothing is deleted. `None` if nothing arrives.
    pub days_left: Option<f64>,
}

impl Health {
    pub fn has_backlog(&self) -> bool {
        self.backlog.entries > 0
    }

    pub fn is_short_of_room(&self) -> bool {
        (self.headroom as f64) < SHORT_SHARE * self.max_items as f64
            || self.days_left.is_some_and(|days| days < SHORT_DAYS)
    }

    fn add(&mut self, entry: &Entry, verdict: Verdict) {
        self.totals.add(entry, verdict);
        match entry.shape {
            Shape::Hidden | Shape::OtherDirectory => {}
            Shape::DriverLog => self.driver_logs.add(entry),
            Shape::Log { .. } | Shape::Broken(_) | Shape::Unknown => {
                self.logs.add(entry);
                if verdict != Verdict::Delete {
                    self.logs_after.add(entry);
                }
            }
        }
    }

    /// The same, with this directory taken for the fullest.
    fn with_room_of(&self, directory: &Directory, arrivals_per_day: f64) -> Self {
        let limit = i64::try_from(self.max_items).unwrap_or(i64::MAX);
        let headroom = limit - directory.items as i64;
        Self {
            fullest: directory.prefix.clone(),
            items: directory.items,
            headroom,
            days_left: (arrivals_per_day > 0.0).then(|| headroom.max(0) as f64 / arrivals_per_day),
            ..self.clone()
        }
    }
}

impl Plan {
    pub fn health(&self) -> Health {
        let mut health = Health {
            backlog: self.backlog(),
            max_items: self.settings.max_items,
            ..Health::default()
        };
        let directories = &self.inventory.directories;
        let window = self.arrival_window();
        let mut arrivals = vec![0u64; directories.len()];
        for (entry, verdict) in self.judged() {
            health.add(entry, verdict);
            let is_from_spark = !matches!(entry.shape, Shape::Hidden | Shape::OtherDirectory);
            if is_from_spark && (0..=window).contains(&self.age_of(entry)) {
                arrivals[entry.directory as usize] += 1;
            }
        }

        let per_day = |arrivals: u64| arrivals as f64 * DAY as f64 / window as f64;
        let by_directory = || directories.iter().zip(arrivals.iter().copied());
        let of_event_logs = by_directory().filter(|(directory, _)| !directory.holds_driver_logs);
        health.arrivals_per_day = per_day(of_event_logs.map(|(_, arrivals)| arrivals).sum());

        // A directory that is short of room comes before one that merely has less headroom.
        let fullest = by_directory()
            .map(|(directory, arrivals)| health.with_room_of(directory, per_day(arrivals)))
            .min_by_key(|health| (!health.is_short_of_room(), health.headroom));
        fullest.unwrap_or(health)
    }

    /// How far back the directory still holds all that arrived.
    fn arrival_window(&self) -> i64 {
        let mut entries = self.judged().map(|(entry, _)| entry);
        let oldest = entries.find(|entry| entry.is_log() && !entry.is_in_progress());
        let span = oldest.map_or(DAY, |entry| self.age_of(entry));
        span.min(self.settings.max_age)
            .clamp(SHORTEST_WINDOW, LONGEST_WINDOW)
    }

    /// What was due already when a working cleaner last ran, which is one interval ago at most.
    fn backlog(&self) -> Amount {
        let inventory = &self.inventory;
        let last_run = self.now.saturating_sub(self.settings.interval);
        let last_run = last_run.saturating_sub(inventory.mtime_precision);
        let expired_count = inventory.count_before(self.settings.cutoff(last_run));
        let present_count = inventory.count_before(last_run).max(expired_count);
        let (expired, unexpired) = inventory.entries[..present_count].split_at(expired_count);
        Amount::of(expired.iter().filter(|entry| entry.is_log()))
            .plus(self.over_max_num(unexpired))
            .plus(self.overdue_driver_logs())
    }

    /// The oldest completed logs among these entries, as many as the logs are over maxNum.
    fn over_max_num(&self, entries: &[Entry]) -> Amount {
        if entries.len() as i64 <= self.settings.max_num {
            return Amount::default();
        }
        let logs = entries.iter().filter(|entry| entry.is_log()).count();
        let excess = (logs as i64 - self.settings.max_num).max(0);
        let completed = entries.iter().filter(|entry| entry.is_completed());
        Amount::of(completed.take(excess as usize))
    }

    fn overdue_driver_logs(&self) -> Amount {
        let Some(cleaner) = self.settings.driver_log_cleaner() else {
            return Amount::default();
        };
        // It takes one interval to notice the last write, and one to come round again.
        let longest_life = cleaner.max_age + 2 * cleaner.interval + self.inventory.mtime_precision;
        let overdue = self
            .inventory
            .count_before(self.now.saturating_sub(longest_life));
        let entries = self.inventory.entries[..overdue].iter();
        Amount::of(entries.filter(|entry| entry.shape == Shape::DriverLog))
    }
}
