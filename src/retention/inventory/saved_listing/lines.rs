//! Parses the lines that `hdfs dfs -ls` prints.

use std::fmt;

use anyhow::{Result, bail, ensure};

use crate::source::{Kind, Meta};
use crate::text;
use crate::units::{Unit, Zone, plural};

const EXAMPLE: &str = "-rw-rw----   3 spark hadoop   1234 2027-01-02 10:30 /spark-logs/app-1";
/// The date and time of a line, with a zero for each digit.
const STAMP: &[u8] = b" 0000-00-00 00:00 ";

/// A file or a directory.
pub struct Line<'a> {
    pub is_directory: bool,
    pub owner: &'a str,
    pub size: u64,
    pub modified: i64,
    path: &'a str,
    pub parent: &'a str,
    pub name: &'a str,
}

impl Line<'_> {
    pub fn meta(&self) -> Meta {
        Meta {
            kind: if self.is_directory {
                Kind::Directory
            } else {
                Kind::File
            },
            size: self.size,
            modified: Some(self.modified),
            ..Meta::default()
        }
    }
}

/// A line of the listing's text, for messages.
struct RawLine<'a> {
    number: usize,
    text: &'a str,
}

impl fmt::Display for RawLine<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let text = text::fit(self.text, 100);
        write!(out, "line {} is \"{text}\"", self.number)
    }
}

/// The files and directories of the listing. Adds what had to be passed over to `problems`.
pub fn parse_all<'a>(
    text: &'a str,
    zone: &Zone,
    problems: &mut Vec<String>,
) -> Result<Vec<Line<'a>>> {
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

/// Whether the line starts with permissions, as no heading or log message does.
fn is_entry(line: &str) -> bool {
    let Some([kind, modes @ .., after]) = line.as_bytes().first_chunk::<11>() else {
        return false;
    };
    b"-dl".contains(kind)
        && modes.iter().all(|mode| b"-rwxtTsS".contains(mode))
        && b" +\t".contains(after)
}

/// The columns between the permissions and the date vary with the file system and the options, so
/// the date is sought, and the size is what stands before it.
fn parse<'a>(line: &'a str, zone: &Zone) -> Option<Line<'a>> {
    let stamp_start = line.as_bytes().windows(STAMP.len()).position(is_stamp)?;
    let (columns, rest) = line.split_at(stamp_start);
    let (stamp, path) = rest.split_at(STAMP.len());
    let path = path.trim_end_matches('/');
    let (parent, name) = split_path(path);
    if name.is_empty() {
        return None;
    }
    let mut columns = columns.split_ascii_whitespace();
    let size = match columns.next_back()? {
        // With -h the unit is a column of its own.
        unit if unit.len() == 1 && unit.starts_with(char::is_alphabetic) => {
            rounded_size(columns.next_back()?, unit)?
        }
        digits => digits.parse().ok()?,
    };
    Some(Line {
        is_directory: line.starts_with('d'),
        // It follows the permissions and the number of replicas.
        owner: columns.nth(2).unwrap_or_default(),
        size,
        modified: zone.parse(stamp.trim())?,
        path,
        parent,
        name,
    })
}

fn is_stamp(bytes: &[u8]) -> bool {
    bytes
        .iter()
        .zip(STAMP)
        .all(|(byte, expected)| match expected {
            b'0' => byte.is_ascii_digit(),
            _ => byte == expected,
        })
}

/// The parent and the name. The parent of a bare name is `.`.
pub fn split_path(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or((".", path))
}

/// A size as `-h` prints it. It has one decimal and no groups, so a comma is a decimal comma.
fn rounded_size(number: &str, unit: &str) -> Option<u64> {
    let size = number.replace(',', ".") + unit;
    Unit::Bytes.parse(&size, &Zone::UTC)?.try_into().ok()
}
