//! A server as a tree of files, with local copies of those that have been read.

use std::ffi::{OsStr, OsString};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use rustc_hash::FxHashMap;

use super::copies::Copies;
use super::copy::Copy;
use super::glob::{self, Entries};
use super::link::{Link, Wanted};
use super::listings::Listings;
use super::peek::Peek;
use super::protocol::{directory, identity, is_passing, join};
use super::settings::settings;
use super::{lock, offline, segments};
use crate::source::{Access, Blob, Meta, Node, Store};
use crate::units;

const POLL_INTERVAL: Duration = Duration::from_secs(3);

pub struct Remote {
    pub link: Link,
    /// Stands before each path that is shown.
    server: String,
    /// The one path whose wildcards count, and the real paths of its entries by their identity.
    pattern: Option<String>,
    matches: Mutex<FxHashMap<(u64, u64), String>>,
    listings: Listings,
    pub copies: Copies,
    /// Keeps the segment after the one that is being read on its way.
    ahead: Mutex<Option<Arc<dyn Blob>>>,
}

/// A path as protocols take it.
fn text(path: &Path) -> String {
    let names: Vec<_> = path
        .iter()
        .map(OsStr::to_string_lossy)
        .filter(|name| name != "/" && name != "\\")
        .collect();
    format!("/{}", names.join("/"))
}

impl Remote {
    pub fn new(link: Link, server: String) -> Self {
        let (matches, listings, copies, ahead) = Default::default();
        Self {
            link,
            server,
            pattern: None,
            matches,
            listings,
            copies,
            ahead,
        }
    }

    pub fn with_pattern(self, path: &str) -> Self {
        Self {
            pattern: glob::is_pattern(path).then(|| text(path.as_ref())),
            ..self
        }
    }

    pub fn node(self: Arc<Self>, path: &str) -> anyhow::Result<Node> {
        Node::new(self, text(path.as_ref()).into())
    }

    pub fn key(&self, path: &str) -> Vec<u8> {
        format!("{}\0{}{path}", self.link.protocol.endpoint(), self.server).into()
    }

    fn identified(&self, path: &str, meta: Meta) -> Meta {
        Meta {
            identity: meta.identity.or_else(|| identity(&self.key(path))),
            ..meta
        }
    }

    fn entries(&self, path: &str) -> io::Result<Entries> {
        match self.link.list(path) {
            Ok(entries) => {
                self.copies.note_look();
                let identify = |(name, meta): (String, Meta)| {
                    (self.identified(&join(path, &name), meta), name)
                };
                let entries: Entries = entries
                    .into_iter()
                    .map(identify)
                    .map(|(meta, name)| (name, meta))
                    .collect();
                self.listings.seen(self.key(path), &entries);
                Ok(entries)
            }
            Err(error) if is_passing(&error) => {
                let mut entries = self.listings.last(&self.key(path)).ok_or(error)?;
                for (name, meta) in &mut entries {
                    self.whole_copy(&join(path, name))
                        .inspect(|copy| meta.clone_from(&copy.record.meta));
                }
                Ok(entries)
            }
            Err(error) => Err(error),
        }
    }

    /// All of a file. The next segment sets out too, so that no reader waits for a request in between.
    pub fn fetch(&self, wanted: Wanted) -> io::Result<Arc<dyn Blob>> {
        let path = PathBuf::from(&wanted.path);
        let blob = self
            .copies
            .fetch(&self.link, self.key(&wanted.path), wanted)?;
        path.ancestors()
            .skip(1)
            .for_each(|folder| self.listings.keep(&self.key(&text(folder))));
        if let Some(next) = self.next_segment(&path) {
            // If this fails, so will the reader's own request, which is the one to say so.
            *lock(&self.ahead) = self
                .copies
                .fetch(&self.link, self.key(&next.path), next)
                .ok();
        }
        Ok(blob)
    }

    fn next_segment(&self, path: &Path) -> Option<Wanted> {
        let (folder, name) = (
            text(path.parent()?),
            segments::next_name(path.file_name()?.to_str()?)?,
        );
        let (meta, access) = segments::find(&self.listings.last(&self.key(&folder))?, &name)?;
        Some(Wanted {
            path: join(&folder, &name),
            meta,
            access,
        })
    }

    fn whole_copy(&self, path: &str) -> Option<Copy> {
        self.copies
            .find(&self.key(path))
            .filter(|copy| copy.record.complete)
    }
}

impl Store for Remote {
    fn stat(&self, path: &Path) -> io::Result<Meta> {
        let path = text(path);
        if self.pattern.as_ref() == Some(&path) {
            // Asking now lets ssh prompt while it may, and what is wrong shows when the matches are listed.
            if self.link.stat("/").is_err_and(|error| is_passing(&error)) {
                glob::expand(&path, |directory| self.entries(directory))?;
            }
            return Ok(directory());
        }
        match self.link.stat(&path) {
            Err(error) if is_passing(&error) => {
                let as_directory = || self.listings.last(&self.key(&path)).map(|_| directory());
                self.whole_copy(&path)
                    .map(|copy| copy.record.meta)
                    .or_else(as_directory)
                    .ok_or(error)
            }
            meta => {
                self.copies.note_look();
                Ok(self.identified(&path, meta?))
            }
        }
    }

    fn list(
        &self,
        path: &Path,
        found: &mut dyn FnMut(OsString, io::Result<Meta>) -> bool,
    ) -> io::Result<()> {
        let path = text(path);
        let entries = if self.pattern.as_ref() == Some(&path) {
            let matches = glob::expand(&path, |directory| self.entries(directory))?;
            lock(&self.matches).extend(
                matches
                    .iter()
                    .filter_map(|(path, meta)| Some((meta.identity?, path.clone()))),
            );
            matches
        } else {
            self.entries(&path)?
        };
        entries
            .into_iter()
            .all(|(path, meta)| found(path.rsplit('/').next().unwrap_or(&path).into(), Ok(meta)));
        Ok(())
    }

    fn child(&self, directory: &Path, name: &OsStr, meta: &Meta) -> PathBuf {
        let is_match = self
            .pattern
            .as_ref()
            .is_some_and(|pattern| *pattern == text(directory));
        let real = meta
            .identity
            .filter(|_| is_match)
            .and_then(|identity| lock(&self.matches).get(&identity).cloned());
        real.map_or_else(|| directory.join(name), PathBuf::from)
    }

    fn open(
        self: Arc<Self>,
        path: &Path,
        meta: &Meta,
        access: Access,
    ) -> io::Result<Arc<dyn Blob>> {
        let wanted = Wanted {
            path: text(path),
            meta: meta.clone(),
            access,
        };
        if access != Access::Peek {
            return self.fetch(wanted);
        }
        let is_current = |copy: &Copy| match meta.version {
            Some(_) => copy.record.meta.version == meta.version,
            None => copy.record.meta == *meta && self.link.outage().is_some(),
        };
        match self.whole_copy(&wanted.path).filter(is_current) {
            Some(copy) => Ok(copy.blob()),
            None => Ok(Arc::new(Peek::new(self, wanted))),
        }
    }

    fn show(&self, path: &Path) -> String {
        format!("{}{}", self.server, text(path))
    }

    fn address(&self, path: &Path) -> Option<Vec<u8>> {
        Some(self.key(&text(path)))
    }

    fn poll_interval(&self) -> Option<Duration> {
        self.link.protocol.has_ranges().then_some(POLL_INTERVAL)
    }

    fn is_live(&self) -> bool {
        true
    }

    fn is_remote(&self) -> bool {
        true
    }

    fn notice(&self, path: &Path, meta: &Meta) -> Option<String> {
        if let Some(why) = self.link.outage() {
            let path = text(path);
            let fetched_at = self.whole_copy(&path).map(|copy| copy.record.fetched_at);
            return Some(offline::notice(
                &why,
                fetched_at.or_else(|| self.listings.time(&self.key(&path)))?,
            ));
        }
        let capacity = settings()
            .cache
            .as_ref()
            .map(|cache| cache.capacity)
            .filter(|bytes| *bytes < meta.size)?;
        let capacity = units::bytes(capacity as i64);
        Some(format!(
            "it is larger than the cache ({capacity}), so it is not kept; EMBERLOG_CACHE_SIZE allows more"
        ))
    }
}
