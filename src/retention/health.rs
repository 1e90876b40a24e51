//! Whether the cleaner is keeping up, and how much room is left.

use super::{Amount, Plan, Shape, Totals, Verdict};
use crate::units::{DAY, HOUR};

/// Arrivals are averaged over at most this long.
const WEEK: i64 = 7 * DAY;
/// Headroom is short below this share of the limit, or below this many days.
const SHORT_SHARE: f64 = 0.1;
const SHORT_DAYS: f64 = 7.0;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Health {
    /// Of every entry.
    pub totals: Totals,
    /// Event logs, broken ones included, now and without those that are sure to be deleted.
    pub logs: Amount,
    pub logs_after: Amount,
    pub driver_logs: Amount,
    /// What a working cleaner would have deleted at least one interval ago, by age or by count.
    pub backlog: Amount,
    pub arrivals_per_day: f64,
    /// The rest is of the directory that is closest to the limit.
    pub fullest: String,
    pub items: u64,
    pub max_items: u64,
    /// Below zero if it is over the limit.
    pub headroom: i64,
    /// If nothing were deleted. `None` where nothing arrives.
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
}

impl Plan {
    pub fn health(&self) -> Health {
        let mut health = Health {
            max_items: self.settings.max_items,
            ..Health::default()
        };
        let window = self.arrival_window();
        let mut arrivals = vec![0u64; self.inventory.directories.len()];
        for (entry, verdict) in self.judged() {
            health.totals.add(entry, verdict);
            match entry.shape {
                Shape::Hidden | Shape::OtherDirectory => continue,
                Shape::DriverLog => health.driver_logs.add(entry),
                _ if verdict == Verdict::Delete => health.logs.add(entry),
                _ => [&mut health.logs, &mut health.logs_after]
                    .into_iter()
                    .for_each(|amount| amount.add(entry)),
            }
            arrivals[entry.directory as usize] +=
                u64::from((0..=window).contains(&self.now.saturating_sub(entry.modified)));
        }
        health.backlog = self.backlog();
        let per_day = |arrivals: u64| arrivals as f64 * DAY as f64 / window as f64;
        let directories = self.inventory.directories.iter().zip(arrivals);
        let of_logs = directories
            .clone()
            .filter(|(directory, _)| !directory.holds_driver_logs);
        health.arrivals_per_day = per_day(of_logs.map(|(_, arrivals)| arrivals).sum());
        let limit = i64::try_from(health.max_items).unwrap_or(i64::MAX);
        let room = |(directory, arrivals): (&super::inventory::Directory, u64)| {
            let headroom = limit - directory.items as i64;
            let days_left = (arrivals > 0).then(|| headroom.max(0) as f64 / per_day(arrivals));
            Health {
                fullest: directory.prefix.clone(),
                items: directory.items,
                headroom,
                days_left,
                ..health.clone()
            }
        };
        directories
            .map(room)
            .min_by_key(|it| (!it.is_short_of_room(), it.headroom))
            .unwrap_or(health)
    }

    /// How far back the directory still holds all that arrived.
    fn arrival_window(&self) -> i64 {
        let oldest = self
            .judged()
            .find(|(entry, _)| entry.is_log() && !entry.is_in_progress());
        let span = oldest.map_or(DAY, |(entry, _)| self.now.saturating_sub(entry.modified));
        span.min(self.settings.max_age).clamp(HOUR, WEEK)
    }

    fn backlog(&self) -> Amount {
        let entries = &self.inventory.entries;
        let last_run = self
            .now
            .saturating_sub(self.settings.interval)
            .saturating_sub(self.inventory.slack);
        let until = |time: i64| entries.partition_point(|entry| entry.modified < time);
        let expired = until(last_run.saturating_sub(self.settings.max_age));
        let mut backlog = Amount::default();
        entries[..expired]
            .iter()
            .filter(|entry| entry.is_log())
            .for_each(|entry| backlog.add(entry));
        if entries.len() as i64 > self.settings.max_num {
            let left = &entries[expired..until(last_run).max(expired)];
            let excess =
                left.iter().filter(|entry| entry.is_log()).count() as i64 - self.settings.max_num;
            left.iter()
                .filter(|it| it.is_completed())
                .take(excess.max(0) as usize)
                .for_each(|it| backlog.add(it));
        }
        if let Some(drivers) = self.settings.driver_logs.as_ref().filter(|it| it.cleaned) {
            // One interval to notice the last write, and one to come round again.
            let overdue = until(
                self.now
                    .saturating_sub(drivers.max_age + 2 * drivers.interval + self.inventory.slack),
            );
            entries[..overdue]
                .iter()
                .filter(|it| it.shape == Shape::DriverLog)
                .for_each(|it| backlog.add(it));
        }
        backlog
    }
}
