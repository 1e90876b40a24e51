//! Loads a log into a snapshot, going on from the cache or from its own last read where it can.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::digest::{Batch, Digest};
use super::verify::{Standing, standing};
use super::{Lines, Options, Problem, Progress, Snapshot, read};
use crate::cache::{Cache, Kind};
use crate::event::Parser;
use crate::layout::Log;
use crate::model::Fold;
use crate::units;

/// Bytes read, of a total that is 0 for a pipe.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Share {
    pub read: u64,
    pub total: u64,
}

impl Share {
    pub fn fraction(self) -> Option<f64> {
        (self.total > 0).then(|| (self.read as f64 / self.total as f64).min(1.0))
    }
}

impl std::fmt::Display for Share {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self.fraction() {
            Some(fraction) => write!(
                formatter,
                "{:.0}% of {}",
                fraction * 100.0,
                units::bytes(self.total as i64)
            ),
            None => formatter.write_str(&units::bytes(self.read as i64)),
        }
    }
}

/// A look at a load that is under way.
pub struct Watch<'a> {
    log: &'a Log,
    progress: &'a Progress,
    digest: &'a Digest,
}

impl Watch<'_> {
    pub fn share(&self) -> Share {
        Share {
            read: self.progress.bytes_read(),
            total: self
                .log
                .segments
                .iter()
                .map(|segment| segment.file.meta.size)
                .sum(),
        }
    }

    pub fn snapshot(&self) -> Snapshot {
        Snapshot::new(self.log, self.progress.clone(), self.digest.clone(), true)
    }
}

/// What is kept in the cache.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Index {
    progress: Progress,
    digest: Digest,
}

/// Enough of a read's progress to tell that it has moved.
#[derive(PartialEq)]
struct Extent {
    files: usize,
    text_bytes: u64,
    gaps: usize,
    cut: bool,
}

impl Extent {
    fn of(Progress { files, .. }: &Progress) -> Self {
        Self {
            files: files.len(),
            text_bytes: files.iter().map(|file| file.text_bytes).sum(),
            gaps: files.iter().map(|file| file.gaps.len()).sum(),
            cut: files.last().is_some_and(|file| file.cut),
        }
    }
}

/// How much of a file that has grown is compared with what was read: when it is opened, and at each look while it is
/// followed.
const OPENING_BUDGET: u64 = 256 << 20;
const FOLLOWING_BUDGET: u64 = 4 << 20;

/// Reads a log, and later only what has changed in it.
pub struct Loader {
    log: Log,
    options: Options,
    cache: Option<(Cache, Vec<u8>)>,
    index: Option<Index>,
    has_looked: bool,
    /// Says which file lost bytes that had been read.
    shrunk: Option<String>,
    stored_bytes: u64,
    /// Roughly, the bytes of work that storing the index again would save the next reader.
    unstored_work: u64,
}

impl Loader {
    pub fn new(log: Log, options: Options, cache: Option<Cache>) -> Self {
        let cache = cache.filter(|_| !options.reveal).zip(log.address());
        let options = Options {
            fingerprint: options.fingerprint || cache.is_some(),
            ..options
        };
        Self {
            log,
            options,
            cache,
            index: None,
            has_looked: false,
            shrunk: None,
            stored_bytes: 0,
            unstored_work: 0,
        }
    }

    /// Reads to the end, calling `watch` every few hundred lines. Returns `None` if that returns false.
    pub fn load(mut self, watch: impl FnMut(Watch) -> bool + Send) -> Result<Option<Snapshot>> {
        let finished = self.catch_up(watch)?.is_some();
        self.store();
        let Index { progress, digest } = self.index.unwrap_or_default();
        Ok(finished.then(|| Snapshot::new(&self.log, progress, digest, false)))
    }

    /// Like [`Loader::load`], but keeps its place. After the first call it looks at the files again, and returns
    /// `None` also where nothing has changed. Needs [`Options::fingerprint`].
    pub fn follow(&mut self, watch: impl FnMut(Watch) -> bool + Send) -> Result<Option<Snapshot>> {
        let outline = |log: &Log| {
            (
                log.root.show(),
                log.in_progress,
                log.size(),
                log.superseded.len(),
                log.missing.clone(),
            )
        };
        let before = self.index.is_some().then(|| outline(&self.log));
        if std::mem::replace(&mut self.has_looked, true) {
            self.log = self.log.refreshed()?;
        }
        let read = self
            .index
            .iter()
            .flat_map(|index| &index.progress.files)
            .next_back();
        let now = self.log.segments.iter().find(|segment| {
            read.is_some_and(|read| {
                read.meta.identity.is_some() && read.meta.identity == segment.file.meta.identity
            })
        });
        if let Some(segment) = now.filter(|now| {
            read.is_some_and(|read| now.file.meta.size < read.bytes_read()) && !now.compact
        }) {
            self.shrunk = Some(format!(
                "{} shrank while it was followed, so it was read again from its start",
                segment.file.name()
            ));
        }
        let changed = self
            .catch_up(watch)?
            .is_some_and(|grew| grew || before != Some(outline(&self.log)));
        Ok(changed
            .then(|| self.snapshot())
            .flatten()
            .map(|snapshot| Snapshot {
                has_grown: before.is_some(),
                ..snapshot
            }))
    }

    /// The log as of the last whole read.
    pub fn snapshot(&self) -> Option<Snapshot> {
        let Index { progress, digest } = self.index.clone()?;
        let mut snapshot = Snapshot::new(&self.log, progress, digest, false);
        snapshot.problems.splice(
            ..0,
            self.shrunk.clone().map(|message| Problem {
                is_damage: true,
                message,
            }),
        );
        Some(snapshot)
    }

    /// Writes the index to the cache, unless that would cost more than it saves.
    pub fn store(&mut self) {
        if let (Some((cache, key)), Some(index)) = (&self.cache, &self.index)
            && self.unstored_work > self.stored_bytes
        {
            self.stored_bytes = cache
                .store(Kind::Index, key, index)
                .unwrap_or(self.stored_bytes);
            self.unstored_work = 0;
        }
    }

    /// Says whether anything new was read, or `None` if `watch` stopped it. Only a whole read leaves an index.
    fn catch_up(&mut self, mut watch: impl FnMut(Watch) -> bool + Send) -> Result<Option<bool>> {
        let budget = if self.index.is_some() {
            FOLLOWING_BUDGET
        } else {
            OPENING_BUDGET
        };
        let earlier = self.index.take().or_else(|| {
            let (index, size) = self
                .cache
                .as_ref()
                .and_then(|(cache, key)| cache.load(Kind::Index, key))?;
            self.stored_bytes = size;
            Some(index)
        });
        if let Some(mut index) = earlier {
            let (before, mut compared) = (Extent::of(&index.progress), 0);
            let standing = standing(&self.log, &index.progress, budget, &mut compared);
            if standing == Standing::Behind && !self.read(&mut index, &mut watch)? {
                return Ok(None);
            }
            let after = Extent::of(&index.progress);
            // What can be saved of a damaged block depends on where the read began, so damage is read from the start.
            if standing != Standing::Stale && after.gaps == before.gaps {
                for (file, segment) in index.progress.files.iter_mut().zip(&self.log.segments) {
                    file.meta.clone_from(&segment.file.meta);
                }
                self.unstored_work += after.text_bytes - before.text_bytes + compared / 64;
                self.index = Some(index);
                return Ok(Some(after != before));
            }
        }
        let mut index = Index::default();
        index.digest.fold = Fold::new(self.options.reveal);
        let whole = self.read(&mut index, &mut watch)?;
        (self.index, self.stored_bytes, self.unstored_work) = (whole.then_some(index), 0, 1);
        Ok(whole.then_some(true))
    }

    /// Says whether `watch` let it reach the end.
    fn read(
        &self,
        Index { progress, digest }: &mut Index,
        watch: &mut (impl FnMut(Watch) -> bool + Send),
    ) -> Result<bool> {
        let (log, mut wanted) = (&self.log, true);
        let new_worker = || {
            let mut parser = Parser::default();
            move |lines: &mut Lines| Batch::parse(&mut parser, lines)
        };
        read(
            log,
            progress,
            self.options,
            new_worker,
            |batch, progress| {
                digest.absorb(batch, progress);
                wanted = watch(Watch {
                    log,
                    progress,
                    digest,
                });
                wanted
            },
        )?;
        Ok(wanted)
    }
}
