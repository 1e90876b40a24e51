//! An inventory from the saved output of `hdfs dfs -ls -R`.

mod choice;
mod lines;

use std::ffi::OsString;

use anyhow::Result;
use choice::Chosen;
use lines::Line;
use rustc_hash::{FxHashMap, FxHashSet};

use super::builder::InventoryBuilder;
use super::entry::{Entry, Shape};
use super::rolling::RollingFiles;
use super::{Directory, Inventory};
use crate::layout::names::ROLLING_DIRECTORY;
use crate::retention::settings::Settings;
use crate::source::Owner;
use crate::units::{MINUTE, Zone, plural};

/// A listing gives times to the minute.
const MTIME_PRECISION: i64 = MINUTE - 1;

/// `named` picks the log directories in it. Without any, they are those of the settings if it has
/// them, and else the directories that were listed.
pub fn read_listing(
    bytes: &[u8],
    named: &[OsString],
    settings: &Settings,
    zone: &Zone,
) -> Result<Inventory> {
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    let mut builder = InventoryBuilder::default();
    let lines = lines::parse_all(&text, zone, &mut builder.problems)?;
    let chosen = choice::choose(&lines, named, settings)?;
    let directories = add_entries(lines, &chosen, &mut builder);
    Ok(builder.finish(directories, MTIME_PRECISION))
}

/// Adds the lines that lie directly in a chosen directory, and returns those directories.
fn add_entries(lines: Vec<Line>, chosen: &[Chosen], into: &mut InventoryBuilder) -> Vec<Directory> {
    let mut directories: Vec<Directory> = chosen.iter().map(Chosen::directory).collect();
    let indexes: FxHashMap<&str, u32> = chosen.iter().map(|it| it.path).zip(0..).collect();
    let mut rolling = rolling_directories(&lines);
    let is_recursive = !rolling.is_empty();
    let mut unlisted_logs = 0;
    let mut seen = FxHashSet::default();
    let mut owners = FxHashMap::default();
    for line in &lines {
        let Some(&index) = indexes.get(line.parent) else {
            continue;
        };
        let is_repeat = !seen.insert((line.parent, line.name));
        if is_repeat {
            continue;
        }
        let directory = &mut directories[index as usize];
        directory.items += 1;
        let is_driver_log = directory.holds_driver_logs;
        let mut entry = Entry::listed(index, line.name.into(), &line.meta(), is_driver_log);
        if entry.shape == Shape::Unknown && is_recursive {
            let files = rolling.remove(&(line.parent, line.name));
            entry.set_files(files.unwrap_or_default(), |modified| *modified);
        } else if entry.shape == Shape::Unknown {
            unlisted_logs += 1;
        }
        // All the entries of an owner share one copy of the name.
        let new_owner = || Owner::Named(line.owner.into());
        let owner = owners.entry(line.owner).or_insert_with(new_owner);
        into.add(entry, Some(owner.clone()));
    }
    if unlisted_logs > 0 {
        let logs = plural(unlisted_logs, "rolling log");
        into.problems.push(format!(
            "the listing shows no files inside {logs}; make it with `hdfs dfs -ls -R`"
        ));
    }
    directories
}

/// The mtimes of the files of each rolling directory, by the directory's parent and name.
fn rolling_directories<'a>(lines: &[Line<'a>]) -> FxHashMap<(&'a str, &'a str), RollingFiles<i64>> {
    let mut directories = FxHashMap::<_, RollingFiles<i64>>::default();
    for line in lines.iter().filter(|line| !line.is_directory) {
        let (parent, name) = lines::split_path(line.parent);
        if name.starts_with(ROLLING_DIRECTORY) {
            let files = directories.entry((parent, name)).or_default();
            files.add(line.name, line.size, || line.modified);
        }
    }
    directories
}
