//! Makes a protocol's requests blocking, tries them again, and keeps secrets out of their errors.

use std::io::{self, ErrorKind};
use std::ops::Range;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use bytes::{Buf, Bytes};
use futures_util::StreamExt;
use rustc_hash::FxHashSet;

use super::lock;
use super::protocol::{Protocol, TO_THE_END, cut, in_time, is_passing, replaced};
use super::settings::runtime;
use crate::source::{Access, Meta};

/// The pauses between tries.
const BACK_OFF: [Duration; 3] = [
    Duration::from_millis(100),
    Duration::from_millis(400),
    Duration::from_millis(1600),
];
/// After all tries have failed, requests fail at once for this long, so that a walk does not wait at every file.
const REST: Duration = Duration::from_secs(3);

/// An error that can be given more than once.
#[derive(Clone)]
pub struct Failure(ErrorKind, String);

impl Failure {
    pub fn of(error: &io::Error) -> Self {
        Self(error.kind(), error.to_string())
    }

    pub fn error(&self) -> io::Error {
        io::Error::new(self.0, self.1.clone())
    }
}

#[derive(Clone)]
pub struct Link {
    pub protocol: Arc<dyn Protocol>,
    secrets: Arc<[String]>,
    outage: Arc<Mutex<Option<(Instant, Failure)>>>,
}

impl Link {
    pub fn new(protocol: Arc<dyn Protocol>, secrets: Vec<String>) -> Self {
        Self {
            protocol,
            secrets: secrets.into(),
            outage: Arc::default(),
        }
    }

    /// Another protocol to the same server.
    pub fn speaking(&self, protocol: Arc<dyn Protocol>) -> Self {
        Self {
            protocol,
            ..self.clone()
        }
    }

    /// Why the server cannot be reached, if the last request found it so.
    pub fn outage(&self) -> Option<io::Error> {
        lock(&self.outage)
            .as_ref()
            .map(|(_, failure)| failure.error())
    }

    fn redacted(&self, error: io::Error) -> io::Error {
        let message = self.secrets.iter().fold(error.to_string(), |text, secret| {
            text.replace(secret, "***")
        });
        io::Error::new(error.kind(), message)
    }

    /// Repeats `attempt` while it fails in a way that may pass. One that sets its argument has made headway, and
    /// earns new tries.
    pub fn persist<T>(&self, mut attempt: impl FnMut(&mut bool) -> io::Result<T>) -> io::Result<T> {
        let mut failures = match &*lock(&self.outage) {
            Some((since, failure)) if since.elapsed() < REST => return Err(failure.error()),
            Some(_) => BACK_OFF.len(),
            None => 0,
        };
        loop {
            let mut headway = false;
            let result = attempt(&mut headway).map_err(|error| self.redacted(error));
            let Some(error) = result.as_ref().err().filter(|error| is_passing(error)) else {
                *lock(&self.outage) = None;
                return result;
            };
            failures = if headway { 0 } else { failures };
            let Some(pause) = BACK_OFF.get(failures) else {
                *lock(&self.outage) = Some((Instant::now(), Failure::of(error)));
                return result;
            };
            std::thread::sleep(*pause);
            // Silence has taken long already, so it gets one more try only.
            failures = if error.kind() == ErrorKind::TimedOut {
                BACK_OFF.len()
            } else {
                failures + 1
            };
        }
    }

    pub fn call<T, F: Future<Output = io::Result<T>>>(
        &self,
        request: impl Fn() -> F,
    ) -> io::Result<T> {
        self.persist(|_| runtime()?.block_on(request()))
    }

    pub fn stat(&self, path: &str) -> io::Result<Meta> {
        self.call(|| self.protocol.stat(path))
    }

    /// Leaves out any name that could lead out of the directory.
    pub fn list(&self, path: &str) -> io::Result<Vec<(String, Meta)>> {
        let (mut entries, mut from, mut seen) = (Vec::new(), None::<String>, FxHashSet::default());
        loop {
            let page = self.call(|| self.protocol.list(path, from.as_deref()))?;
            entries.extend(
                page.entries
                    .into_iter()
                    .filter(|(name, _)| is_plain_name(name)),
            );
            match page.next {
                Some(next) if seen.insert(next.clone()) => from = Some(next),
                Some(_) => {
                    return Err(io::Error::other(
                        "the server's listing goes round in a circle",
                    ));
                }
                None => break,
            }
        }
        self.protocol.review(&mut entries);
        Ok(entries)
    }

    /// One try at handing `range` to `take`, for as long as that returns true. Says whether the answer showed which
    /// version it is of.
    pub fn stream(
        &self,
        wanted: &Wanted,
        range: Range<u64>,
        mut take: impl FnMut(Bytes) -> io::Result<bool>,
    ) -> io::Result<bool> {
        let runtime = runtime()?;
        let mut body =
            runtime.block_on(self.protocol.get(&wanted.path, &wanted.meta, range.clone()))?;
        if body.start > range.start {
            return Err(io::Error::other(
                "the server sent another range than was asked for",
            ));
        }
        body.now.as_ref().map_or(Ok(()), |now| wanted.check(now))?;
        let mut at = body.start;
        while at < range.end {
            let Some(mut chunk) = runtime.block_on(in_time(body.chunks.next()))?.transpose()?
            else {
                let may_end = range.end == TO_THE_END || !self.protocol.is_size_exact(&wanted.meta);
                return if may_end {
                    Ok(body.now.is_some())
                } else {
                    Err(cut(format!("it ended at byte {at}")))
                };
            };
            let (start, length) = (at, chunk.len() as u64);
            at += length;
            chunk.truncate((range.end - start).min(length) as usize);
            chunk.advance(range.start.saturating_sub(start).min(length) as usize);
            if !chunk.is_empty() && !take(chunk)? {
                break;
            }
        }
        Ok(body.now.is_some())
    }

    /// A small range, whole.
    pub fn read(&self, wanted: &Wanted, range: Range<u64>) -> io::Result<Bytes> {
        let mut bytes = Vec::new();
        self.persist(|headway| {
            let rest = range.start + bytes.len() as u64..range.end;
            let take = |chunk: Bytes| {
                bytes.extend_from_slice(&chunk);
                *headway = true;
                Ok(true)
            };
            if rest.is_empty() {
                Ok(true)
            } else {
                self.stream(wanted, rest, take)
            }
        })?;
        Ok(bytes.into())
    }
}

fn is_plain_name(name: &str) -> bool {
    let separators: &[char] = if cfg!(windows) {
        &['/', '\0', '\\', ':']
    } else {
        &['/', '\0']
    };
    !matches!(name, "" | "." | "..") && !name.contains(separators)
}

/// One version of one file.
#[derive(Clone)]
pub struct Wanted {
    pub path: String,
    pub meta: Meta,
    pub access: Access,
}

impl Wanted {
    /// Fails if the file is no longer the one that was listed. Growing is no change, unless it was to be finished.
    pub fn check(&self, now: &Meta) -> io::Result<()> {
        let has_grown = self.access != Access::Finished && now.size > self.meta.size;
        let differs = self.meta.version.is_some() && now.version != self.meta.version;
        let is_resized = self.meta.size > 0 && now.size > 0 && now.size != self.meta.size;
        if (differs || is_resized) && !has_grown {
            Err(replaced())
        } else {
            Ok(())
        }
    }
}
