//! Decides whether the copy of a file can be used as it is, can be added to, or has to be made afresh.

use std::collections::VecDeque;
use std::io;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use super::copy::{Copy, END_BYTES};
use super::download::Download;
use super::link::{Link, Wanted};
use super::lock;
use super::segments::IN_PROGRESS;
use crate::source::{Access, Blob};

/// Each holds a file open.
const MOST_DOWNLOADS: usize = 64;

/// The copies of one server's files, by their addresses.
#[derive(Default)]
pub struct Copies {
    looks: AtomicU64,
    /// Those of this run, the latest last.
    started: Mutex<VecDeque<Started>>,
}

#[derive(Clone)]
struct Started {
    address: Vec<u8>,
    after_look: u64,
    download: Arc<Download>,
}

impl Copies {
    /// The copy of a file that has no version holds only until the server is looked at again.
    pub fn note_look(&self) {
        self.looks.fetch_add(1, Relaxed);
    }

    fn started(&self, address: &[u8]) -> Option<Started> {
        lock(&self.started)
            .iter()
            .find(|started| started.address == address)
            .cloned()
    }

    pub fn find(&self, address: &[u8]) -> Option<Copy> {
        self.started(address)
            .map(|started| started.download.copy())
            .or_else(|| Copy::load(address))
    }

    /// Drops a copy that has turned out to be of no use.
    pub fn forget(&self, address: &[u8]) {
        self.find(address).inspect(Copy::discard);
        lock(&self.started).retain(|started| started.address != address);
    }

    /// All of a file, of which only what its copy lacks is asked for.
    pub fn fetch(
        &self,
        link: &Link,
        address: Vec<u8>,
        wanted: Wanted,
    ) -> io::Result<Arc<dyn Blob>> {
        let look = self.looks.load(Relaxed);
        let is_version = |copy: &Copy| {
            wanted.meta.version.is_some() && copy.record.meta.version == wanted.meta.version
        };
        if let Some(Started {
            after_look,
            download,
            ..
        }) = self.started(&address)
            && let copy = download.copy()
            && (is_version(&copy) || (after_look == look && copy.record.meta == wanted.meta))
        {
            return download.open();
        }
        // Spark renames a log when it closes it.
        let copy = match self
            .find(&address)
            .or_else(|| self.find(&[&address, IN_PROGRESS.as_bytes()].concat()))
        {
            Some(copy) if is_version(&copy) => copy,
            Some(copy)
                if copy.record.complete
                    && copy.record.meta == wanted.meta
                    && link.outage().is_some() =>
            {
                return Ok(copy.blob());
            }
            Some(copy) if is_start_of(link, &copy, &wanted)? => aimed_at(copy, &wanted),
            _ => {
                self.forget(&address);
                aimed_at(Copy::create(&address, &wanted.meta)?, &wanted)
            }
        };
        let download = Download::new(link.clone(), address.clone(), wanted, copy);
        let mut started = lock(&self.started);
        started.retain(|started| started.address != address);
        started.push_back(Started {
            address,
            after_look: look,
            download: download.clone(),
        });
        if started.len() > MOST_DOWNLOADS {
            started.pop_front();
        }
        download.open()
    }
}

fn aimed_at(mut copy: Copy, wanted: &Wanted) -> Copy {
    (copy.record.meta, copy.record.complete) = (wanted.meta.clone(), false);
    copy.record.growing = wanted.access == Access::Growing;
    copy
}

/// Whether a copy of a log that was being written is still the start of what is wanted.
fn is_start_of(link: &Link, copy: &Copy, wanted: &Wanted) -> io::Result<bool> {
    let (was, now, held) = (&copy.record.meta, &wanted.meta, copy.record.held);
    let is_rewritten = was.version.is_some() && now.version.is_some() && was.size == now.size;
    let has_shrunk = link.protocol.is_size_exact(now) && now.size < held;
    let can_grow = copy.record.growing && copy.is_last_writer() && link.protocol.has_ranges();
    let is_same = |range: Range<u64>| {
        io::Result::Ok(range.is_empty() || link.read(wanted, range.clone())? == copy.range(range)?)
    };
    Ok(can_grow
        && !is_rewritten
        && !has_shrunk
        && is_same(0..held.min(END_BYTES))?
        && is_same(copy.tail())?)
}
