//! The verdict on every entry, for one moment and one set of settings.

use std::sync::Arc;

use super::age::Cleaner;
use super::count::Pass;
use super::fate::{Fate, Step};
use super::server::MODELS;
use super::{Entry, Inventory, Rule, Settings, Shape, Verdict};

/// Its rows are in the order of [`Verdict::ALL`], and then from the oldest.
pub struct Plan {
    pub inventory: Arc<Inventory>,
    pub settings: Settings,
    pub now: i64,
    /// These two are in the order of the inventory. An entry that has vanished has no verdict and no row.
    pub(super) fates: Vec<Fate>,
    verdicts: Vec<Option<Verdict>>,
    rows: Vec<u32>,
    pub(super) passes: [Pass; MODELS],
}

impl Plan {
    /// Reads nothing: a log that has not been read is taken at its name. [`super::refine`] reads those that matter.
    pub fn new(inventory: &Arc<Inventory>, settings: &Settings, now: i64) -> Self {
        let (entries, kin) = (&inventory.entries, inventory.kin());
        let (mut fates, mut passes) = (
            vec![Fate::default(); entries.len()],
            [Pass::default(); MODELS],
        );
        let cutoff = now.saturating_sub(settings.max_age);
        let is_young_log =
            |entry: &Entry| entry.modified > cutoff && matches!(entry.shape, Shape::Log { .. });
        let aged: Vec<_> = (0..entries.len())
            .filter(|at| !is_young_log(&entries[*at]))
            .collect();
        let clean = |model| {
            let (cleaner, mut steps) = (
                Cleaner::new(inventory, settings, &kin, now, model),
                vec![Step::Spared; entries.len()],
            );
            aged.iter().for_each(|at| steps[*at] = cleaner.by_age(*at));
            (cleaner.by_count(&mut steps), steps)
        };
        for (place, (pass, steps)) in
            crate::threads::each(settings.servers.models(), |(place, model)| {
                (place, clean(model))
            })
        {
            passes[place] = pass;
            fates
                .iter_mut()
                .zip(steps)
                .for_each(|(fate, step)| fate[place] = step);
        }
        let models = settings.servers.models().count();
        let verdicts: Vec<_> = entries
            .iter()
            .zip(&fates)
            .map(|(entry, fate)| verdict(entry, fate, models))
            .collect();
        let mut rows = Vec::with_capacity(entries.len());
        for wanted in Verdict::ALL {
            rows.extend(
                (0..entries.len() as u32).filter(|at| verdicts[*at as usize] == Some(wanted)),
            );
        }
        Self {
            inventory: inventory.clone(),
            settings: settings.clone(),
            now,
            fates,
            verdicts,
            rows,
            passes,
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
        self.now.saturating_sub(self.settings.max_age)
    }

    pub fn entry(&self, row: u32) -> &Entry {
        &self.inventory.entries[self.rows[row as usize] as usize]
    }

    pub fn path(&self, row: u32) -> String {
        self.inventory.path(self.entry(row))
    }

    pub fn verdict(&self, row: u32) -> Verdict {
        self.verdicts[self.rows[row as usize] as usize].unwrap_or(Verdict::Keep)
    }

    pub(super) fn fate(&self, row: u32) -> &Fate {
        &self.fates[self.rows[row as usize] as usize]
    }

    /// The pass that takes it, or puts it at risk.
    pub fn rule(&self, row: u32) -> Option<Rule> {
        let fate = self.fate(row);
        fate.iter()
            .filter(|step| step.is_deleted())
            .chain(fate)
            .find_map(|step| step.rule())
    }

    /// When it is, or was, too old. `None` for what is never cleaned.
    pub fn expires(&self, row: u32) -> Option<i64> {
        let entry = self.entry(row);
        let max_age = match entry.shape {
            Shape::Log { .. } => self.settings.max_age,
            Shape::DriverLog => {
                self.settings
                    .driver_logs
                    .as_ref()
                    .filter(|it| it.cleaned)?
                    .max_age
            }
            _ => return None,
        };
        Some(entry.modified.saturating_add(max_age))
    }

    /// Every entry that is still there, from the oldest.
    pub(super) fn judged(&self) -> impl DoubleEndedIterator<Item = (&Entry, Verdict)> + Clone {
        self.inventory
            .entries
            .iter()
            .zip(&self.verdicts)
            .filter_map(|(entry, verdict)| Some((entry, (*verdict)?)))
    }

    /// The rows with this verdict.
    pub fn rows_of(&self, verdict: Verdict) -> std::ops::Range<u32> {
        let until = |is: &dyn Fn(Option<Verdict>) -> bool| {
            self.rows
                .partition_point(|at| is(self.verdicts[*at as usize])) as u32
        };
        until(&|other| other < Some(verdict))..until(&|other| other <= Some(verdict))
    }
}

fn verdict(entry: &Entry, fate: &Fate, models: usize) -> Option<Verdict> {
    Some(match entry.shape {
        _ if entry.is_gone() => return None,
        Shape::Broken(_) | Shape::Hidden | Shape::OtherDirectory => Verdict::NeverCleaned,
        _ if fate.iter().all(|step| matches!(step, Step::Spared)) => Verdict::Keep,
        _ if fate.iter().filter(|step| step.is_deleted()).count() == models => Verdict::Delete,
        _ => Verdict::AtRisk,
    })
}
