//! The passes that go by age: a restart's first scan, the age pass, the pass for logs without an id, and driver logs.

use super::fate::{Doubt, Step};
use super::kin::Kin;
use super::server::Model;
use super::{Contents, Entry, Inventory, Mode, Rule, Settings, Shape};

/// One server about to clean.
pub(super) struct Cleaner<'a> {
    pub inventory: &'a Inventory,
    pub settings: &'a Settings,
    pub kin: &'a Kin,
    pub now: i64,
    pub model: Model,
    /// For each directory, whether this server is told not to scan it.
    unscanned: Vec<bool>,
}

impl<'a> Cleaner<'a> {
    pub fn new(
        inventory: &'a Inventory,
        settings: &'a Settings,
        kin: &'a Kin,
        now: i64,
        model: Model,
    ) -> Self {
        let is_unscanned = |qualified: &str| {
            settings
                .unscanned
                .iter()
                .any(|pattern| pattern.is_match(qualified).unwrap_or(false))
        };
        let directories = inventory.directories.iter();
        let unscanned = directories
            .map(|it| model.first.has_directory_lists() && is_unscanned(&it.qualified))
            .collect();
        Self {
            inventory,
            settings,
            kin,
            now,
            model,
            unscanned,
        }
    }

    pub fn is_unscanned(&self, entry: &Entry) -> bool {
        self.unscanned[entry.directory as usize]
    }

    pub fn by_age(&self, at: usize) -> Step {
        let entry = &self.inventory.entries[at];
        let cutoff = self.now.saturating_sub(self.settings.max_age);
        match entry.shape {
            Shape::Log { .. } if entry.modified > cutoff || entry.is_gone() => Step::Spared,
            Shape::Log { .. } => match self.expired_log(at, cutoff) {
                Step::Spared => Step::Spared,
                _ if self.is_unscanned(entry) => Step::Perhaps(Doubt::Unscanned),
                step => step,
            },
            Shape::DriverLog => self.driver_log(entry),
            Shape::Unknown => Step::Perhaps(Doubt::Unseen),
            Shape::Broken(_) | Shape::Hidden | Shape::OtherDirectory => Step::Spared,
        }
    }

    fn expired_log(&self, at: usize, cutoff: i64) -> Step {
        let entry = &self.inventory.entries[at];
        let before = |limit: i64, rule| match entry.modified {
            earliest if earliest >= limit => Step::Spared,
            earliest if earliest.saturating_add(self.inventory.slack) >= limit => {
                Step::Perhaps(Doubt::Minute)
            }
            _ => Step::Deleted(rule),
        };
        let by_age = before(cutoff, Rule::Age);
        match self.model.mode {
            _ if self.model.deletes_unread() => by_age,
            // This pass alone also takes what is exactly as old as the cutoff.
            Mode::Running if !entry.is_attempt() => before(cutoff.saturating_add(1), Rule::NoId),
            _ if by_age == Step::Spared => by_age,
            // A new server times what is not completed from when it reads it, which only a maxAge of zero reaches.
            Mode::Restarted if !entry.is_completed() && self.settings.max_age > 0 => Step::Spared,
            Mode::Restarted if !entry.is_completed() || is_in_doubt(entry) => {
                Step::Perhaps(Doubt::Unseen)
            }
            _ if self.kin.has_twin(at) => Step::Perhaps(Doubt::Twin),
            _ => by_age,
        }
    }

    fn driver_log(&self, entry: &Entry) -> Step {
        let Some(driver_logs) = self.settings.driver_logs.as_ref().filter(|it| it.cleaned) else {
            return Step::Spared;
        };
        let overdue_by = self
            .now
            .saturating_sub(driver_logs.max_age)
            .saturating_sub(entry.modified);
        match self.model.mode {
            Mode::Running if overdue_by >= driver_logs.interval + self.inventory.slack => {
                Step::Deleted(Rule::Age)
            }
            Mode::Running if overdue_by >= 0 => Step::Perhaps(Doubt::DriverClock),
            _ => Step::Spared,
        }
    }
}

/// Whether the server may know it otherwise than emberlog does.
pub(super) fn is_in_doubt(entry: &Entry) -> bool {
    match entry.contents() {
        Some(Contents::Application(application)) => application.in_doubt,
        contents => contents == Some(&Contents::Unreadable),
    }
}
