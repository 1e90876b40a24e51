//! Reads the list of logs of a part in version 1 of the format, which had no `run_id`.

use std::fs::File;
use std::path::Path;

use anyhow::{Result, ensure};
use parquet::file::reader::SerializedFileReader;
use parquet::record::{Field, Row};
use serde::Deserialize;

use super::entry::Entry;
use super::run::{Key, Run};

/// The order of [`OldEntry::rows`].
const TABLE_ORDER: [&str; 7] = [
    "apps",
    "jobs",
    "stages",
    "tasks",
    "executors",
    "sql",
    "findings",
];

#[derive(Deserialize)]
struct OldEntry {
    app_id: String,
    app_attempt: String,
    path: String,
    events: u64,
    rows: Vec<usize>,
}

/// `list` is from the footer of `apps_file`. What it does not say is taken from that file's rows.
pub fn entries(list: &str, apps_file: File) -> Result<Vec<Entry>> {
    let old_entries: Vec<OldEntry> = serde_json::from_str(list)?;
    let rows = SerializedFileReader::new(apps_file)?.into_iter();
    let rows = rows.collect::<Result<Vec<_>, _>>()?;
    ensure!(
        rows.len() == old_entries.len(),
        "it does not have one row for each of its logs"
    );
    let pairs = old_entries.into_iter().zip(&rows);
    Ok(pairs.map(|(old, app)| upgrade(old, app)).collect())
}

fn upgrade(old: OldEntry, app: &Row) -> Entry {
    let first_event = time(app, "started_epoch_ms");
    // Only the start event gives an application its name.
    let has_start = field(app, "name") != &Field::Null;
    let mut key = Key::new(&old.app_id, &old.app_attempt, first_event);
    if !has_start {
        let file_name = Path::new(&old.path).file_name().unwrap_or_default();
        key = Key::of_file_name(&file_name.to_string_lossy(), first_event).unwrap_or(key);
    }
    Entry {
        run: Run {
            key,
            started: if has_start { first_event } else { None },
            first_event,
            ended: time(app, "ended_epoch_ms"),
            path: old.path,
            location: None,
        },
        events: old.events,
        is_damaged: field(app, "damaged") == &Field::Bool(true),
        // Version 1 masked fewer secrets, so every log that is still there has to be read again.
        signatures: Vec::new(),
        rows: TABLE_ORDER
            .map(String::from)
            .into_iter()
            .zip(old.rows)
            .collect(),
        has_lost_rows: false,
    }
}

fn field<'a>(row: &'a Row, column: &str) -> &'a Field {
    let found = row.get_column_iter().find(|(name, _)| *name == column);
    found.map_or(&Field::Null, |(_, field)| field)
}

fn time(row: &Row, column: &str) -> Option<i64> {
    match field(row, column) {
        Field::Long(time) => Some(*time),
        _ => None,
    }
}
