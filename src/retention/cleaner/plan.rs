//! The verdict on every entry, for one moment and one set of settings.

use std::ops::Range;
use std::sync::Arc;

use rayon::iter::{IntoParallelIterator, ParallelIterator};

use super::count::CountPass;
use super::one_server::Cleaner;
use super::outcome::{Outcome, PerServerResult, Rule, Verdict};
use crate::retention::inventory::{Entry, Inventory, Shape};
use crate::retention::servers::{PerServer, Server};
use crate::retention::settings::Settings;

/// Its rows are in the order of [`Verdict::ALL`], and then from the oldest.
pub struct Plan {
    pub inventory: Arc<Inventory>,
    pub settings: Settings,
    pub now: i64,
    /// For each entry of the inventory, what the servers do with it.
    pub(in crate::retention) results: Vec<PerServerResult>,
    /// For each entry of the inventory, its verdict. One that has vanished has none, and no row.
    verdicts: Vec<Option<Verdict>>,
    /// For each row, the index of its entry.
    rows: Vec<u32>,
    pub(in crate::retention) count_passes: PerServer<CountPass>,
}

/// What one server does.
struct Cleaning {
    server: Server,
    /// For each entry of the inventory.
    outcomes: Vec<Outcome>,
    count_pass: CountPass,
}

impl Plan {
    /// Reads nothing: a log that has not been read is taken at its name. [`refine`] reads those
    /// that matter.
    ///
    /// [`refine`]: crate::retention::refine
    pub fn new(inventory: &Arc<Inventory>, settings: &Settings, now: i64) -> Self {
        let entries = &inventory.entries;
        let mut results = vec![PerServerResult::default(); entries.len()];
        let mut count_passes = PerServer::default();
        for cleaning in clean_on_each_server(inventory, settings, now) {
            count_passes[cleaning.server] = cleaning.count_pass;
            for (result, outcome) in results.iter_mut().zip(cleaning.outcomes) {
                result[cleaning.server] = outcome;
            }
        }
        let servers = settings.servers.iter().count();
        let verdict_of = |(entry, result)| verdict(entry, result, servers);
        let verdicts: Vec<_> = entries.iter().zip(&results).map(verdict_of).collect();
        Self {
            inventory: inventory.clone(),
            settings: settings.clone(),
            now,
            results,
            rows: rows_by_verdict(&verdicts),
            verdicts,
            count_passes,
        }
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    /// What was last written before this is too old.
    pub fn cutoff(&self) -> i64 {
        self.settings.cutoff(self.now)
    }

    fn index_of(&self, row: u32) -> usize {
        self.rows[row as usize] as usize
    }

    pub fn entry(&self, row: u32) -> &Entry {
        &self.inventory.entries[self.index_of(row)]
    }

    pub fn path(&self, row: u32) -> String {
        self.inventory.path(self.entry(row))
    }

    pub fn verdict(&self, row: u32) -> Verdict {
        self.verdicts[self.index_of(row)].unwrap_or(Verdict::Keep)
    }

    pub(in crate::retention) fn result(&self, row: u32) -> &PerServerResult {
        &self.results[self.index_of(row)]
    }

    /// The pass that takes it on some server, or else one that may.
    pub fn rule(&self, row: u32) -> Option<Rule> {
        let mut outcomes = self.result(row).values();
        match outcomes.clone().find(|outcome| outcome.is_deleted()) {
            Some(deleted) => deleted.rule(),
            None => outcomes.find_map(|outcome| outcome.rule()),
        }
    }

    /// When it is, or was, too old. `None` for what is never cleaned.
    pub fn expires(&self, row: u32) -> Option<i64> {
        let entry = self.entry(row);
        Some(entry.modified.saturating_add(self.max_age_of(entry)?))
    }

    pub(in crate::retention) fn max_age_of(&self, entry: &Entry) -> Option<i64> {
        match entry.shape {
            Shape::Log { .. } => Some(self.settings.max_age),
            Shape::DriverLog => Some(self.settings.driver_log_cleaner()?.max_age),
            _ => None,
        }
    }

    /// How long ago it was last written.
    pub(in crate::retention) fn age_of(&self, entry: &Entry) -> i64 {
        self.now.saturating_sub(entry.modified)
    }

    /// Every entry that is still there, from the oldest.
    pub(in crate::retention) fn judged(&self) -> impl Iterator<Item = (&Entry, Verdict)> {
        let entries = self.inventory.entries.iter().zip(&self.verdicts);
        entries.filter_map(|(entry, verdict)| Some((entry, (*verdict)?)))
    }

    /// The rows with this verdict.
    pub fn rows_of(&self, verdict: Verdict) -> Range<u32> {
        let verdict_at = |index: &u32| self.verdicts[*index as usize];
        let start = self
            .rows
            .partition_point(|it| verdict_at(it) < Some(verdict));
        let end = self
            .rows
            .partition_point(|it| verdict_at(it) <= Some(verdict));
        start as u32..end as u32
    }

    /// The rows that are deleted or at risk.
    pub(in crate::retention) fn endangered_rows(&self) -> Range<u32> {
        0..self.rows_of(Verdict::AtRisk).end
    }
}

fn clean_on_each_server(inventory: &Inventory, settings: &Settings, now: i64) -> Vec<Cleaning> {
    let entries = &inventory.entries;
    let groups = inventory.groups();
    // Most entries are young logs, which no server's passes by age need look at.
    let cutoff = settings.cutoff(now);
    let is_young_log = |it: &Entry| it.modified > cutoff && matches!(it.shape, Shape::Log { .. });
    let may_expire = (0..entries.len()).filter(|index| !is_young_log(&entries[*index]));
    let may_expire: Vec<usize> = may_expire.collect();

    let clean = |server| {
        let cleaner = Cleaner::new(inventory, &groups, settings, server, now);
        let mut outcomes = vec![Outcome::Kept; entries.len()];
        for &index in &may_expire {
            outcomes[index] = cleaner.by_age(index);
        }
        let count_pass = cleaner.by_count(&mut outcomes);
        Cleaning {
            server,
            outcomes,
            count_pass,
        }
    };
    let servers: Vec<Server> = settings.servers.iter().collect();
    servers.into_par_iter().map(clean).collect()
}

/// `servers` is how many the plan speaks for.
fn verdict(entry: &Entry, result: &PerServerResult, servers: usize) -> Option<Verdict> {
    if entry.has_vanished() {
        return None;
    }
    let deletions = || result.values().filter(|it| it.is_deleted()).count();
    Some(match entry.shape {
        Shape::Broken(_) | Shape::Hidden | Shape::OtherDirectory => Verdict::NeverCleaned,
        _ if result.values().all(|it| matches!(it, Outcome::Kept)) => Verdict::Keep,
        _ if deletions() == servers => Verdict::Delete,
        _ => Verdict::AtRisk,
    })
}

fn rows_by_verdict(verdicts: &[Option<Verdict>]) -> Vec<u32> {
    let mut rows = Vec::with_capacity(verdicts.len());
    for wanted in Verdict::ALL {
        let indexes = 0..verdicts.len() as u32;
        rows.extend(indexes.filter(|index| verdicts[*index as usize] == Some(wanted)));
    }
    rows
}
