//! A part: one file in each table, which together hold all the rows of some logs.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use parquet::file::metadata::FileMetaData;
use parquet::file::reader::{FileReader, SerializedFileReader};

use super::entry::Entry;
use super::schema::Schema;
use super::tables::TABLES;
use super::version1;

/// The version of the export's format. Raise it when an older release could misread or harm a newer
/// export, and keep reading every earlier one. A new column needs no new version.
pub const FORMAT_VERSION: u32 = 2;

/// In the footer of every file. Files of version 1 do not have it.
pub const VERSION_KEY: &str = "emberlog.format";
/// In the footer of some of a part's files: its entries, as JSON.
pub const LOGS_KEY: &str = "emberlog.logs";

/// A number is never used again for other rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct PartNumber(pub u64);

impl PartNumber {
    pub fn file_name(self) -> String {
        format!("emberlog-{:08}.parquet", self.0)
    }

    pub fn of_file_name(name: &str) -> Option<Self> {
        let digits = name.strip_prefix("emberlog-")?.strip_suffix(".parquet")?;
        let number = Self(digits.parse::<u32>().ok()?.into());
        (number.file_name() == name).then_some(number)
    }
}

/// What the footers of a part say.
pub struct Part {
    pub version: u32,
    /// Empty if the files that list them are missing.
    pub entries: Vec<Entry>,
    /// The indexes of the entries whose rows no longer count, since another part has their run.
    pub replaced: BTreeSet<usize>,
    /// By table. A table whose file is missing has none.
    pub schemas: BTreeMap<&'static str, Schema>,
}

impl Part {
    /// `folder_of` gives the folder of a table.
    pub fn read(number: PartNumber, folder_of: impl Fn(&str) -> PathBuf) -> Result<Self> {
        let mut part = Self::new(Vec::new(), BTreeMap::new());
        for table in &TABLES {
            let path = folder_of(table.name).join(number.file_name());
            let file = match File::open(&path) {
                Err(error) if error.kind() == ErrorKind::NotFound => continue,
                file => file.with_context(|| format!("cannot read {}", path.display()))?,
            };
            let reader = SerializedFileReader::new(file).with_context(|| damaged(&path))?;
            let footer = reader.metadata().file_metadata();
            part.version = version(footer, &path)?;
            part.read_footer(table.name, footer, &path)
                .with_context(|| damaged(&path))?;
        }
        for table in &TABLES {
            if !part.schemas.contains_key(table.name) {
                for entry in &mut part.entries {
                    entry.lose_rows_in(table.name);
                }
            }
        }
        Ok(part)
    }

    pub fn new(entries: Vec<Entry>, schemas: BTreeMap<&'static str, Schema>) -> Self {
        Self {
            version: FORMAT_VERSION,
            entries,
            replaced: BTreeSet::new(),
            schemas,
        }
    }

    fn read_footer(
        &mut self,
        table: &'static str,
        footer: &FileMetaData,
        path: &Path,
    ) -> Result<()> {
        let schema = Schema::of_file(footer.schema_descr())?;
        self.schemas.insert(table, schema);
        if self.entries.is_empty() {
            match annotation(footer, LOGS_KEY) {
                Some(list) if self.version == 1 => {
                    self.entries = version1::entries(list, File::open(path)?)?;
                }
                Some(list) => self.entries = serde_json::from_str(list)?,
                None => {
                    ensure!(table != "apps", "it does not say which logs it holds");
                    return Ok(());
                }
            }
        }
        let row_counts = self.entries.iter().map(|entry| entry.rows_in(table));
        let listed_rows = row_counts.fold(0, usize::saturating_add);
        ensure!(
            i64::try_from(listed_rows) == Ok(footer.num_rows()),
            "it should have {listed_rows} rows"
        );
        Ok(())
    }

    /// The entries whose rows count, with their indexes.
    pub fn live_entries(&self) -> impl Iterator<Item = (usize, &Entry)> {
        let entries = self.entries.iter().enumerate();
        entries.filter(|(index, _)| !self.replaced.contains(index))
    }

    /// Whether it can stay as it is in an export whose tables have these schemas.
    pub fn is_sound(&self, schemas: &BTreeMap<&'static str, Schema>) -> bool {
        self.version == FORMAT_VERSION
            && !self.entries.is_empty()
            && self.replaced.is_empty()
            && self.schemas == *schemas
    }
}

fn annotation<'a>(footer: &'a FileMetaData, key: &str) -> Option<&'a str> {
    let pairs = footer.key_value_metadata()?;
    pairs.iter().find(|pair| pair.key == key)?.value.as_deref()
}

fn version(footer: &FileMetaData, path: &Path) -> Result<u32> {
    let version = match annotation(footer, VERSION_KEY) {
        Some(text) => text.parse().with_context(|| damaged(path))?,
        None => 1,
    };
    ensure!(
        version <= FORMAT_VERSION,
        "{} has version {version} of the format, and this emberlog knows only up to \
         {FORMAT_VERSION}; upgrade emberlog",
        path.display()
    );
    Ok(version)
}

fn damaged(path: &Path) -> String {
    let path = path.display();
    format!("{path} is not as emberlog wrote it (remove it to have its rows made again)")
}
