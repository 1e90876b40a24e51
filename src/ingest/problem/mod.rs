//! What is missing from a log, and where.

mod events;
mod extent;
mod files;
mod words;

use std::ops::RangeInclusive;

pub use files::file_problems;

use super::Snapshot;
use super::progress::{Gap, GapCause};
use crate::codec::Codec;
use crate::event::BadLine;

#[derive(Clone, Debug, PartialEq)]
pub enum Problem {
    /// The files do not make up a log as Spark writes one, or one of them cannot be opened.
    Files(String),
    MissingSegments(RangeInclusive<u64>),
    /// A Databricks folder lacks the file that is being written.
    MissingNewestFile,
    CompactedWhileFollowed {
        segment: u64,
    },
    InFile {
        name: String,
        fault: FileFault,
    },

    /// Work that ended before `before` is gone.
    Compacted {
        before: Option<i64>,
    },
    LoneSegment,
    MissingStart {
        first_event: Option<i64>,
    },
    /// The log is closed, so it should have an end event.
    MissingEnd {
        last_event: Option<i64>,
    },
    /// The log has no end event, and may still be written to.
    Unfinished {
        last_event: Option<i64>,
    },
    EndedInMidJob {
        jobs: usize,
        first_job: i32,
    },
    SecondApplication(LinePosition),
    EndsBeforeStart,

    MissingEvents {
        signs: Vec<Sign>,
        cause: LossCause,
    },
    /// A sum of metrics is past the range of an `i64`.
    Overflow(MetricsOwner),
}

/// What is wrong with one file. Lines count from 1.
#[derive(Clone, Debug, PartialEq)]
pub enum FileFault {
    Gap(Gap),
    MoreGaps(usize),
    CutInBlock {
        codec: Codec,
        after_line: u64,
    },
    CutInLine(u64),
    BadLine {
        line: u64,
        reason: BadLine,
    },
    MoreBadLines(u64),
    /// So many of Databricks' segments should come before it.
    SegmentsMissingBefore(u32),
    ShrankWhileFollowed,
}

/// Where a line is.
#[derive(Clone, Debug, PartialEq)]
pub struct LinePosition {
    /// In its file, from 1.
    pub number: u64,
    /// The file's name, where the log has several.
    pub file: Option<String>,
}

/// Evidence that events are missing.
#[derive(Clone, Debug, PartialEq)]
pub enum Sign {
    EndsWithoutStart {
        of: Work,
        count: u64,
        first: LinePosition,
    },
    JobsStartedTwice {
        count: u64,
        first: LinePosition,
    },
    /// Stages succeeded, but the log has fewer successful tasks than they had partitions.
    TooFewTaskEnds {
        stages: usize,
        first_stage: i32,
        ended: i64,
        planned: i64,
    },
    NeverEnded {
        of: Work,
        count: usize,
        first_id: i32,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Work {
    Job,
    Stage,
    Task,
}

/// Why events are missing.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LossCause {
    /// Files or lines are missing or damaged.
    Damage,
    Compaction,
    /// The files are whole, so Spark never wrote the events.
    DroppedBySpark,
}

#[derive(Clone, Debug, PartialEq)]
pub enum MetricsOwner {
    Stage { label: String },
    Executor { id: String },
}

impl Problem {
    /// False for what is incomplete by design, such as a log that is still being written.
    pub fn is_damage(&self) -> bool {
        match self {
            Self::Compacted { .. }
            | Self::LoneSegment
            | Self::Unfinished { .. }
            | Self::EndedInMidJob { .. } => false,
            Self::MissingEvents { cause, .. } => *cause != LossCause::Compaction,
            _ => true,
        }
    }

    /// The file may be whole, but holds more than is read.
    pub fn is_past_limit(&self) -> bool {
        let Self::InFile { fault, .. } = self else {
            return false;
        };
        match fault {
            FileFault::Gap(gap) => matches!(gap.cause, GapCause::LongLine | GapCause::EndlessLine),
            FileFault::BadLine { reason, .. } => {
                matches!(reason, BadLine::TooDeep | BadLine::TooLarge)
            }
            _ => false,
        }
    }

    pub(super) fn in_file(name: &str, fault: FileFault) -> Self {
        Self::InFile {
            name: name.into(),
            fault,
        }
    }
}

/// Those of the files first, since they explain the others.
pub(super) fn find_all(snapshot: &Snapshot) -> Vec<Problem> {
    let mut problems = file_problems(&snapshot.log, &snapshot.progress);
    // No newer file can hold anything of an application whose end has been read.
    if snapshot.app.end.is_some() {
        problems.retain(|problem| *problem != Problem::MissingNewestFile);
    }
    problems.extend(files::line_problems(snapshot));
    let cause = if !problems.is_empty() {
        LossCause::Damage
    } else if snapshot.log.is_compacted() {
        LossCause::Compaction
    } else if snapshot.app.start.is_none() {
        LossCause::Damage
    } else {
        LossCause::DroppedBySpark
    };
    problems.extend(extent::problems(snapshot));
    problems.extend(events::problems(snapshot, cause));
    problems
}
