//! The directory that is exported to. Several processes may add to it at once.
//!
//! A part exists once its `apps` file does: that is put in place last and removed first. Where two parts hold the same
//! attempt, the one with the higher number counts. So whatever an interruption leaves, the next run can put right.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{self, Seek};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use rustc_hash::FxHashMap;

use super::part::{self, Entry, Key, Part, TABLES};

/// Query engines pass over names that begin with a dot.
const LOCK: &str = ".emberlog-lock";
const STAGED: &str = ".emberlog-staged-";

pub struct Folder {
    root: PathBuf,
    parts: BTreeMap<u64, Vec<Entry>>,
    /// The part that counts for each attempt, and the entry's place in it.
    latest: FxHashMap<Key, (u64, usize)>,
    /// Parts that hold rows which a later part replaces.
    outdated: BTreeSet<u64>,
}

impl Folder {
    pub fn open(root: &Path) -> Result<Self> {
        let directory = crate::guard::Directory::check(root, crate::guard::Purpose::Output)?;
        for (table, _) in TABLES {
            directory.subdirectory(table)?;
        }
        let root = directory.path();
        TABLES
            .iter()
            .try_for_each(|(table, _)| fs::create_dir_all(root.join(table)))?;
        let mut folder = Self {
            root: root.into(),
            parts: BTreeMap::new(),
            latest: FxHashMap::default(),
            outdated: BTreeSet::new(),
        };
        let _lock = folder.lock()?;
        for (table, _) in TABLES {
            remove(&folder.staged(table))?;
            for number in folder
                .numbers(table)?
                .into_iter()
                .filter(|number| !folder.parts.contains_key(number))
            {
                remove(&folder.file(table, number))?;
            }
        }
        folder.drop_replaced_rows()?;
        Ok(folder)
    }

    /// With the number of its part.
    pub fn entry(&self, key: &Key) -> Option<(u64, &Entry)> {
        let (number, place) = self.latest.get(key)?;
        Some((*number, self.parts.get(number)?.get(*place)?))
    }

    pub fn commit(&mut self, part: Part) -> Result<()> {
        let finished = part.finish()?;
        let _lock = self.lock()?;
        self.put(finished)?;
        self.drop_replaced_rows()
    }

    fn file(&self, table: &str, number: u64) -> PathBuf {
        self.root
            .join(table)
            .join(format!("emberlog-{number:08}.parquet"))
    }

    fn staged(&self, table: &str) -> PathBuf {
        self.root.join(format!("{STAGED}{table}"))
    }

    fn numbers(&self, table: &str) -> Result<BTreeSet<u64>> {
        let names = fs::read_dir(self.root.join(table))?.map(|entry| Ok(entry?.file_name()));
        let number = |name: &str| {
            name.strip_prefix("emberlog-")?
                .strip_suffix(".parquet")?
                .parse()
                .ok()
        };
        Ok(names
            .collect::<io::Result<Vec<_>>>()?
            .iter()
            .filter_map(|name| number(name.to_str()?))
            .collect())
    }

    /// Waits for other writers, and catches up with what they did.
    fn lock(&mut self) -> Result<File> {
        let lock = File::create(self.root.join(LOCK))?;
        lock.lock()?;
        let numbers = self.numbers(TABLES[0].0)?;
        self.parts.retain(|number, _| numbers.contains(number));
        for number in numbers {
            if !self.parts.contains_key(&number) {
                let path = self.file(TABLES[0].0, number);
                let entries = part::entries(File::open(&path)?)
                    .and_then(|entries| entries.context("it does not say which logs it holds"))
                    .with_context(|| format!("{} is not as emberlog wrote it", path.display()))?;
                self.note(number, entries);
            }
        }
        Ok(lock)
    }

    fn note(&mut self, number: u64, entries: Vec<Entry>) {
        for (place, entry) in entries.iter().enumerate() {
            self.outdated.extend(
                self.latest
                    .insert(entry.key.clone(), (number, place))
                    .map(|(older, _)| older),
            );
        }
        self.parts.insert(number, entries);
    }

    fn put(&mut self, (files, entries): (Vec<File>, Vec<Entry>)) -> Result<()> {
        let number = self.parts.last_key_value().map_or(1, |(last, _)| last + 1);
        let mut stage = |((table, _), mut file): (&(&str, _), File)| {
            let mut staged = File::create(self.staged(table))?;
            file.rewind()?;
            io::copy(&mut file, &mut staged)?;
            staged.sync_all()
        };
        if let Err(error) = TABLES.iter().zip(files).try_for_each(&mut stage) {
            TABLES
                .iter()
                .try_for_each(|(table, _)| remove(&self.staged(table)))?;
            return Err(error.into());
        }
        TABLES
            .iter()
            .rev()
            .try_for_each(|(table, _)| fs::rename(self.staged(table), self.file(table, number)))?;
        self.note(number, entries);
        Ok(())
    }

    /// The other logs of such a part may have been cleaned away since, so their rows are copied rather than made anew.
    fn drop_replaced_rows(&mut self) -> Result<()> {
        while let Some(number) = self.outdated.pop_first() {
            let Some(entries) = self.parts.get(&number) else {
                continue;
            };
            let counts = |entry: &Entry| {
                self.latest
                    .get(&entry.key)
                    .is_some_and(|(part, _)| *part == number)
            };
            let keep: Vec<_> = entries.iter().map(counts).collect();
            if keep.contains(&true) {
                let open = |(table, _): &(&str, _)| {
                    let path = self.file(table, number);
                    File::open(&path).with_context(|| format!("cannot read {}", path.display()))
                };
                let files = TABLES.iter().map(open).collect::<Result<_>>()?;
                self.put(Part::keeping(&self.root, files, entries, &keep)?.finish()?)?;
            }
            TABLES
                .iter()
                .try_for_each(|(table, _)| remove(&self.file(table, number)))?;
            self.parts.remove(&number);
        }
        Ok(())
    }
}

fn remove(path: &Path) -> io::Result<()> {
    fs::remove_file(path).or_else(|error| {
        if error.kind() == io::ErrorKind::NotFound {
            Ok(())
        } else {
            Err(error)
        }
    })
}
