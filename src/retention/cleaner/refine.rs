//! Decides which logs have to be read for a plan to be exact, and has them read.
//!
//! Most logs are never opened. What is read of one can change which others matter, so planning and
//! reading take turns until nothing is left that could change the plan.

use std::sync::Arc;

use anyhow::Result;

use super::plan::Plan;
use crate::retention::inventory::{
    self, Entry, Inventory, LogDirectory, MAX_EAGER_READS, Readers, Watcher, is_misnamed,
};
use crate::retention::servers::{Mode, Server};
use crate::retention::settings::Settings;

/// This many logs from all over the directory are read, as their end times show if it is a copy.
const SAMPLES: usize = 16;
/// How many logs beyond the count pass are read at first. The number then doubles.
const FIRST_LOOK_AHEAD: usize = 4;

/// Lists the directories and any directory of driver logs, and reads the logs that can change the
/// plan. `watch` is called now and then; if it returns false the scan stops, and gives `None`.
pub fn scan(
    directories: &[LogDirectory],
    settings: &Settings,
    now: i64,
    watch: Watcher,
) -> Result<Option<Plan>> {
    let readers = Readers::new()?;
    let Some(inventory) = inventory::list(directories, settings, now, &readers, watch)? else {
        return Ok(None);
    };
    Ok(settle(&Arc::new(inventory), settings, now, &readers, watch))
}

/// The plan, after reading whatever can change it. What is read stays in the inventory for later
/// plans. `None` if `watch` has returned false.
pub fn refine(
    inventory: &Arc<Inventory>,
    settings: &Settings,
    now: i64,
    watch: Watcher,
) -> Result<Option<Plan>> {
    if inventory.is_listing() {
        return Ok(Some(Plan::new(inventory, settings, now)));
    }
    Ok(settle(inventory, settings, now, &Readers::new()?, watch))
}

fn settle(
    inventory: &Arc<Inventory>,
    settings: &Settings,
    now: i64,
    readers: &Readers,
    watch: Watcher,
) -> Option<Plan> {
    let entries = &inventory.entries;
    let mut wanted = samples(entries);
    let mut look_ahead = 0;
    while readers.read(inventory, &wanted, settings, watch) {
        let plan = Plan::new(inventory, settings, now);
        wanted = plan.logs_to_read();
        if wanted.is_empty() {
            return Some(plan);
        }
        // Each log that the count pass turns out unable to take moves it on by one. Reading ever
        // further ahead of it keeps the number of turns small.
        let is_in_reach = |index: &&usize| Some(entries[**index].modified) <= plan.horizon();
        if let Some(&last) = wanted.iter().rfind(is_in_reach) {
            let further = (last + 1..entries.len()).filter(|index| entries[*index].is_unread());
            wanted.extend(further.take(look_ahead));
            look_ahead = (look_ahead * 2).max(FIRST_LOOK_AHEAD);
        }
    }
    None
}

/// The first finished log in each of [`SAMPLES`] equal parts of the entries.
fn samples(entries: &[Entry]) -> Vec<usize> {
    let is_finished = |entry: &Entry| entry.is_attempt() && !entry.is_in_progress();
    let start_of = |part: usize| part * entries.len() / SAMPLES;
    let sample_of = |part: usize| {
        let mut indexes = start_of(part)..start_of(part + 1);
        indexes.find(|index| is_finished(&entries[*index]))
    };
    (0..SAMPLES).filter_map(sample_of).collect()
}

impl Plan {
    /// Whether it is as [`refine`] would leave it. If not, some logs were taken at their names.
    pub fn is_settled(&self) -> bool {
        self.inventory.is_listing() || self.logs_to_read().is_empty()
    }

    /// The mtime of the last application that any server's count pass may visit.
    fn horizon(&self) -> Option<i64> {
        self.count_passes.values().filter_map(|it| it.horizon).max()
    }

    /// The indexes of the logs that have not been read, from the oldest.
    fn unread_logs(&self) -> impl Iterator<Item = usize> {
        let entries = &self.inventory.entries;
        (0..entries.len()).filter(|index| entries[*index].is_unread())
    }

    /// The unread logs whose contents can change the plan, from the oldest.
    fn logs_to_read(&self) -> Vec<usize> {
        let entries = &self.inventory.entries;
        let servers = self.settings.servers;
        let is_small = entries.len() <= MAX_EAGER_READS;

        // A log that turns out not to be completed is safe from the race at start-up.
        let races = |it: Server| it.is_restarted() && self.count_passes[it].may_take_logs();
        if is_small && servers.iter().any(races) {
            return self.unread_logs().collect();
        }

        let takes_nothing = self.endangered_rows().is_empty() && self.horizon().is_none();
        if takes_nothing || servers.all_delete_unread() {
            // A running server takes a log that is exactly as old as the cutoff, if it has no id.
            if !servers.include(Mode::Running) {
                return Vec::new();
            }
            let is_at_cutoff = |index: &usize| entries[*index].modified == self.cutoff();
            return self.unread_logs().filter(is_at_cutoff).collect();
        }

        // Where one name has lied, others may.
        if is_small && entries.iter().any(is_misnamed) {
            return self.unread_logs().collect();
        }

        let mut is_wanted = self.logs_in_reach();
        for index in self.unusually_named_logs() {
            is_wanted[index] = true;
        }
        let wanted = (0..entries.len()).filter(|index| is_wanted[*index]);
        wanted.filter(|index| entries[*index].is_unread()).collect()
    }

    /// For each entry, whether it belongs to an application that a pass may reach, and whose fate
    /// depends on what its logs hold.
    fn logs_in_reach(&self) -> Vec<bool> {
        let entries = &self.inventory.entries;
        let groups = self.inventory.groups();
        let expired = self.inventory.count_before(self.cutoff());
        let reach = self.cutoff().max(self.horizon().unwrap_or(i64::MIN));
        let reached = entries.partition_point(|entry| entry.modified <= reach);

        // Otherwise an expired log goes whatever it holds, and only its reason depends on that.
        let parses_first = |server: Server| server.is_restarted() && !server.deletes_unread();
        let expired_logs_matter = expired <= MAX_EAGER_READS
            || entries.len() as i64 > self.settings.max_num
            || self.settings.servers.iter().any(parses_first);

        let mut is_wanted = vec![false; entries.len()];
        for index in 0..reached {
            let matters =
                index >= expired || expired_logs_matter || groups.shares_application(index);
            if matters && !is_wanted[index] {
                for log in groups.logs_of_application(index) {
                    is_wanted[log] = true;
                }
            }
        }
        is_wanted
    }

    /// A name that Spark did not give could hide an attempt or a copy of any application. If there
    /// are very many such names, they are a custom of the cluster, and none is given.
    fn unusually_named_logs(&self) -> Vec<usize> {
        let is_unusual = |index: &usize| !self.inventory.entries[*index].has_usual_name();
        let unusual = self.unread_logs().filter(is_unusual);
        let unusual: Vec<usize> = unusual.take(MAX_EAGER_READS + 1).collect();
        if unusual.len() > MAX_EAGER_READS {
            return Vec::new();
        }
        unusual
    }
}
