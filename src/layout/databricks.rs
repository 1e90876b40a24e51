//! Puts the files of a Databricks log in order: the dated ones, and then `eventlog`.

use super::names::{self, DATABRICKS_DATED, DATABRICKS_NEWEST};
use super::{Form, Log, Segment};
use crate::source::Node;

/// The logs that `files` make up. All of them are named like Databricks segments.
pub fn logs(directory: &Node, mut files: Vec<Node>) -> Vec<Log> {
    let is_dated = |file: &Node| file.name().starts_with(DATABRICKS_DATED);
    // `eventlog.zip` on its own is more likely a bundle than the newest segment.
    if !files
        .iter()
        .any(|file| is_dated(file) || file.name() == DATABRICKS_NEWEST)
    {
        return files.into_iter().map(Log::single).collect();
    }
    files.sort_by_cached_key(|file| (!is_dated(file), file.name().into_owned()));
    let mut log = Log::without_segments(directory.clone(), Form::Databricks, String::new());
    for file in files {
        let segment = Segment {
            file,
            index: None,
            compact: false,
        };
        log.add_unless_duplicate(segment, differ_only_in_suffix);
    }
    vec![log]
}

fn differ_only_in_suffix(a: &Segment, b: &Segment) -> bool {
    names::base(&a.file.name()) == names::base(&b.file.name())
}
