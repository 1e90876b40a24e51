//! An export as a whole. Several processes may add to it at once.
//!
//! After each commit every run counts once, every part has a file in every table, and all the files
//! of a table have the same columns.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;

use super::generations::{Draft, Generations, Lock};
use super::ledger::Ledger;
use super::part::{Part, PartNumber};
use super::part_writer::{self, NewPart};
use super::schema::Schema;
use super::tables::TABLES;
use crate::guard::{Directory, Readers};

pub struct Dataset {
    generations: Generations,
    ledger: Ledger,
    /// A part was found without one of its files.
    has_missed_a_file: bool,
}

impl Dataset {
    /// See [`Generations::open`].
    pub fn open(path: &Path, readers: impl FnOnce() -> Readers) -> Result<Self> {
        let mut dataset = Self {
            generations: Generations::open(path, readers)?,
            ledger: Ledger::default(),
            has_missed_a_file: false,
        };
        let lock = dataset.generations.lock()?;
        dataset.catch_up(&lock)?;
        dataset.generations.repair_layout(&lock)?;
        Ok(dataset)
    }

    pub fn ledger(&self) -> &Ledger {
        &self.ledger
    }

    /// See [`Generations::scratch`].
    pub fn scratch(&self) -> &Directory {
        self.generations.scratch()
    }

    /// How many runs still lack rows, if this process has found files missing.
    pub fn runs_with_lost_rows(&self) -> usize {
        if !self.has_missed_a_file {
            return 0;
        }
        let entries = self.ledger.live_entries();
        entries.filter(|entry| entry.has_lost_rows).count()
    }

    /// Adds `new`, if there is one, and in the same step rewrites the parts that need it.
    pub fn commit(&mut self, new: Option<NewPart>) -> Result<()> {
        let committed = self.try_commit(new);
        if committed.is_err() {
            // The ledger describes a draft that was never published.
            self.ledger = Ledger::default();
        }
        committed
    }

    fn try_commit(&mut self, new: Option<NewPart>) -> Result<()> {
        let lock = self.generations.lock()?;
        self.catch_up(&lock)?;
        if new.is_none() && unsound_parts(&self.ledger, &self.ledger.widest_schemas()?).is_empty() {
            return Ok(());
        }
        let mut draft = self.generations.begin_draft(&lock)?;
        if let Some(new) = new {
            add(&mut draft, &mut self.ledger, new)?;
        }
        let schemas = self.ledger.widest_schemas()?;
        loop {
            // Adding a rewritten part can show that another part has one of its runs.
            let unsound = unsound_parts(&self.ledger, &schemas);
            if unsound.is_empty() {
                break;
            }
            for number in unsound {
                if let Some(old) = self.ledger.remove(number)
                    && old.live_entries().next().is_some()
                {
                    let new = self.rewrite(&old, number, &draft, &schemas)?;
                    add(&mut draft, &mut self.ledger, new)?;
                }
                draft.remove(number)?;
            }
        }
        Ok(draft.publish()?)
    }

    fn rewrite(
        &self,
        old: &Part,
        number: PartNumber,
        draft: &Draft,
        schemas: &BTreeMap<&'static str, Schema>,
    ) -> Result<NewPart> {
        let file_of = |table: &str| draft.file(table, number);
        let mut new = part_writer::rewrite(old, file_of, schemas, self.scratch())?;
        if old.version == 1 {
            // Version 1 took no notice of who could read a log. The logs that were given when the
            // export was migrated have to stand in for those that have gone.
            new.readers = new.readers.and(self.generations.readers());
        }
        Ok(new)
    }

    /// Learns what other processes have committed.
    fn catch_up(&mut self, lock: &Lock) -> Result<()> {
        let present = self.generations.part_numbers(lock)?;
        let known: Vec<_> = self.ledger.parts().keys().copied().collect();
        for number in known {
            if !present.contains(&number) {
                self.ledger.remove(number);
            }
        }
        for number in present {
            if !self.ledger.parts().contains_key(&number) {
                let part = Part::read(number, |table| self.generations.folder_of(table))?;
                self.has_missed_a_file |= part.schemas.len() < TABLES.len();
                self.ledger.add(number, part);
            }
        }
        Ok(())
    }
}

fn add(draft: &mut Draft, ledger: &mut Ledger, new: NewPart) -> Result<()> {
    let number = draft.add(new.files, new.readers)?;
    ledger.add(number, new.part);
    Ok(())
}

fn unsound_parts(ledger: &Ledger, schemas: &BTreeMap<&'static str, Schema>) -> Vec<PartNumber> {
    let parts = ledger.parts().iter();
    let unsound = parts.filter(|(_, part)| !part.is_sound(schemas));
    unsound.map(|(number, _)| *number).collect()
}
