//! Reads a few ranges of a remote file without fetching it.

use std::io;
use std::ops::Range;
use std::sync::{Arc, Mutex, OnceLock};

use bytes::Bytes;

use super::connection::{Connection, RemoteFile};
use crate::source::Blob;
use crate::source::blob::clamp;
use crate::threads::lock;

/// A request takes longer than this many bytes do, and the heads of most logs fit in them.
const LEAST_REQUEST_BYTES: u64 = 32 << 10;

/// Fetches all of a file.
pub type FetchWhole = Box<dyn Fn(RemoteFile) -> io::Result<Arc<dyn Blob>> + Send + Sync>;

pub struct Peek {
    connection: Connection,
    file: RemoteFile,
    windows: Mutex<Windows>,
    /// A server without ranges sends all of the file for any request, so it is asked only once.
    fetch_whole: FetchWhole,
    whole: OnceLock<Arc<dyn Blob>>,
}

/// The head has a window of its own, since readers of a tail keep going back to it.
#[derive(Default)]
struct Windows {
    head: Window,
    other: Window,
}

/// Bytes of the file that have been received.
#[derive(Default)]
struct Window {
    start: u64,
    bytes: Bytes,
}

impl Window {
    fn end(&self) -> u64 {
        self.start + self.bytes.len() as u64
    }

    /// Adds `more` at the end, and drops what lies before `start`.
    fn slide(&mut self, start: u64, more: &[u8]) {
        let kept = &self.bytes[(start - self.start) as usize..];
        self.bytes = [kept, more].concat().into();
        self.start = start;
    }
}

impl Peek {
    pub fn new(connection: Connection, file: RemoteFile, fetch_whole: FetchWhole) -> Self {
        Self {
            connection,
            file,
            windows: Mutex::default(),
            fetch_whole,
            whole: OnceLock::new(),
        }
    }

    fn whole(&self) -> io::Result<&Arc<dyn Blob>> {
        if let Some(whole) = self.whole.get() {
            return Ok(whole);
        }
        let whole = (self.fetch_whole)(self.file.clone())?;
        Ok(self.whole.get_or_init(|| whole))
    }

    /// The offset past which nothing need be asked for.
    fn known_end(&self) -> u64 {
        let meta = &self.file.meta;
        if self.connection.protocol.is_size_exact(meta) {
            meta.size
        } else {
            u64::MAX
        }
    }

    fn read_range(&self, range: Range<u64>) -> io::Result<Bytes> {
        let mut windows = lock(&self.windows);
        let is_in_head = range.start == 0 || range.start < windows.head.end();
        let window = if is_in_head {
            &mut windows.head
        } else {
            &mut windows.other
        };
        if !(window.start..=window.end()).contains(&range.start) {
            *window = Window {
                start: range.start,
                bytes: Bytes::new(),
            };
        }
        if window.end() < range.end {
            let end = range
                .end
                .max(window.end() + LEAST_REQUEST_BYTES)
                .min(self.known_end());
            let more = self.connection.read(&self.file, window.end()..end)?;
            // Reading on through a file must not pile all of it up.
            window.slide(if is_in_head { 0 } else { range.start }, &more);
        }
        let length = (range.end - range.start) as usize;
        Blob::read(&window.bytes, range.start - window.start, length)
    }
}

impl Blob for Peek {
    fn read(&self, at: u64, length: usize) -> io::Result<Bytes> {
        if !self.connection.protocol.has_ranges() {
            return self.whole()?.read(at, length);
        }
        let range = clamp(at, length, self.known_end());
        if range.is_empty() {
            return Ok(Bytes::new());
        }
        self.read_range(range)
    }

    fn size(&self) -> io::Result<u64> {
        if !self.connection.protocol.has_ranges() {
            return self.whole()?.size();
        }
        Ok(self.file.meta.size)
    }
}
