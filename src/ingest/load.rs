//! Loads a log into a snapshot, going on from the cache or from its own last read where it can.

use anyhow::Result;

use super::fold_state::{FoldState, ParsedLines};
use super::freshness::{Freshness, FreshnessCheck};
use super::index::{Index, IndexFile};
use super::problem::FileFault;
use super::snapshot::may_grow;
use super::{Options, Problem, Progress, Snapshot, read};
use crate::cache::Cache;
use crate::event::{Lines, Masker, Parser};
use crate::layout::Log;
use crate::units;

/// How much of a file that has grown is compared with what was read, when it is opened.
const OPENING_BUDGET: u64 = 256 << 20;
/// The same at each look while it is followed.
const FOLLOWING_BUDGET: u64 = 4 << 20;
/// Roughly how many times faster bytes are compared than text is read.
const COMPARISON_SPEEDUP: u64 = 64;

/// Bytes read, of a total that is 0 for a pipe.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ReadProgress {
    pub read: u64,
    pub total: u64,
}

impl ReadProgress {
    pub fn fraction(self) -> Option<f64> {
        (self.total > 0).then(|| (self.read as f64 / self.total as f64).min(1.0))
    }
}

impl std::fmt::Display for ReadProgress {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let Some(fraction) = self.fraction() else {
            return formatter.write_str(&units::bytes(self.read as i64));
        };
        let total = units::bytes(self.total as i64);
        write!(formatter, "{:.0}% of {total}", fraction * 100.0)
    }
}

/// A look at a load that is under way.
pub struct Watch<'a> {
    log: &'a Log,
    progress: &'a Progress,
    state: &'a FoldState,
}

impl Watch<'_> {
    pub fn progress(&self) -> ReadProgress {
        let sizes = self
            .log
            .segments
            .iter()
            .map(|segment| segment.file.meta.size);
        ReadProgress {
            read: self.progress.bytes_read(),
            total: sizes.sum(),
        }
    }

    pub fn snapshot(&self) -> Snapshot {
        Snapshot::partial(self.log, self.progress.clone(), self.state.clone())
    }
}

/// Enough of a read's progress to tell that it has moved.
#[derive(PartialEq)]
struct Extent {
    files: usize,
    text_bytes: u64,
    gaps: usize,
    is_cut: bool,
}

impl Extent {
    fn of(progress: &Progress) -> Self {
        Self {
            files: progress.files.len(),
            text_bytes: progress.text_bytes(),
            gaps: progress.files.iter().map(|file| file.gaps.len()).sum(),
            is_cut: progress.files.last().is_some_and(|file| file.cut),
        }
    }
}

/// What a look at the log has found.
#[derive(Clone, Copy, PartialEq)]
pub enum Update {
    Unchanged,
    Changed,
    Cancelled,
}

/// Reads a log, and later only what has changed in it. Only the library makes these.
pub struct Loader {
    log: Log,
    options: Options,
    masker: Masker,
    index_file: Option<IndexFile>,
    /// Only a read that reached the end leaves one.
    index: Option<Index>,
    has_looked: bool,
    has_grown: bool,
    /// The name of a file that lost bytes which had been read.
    shrunk_file: Option<String>,
    /// Roughly, the bytes of work that storing the index again would save the next reader.
    unstored_work: u64,
}

impl Loader {
    /// An index in `cache` must have been made with the same kind of `masker`.
    pub fn new(log: Log, options: Options, masker: Masker, cache: Option<Cache>) -> Self {
        Self {
            index_file: cache.and_then(|cache| IndexFile::of(&log, cache)),
            log,
            options,
            masker,
            index: None,
            has_looked: false,
            has_grown: false,
            shrunk_file: None,
            unstored_work: 0,
        }
    }

    /// Reads to the end of the log, calling `watch` every few hundred lines. After the first call
    /// it looks at the files again, and reads only what is new.
    pub fn update(
        &mut self,
        threads: usize,
        watch: impl FnMut(Watch) -> bool + Send,
    ) -> Result<Update> {
        let had_index = self.index.is_some();
        let mut have_files_changed = !had_index;
        if self.has_looked {
            let log = self.log.refreshed()?;
            have_files_changed |= !looks_the_same(&self.log, &log);
            self.log = log;
            // A log that is looked at twice will be looked at again.
            self.options.fingerprint = true;
        }
        self.has_looked = true;
        self.options.threads = threads;
        if let Some(name) = self.find_shrunk_file() {
            self.shrunk_file = Some(name);
        }
        let update = match self.catch_up(watch)? {
            Update::Unchanged if have_files_changed => Update::Changed,
            update => update,
        };
        self.has_grown |= had_index && update == Update::Changed;
        Ok(update)
    }

    /// See [`Snapshot::may_grow`].
    pub fn may_grow(&self) -> bool {
        let index = self.index.as_ref();
        may_grow(
            &self.log,
            index.is_some_and(|index| index.state.fold.has_ended()),
        )
    }

    /// The name of the file that was read last, if it is now shorter than what was read.
    fn find_shrunk_file(&self) -> Option<String> {
        let last_read = self.index.as_ref()?.progress.files.last()?;
        let identity = last_read.meta.identity?;
        let mut segments = self.log.segments.iter();
        let now = segments.find(|segment| segment.file.meta.identity == Some(identity))?;
        let has_shrunk = now.file.meta.size < last_read.bytes_read() && !now.compact;
        has_shrunk.then(|| now.file.name().into())
    }

    /// The log as of the last whole read.
    pub fn snapshot(&self) -> Option<Snapshot> {
        Some(self.snapshot_of(self.index.clone()?))
    }

    /// Like [`Loader::snapshot`], without the cost of a copy.
    pub fn into_snapshot(mut self) -> Option<Snapshot> {
        let index = self.index.take()?;
        Some(self.snapshot_of(index))
    }

    fn snapshot_of(&self, index: Index) -> Snapshot {
        let mut snapshot = Snapshot::whole(&self.log, index.progress, index.state);
        snapshot.has_grown = self.has_grown;
        if let Some(name) = &self.shrunk_file {
            let problem = Problem::in_file(name, FileFault::ShrankWhileFollowed);
            snapshot.problems.insert(0, problem);
        }
        snapshot
    }

    /// Writes the index to the cache, unless that would cost more than it saves.
    pub fn store(&mut self) {
        if let (Some(file), Some(index)) = (&mut self.index_file, &self.index)
            && self.options.fingerprint
            && self.unstored_work > file.size()
        {
            file.store(index);
            self.unstored_work = 0;
        }
    }

    fn catch_up(&mut self, mut watch: impl FnMut(Watch) -> bool + Send) -> Result<Update> {
        let resumed = if let Some(index) = self.index.take() {
            self.resume(index, FOLLOWING_BUDGET, &mut watch)?
        } else if let Some(index) = self.index_file.as_mut().and_then(IndexFile::load) {
            self.resume(index, OPENING_BUDGET, &mut watch)?
        } else {
            None
        };
        if let Some(resumed) = resumed {
            return Ok(resumed);
        }

        let mut index = Index::new(self.masker.clone());
        if !self.read(&mut index, &mut watch)? {
            return Ok(Update::Cancelled);
        }
        self.index = Some(index);
        // Whatever the cache holds is of no use any more.
        self.unstored_work = u64::MAX;
        Ok(Update::Changed)
    }

    /// Goes on from an earlier read. `None` if the log has to be read from its start.
    fn resume(
        &mut self,
        mut index: Index,
        budget: u64,
        watch: &mut (impl FnMut(Watch) -> bool + Send),
    ) -> Result<Option<Update>> {
        let before = Extent::of(&index.progress);
        let mut check = FreshnessCheck::new(budget);
        let freshness = check.run(&self.log, &index.progress);
        if freshness == Freshness::Stale || !index.restore_open_line(&self.log) {
            return Ok(None);
        }
        if freshness == Freshness::Behind && !self.read(&mut index, watch)? {
            return Ok(Some(Update::Cancelled));
        }
        let after = Extent::of(&index.progress);
        // What can be saved of a damaged block depends on where the read began.
        if after.gaps != before.gaps {
            return Ok(None);
        }
        for (file, segment) in index.progress.files.iter_mut().zip(&self.log.segments) {
            file.meta.clone_from(&segment.file.meta);
        }
        self.index = Some(index);
        let work = after.text_bytes - before.text_bytes + check.compared_bytes / COMPARISON_SPEEDUP;
        self.unstored_work = self.unstored_work.saturating_add(work);
        Ok(Some(if after == before {
            Update::Unchanged
        } else {
            Update::Changed
        }))
    }

    /// Returns false if `watch` did not let it reach the end.
    fn read(
        &self,
        index: &mut Index,
        watch: &mut (impl FnMut(Watch) -> bool + Send),
    ) -> Result<bool> {
        let log = &self.log;
        let new_worker = || {
            let mut parser = Parser::default();
            move |lines: &mut Lines| ParsedLines::parse(&mut parser, lines)
        };
        let mut is_wanted = true;
        let state = &mut index.state;
        let apply = |parsed, progress: &Progress| {
            state.apply(parsed, progress);
            is_wanted = watch(Watch {
                log,
                progress,
                state,
            });
            is_wanted
        };
        read(log, &mut index.progress, self.options, new_worker, apply)?;
        Ok(is_wanted)
    }
}

/// Whether two looks at a log agree in all that a snapshot shows of its files.
fn looks_the_same(before: &Log, now: &Log) -> bool {
    before.root.show() == now.root.show()
        && before.in_progress == now.in_progress
        && before.size() == now.size()
        && before.superseded.len() == now.superseded.len()
        && before.missing == now.missing
}
