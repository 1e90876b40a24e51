//! Which run of an application a log belongs to.
//!
//! An id is not enough, since two standalone clusters can give out the same one. The time in the
//! start event tells such runs apart. A log that has lost its start event, as while a cleaner
//! deletes it, is a *remnant*: it is matched to its run by its name or location, and by its times.

use std::hash::BuildHasher;
use std::path::Path;

use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};
use twox_hash::XxHash3_64;

use crate::catalog::Head;
use crate::guard;
use crate::ingest::Snapshot;
use crate::layout::{Log, names};

/// The values of the key columns. None is ever null, so that joins on them lose no row.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Key {
    pub app_id: String,
    pub app_attempt: String,
    /// `ID@START` or `ID/ATTEMPT@START`. It is the same in every export of the run.
    pub run_id: String,
}

impl Key {
    pub fn new(app_id: &str, attempt: &str, time: Option<i64>) -> Self {
        let mut run_id = app_id.to_owned();
        if !attempt.is_empty() {
            run_id += &format!("/{attempt}");
        }
        if let Some(time) = time {
            run_id += &format!("@{time}");
        }
        Self {
            app_id: app_id.into(),
            app_attempt: attempt.into(),
            run_id,
        }
    }

    /// The key that a start event gives, if there is one.
    pub fn of_head(head: &Head) -> Option<Self> {
        let started = head.started?;
        let attempt = head.attempt.as_deref().unwrap_or_default();
        let app_id = match head.id.as_deref() {
            Some(id) => id.to_owned(),
            None => format!("{}@{started}", head.name.as_deref().unwrap_or_default()),
        };
        Some(Self::new(&app_id, attempt, Some(started)))
    }

    /// The key of a remnant, if Spark has put the application's id into this name of a file or of a
    /// rolling directory.
    pub fn of_file_name(name: &str, first_event: Option<i64>) -> Option<Self> {
        let base = if let Some(segment) = names::SegmentName::parse(name) {
            segment.base
        } else if let Some(base) = name.strip_prefix(names::ROLLING_DIRECTORY) {
            base
        } else if guard::is_log_name(name) && !names::is_databricks_segment(name) {
            names::base(name)
        } else {
            return None;
        };
        // On YARN the attempt follows the id, as in `application_1700000000000_0042_1`.
        let has_attempt = base.starts_with("application_") && base.split('_').count() == 4;
        Some(match base.rsplit_once('_') {
            Some((id, attempt)) if has_attempt => Self::new(id, attempt, first_event),
            _ => Self::new(base, "", first_event),
        })
    }

    /// What Spark names the run's files after.
    fn file_base(&self) -> String {
        if self.app_attempt.is_empty() {
            names::sanitized(&self.app_id)
        } else {
            names::sanitized(&format!("{}_{}", self.app_id, self.app_attempt))
        }
    }
}

/// A run, as one log shows it. This is a stored format. Times are in milliseconds since the epoch.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Run {
    #[serde(flatten)]
    pub key: Key,
    /// The time in the start event. `None` for a remnant of a run that is not known otherwise.
    pub started: Option<i64>,
    pub first_event: Option<i64>,
    pub ended: Option<i64>,
    /// The log's path, as it was given.
    pub path: String,
    /// A hash of where the log is, which does not depend on how its path was spelled.
    pub location: Option<String>,
}

impl Run {
    /// `head` is what the listing found at the start of the log.
    pub fn of(snapshot: &Snapshot, head: &Head) -> Self {
        let Snapshot { app, log, .. } = snapshot;
        let first_event = app.started();
        let key = match &app.start {
            Some(start) => Key::of_head(&Head {
                id: start.id.clone(),
                attempt: start.attempt.clone(),
                started: Some(start.time),
                // The listing's name is always masked, so `--reveal` does not change the key.
                ..head.clone()
            }),
            None => log
                .segments
                .first()
                .and_then(|segment| Key::of_file_name(&segment.file.name(), first_event)),
        };
        Self {
            key: key.unwrap_or_else(|| Key::new(&full_path(log), "", first_event)),
            started: app.start.as_ref().map(|start| start.time),
            first_event,
            ended: app.end.map(|end| end.time),
            path: log.show(),
            location: location(log),
        }
    }

    pub fn is_remnant(&self) -> bool {
        self.started.is_none()
    }

    pub fn is_same_run(&self, other: &Self) -> bool {
        if self.key == other.key {
            return true;
        }
        if !self.is_remnant() && !other.is_remnant() {
            // A key that is made from the application's name changes when masking does.
            return self.started == other.started && self.is_same_log(other);
        }
        let has_same_name = self.key.file_base() == other.key.file_base();
        (has_same_name || self.is_same_log(other)) && self.fits(other) && other.fits(self)
    }

    pub fn is_same_log(&self, other: &Self) -> bool {
        match (&self.location, &other.location) {
            (Some(location), Some(other_location)) => location == other_location,
            _ => self.path == other.path,
        }
    }

    /// Whether the times of this log are possible within the run of `other`.
    fn fits(&self, other: &Self) -> bool {
        if let (Some(ended), Some(other_ended)) = (self.ended, other.ended) {
            return ended == other_ended;
        }
        let Some(first_event) = self.first_event else {
            return true;
        };
        other.started.is_none_or(|started| started <= first_event)
            && other.ended.is_none_or(|ended| first_event <= ended)
    }

    /// Two logs of one run have at least one of these in common.
    pub fn clues(&self) -> impl Iterator<Item = Clue> {
        let clues = [
            Some(Clue::of_key(&self.key)),
            Some(Clue::of(&self.path)),
            self.location.as_deref().map(Clue::of),
        ];
        clues.into_iter().flatten()
    }
}

/// A hash under which the logs that may belong to a run can be looked up.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Clue(u64);

impl Clue {
    fn of(text: &str) -> Self {
        Self(FxBuildHasher.hash_one(text))
    }

    pub fn of_key(key: &Key) -> Self {
        Self::of(&key.file_base())
    }
}

fn local_path(log: &Log) -> Option<&Path> {
    log.root.is_local().then(|| log.root.path())
}

fn full_path(log: &Log) -> String {
    match local_path(log).and_then(|path| path.canonicalize().ok()) {
        Some(path) => path.display().to_string(),
        None => log.show(),
    }
}

fn location(log: &Log) -> Option<String> {
    let address = match local_path(log) {
        Some(_) => {
            let path = full_path(log);
            let path = path.trim_end_matches(names::IN_PROGRESS);
            format!("{path}\0{}", log.base).into_bytes()
        }
        None => log.address()?,
    };
    Some(format!("{:016x}", XxHash3_64::oneshot(&address)))
}
