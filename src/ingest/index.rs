//! The index of a log: all that is needed to go on reading it, and its file in the cache.

use serde::{Deserialize, Serialize};

use super::Progress;
use super::fold_state::FoldState;
use super::open_line::Fingerprint;
use super::reread::read_lines;
use crate::cache::{Cache, Kind};
use crate::event::Masker;
use crate::layout::Log;

#[derive(Clone, Serialize, Deserialize)]
pub struct Index {
    pub progress: Progress,
    pub state: FoldState,
    /// Set in an index from the cache, until its open line has been read again.
    #[serde(skip)]
    missing_open_line: Option<Fingerprint>,
}

impl Index {
    pub fn new(masker: Masker) -> Self {
        Self {
            progress: Progress::default(),
            state: FoldState::new(masker),
            missing_open_line: None,
        }
    }

    /// Reads the open line again, if the index came from the cache. Returns false if the log no
    /// longer has it.
    pub fn restore_open_line(&mut self, log: &Log) -> bool {
        let Some(fingerprint) = self.missing_open_line.take() else {
            return true;
        };
        let mut open_line = std::mem::take(&mut self.progress.open_line);
        let mut is_restored = false;
        let read = read_lines(log, &self.progress, self.progress.lines(), |_, line| {
            is_restored = open_line.restore(fingerprint, line);
            false
        });
        self.progress.open_line = open_line;
        read.is_ok() && is_restored
    }
}

/// Where a log's index is kept.
pub struct IndexFile {
    cache: Cache,
    key: Vec<u8>,
    size: u64,
}

impl IndexFile {
    /// `None` for a log that cannot be found again, such as a pipe.
    pub fn of(log: &Log, cache: Cache) -> Option<Self> {
        Some(Self {
            cache,
            key: log.address()?,
            size: 0,
        })
    }

    /// Its size when it was last loaded or stored.
    pub fn size(&self) -> u64 {
        self.size
    }

    pub fn load(&mut self) -> Option<Index> {
        let ((index, missing_open_line), size) = self.cache.load(Kind::Index, &self.key)?;
        self.size = size;
        Some(Index {
            missing_open_line,
            ..index
        })
    }

    pub fn store(&mut self, index: &Index) {
        let stored = (index, index.progress.open_line.fingerprint());
        if let Some(size) = self.cache.store(Kind::Index, &self.key, &stored) {
            self.size = size;
        }
    }
}
