//! Which files make up one log, judged by their names.

mod folder;
pub mod names;

use anyhow::{Result, anyhow};
pub use folder::{Folder, scan};
use serde::{Deserialize, Serialize};

use crate::source::{self, Access, Node};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Form {
    Single,
    /// `events_N_*` segments and an `appstatus_*` file.
    Rolling,
    /// `eventlog-DATE.gz` segments and `eventlog`.
    Databricks,
}

/// The files of one attempt of one application.
#[derive(Clone)]
pub struct Log {
    /// The file, or the directory that holds the segments.
    pub root: Node,
    pub form: Form,
    /// Tells this log's segments from others in the same directory.
    pub base: String,
    /// What is read, in order.
    pub segments: Vec<Segment>,
    /// Files whose events are in a later compact file or in another copy.
    pub superseded: Vec<Segment>,
    /// Indexes that no file has, though they lie among the segments.
    pub missing: Vec<std::ops::RangeInclusive<u64>>,
    /// Whether the names say that Spark has not closed the log. `None` where they do not say.
    pub in_progress: Option<bool>,
    /// What else is wrong with the set of files.
    pub faults: Vec<String>,
}

#[derive(Clone)]
pub struct Segment {
    pub file: Node,
    pub index: Option<u64>,
    pub compact: bool,
}

impl Log {
    pub fn single(file: Node) -> Self {
        let name = file.name().into_owned();
        let rolled = names::SegmentName::parse(&name);
        let in_progress = if rolled.is_some() || name == names::DATABRICKS_NEWEST {
            None
        } else {
            Some(name.contains(names::IN_PROGRESS))
        };
        let segment = Segment {
            file: file.clone(),
            index: rolled.as_ref().map(|name| name.index),
            compact: rolled.is_some_and(|name| name.compact),
        };
        Self {
            in_progress,
            ..Self::of(file, Form::Single, String::new(), vec![segment])
        }
    }

    fn of(root: Node, form: Form, base: String, segments: Vec<Segment>) -> Self {
        Self {
            root,
            form,
            base,
            segments,
            superseded: vec![],
            missing: vec![],
            in_progress: None,
            faults: vec![],
        }
    }

    /// The same log as it is now, after any roll, compaction or final rename.
    pub fn refreshed(&self) -> Result<Self> {
        if self.form != Form::Single {
            let same = |log: &Log| log.form == self.form && log.base == self.base;
            let log = scan(&self.root)?.logs.into_iter().find(same);
            return log.ok_or_else(|| anyhow!("{} holds no event files any more", self.show()));
        }
        match (
            self.root.refreshed(),
            self.root.name().strip_suffix(names::IN_PROGRESS),
        ) {
            (Err(error), Some(finished)) if source::is_not_found(&error) => {
                self.root.sibling(finished.as_ref()).map_err(|_| error)
            }
            (file, _) => file,
        }
        .map(Self::single)
    }

    /// A name for the log that holds from one run to the next, and across its final rename.
    pub fn address(&self) -> Option<Vec<u8>> {
        let root = self.root.address()?;
        Some(
            [
                root.strip_suffix(names::IN_PROGRESS.as_bytes())
                    .unwrap_or(&root),
                b"\0",
                self.base.as_bytes(),
            ]
            .concat(),
        )
    }

    pub fn show(&self) -> String {
        self.root.show()
    }

    pub fn size(&self) -> u64 {
        self.segments
            .iter()
            .chain(&self.superseded)
            .fold(0, |sum, segment| sum.saturating_add(segment.file.meta.size))
    }

    pub fn is_compacted(&self) -> bool {
        self.segments.first().is_some_and(|segment| segment.compact)
    }

    /// Whether it is a Databricks log without `eventlog`, which always follows the dated files.
    pub fn lacks_newest_file(&self) -> bool {
        let is_newest =
            |segment: &Segment| names::base(&segment.file.name()) == names::DATABRICKS_NEWEST;
        self.form == Form::Databricks && !self.segments.last().is_some_and(is_newest)
    }

    pub fn is_lone_segment(&self) -> bool {
        self.form == Form::Single && self.root.name().starts_with("events_")
    }

    /// How to read the segment at `position` from start to end.
    pub fn access(&self, position: usize) -> Access {
        let last = position + 1 == self.segments.len();
        if last && self.in_progress != Some(false) {
            Access::Growing
        } else {
            Access::Finished
        }
    }
}
