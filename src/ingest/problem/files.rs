//! Problems with the files of a log, their blocks and their lines.

use super::{FileFault, Problem};
use crate::event::BadLine;
use crate::ingest::{Progress, Snapshot};
use crate::layout::{Form, Log};

/// Gaps are described up to this many a file.
const DESCRIBED_GAPS: usize = 3;

/// Whether a segment may end in mid-write because its writer has not closed it.
fn may_be_open(log: &Log, segment: usize) -> bool {
    segment + 1 == log.segments.len() && log.in_progress == Some(true)
}

/// The problems that can be told without parsing a line.
pub fn file_problems(log: &Log, progress: &Progress) -> Vec<Problem> {
    let mut problems = Vec::new();
    problems.extend(log.faults.iter().cloned().map(Problem::Files));
    problems.extend(log.missing.iter().cloned().map(Problem::MissingSegments));
    for (index, (file, segment)) in progress.files.iter().zip(&log.segments).enumerate() {
        problems.extend(file.unreadable.clone().map(Problem::Files));
        let mut add = |fault| problems.push(Problem::in_file(&segment.file.name(), fault));
        for gap in file.gaps.iter().take(DESCRIBED_GAPS) {
            add(FileFault::Gap(gap.clone()));
        }
        if file.gaps.len() > DESCRIBED_GAPS {
            add(FileFault::MoreGaps(file.gaps.len() - DESCRIBED_GAPS));
        }
        if file.cut && !may_be_open(log, index) {
            add(FileFault::CutInBlock {
                codec: file.codec,
                after_line: file.lines,
            });
        }
    }
    if log.lacks_newest_file() {
        problems.push(Problem::MissingNewestFile);
    }
    problems
}

/// The problems that parsing has shown.
pub fn line_problems(snapshot: &Snapshot) -> Vec<Problem> {
    let mut problems = Vec::new();
    let mut expected_rollover = 0;
    for (tally, segment) in snapshot.tally.files.iter().zip(&snapshot.log.segments) {
        let mut add = |fault| problems.push(Problem::in_file(&segment.file.name(), fault));
        for line in &tally.first_bad_lines {
            add(FileFault::BadLine {
                line: line.number,
                reason: line.reason.clone(),
            });
        }
        let undescribed = tally.bad_lines - tally.first_bad_lines.len() as u64;
        if undescribed > 0 {
            add(FileFault::MoreBadLines(undescribed));
        }
        if snapshot.log.form == Form::Databricks {
            let rollover = tally.rollover.unwrap_or(expected_rollover);
            if rollover > expected_rollover {
                add(FileFault::SegmentsMissingBefore(
                    rollover - expected_rollover,
                ));
            }
            expected_rollover = rollover.saturating_add(1);
        }
    }
    problems.extend(last_line_problem(snapshot));
    problems
}

/// A last line that breaks off is expected in a file that is open, or that is known to be cut.
fn last_line_problem(snapshot: &Snapshot) -> Option<Problem> {
    let reason = snapshot.bad_last_line.clone()?;
    let file = snapshot.progress.files.last()?;
    let segment = snapshot.progress.files.len() - 1;
    if reason.may_be_cut() && (file.cut || may_be_open(&snapshot.log, segment)) {
        return None;
    }
    let line = file.lines + 1;
    let fault = match reason {
        BadLine::Cut => FileFault::CutInLine(line),
        reason => FileFault::BadLine { line, reason },
    };
    let name = snapshot.log.segments[segment].file.name();
    Some(Problem::in_file(&name, fault))
}
