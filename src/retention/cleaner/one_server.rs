//! What both passes of one server's cleaner go by.

use crate::retention::inventory::{AttemptGroups, Directory, Entry, Inventory};
use crate::retention::servers::Server;
use crate::retention::settings::Settings;

/// One server about to clean.
pub struct Cleaner<'a> {
    pub inventory: &'a Inventory,
    pub groups: &'a AttemptGroups,
    pub settings: &'a Settings,
    pub server: Server,
    pub now: i64,
    /// For each directory, whether this server is told not to scan it.
    unscanned: Vec<bool>,
}

impl<'a> Cleaner<'a> {
    pub fn new(
        inventory: &'a Inventory,
        groups: &'a AttemptGroups,
        settings: &'a Settings,
        server: Server,
        now: i64,
    ) -> Self {
        let is_unscanned = |directory: &Directory| {
            let mut patterns = settings.unscanned.iter();
            server.first.has_directory_lists()
                && patterns.any(|pattern| pattern.is_match(&directory.qualified).unwrap_or(false))
        };
        Self {
            inventory,
            groups,
            settings,
            server,
            now,
            unscanned: inventory.directories.iter().map(is_unscanned).collect(),
        }
    }

    pub fn entry(&self, index: usize) -> &'a Entry {
        &self.inventory.entries[index]
    }

    pub fn is_unscanned(&self, entry: &Entry) -> bool {
        self.unscanned[entry.directory as usize]
    }
}
