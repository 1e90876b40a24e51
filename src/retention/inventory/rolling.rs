//! A rolling directory as the History Server sees it, which is far stricter than [`crate::layout`].

use anyhow::{Context, Result};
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

/// The files of one directory. `T` is what is kept of each events file.
pub struct RollingFiles<T> {
    events: EventsFiles<T>,
    /// Whether there is a status file with the `.inprogress` suffix, and one without.
    has_open_status: bool,
    has_closed_status: bool,
    has_unnumbered_file: bool,
    has_leftover: bool,
    /// Of all its files.
    pub bytes: u64,
}

/// Most rolling logs have one.
type EventsFiles<T> = SmallVec<[EventsFile<T>; 1]>;

pub struct EventsFile<T> {
    number: i64,
    pub compact: bool,
    pub file: T,
}

/// The files that the server reads, of a directory that it can see.
pub struct Sequence<T> {
    /// In order, from the last compact file on. Never empty.
    pub events: EventsFiles<T>,
    pub in_progress: bool,
    /// There are both kinds of status file, and the server goes by whichever is listed first.
    pub ambiguous: bool,
}

impl<T> Sequence<T> {
    pub fn last(&self) -> &T {
        &self.events[self.events.len() - 1].file
    }
}

impl<T> Default for RollingFiles<T> {
    fn default() -> Self {
        Self {
            events: SmallVec::new(),
            has_open_status: false,
            has_closed_status: false,
            has_unnumbered_file: false,
            has_leftover: false,
            bytes: 0,
        }
    }
}

impl<T> RollingFiles<T> {
    /// `file` is called only for an events file.
    pub fn add(&mut self, name: &str, size: u64, file: impl FnOnce() -> T) {
        self.bytes = self.bytes.saturating_add(size);
        if name.starts_with(STATUS_FILE) && name.ends_with(IN_PROGRESS) {
            self.has_open_status = true;
        } else if name.starts_with(STATUS_FILE) {
            self.has_closed_status = true;
        } else if let Some(rest) = name.strip_prefix(SEGMENT_FILE) {
            let when_finished = name.strip_suffix(IN_PROGRESS);
            self.has_leftover |= when_finished.is_some_and(|name| name.ends_with(COMPACT));
            let digits = rest.split('_').next().unwrap_or(rest);
            match digits.parse() {
                Ok(number) => self.events.push(EventsFile {
                    number,
                    compact: name.ends_with(COMPACT),
                    file: file(),
                }),
                Err(_) => self.has_unnumbered_file = true,
            }
        }
    }

    pub fn sequence(self) -> Result<Sequence<T>, Flaw> {
        if self.has_unnumbered_file {
            return Err(Flaw::NoIndex);
        }
        if self.events.is_empty() {
            return Err(Flaw::NoEvents);
        }
        if !self.has_open_status && !self.has_closed_status {
            return Err(Flaw::NoStatus);
        }
        let mut events = self.events;
        events.sort_by_key(|file| (file.number, file.compact));
        // A compact file stands for all the files before it.
        if let Some(last_compact) = events.iter().rposition(|file| file.compact) {
            events.drain(..last_compact);
        }
        for [file, next] in events.array_windows() {
            match next.number.abs_diff(file.number) {
                1 => {}
                0 if self.has_leftover => return Err(Flaw::Leftover),
                0 => return Err(Flaw::Duplicate),
                _ => return Err(Flaw::Gap),
            }
        }
        Ok(Sequence {
            events,
            in_progress: !self.has_closed_status,
            ambiguous: self.has_open_status && self.has_closed_status,
        })
    }
}

impl RollingFiles<Node> {
    pub fn list(directory: &Node) -> Result<Self> {
        Self::list_matching(directory, "")
    }

    /// Only the files whose names contain `base`, for a folder that several logs share.
    pub fn list_matching(directory: &Node, base: &str) -> Result<Self> {
        let mut files = Self::default();
        let mut failure = None;
        directory.list(|os_name, meta| {
            let name = os_name.to_string_lossy();
            match meta {
                Ok(meta) if meta.kind == Kind::Directory || !name.contains(base) => {}
                Ok(meta) => files.add(&name, meta.size, || directory.child(&os_name, meta)),
                Err(error) => failure = Some(error),
            }
            true
        })?;
        match failure {
            Some(error) => Err(error).context(format!("cannot list {}", directory.show())),
            None => Ok(files),
        }
    }
}
