//! A rolling directory as the History Server sees it. It is far stricter than [`crate::layout`].

use anyhow::Result;
use smallvec::SmallVec;

use crate::layout::names::{COMPACT, IN_PROGRESS, SEGMENT_FILE, STATUS_FILE};
use crate::source::{Kind, Node};

/// Why the server cannot see a rolling directory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Flaw {
    #[error("it has no appstatus file")]
    NoStatus,
    #[error("it has no events file")]
    NoEvents,
    #[error("an events file has no number")]
    NoIndex,
    #[error("an events file is missing from the sequence")]
    Gap,
    #[error("two events files have the same number")]
    Duplicate,
    #[error("a compaction left its .compact.inprogress file behind")]
    Leftover,
}

pub(super) struct Part<T> {
    pub index: i64,
    pub compact: bool,
    pub file: T,
}

/// The files of one directory, each as a `T`.
pub(super) struct Files<T> {
    parts: SmallVec<[Part<T>; 1]>,
    /// Whether there is a status file with the `.inprogress` suffix, and one without.
    open: bool,
    closed: bool,
    unnumbered: bool,
    leftover: bool,
    pub bytes: u64,
}

pub(super) struct Sequence<T> {
    /// From the last compact file on. Never empty.
    pub parts: SmallVec<[Part<T>; 1]>,
    pub in_progress: bool,
    /// There are both kinds of status file, and the server goes by whichever is listed first.
    pub ambiguous: bool,
}

impl<T> Default for Files<T> {
    fn default() -> Self {
        Self {
            parts: SmallVec::new(),
            open: false,
            closed: false,
            unnumbered: false,
            leftover: false,
            bytes: 0,
        }
    }
}

impl<T> Files<T> {
    pub fn add(&mut self, name: &str, size: u64, file: impl FnOnce() -> T) {
        self.bytes = self.bytes.saturating_add(size);
        if name.starts_with(STATUS_FILE) {
            *if name.ends_with(IN_PROGRESS) {
                &mut self.open
            } else {
                &mut self.closed
            } = true;
        } else if let Some(rest) = name.strip_prefix(SEGMENT_FILE) {
            self.leftover |= name
                .strip_suffix(IN_PROGRESS)
                .is_some_and(|name| name.ends_with(COMPACT));
            match rest.split('_').next().and_then(|index| index.parse().ok()) {
                Some(index) => self.parts.push(Part {
                    index,
                    compact: name.ends_with(COMPACT),
                    file: file(),
                }),
                None => self.unnumbered = true,
            }
        }
    }

    pub fn sequence(self) -> Result<Sequence<T>, Flaw> {
        let mut parts = self.parts;
        parts.sort_by_key(|part| (part.index, part.compact));
        parts.drain(..parts.iter().rposition(|part| part.compact).unwrap_or(0));
        let step = parts
            .windows(2)
            .map(|pair| pair[1].index.abs_diff(pair[0].index))
            .find(|step| *step != 1);
        Err(match step {
            _ if self.unnumbered => Flaw::NoIndex,
            _ if parts.is_empty() => Flaw::NoEvents,
            _ if !self.open && !self.closed => Flaw::NoStatus,
            Some(0) if self.leftover => Flaw::Leftover,
            Some(0) => Flaw::Duplicate,
            Some(_) => Flaw::Gap,
            None => {
                return Ok(Sequence {
                    parts,
                    in_progress: !self.closed,
                    ambiguous: self.open && self.closed,
                });
            }
        })
    }
}

impl Files<Node> {
    /// The files whose names hold `base`.
    pub fn of(directory: &Node, base: &str) -> Result<Self> {
        let (mut files, mut failure) = (Self::default(), None);
        directory.list(|os_name, meta| {
            let name = os_name.to_string_lossy();
            match meta {
                Ok(meta) if meta.kind == Kind::Directory || !name.contains(base) => {}
                Ok(meta) => files.add(&name, meta.size, || directory.child(&os_name, meta)),
                Err(error) => failure = Some(error),
            }
            true
        })?;
        failure.map_or(Ok(files), |error| {
            Err(anyhow::Error::new(error).context(format!("cannot list {}", directory.show())))
        })
    }
}

impl<T> Sequence<T> {
    pub fn last(&self) -> &T {
        &self.parts[self.parts.len() - 1].file
    }
}
