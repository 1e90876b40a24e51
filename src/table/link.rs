//! What a row can lead to.

use std::ffi::OsString;
use std::path::PathBuf;

use crate::event::StageKey;
use crate::model::FailureId;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Link {
    /// A view or command, by its name.
    Named(&'static str),
    /// A view, with a filter already typed.
    Filtered(&'static str, String),
    /// A path or URL to open.
    Source(OsString),
    /// A local directory to look through.
    Folder(PathBuf),
    /// A title, and a text to read.
    Text(String, String),
    /// A log, by its place in a list that only grows.
    Log(usize),
    /// An entry of the open directory, by its name.
    Entry(OsString),
    /// A setting of the History Server, to edit.
    Setting(&'static str),
    /// Two logs to compare.
    Diff(usize, usize),
    Job(i32),
    Stage(StageKey),
    /// With the name of a column to sort them by, the largest first.
    Tasks(TaskScope, Option<&'static str>),
    Task(StageKey, i64),
    /// One life of an executor, by its place.
    Executor(u32),
    /// A SQL execution, and an operator of one.
    Query(i64),
    Operator(i64, u32),
    /// A run of a streaming query, by its place.
    Stream(usize),
    Rdd(i32),
    /// An error's whole text.
    Failure(FailureId),
    /// A line of the log.
    Event(u64),
}

impl Link {
    pub fn identity(&self) -> u64 {
        std::hash::BuildHasher::hash_one(&rustc_hash::FxBuildHasher, self)
    }
}

/// Which tasks to show. The default is all of them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct TaskScope {
    pub stage: Option<StageKey>,
    pub job: Option<i32>,
    pub executor: Option<String>,
    /// Those that ended of an error like this one.
    pub failure: Option<FailureId>,
}

impl TaskScope {
    pub fn stage(key: StageKey) -> Self {
        Self {
            stage: Some(key),
            ..Self::default()
        }
    }
}
