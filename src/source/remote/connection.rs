//! Makes a protocol's requests blocking, tries them again, and keeps secrets out of their errors.

use std::io::{self, ErrorKind};
use std::ops::Range;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use bytes::Bytes;
use futures_util::StreamExt;
use rustc_hash::FxHashSet;

use super::protocol::{
    Entry, Protocol, TO_THE_END, cut_error, is_transient, replaced_error, with_timeout,
};
use super::settings::runtime;
use crate::source::{Access, Meta};
use crate::threads::lock;

/// The pauses between tries.
const BACK_OFF: [Duration; 3] = [
    Duration::from_millis(100),
    Duration::from_millis(400),
    Duration::from_millis(1600),
];
/// After all tries have failed, requests fail at once for this long, so that a walk does not wait
/// at every file.
const FAIL_FAST_FOR: Duration = Duration::from_secs(3);

/// One version of one file on a server, and how it is about to be read.
#[derive(Clone)]
pub struct RemoteFile {
    pub path: String,
    /// As it was listed.
    pub meta: Meta,
    pub access: Access,
}

impl RemoteFile {
    /// Fails if the file is no longer the one that was listed. Growth is no change, unless the
    /// file was taken to be finished.
    pub fn check_unchanged(&self, now: &Meta) -> io::Result<()> {
        let has_grown = self.access != Access::Finished && now.size > self.meta.size;
        let has_other_version = self.meta.version.is_some() && now.version != self.meta.version;
        let has_other_size = self.meta.size > 0 && now.size > 0 && now.size != self.meta.size;
        if (has_other_version || has_other_size) && !has_grown {
            return Err(replaced_error());
        }
        Ok(())
    }
}

/// An error that can be given more than once, which an `io::Error` cannot.
#[derive(Clone)]
pub struct SavedError {
    kind: ErrorKind,
    message: String,
}

impl SavedError {
    pub fn of(error: &io::Error) -> Self {
        Self {
            kind: error.kind(),
            message: error.to_string(),
        }
    }

    pub fn to_error(&self) -> io::Error {
        io::Error::new(self.kind, self.message.clone())
    }
}

/// A server that has failed every try of a request.
struct Outage {
    since: Instant,
    error: SavedError,
}

/// One try of a request.
#[derive(Default)]
pub struct Try {
    /// Set this once new bytes have arrived. The request then gets all its tries again.
    pub made_progress: bool,
}

/// Whether an answer showed which version of the file it is of.
#[derive(Clone, Copy, PartialEq)]
pub enum Version {
    Confirmed,
    Unstated,
}

#[derive(Clone)]
pub struct Connection {
    pub protocol: Arc<dyn Protocol>,
    secrets: Arc<[String]>,
    outage: Arc<Mutex<Option<Outage>>>,
}

impl Connection {
    /// `secrets` are struck from each error.
    pub fn new(protocol: Arc<dyn Protocol>, secrets: Vec<String>) -> Self {
        Self {
            protocol,
            secrets: secrets.into(),
            outage: Arc::default(),
        }
    }

    /// Another protocol to the same server. An outage of one is an outage of both.
    pub fn with_protocol(&self, protocol: Arc<dyn Protocol>) -> Self {
        Self {
            protocol,
            ..self.clone()
        }
    }

    /// Why the server cannot be reached, if the last request found it so.
    pub fn outage(&self) -> Option<io::Error> {
        lock(&self.outage)
            .as_ref()
            .map(|outage| outage.error.to_error())
    }

    fn without_secrets(&self, error: io::Error) -> io::Error {
        let mut message = error.to_string();
        for secret in self.secrets.iter() {
            message = message.replace(secret, "***");
        }
        io::Error::new(error.kind(), message)
    }

    /// Repeats `request`, with pauses, while its error is transient.
    pub fn with_retries<T>(
        &self,
        mut request: impl FnMut(&mut Try) -> io::Result<T>,
    ) -> io::Result<T> {
        // After an outage, one try is enough to see whether it is over.
        let mut pauses: &[Duration] = match &*lock(&self.outage) {
            Some(outage) if outage.since.elapsed() < FAIL_FAST_FOR => {
                return Err(outage.error.to_error());
            }
            Some(_) => &[],
            None => &BACK_OFF,
        };
        loop {
            let mut this_try = Try::default();
            let error = match request(&mut this_try).map_err(|error| self.without_secrets(error)) {
                Err(error) if is_transient(&error) => error,
                answer => {
                    *lock(&self.outage) = None;
                    return answer;
                }
            };
            if this_try.made_progress {
                pauses = &BACK_OFF;
            }
            let Some(pause) = pauses.split_off_first() else {
                let outage = Outage {
                    since: Instant::now(),
                    error: SavedError::of(&error),
                };
                *lock(&self.outage) = Some(outage);
                return Err(error);
            };
            std::thread::sleep(*pause);
            // A timeout has taken long already, so it gets only one more try.
            if error.kind() == ErrorKind::TimedOut {
                pauses = &[];
            }
        }
    }

    /// Waits for the answer to an asynchronous request, with retries.
    pub fn call<T, F>(&self, request: impl Fn() -> F) -> io::Result<T>
    where
        F: Future<Output = io::Result<T>>,
    {
        self.with_retries(|_| runtime()?.block_on(request()))
    }

    pub fn stat(&self, path: &str) -> io::Result<Meta> {
        self.call(|| self.protocol.stat(path))
    }

    /// All pages of a listing. Leaves out any name that could lead out of the directory.
    pub fn list(&self, path: &str) -> io::Result<Vec<Entry>> {
        let mut entries = Vec::new();
        let mut from = None::<String>;
        let mut seen_pages = FxHashSet::default();
        loop {
            let page = self.call(|| self.protocol.list(path, from.as_deref()))?;
            entries.extend(page.entries);
            let Some(next) = page.next else {
                break;
            };
            if !seen_pages.insert(next.clone()) {
                return Err(io::Error::other(
                    "the server's listing goes round in a circle",
                ));
            }
            from = Some(next);
        }
        entries.retain(|entry| is_plain_name(&entry.name));
        self.protocol.correct_listing(&mut entries);
        Ok(entries)
    }

    /// Hands `range` to `take` a chunk at a time, for as long as that returns true. It makes one
    /// try only, since the caller knows where another should go on.
    pub fn stream(
        &self,
        file: &RemoteFile,
        range: Range<u64>,
        mut take: impl FnMut(Bytes) -> io::Result<bool>,
    ) -> io::Result<Version> {
        let runtime = runtime()?;
        let mut body =
            runtime.block_on(self.protocol.get(&file.path, &file.meta, range.clone()))?;
        if body.start > range.start {
            return Err(io::Error::other(
                "the server sent another range than was asked for",
            ));
        }
        let mut version = Version::Unstated;
        if let Some(now) = &body.now {
            file.check_unchanged(now)?;
            version = Version::Confirmed;
        }
        let may_end_early = range.end == TO_THE_END || !self.protocol.is_size_exact(&file.meta);
        let mut at = body.start;
        while at < range.end {
            let chunk = match runtime.block_on(with_timeout(body.chunks.next()))? {
                Some(chunk) => chunk?,
                None if may_end_early => break,
                None => return Err(cut_error(format!("it ended at byte {at}"))),
            };
            let wanted = part_within(&chunk, at, &range);
            at += chunk.len() as u64;
            if !wanted.is_empty() && !take(wanted)? {
                break;
            }
        }
        Ok(version)
    }

    /// A small range, whole.
    pub fn read(&self, file: &RemoteFile, range: Range<u64>) -> io::Result<Bytes> {
        let mut bytes = Vec::new();
        self.with_retries(|this_try| {
            let rest = range.start + bytes.len() as u64..range.end;
            if rest.is_empty() {
                return Ok(());
            }
            self.stream(file, rest, |chunk| {
                bytes.extend_from_slice(&chunk);
                this_try.made_progress = true;
                Ok(true)
            })?;
            Ok(())
        })?;
        Ok(bytes.into())
    }
}

/// The bytes of `chunk`, which starts at the offset `at`, that lie in `range`.
fn part_within(chunk: &Bytes, at: u64, range: &Range<u64>) -> Bytes {
    let index_of = |offset: u64| offset.saturating_sub(at).min(chunk.len() as u64) as usize;
    chunk.slice(index_of(range.start)..index_of(range.end))
}

fn is_plain_name(name: &str) -> bool {
    let separators: &[char] = if cfg!(windows) {
        &['/', '\0', '\\', ':']
    } else {
        &['/', '\0']
    };
    !matches!(name, "" | "." | "..") && !name.contains(separators)
}
