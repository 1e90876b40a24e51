//! Sorts the entries of one directory into logs and further directories.

use std::collections::BTreeMap;

use anyhow::Result;

use super::names::{self, SegmentName};
use super::{Form, Log, Segment};
use crate::source::{Kind, Node};

#[derive(Default)]
pub struct Folder {
    /// Any file may be a single-file log, so these still have to be looked into.
    pub logs: Vec<Log>,
    pub folders: Vec<Node>,
    /// Entries that could not be examined.
    pub problems: Vec<String>,
}

#[derive(Default)]
struct Rolling {
    segments: Vec<Segment>,
    in_progress: Option<bool>,
}

pub fn scan(directory: &Node) -> Result<Folder> {
    let mut folder = Folder::default();
    let mut rolling = BTreeMap::<String, Rolling>::new();
    let mut databricks = Vec::new();
    // Segments are grouped by their base name, so that they are still found in a renamed or flattened directory.
    let holds_one_log = directory.name().starts_with(names::ROLLING_DIRECTORY);
    let group = |base: &str| {
        if holds_one_log {
            String::new()
        } else {
            base.to_owned()
        }
    };
    directory.list(|os_name, meta| {
        let name = os_name.to_string_lossy();
        match meta.map(|meta| directory.child(&os_name, meta)) {
            _ if names::is_hidden(&name) => {}
            Err(error) => {
                let path = directory.child(&os_name, Default::default()).show();
                folder.problems.push(format!("cannot open {path}: {error}"));
            }
            Ok(node) if node.meta.kind == Kind::Special => {}
            Ok(node) if node.is_directory() => folder.folders.push(node),
            Ok(file) => match (
                SegmentName::parse(&name),
                name.strip_prefix(names::STATUS_FILE),
            ) {
                (Some(name), _) if name.temporary => {}
                (Some(name), _) => {
                    let segment = Segment {
                        file,
                        index: Some(name.index),
                        compact: name.compact,
                    };
                    rolling
                        .entry(group(name.base))
                        .or_default()
                        .segments
                        .push(segment);
                }
                (_, Some(status)) => {
                    // A copy that was refreshed after the application ended holds both status files.
                    let in_progress = &mut rolling
                        .entry(group(names::base(status)))
                        .or_default()
                        .in_progress;
                    *in_progress =
                        Some(in_progress.unwrap_or(true) && status.ends_with(names::IN_PROGRESS));
                }
                _ if names::is_databricks_segment(&name) => databricks.push(file),
                _ => folder.logs.push(Log::single(file)),
            },
        }
        true
    })?;
    for (base, files) in rolling {
        if files.segments.is_empty() && files.in_progress != Some(true) {
            folder.problems.push(format!(
                "{} has a status file but no events_N file",
                directory.show()
            ));
        } else {
            folder.logs.push(rolling_log(directory, base, files));
        }
    }
    // `eventlog.zip` on its own is more likely a bundle than Databricks' newest segment.
    if databricks
        .iter()
        .any(|file| file.name() == names::DATABRICKS_NEWEST || file.name().starts_with("eventlog-"))
    {
        folder.logs.push(databricks_log(directory, databricks));
    } else {
        folder.logs.extend(databricks.into_iter().map(Log::single));
    }
    Ok(folder)
}

fn rolling_log(directory: &Node, base: String, files: Rolling) -> Log {
    let mut segments = files.segments;
    segments.sort_by_cached_key(|segment| {
        (
            segment.index,
            segment.compact,
            segment.file.name().into_owned(),
        )
    });
    let read = segments.split_off(
        segments
            .iter()
            .rposition(|segment| segment.compact)
            .unwrap_or(0),
    );
    let mut log = Log {
        superseded: segments,
        in_progress: files.in_progress,
        ..Log::of(directory.clone(), Form::Rolling, base, vec![])
    };
    // Spark counts from 1 and EMR Serverless from 0; a compact file stands for all before it.
    let mut expected = read
        .first()
        .filter(|first| first.compact)
        .map_or(Some(1), |first| first.index)
        .unwrap_or(1);
    for segment in read {
        let index = segment.index.unwrap_or(expected);
        if index > expected {
            log.missing.push(expected..=index - 1);
        }
        expected = index.saturating_add(1);
        add_unless_copy(&mut log, segment, |a, b| a.index == b.index);
    }
    if log.in_progress.is_none() {
        log.faults.push(
            "the appstatus file is missing, so the History Server will not list this log".into(),
        );
    }
    log
}

fn databricks_log(directory: &Node, mut files: Vec<Node>) -> Log {
    files.sort_by_cached_key(|file| {
        (
            !file.name().starts_with("eventlog-"),
            file.name().into_owned(),
        )
    });
    let mut log = Log::of(directory.clone(), Form::Databricks, String::new(), vec![]);
    for file in files {
        let same_hour =
            |a: &Segment, b: &Segment| names::base(&a.file.name()) == names::base(&b.file.name());
        add_unless_copy(
            &mut log,
            Segment {
                file,
                index: None,
                compact: false,
            },
            same_hour,
        );
    }
    log
}

/// Of two copies of one segment the larger is read: it is the unpacked or the later one.
fn add_unless_copy(log: &mut Log, mut segment: Segment, same: impl Fn(&Segment, &Segment) -> bool) {
    match log.segments.last_mut().filter(|last| same(last, &segment)) {
        Some(last) => {
            if segment.file.meta.size > last.file.meta.size {
                std::mem::swap(last, &mut segment);
            }
            log.superseded.push(segment);
        }
        None => log.segments.push(segment),
    }
}
