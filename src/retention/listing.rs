//! An inventory from the saved output of `hdfs dfs -ls -R`.

use std::ffi::OsString;

use anyhow::{Context, Result, bail, ensure};
use rustc_hash::{FxHashMap, FxHashSet};

use super::inventory::{Directory, Gathered};
use super::place::has_scheme;
use super::rolling::Files;
use super::{Entry, Inventory, Settings, Shape};
use crate::layout::names::ROLLING_DIRECTORY;
use crate::source::{Kind, Meta, Owner};
use crate::text;
use crate::units::{MINUTE, Unit, Zone, plural};

const EXAMPLE: &str = "-rw-rw----   3 spark hadoop   1234 2027-01-02 10:30 /spark-logs/app-1";

struct Line<'a> {
    is_directory: bool,
    owner: &'a str,
    size: u64,
    modified: i64,
    path: &'a str,
    parent: &'a str,
    name: &'a str,
}

/// Whether the line starts with permissions, as no heading or log message does.
fn is_entry(line: &str) -> bool {
    line.as_bytes()
        .split_first_chunk::<11>()
        .is_some_and(|([kind, modes @ .., after], _)| {
            b"-dl".contains(kind)
                && modes.iter().all(|mode| b"-rwxtTsS".contains(mode))
                && b" +\t".contains(after)
        })
}

/// The columns between the permissions and the date vary with the file system and the options, so the date is sought.
fn parse<'a>(line: &'a str, zone: &Zone) -> Option<Line<'a>> {
    const STAMP: &[u8] = b" 0000-00-00 00:00 ";
    let fits = |(byte, shape): (&u8, &u8)| {
        if *shape == b'0' {
            byte.is_ascii_digit()
        } else {
            byte == shape
        }
    };
    let at = line
        .as_bytes()
        .windows(STAMP.len())
        .position(|window| window.iter().zip(STAMP).all(fits))?;
    let (stamp, path) = line[at..].split_at(STAMP.len());
    let mut columns = line[..at].split_ascii_whitespace();
    let size = match columns.next_back()? {
        // With -h the unit is a column of its own.
        unit if unit.len() == 1 && unit.starts_with(char::is_alphabetic) => {
            rounded_size(columns.next_back()?, unit)?
        }
        digits => digits.parse().ok()?,
    };
    let path = path.trim_end_matches('/');
    let (parent, name) = path.rsplit_once('/').unwrap_or((".", path));
    let (is_directory, owner) = (line.starts_with('d'), columns.nth(2).unwrap_or_default());
    Some(Line {
        is_directory,
        owner,
        size,
        modified: zone.parse(stamp.trim())?,
        path,
        parent,
        name,
    })
    .filter(|_| !name.is_empty())
}

/// A size as `-h` prints it. It has one decimal and no groups, so a comma is a decimal comma.
fn rounded_size(number: &str, unit: &str) -> Option<u64> {
    let size = number.replace(',', ".") + unit;
    Unit::Bytes.parse(&size, &Zone::UTC)?.try_into().ok()
}

/// The path without a scheme, a host or a last slash.
fn bare(path: &str) -> &str {
    let path = path.trim_end_matches('/');
    match path.split_once(':').filter(|_| has_scheme(path)) {
        Some((_, rest)) => rest
            .strip_prefix("//")
            .map_or(rest, |rest| &rest[rest.find('/').unwrap_or(rest.len())..]),
        None => path,
    }
}

/// `named` picks the log directories in it. Without any, they are those of the settings if it has them, and else the
/// directories that were listed.
pub fn read_listing(
    bytes: &[u8],
    named: &[OsString],
    settings: &Settings,
    zone: &Zone,
) -> Result<Inventory> {
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    let mut gathered = Gathered::default();
    let lines = entries(&text, zone, &mut gathered.problems)?;
    let mut directories = directories(&lines, named, settings)?;
    let mut rolling = FxHashMap::<(&str, &str), Files<i64>>::default();
    for line in &lines {
        let (above, name) = line.parent.rsplit_once('/').unwrap_or((".", line.parent));
        if name.starts_with(ROLLING_DIRECTORY) && !line.is_directory {
            rolling
                .entry((above, name))
                .or_default()
                .add(line.name, line.size, || line.modified);
        }
    }
    let is_recursive = !rolling.is_empty();
    let places: FxHashMap<_, _> = directories
        .iter()
        .map(|(parent, _)| *parent)
        .zip(0u32..)
        .collect();
    let (mut seen, mut owners, mut unlisted) = (FxHashSet::default(), FxHashMap::default(), 0);
    for line in &lines {
        let Some(&place) = places
            .get(line.parent)
            .filter(|_| seen.insert((line.parent, line.name)))
        else {
            continue;
        };
        let directory = &mut directories[place as usize].1;
        directory.items += 1;
        let kind = if line.is_directory {
            Kind::Directory
        } else {
            Kind::File
        };
        let meta = Meta {
            kind,
            size: line.size,
            modified: Some(line.modified),
            ..Meta::default()
        };
        let mut entry = Entry::listed(place, line.name.into(), &meta, directory.holds_driver_logs);
        match entry.shape {
            Shape::Unknown if is_recursive => entry.settle(
                rolling
                    .remove(&(line.parent, line.name))
                    .unwrap_or_default(),
                |modified| *modified,
            ),
            Shape::Unknown => unlisted += 1,
            _ => {}
        }
        gathered.add(
            entry,
            Some(
                owners
                    .entry(line.owner)
                    .or_insert_with(|| Owner::Named(line.owner.into()))
                    .clone(),
            ),
        );
    }
    if unlisted > 0 {
        let logs = plural(unlisted, "rolling log");
        gathered.problems.push(format!(
            "the listing shows no files inside {logs}; make it with `hdfs dfs -ls -R`"
        ));
    }
    drop((lines, seen, rolling));
    Ok(gathered.finish(
        directories
            .into_iter()
            .map(|(_, directory)| directory)
            .collect(),
        MINUTE - 1,
    ))
}

/// A line of the listing's text.
struct RawLine<'a> {
    number: usize,
    text: &'a str,
}

impl std::fmt::Display for RawLine<'_> {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(
            out,
            "line {} is \"{}\"",
            self.number,
            text::fit(self.text, 100)
        )
    }
}

/// The files and directories of the listing. Adds what had to be passed over to `problems`.
fn entries<'a>(text: &'a str, zone: &Zone, problems: &mut Vec<String>) -> Result<Vec<Line<'a>>> {
    let has_line_end = text.trim_end_matches([' ', '\t']).ends_with(['\n', '\r']);
    let texts = text.trim_end().lines().flat_map(|line| line.split('\r'));
    let mut lines = (1..).zip(texts).peekable();
    let mut entries = Vec::new();
    let mut others = Vec::new();
    while let Some((number, text)) = lines.next() {
        let text = text.trim();
        let raw = RawLine { number, text };
        if !is_entry(text) {
            if !text.is_empty() && !text.starts_with("Found ") {
                others.push(raw);
            }
            continue;
        }
        let entry = parse(text, zone);
        let is_last = lines.peek().is_none();
        if is_last && is_cut(entry.as_ref(), &entries, has_line_end) {
            problems.push(format!(
                "the listing is cut short, so its end was passed over: {raw}"
            ));
            break;
        }
        let Some(entry) = entry else {
            bail!("{raw}, not as `hdfs dfs -ls -R` prints it: {EXAMPLE}");
        };
        entries.push(entry);
        if is_last && !has_line_end {
            problems.push(format!(
                "the listing has no last line end, so it may be cut short: {raw}"
            ));
        }
    }
    if let Some(first) = others.first() {
        ensure!(
            !entries.is_empty(),
            "it is not the output of `hdfs dfs -ls -R`: {first}"
        );
        let count = plural(others.len(), "line");
        problems.push(format!("passed over {count} of the listing: {first}"));
    }
    ensure!(!entries.is_empty(), "it lists nothing");
    Ok(entries)
}

/// Whether a listing's last line was cut. `last` is `None` where that line does not parse.
///
/// A cut path is still a path. Taken at its word, `/spark-lo` would make `/` the directory that
/// was listed, and every log a stranger to it.
fn is_cut(last: Option<&Line>, earlier: &[Line], has_line_end: bool) -> bool {
    let Some(previous) = earlier.last() else {
        return false;
    };
    let Some(last) = last else {
        return !has_line_end;
    };
    let repeats_start_of_previous = previous.path.starts_with(last.path);
    let is_in_listed_directory = earlier
        .iter()
        .any(|line| line.parent == last.parent || line.path == last.parent);
    if has_line_end {
        // An editor may have added the line end, so both signs together still count.
        repeats_start_of_previous && !is_in_listed_directory
    } else {
        repeats_start_of_previous || !is_in_listed_directory
    }
}

/// Each with its path as the listing spells it.
fn directories<'a>(
    lines: &[Line<'a>],
    named: &[OsString],
    settings: &Settings,
) -> Result<Vec<(&'a str, Directory)>> {
    let is_rolling = |path: &str| {
        path.rsplit('/')
            .next()
            .is_some_and(|name| name.starts_with(ROLLING_DIRECTORY))
    };
    let mut parents: Vec<_> = lines
        .iter()
        .map(|line| line.parent)
        .filter(|parent| !is_rolling(parent))
        .collect();
    parents.dedup();
    parents.sort_unstable();
    parents.dedup();
    let find = |wanted: &str| {
        let exact = parents
            .iter()
            .find(|parent| **parent == wanted.trim_end_matches('/'));
        exact
            .or_else(|| parents.iter().find(|parent| bare(parent) == bare(wanted)))
            .copied()
    };
    let drivers = settings
        .driver_logs
        .as_ref()
        .and_then(|driver_logs| find(&driver_logs.directory));
    let mut chosen = Vec::new();
    for wanted in named.iter().map(|wanted| wanted.to_string_lossy()) {
        chosen.push((
            find(&wanted).with_context(|| format!("it lists nothing in {wanted}"))?,
            true,
        ));
    }
    if chosen.is_empty() {
        let configured = settings.conf.log_directories();
        chosen.extend(
            configured
                .iter()
                .filter_map(|wanted| Some((find(wanted)?, has_scheme(wanted)))),
        );
    }
    if chosen.is_empty() {
        let is_listed = |path: &str| parents.binary_search(&path).is_ok();
        let is_top = |parent: &&str| {
            let mut above = parent.match_indices('/').map(|(at, _)| &parent[..at]);
            !above.any(is_listed) && (*parent == "." || !is_listed(".")) && Some(*parent) != drivers
        };
        chosen.extend(
            parents
                .iter()
                .copied()
                .filter(is_top)
                .map(|parent| (parent, true)),
        );
    }
    ensure!(
        !chosen.is_empty(),
        "it lists no directory of logs; list the one that holds them"
    );
    chosen.sort_unstable();
    chosen.dedup_by_key(|(parent, _)| *parent);
    let directory = |parent: &'a str, has_scheme, holds_driver_logs| {
        let prefix = format!("{parent}/");
        (
            parent,
            Directory {
                prefix,
                qualified: parent.into(),
                node: None,
                has_scheme,
                holds_driver_logs,
                items: 0,
            },
        )
    };
    let of_logs = chosen
        .into_iter()
        .map(|(parent, has_scheme)| directory(parent, has_scheme, false));
    Ok(of_logs
        .chain(drivers.map(|parent| directory(parent, true, true)))
        .collect())
}
