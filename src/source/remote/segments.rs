//! The little that fetching has to know of how Spark names its files.

use crate::source::{Access, Meta};

/// Ends the name of a log, or of its status file, while Spark has it open.
pub const IN_PROGRESS: &str = ".inprogress";

fn index(name: &str) -> Option<u64> {
    name.strip_prefix("events_")?
        .split_once('_')?
        .0
        .parse()
        .ok()
}

/// The position of the segment that Spark is writing, in the listing of a rolling log.
pub fn open_segment(entries: &[(String, Meta)]) -> Option<usize> {
    entries
        .iter()
        .find(|(name, _)| name.starts_with("appstatus_") && name.ends_with(IN_PROGRESS))?;
    entries
        .iter()
        .enumerate()
        .filter_map(|(at, (name, _))| Some((index(name)?, at)))
        .max()
        .map(|(_, at)| at)
}

/// The name that the segment after this one would have.
pub fn next_name(name: &str) -> Option<String> {
    Some(format!(
        "events_{}_{}",
        index(name)?.checked_add(1)?,
        name.splitn(3, '_').nth(2)?
    ))
}

/// A listed segment, and how it will be read.
pub fn find(entries: &[(String, Meta)], name: &str) -> Option<(Meta, Access)> {
    let at = entries.iter().position(|(listed, _)| listed == name)?;
    Some((
        entries[at].1.clone(),
        if open_segment(entries) == Some(at) {
            Access::Growing
        } else {
            Access::Finished
        },
    ))
}
