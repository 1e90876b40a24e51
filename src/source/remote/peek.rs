//! Reads a few ranges of a remote file without fetching it.

use std::io;
use std::sync::{Arc, Mutex, OnceLock};

use bytes::Bytes;

use super::link::Wanted;
use super::lock;
use super::store::Remote;
use crate::source::Blob;
use crate::source::blob::clamp;

/// A request takes longer than this many bytes do, and most heads fit in them.
const LEAST_BYTES: u64 = 32 << 10;

pub struct Peek {
    remote: Arc<Remote>,
    wanted: Wanted,
    /// The head, and the last other range with its offset. Readers of a tail keep going back to the head.
    held: Mutex<[(u64, Bytes); 2]>,
    whole: OnceLock<Arc<dyn Blob>>,
}

impl Peek {
    pub fn new(remote: Arc<Remote>, wanted: Wanted) -> Self {
        Self {
            remote,
            wanted,
            held: Mutex::default(),
            whole: OnceLock::new(),
        }
    }

    /// A server that has no ranges sends all of the file anyway, so it is asked only once.
    fn whole(&self) -> Option<io::Result<Arc<dyn Blob>>> {
        let fetch = || {
            self.remote
                .fetch(self.wanted.clone())
                .map(|blob| self.whole.get_or_init(|| blob).clone())
        };
        (!self.remote.link.protocol.has_ranges())
            .then(|| self.whole.get().cloned().map_or_else(fetch, Ok))
    }
}

impl Blob for Peek {
    fn read(&self, at: u64, length: usize) -> io::Result<Bytes> {
        if let Some(whole) = self.whole() {
            return whole?.read(at, length);
        }
        let link = &self.remote.link;
        let size = if link.protocol.is_size_exact(&self.wanted.meta) {
            self.wanted.meta.size
        } else {
            u64::MAX
        };
        let range = clamp(at, length, size);
        if range.is_empty() {
            return Ok(Bytes::new());
        }
        let mut held = lock(&self.held);
        let is_in_head = at < (held[0].1.len() as u64).max(1);
        let (start, bytes) = &mut held[usize::from(!is_in_head)];
        if !(*start..=*start + bytes.len() as u64).contains(&at) {
            (*start, *bytes) = (at, Bytes::new());
        }
        let end = *start + bytes.len() as u64;
        if end < range.end {
            let more = link.read(
                &self.wanted,
                end..range.end.max(end + LEAST_BYTES).min(size),
            )?;
            // Reading on through a file must not pile all of it up.
            let passed = if is_in_head { 0 } else { at - *start };
            (*start, *bytes) = (
                *start + passed,
                [&bytes[passed as usize..], &more].concat().into(),
            );
        }
        Blob::read(bytes, at - *start, length)
    }

    fn size(&self) -> io::Result<u64> {
        self.whole()
            .map_or(Ok(self.wanted.meta.size), |whole| whole?.size())
    }
}
