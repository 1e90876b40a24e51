//! What is in the directories: names and times for everything, and contents for the logs that have been read.

use std::sync::{Arc, PoisonError, RwLock};

use anyhow::{Context, Result};
use rustc_hash::FxHashMap;

use super::Entry;
use super::kin::{Kin, app_key};
use super::reading::FEW;
use crate::source::{Meta, Node, Owner};

pub(super) struct Directory {
    /// Ends in a slash.
    pub prefix: String,
    /// As Hadoop would spell it out.
    pub qualified: String,
    /// `None` where there is only a listing of it.
    pub node: Option<Node>,
    pub has_scheme: bool,
    pub holds_driver_logs: bool,
    /// Everything in it that counts towards a file system's limit.
    pub items: u64,
}

pub struct Inventory {
    /// The oldest first.
    pub entries: Vec<Entry>,
    /// What could not be examined, or was passed over.
    pub problems: Vec<String>,
    pub(super) directories: Vec<Directory>,
    pub(super) owners: Vec<String>,
    /// How much later than it says an entry may have been written: a listing leaves out the seconds.
    pub(super) slack: i64,
    kin: RwLock<Arc<Kin>>,
}

/// Gathers entries in any order.
#[derive(Default)]
pub(super) struct Gathered {
    entries: Vec<Entry>,
    owners: FxHashMap<Option<Owner>, u32>,
    pub problems: Vec<String>,
}

impl Gathered {
    pub fn add(&mut self, entry: Entry, owner: Option<Owner>) {
        let next = self.owners.len() as u32;
        self.entries.push(Entry {
            owner: *self.owners.entry(owner).or_insert(next),
            ..entry
        });
    }

    pub fn finish(mut self, directories: Vec<Directory>, slack: i64) -> Inventory {
        let mut owners = vec![String::new(); self.owners.len()];
        for (owner, place) in self.owners {
            owners[place as usize] = match owner {
                Some(Owner::Named(name)) => name.to_string(),
                Some(Owner::User(id)) => super::users::name(id).unwrap_or_else(|| id.to_string()),
                None => String::new(),
            };
        }
        if self.entries.len() <= FEW {
            self.entries
                .sort_by(|a, b| (a.directory, &a.name).cmp(&(b.directory, &b.name)));
        }
        // Names are looked at while they still lie in memory in the order of the entries.
        let mut order: Vec<_> = self
            .entries
            .iter()
            .zip(0u32..)
            .map(|(e, at)| (e.modified, at, app_key(e)))
            .collect();
        order.sort_unstable_by_key(|(modified, at, _)| (*modified, *at));
        let mut unsorted: Vec<_> = self.entries.into_iter().map(Some).collect();
        let entries: Vec<_> = order
            .iter()
            .filter_map(|(_, at, _)| unsorted[*at as usize].take())
            .collect();
        drop(unsorted);
        let kin = RwLock::new(Arc::new(Kin::new(
            &entries,
            order.into_iter().map(|(.., key)| key),
        )));
        self.problems.sort();
        Inventory {
            entries,
            problems: self.problems,
            directories,
            owners,
            slack,
            kin,
        }
    }
}

impl Inventory {
    pub fn path(&self, entry: &Entry) -> String {
        [
            &*self.directory(entry).prefix,
            &entry.name.to_string_lossy(),
        ]
        .concat()
    }

    /// The path with its name byte for byte.
    pub fn raw_path(&self, entry: &Entry) -> Vec<u8> {
        [
            self.directory(entry).prefix.as_bytes(),
            entry.name.as_encoded_bytes(),
        ]
        .concat()
    }

    /// Empty where the store does not say.
    pub fn owner(&self, entry: &Entry) -> &str {
        &self.owners[entry.owner as usize]
    }

    /// The entry as it is now, to be opened. This asks the store.
    pub fn node(&self, entry: &Entry) -> Result<Node> {
        let directory = self.directory(entry).node.as_ref();
        let directory = directory
            .with_context(|| format!("{} is known only from a listing", self.path(entry)))?;
        directory.child(&entry.name, Meta::default()).refreshed()
    }

    /// Whether it comes from a saved listing, so that no log can be read.
    pub fn is_listing(&self) -> bool {
        self.slack > 0
    }

    pub fn directory_count(&self) -> usize {
        self.directories.len()
    }

    pub(super) fn directory(&self, entry: &Entry) -> &Directory {
        &self.directories[entry.directory as usize]
    }

    pub(super) fn kin(&self) -> Arc<Kin> {
        self.kin
            .read()
            .unwrap_or_else(PoisonError::into_inner)
            .clone()
    }

    /// For when a log has turned out to be of another application than its name said.
    pub(super) fn regroup(&self) {
        let kin = Kin::new(&self.entries, self.entries.iter().map(app_key));
        *self.kin.write().unwrap_or_else(PoisonError::into_inner) = Arc::new(kin);
    }
}
