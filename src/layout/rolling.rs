//! Puts the files of a rolling log in order, and finds what is missing among them.

use super::{Form, Log, Segment};
use crate::source::Node;

/// The files of one rolling log, in any order.
#[derive(Default)]
pub struct Files {
    segments: Vec<Segment>,
    /// `None` without a status file.
    in_progress: Option<bool>,
}

impl Files {
    pub fn add_segment(&mut self, segment: Segment) {
        self.segments.push(segment);
    }

    /// A copy that was refreshed after the application ended may hold both status files. The
    /// finished one then counts.
    pub fn add_status_file(&mut self, in_progress: bool) {
        self.in_progress = Some(in_progress && self.in_progress != Some(false));
    }

    /// `None` for a finished log that has no segment. One in progress may have none yet.
    pub fn into_log(self, directory: &Node, base: String) -> Option<Log> {
        let mut segments = self.segments;
        if segments.is_empty() && self.in_progress != Some(true) {
            return None;
        }
        segments.sort_by_cached_key(|segment| {
            (
                segment.index,
                segment.compact,
                segment.file.name().into_owned(),
            )
        });
        // A compact file stands for all the segments before it.
        let last_compact = segments.iter().rposition(|segment| segment.compact);
        let to_read = segments.split_off(last_compact.unwrap_or(0));

        let mut log = Log::without_segments(directory.clone(), Form::Rolling, base);
        log.superseded = segments;
        log.in_progress = self.in_progress;
        add_in_order(&mut log, to_read);
        if log.in_progress.is_none() {
            let fault =
                "the appstatus file is missing, so the History Server will not list this log";
            log.faults.push(fault.into());
        }
        Some(log)
    }
}

/// Adds sorted segments to the log, and notes the indexes that they skip.
fn add_in_order(log: &mut Log, segments: Vec<Segment>) {
    // Spark counts from 1. EMR Serverless counts from 0, which skips nothing either.
    let mut expected = 1;
    for segment in segments {
        let index = segment.index.unwrap_or(expected);
        if index > expected && !segment.compact {
            log.missing.push(expected..=index - 1);
        }
        expected = index.saturating_add(1);
        log.add_unless_duplicate(segment, |a, b| a.index == b.index);
    }
}
