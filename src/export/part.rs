//! A part: one file for each table, which together hold the rows of some logs.

use std::fs::File;
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::parquet_file::{self, Writer};
use crate::diagnose::diagnose;
use crate::ingest::Snapshot;
use crate::table::{self, Cell, Kind, Table, TaskScope};
use crate::units;

type Make = fn(&Arc<Snapshot>) -> Table;

/// The first one's file says which logs the part holds.
pub const TABLES: [(&str, Make); 7] = [
    ("apps", table::summary::table),
    ("jobs", |snapshot| table::jobs::table(snapshot, |_| true)),
    ("stages", table::stages::all),
    ("tasks", |snapshot| {
        table::tasks::table(snapshot, &TaskScope::default())
    }),
    ("executors", table::executors::table),
    ("sql", table::sql::table),
    ("findings", |snapshot| {
        table::findings::table(diagnose(snapshot, units::now()))
    }),
];

pub fn tables(snapshot: &Arc<Snapshot>) -> Vec<Table> {
    TABLES.iter().map(|(_, make)| make(snapshot)).collect()
}

/// A part ends at either of these, which bounds what an interruption loses and what a replacement rewrites.
const PART_LOGS: usize = 2_000;
const PART_BYTES: usize = 64 << 20;

/// One attempt of an application. Neither column is ever null, so that joins on them lose no row.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Key {
    pub app_id: String,
    pub app_attempt: String,
}

/// What is recorded of an exported log. This is a stored format.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Entry {
    #[serde(flatten)]
    pub key: Key,
    pub path: String,
    pub events: u64,
    /// Of each copy of the log that has been read. They change when its files do.
    pub signatures: Vec<String>,
    /// How many rows it has in each table, where they follow those of the entry before.
    pub rows: Vec<usize>,
}

/// Its files have no names until they are committed, so an interruption leaves nothing of them.
#[derive(Default)]
pub struct Part {
    pub entries: Vec<Entry>,
    writers: Vec<Writer>,
}

impl Part {
    /// Fills in the entry's rows.
    pub fn add(&mut self, directory: &Path, mut entry: Entry, tables: &[Table]) -> Result<()> {
        for (place, table) in tables.iter().enumerate() {
            let own: Vec<_> = (0..table.columns.len())
                .filter(|own| table.columns[*own].name != "app_id")
                .collect();
            if place == self.writers.len() {
                let key = ["app_id", "app_attempt"].map(|name| (name.to_owned(), Kind::Text));
                let own = own
                    .iter()
                    .map(|own| (table.columns[*own].key(), table.columns[*own].kind));
                let schema = parquet_file::schema(key.into_iter().chain(own))?;
                self.writers
                    .push(Writer::new(tempfile::tempfile_in(directory)?, schema)?);
            }
            for row in 0..table.len() as u32 {
                let key = [&entry.key.app_id, &entry.key.app_attempt]
                    .map(|text| Cell::from(text.as_str()));
                self.writers[place].push(
                    key.into_iter()
                        .chain(own.iter().map(|own| table.cell(row, *own))),
                )?;
            }
            entry.rows.push(table.len());
        }
        self.entries.push(entry);
        Ok(())
    }

    /// A part with only some of the logs of one that was committed as `files`.
    pub fn keeping(
        directory: &Path,
        files: Vec<File>,
        entries: &[Entry],
        keep: &[bool],
    ) -> Result<Self> {
        let copy = |(place, from): (usize, File)| {
            let rows = |(entry, keep): (&Entry, &bool)| {
                std::iter::repeat_n(*keep, entry.rows.get(place).copied().unwrap_or(0))
            };
            parquet_file::copy(
                from,
                tempfile::tempfile_in(directory)?,
                entries.iter().zip(keep).flat_map(rows),
            )
        };
        Ok(Self {
            writers: files
                .into_iter()
                .enumerate()
                .map(copy)
                .collect::<Result<_>>()?,
            entries: entries
                .iter()
                .zip(keep)
                .filter(|(_, keep)| **keep)
                .map(|(entry, _)| entry.clone())
                .collect(),
        })
    }

    pub fn is_full(&self) -> bool {
        self.entries.len() >= PART_LOGS
            || self
                .writers
                .iter()
                .map(Writer::bytes_written)
                .sum::<usize>()
                >= PART_BYTES
    }

    pub fn finish(self) -> Result<(Vec<File>, Vec<Entry>)> {
        let mut note = Some(serde_json::to_string(&self.entries)?);
        let files = self
            .writers
            .into_iter()
            .map(|writer| writer.finish(note.take()))
            .collect::<Result<_>>()?;
        Ok((files, self.entries))
    }
}

/// Reads them from the file of the first table.
pub fn entries(file: File) -> Result<Option<Vec<Entry>>> {
    Ok(parquet_file::note(file)?
        .map(|note| serde_json::from_str(&note))
        .transpose()?)
}
