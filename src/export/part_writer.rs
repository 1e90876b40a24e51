//! Writes the files of a part: from the tables of logs, or from the files of an older part.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use parquet::file::reader::{FileReader, SerializedFileReader};

use super::entry::Entry;
use super::parquet_file::{Writer, cell_of};
use super::part::{FORMAT_VERSION, LOGS_KEY, Part, VERSION_KEY};
use super::schema::{Column, Schema};
use super::tables::TABLES;
use crate::guard::{Directory, PendingFile, Readers};
use crate::table::{Cell, Table};

/// A part ends at either of these, which bounds what a kill loses and what a replacement rewrites.
const MAX_LOGS: usize = 2_000;
const MAX_BYTES: usize = 64 << 20;

/// A part whose files have no names yet.
pub struct NewPart {
    pub part: Part,
    /// In the order of [`TABLES`].
    pub files: Vec<PendingFile>,
    pub readers: Readers,
}

pub struct PartWriter {
    /// In the order of [`TABLES`].
    writers: Vec<Writer>,
    schemas: BTreeMap<&'static str, Schema>,
    entries: Vec<Entry>,
    /// Those who may read every log that has rows here.
    readers: Readers,
}

impl PartWriter {
    fn new(scratch: &Directory, schemas: BTreeMap<&'static str, Schema>) -> Result<Self> {
        let mut writers = Vec::new();
        for table in &TABLES {
            writers.push(Writer::new(scratch.begin_file()?, &schemas[table.name])?);
        }
        Ok(Self {
            writers,
            schemas,
            entries: Vec::new(),
            readers: Readers::Everyone,
        })
    }

    /// An empty part with the columns of `tables`.
    pub fn for_tables(scratch: &Directory, tables: &[Table]) -> Result<Self> {
        let mut schemas = BTreeMap::new();
        for (exported, table) in TABLES.iter().zip(tables) {
            let columns = table.columns.iter().map(Column::of_table);
            let columns = columns.filter(|column| !column.is_key()).collect();
            schemas.insert(exported.name, Schema { columns });
        }
        Self::new(scratch, schemas)
    }

    /// Adds the rows of one log, which `readers` may read, and counts them in its entry.
    pub fn add(&mut self, mut entry: Entry, tables: &[Table], readers: Readers) -> Result<()> {
        for ((exported, table), writer) in TABLES.iter().zip(tables).zip(&mut self.writers) {
            let is_key = |column: usize| Column::of_table(&table.columns[column]).is_key();
            let columns = (0..table.columns.len()).filter(|column| !is_key(*column));
            let columns: Vec<_> = columns.collect();
            for row in 0..table.len() as u32 {
                let cells = columns.iter().map(|column| table.cell(row, *column));
                writer.push(&entry.run.key, cells)?;
            }
            entry.rows.insert(exported.name.into(), table.len());
        }
        self.entries.push(entry);
        self.readers = self.readers.and(readers);
        Ok(())
    }

    pub fn is_full(&self) -> bool {
        let bytes: usize = self.writers.iter().map(Writer::bytes_written).sum();
        self.entries.len() >= MAX_LOGS || bytes >= MAX_BYTES
    }

    pub fn finish(self) -> Result<NewPart> {
        let list = serde_json::to_string(&self.entries)?;
        let mut files = Vec::new();
        for (table, mut writer) in TABLES.iter().zip(self.writers) {
            writer.annotate(VERSION_KEY, FORMAT_VERSION.to_string());
            if table.lists_logs {
                writer.annotate(LOGS_KEY, list.clone());
            }
            files.push(writer.finish()?);
        }
        Ok(NewPart {
            part: Part::new(self.entries, self.schemas),
            files,
            readers: self.readers,
        })
    }
}

/// A part with the rows of `old` that still count, in the present format and with these schemas.
///
/// The rows are copied rather than made anew, since their logs may have been cleaned away.
/// `file_of` gives the path of the old part's file in a table.
pub fn rewrite(
    old: &Part,
    file_of: impl Fn(&str) -> PathBuf,
    schemas: &BTreeMap<&'static str, Schema>,
    scratch: &Directory,
) -> Result<NewPart> {
    let mut new = PartWriter::new(scratch, schemas.clone())?;
    for (table, writer) in TABLES.iter().zip(&mut new.writers) {
        if old.schemas.contains_key(table.name) {
            let path = file_of(table.name);
            copy_rows(old, table.name, &path, &schemas[table.name], writer)
                .with_context(|| format!("cannot copy the rows of {}", path.display()))?;
            new.readers = new.readers.and(Readers::of_entry(&path));
        }
    }
    new.entries = old.live_entries().map(|(_, entry)| entry.clone()).collect();
    new.finish()
}

/// A column that the old file does not have is filled with nulls.
fn copy_rows(
    old: &Part,
    table: &str,
    path: &Path,
    schema: &Schema,
    out: &mut Writer,
) -> Result<()> {
    let reader = SerializedFileReader::new(File::open(path)?)?;
    let old_columns = reader.metadata().file_metadata().schema().get_fields();
    let old_index = |new: &Column| old_columns.iter().position(|old| old.name() == new.name);
    let old_indexes: Vec<_> = schema.columns.iter().map(old_index).collect();

    let mut rows = reader.get_row_iter(None)?;
    for (index, entry) in old.entries.iter().enumerate() {
        let is_live = !old.replaced.contains(&index);
        for _ in 0..entry.rows_in(table) {
            let row = rows.next().context("it has too few rows")??;
            if is_live {
                let fields: Vec<_> = row.get_column_iter().map(|(_, field)| field).collect();
                let cell = |old_index: &Option<usize>| match old_index {
                    Some(old_index) => cell_of(fields[*old_index]),
                    None => Cell::Empty,
                };
                out.push(&entry.run.key, old_indexes.iter().map(cell))?;
            }
        }
    }
    Ok(())
}
