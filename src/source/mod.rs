//! Where bytes live. Everything above this module sees only a tree of [`Node`]s, and only reads it.

mod archive;
mod blob;
mod local;
#[cfg(unix)]
mod mapping;
mod memory;
mod quota;
mod remote;
mod spool;

use std::ffi::{OsStr, OsString};
use std::io;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
pub use archive::{Contents, Unrelated, open_container, open_if_related};
pub use blob::{Blob, BlobReader};
pub use memory::embedded;
pub use remote::{Attempt, Settings, configure, fetched_bytes, is_remote, shareable};
use serde::{Deserialize, Serialize};

use crate::guard::{self, Readers};

/// Requests that one walk has under way at a server.
pub const REMOTE_REQUESTS: usize = 16;

/// A tree of files: a file system, an archive, a bucket.
pub trait Store: Send + Sync {
    fn stat(&self, path: &Path) -> io::Result<Meta>;

    /// Calls `found` for each entry of a directory, in any order, until it returns false.
    /// An entry that cannot be examined comes with its error; one that has vanished is left out.
    fn list(
        &self,
        path: &Path,
        found: &mut dyn FnMut(OsString, io::Result<Meta>) -> bool,
    ) -> io::Result<()>;

    /// The path of an entry that `list` gave.
    fn child(&self, directory: &Path, name: &OsStr, _meta: &Meta) -> PathBuf {
        directory.join(name)
    }

    /// `meta` is what the file was last seen as.
    fn open(self: Arc<Self>, path: &Path, meta: &Meta, access: Access)
    -> io::Result<Arc<dyn Blob>>;

    /// How to name the path to a person. Never holds credentials.
    fn show(&self, path: &Path) -> String;

    /// A name for the path that holds from one run to the next, if it has one.
    fn address(&self, _path: &Path) -> Option<Vec<u8>> {
        None
    }

    /// Whether files may grow or appear while they are being read.
    fn is_live(&self) -> bool {
        false
    }

    /// How often to look for growth. `None` where there is none, or it shows only after
    /// [`Store::reload`].
    fn poll_interval(&self) -> Option<Duration> {
        None
    }

    /// Makes the next look at the path ask the server again. Does no I/O itself.
    fn reload(&self, _path: &Path) {}

    /// What a person should know of how the path was read, such as that its server is down.
    fn notice(&self, _path: &Path, _meta: &Meta) -> Option<String> {
        None
    }

    fn is_remote(&self) -> bool {
        false
    }

    fn is_history_server(&self) -> bool {
        false
    }

    /// The root of a History Server has these instead of entries.
    fn attempts(&self, _path: &Path) -> Option<io::Result<Vec<Attempt>>> {
        None
    }

    /// The archive whose entries this tree holds.
    fn archive(&self) -> Option<&Node> {
        None
    }

    /// Who may read the file. Where that cannot be told, as on a server, it counts as private.
    fn readers(&self, _path: &Path) -> Readers {
        self.archive().map_or(Readers::Private, Node::readers)
    }

    /// How many archives and compression layers are around this tree.
    fn depth(&self) -> u8 {
        0
    }
}

/// How a file is about to be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// From start to end, and nobody is writing it.
    Finished,
    /// From start to end, while it may be appended to.
    Growing,
    /// A few small ranges.
    Peek,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Kind {
    #[default]
    File,
    Directory,
    /// A pipe, socket or device. Opening one may block, so listings pass over them.
    Special,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Meta {
    pub kind: Kind,
    pub size: u64,
    /// In milliseconds since the epoch.
    pub modified: Option<i64>,
    pub owner: Option<Owner>,
    /// The same under each name of a file: its device and inode.
    pub identity: Option<(u64, u64)>,
    /// Differs after any write, even one that keeps size and mtime. `None` when a write might
    /// go unnoticed.
    pub version: Option<u64>,
}

/// Who owns a file: a local user id, or a name from a remote listing.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Owner {
    User(u32),
    Named(Arc<str>),
}

/// A file or directory in a store, as it was when it was last looked at.
#[derive(Clone)]
pub struct Node {
    store: Arc<dyn Store>,
    path: PathBuf,
    pub meta: Meta,
}

impl Node {
    /// Finds what a person typed: a path, a URL, `host:path`, or `-` for standard input.
    ///
    /// From here on nothing can be written to that place. Only during this call may ssh prompt.
    pub fn locate(source: &OsStr) -> Result<Self> {
        if let Some(remote) = remote::locate(source) {
            return remote;
        }
        if source == "-" {
            return Ok(memory::pipe("stdin", io::stdin()));
        }
        let node = Self::local(&local::path(source))?;
        if node.meta.kind == Kind::Special {
            let pipe = std::fs::File::open(&node.path).with_context(|| node.cannot("open"))?;
            return Ok(memory::pipe(&node.show(), pipe));
        }
        guard::protect_source(&node.path).with_context(|| node.cannot("open"))?;
        Ok(node)
    }

    /// A local path that is only being looked at. To read logs there, use [`Node::locate`].
    pub fn local(path: &Path) -> Result<Self> {
        Self::new(Arc::new(local::Local), path.into())
    }

    fn new(store: Arc<dyn Store>, path: PathBuf) -> Result<Self> {
        Self {
            store,
            path,
            meta: Meta::default(),
        }
        .refreshed()
    }

    /// The start of an error message.
    fn cannot(&self, verb: &str) -> String {
        format!("cannot {verb} {}", self.show())
    }

    /// The same place, as it is now.
    pub fn refreshed(&self) -> Result<Self> {
        let meta = self
            .store
            .stat(&self.path)
            .with_context(|| self.cannot("open"))?;
        Ok(Self {
            meta,
            ..self.clone()
        })
    }

    /// The entry of this directory with the given name.
    pub fn child(&self, name: &OsStr, meta: Meta) -> Self {
        Self {
            store: self.store.clone(),
            path: self.store.child(&self.path, name, &meta),
            meta,
        }
    }

    /// The entry with the given name in the same directory.
    pub fn sibling(&self, name: &OsStr) -> Result<Self> {
        Self::new(self.store.clone(), self.path.with_file_name(name))
    }

    pub fn parent(&self) -> Result<Self> {
        let parent = match self.path.parent() {
            Some(parent) if !parent.as_os_str().is_empty() => parent,
            _ => Path::new("."),
        };
        Self::new(self.store.clone(), parent.into())
    }

    /// See [`Store::list`].
    pub fn list(&self, mut found: impl FnMut(OsString, io::Result<Meta>) -> bool) -> Result<()> {
        self.store
            .list(&self.path, &mut found)
            .with_context(|| self.cannot("list"))
    }

    pub fn open(&self, access: Access) -> Result<Arc<dyn Blob>> {
        self.store
            .clone()
            .open(&self.path, &self.meta, access)
            .with_context(|| self.cannot("read"))
    }

    pub fn file_name(&self) -> &OsStr {
        self.path.file_name().unwrap_or(self.path.as_os_str())
    }

    pub fn name(&self) -> std::borrow::Cow<'_, str> {
        self.file_name().to_string_lossy()
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn show(&self) -> String {
        self.store.show(&self.path)
    }

    /// See [`Store::address`].
    pub fn address(&self) -> Option<Vec<u8>> {
        self.store.address(&self.path)
    }

    pub fn is_live(&self) -> bool {
        self.store.is_live()
    }

    /// See [`Store::poll_interval`].
    pub fn poll_interval(&self) -> Option<Duration> {
        self.store.poll_interval()
    }

    /// See [`Store::reload`].
    pub fn reload(&self) {
        self.store.reload(&self.path);
    }

    /// See [`Store::notice`].
    pub fn notice(&self) -> Option<String> {
        self.store.notice(&self.path, &self.meta)
    }

    pub fn is_remote(&self) -> bool {
        self.store.is_remote()
    }

    /// Whether its path is one of this machine's file system.
    pub fn is_local(&self) -> bool {
        self.is_live() && !self.is_remote()
    }

    pub fn is_history_server(&self) -> bool {
        self.store.is_history_server()
    }

    /// What the root of a History Server lists, each with the directory that its download unpacks
    /// to. `None` for any other node.
    pub fn attempts(&self) -> Result<Option<Vec<(Self, Attempt)>>> {
        let Some(attempts) = self.store.attempts(&self.path) else {
            return Ok(None);
        };
        let mut listed = Vec::new();
        for attempt in attempts.with_context(|| self.cannot("list"))? {
            let name = Attempt::name_of(&attempt.id, attempt.attempt.as_deref());
            let meta = Meta {
                kind: Kind::Directory,
                modified: attempt.updated,
                ..Meta::default()
            };
            listed.push((self.child(name.as_ref(), meta), attempt));
        }
        Ok(Some(listed))
    }

    /// See [`Store::readers`].
    pub fn readers(&self) -> Readers {
        self.store.readers(&self.path)
    }

    /// The plain names along its path, after those of the archives around it.
    pub fn names(&self) -> Vec<&OsStr> {
        let mut names = self.store.archive().map_or_else(Vec::new, Self::names);
        for component in self.path.components() {
            if let Component::Normal(name) = component {
                names.push(name);
            }
        }
        names
    }

    pub fn is_directory(&self) -> bool {
        self.meta.kind == Kind::Directory
    }
}

/// Keeps every write but that of `fetch` out of a configured log directory, if it is a local one.
pub fn protect_log_directory(directory: &OsStr) {
    if !is_remote(directory) {
        guard::protect_log_directory(&local::path(directory));
    }
}

/// Whether the error says that a path does not exist.
pub fn is_not_found(error: &anyhow::Error) -> bool {
    error
        .downcast_ref::<io::Error>()
        .is_some_and(|error| error.kind() == io::ErrorKind::NotFound)
}
