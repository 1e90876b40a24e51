//! A tree whose listing is held in memory: an archive's files, a pipe, or files built into the
//! program.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::io;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use bytes::Bytes;

use super::spool::Spool;
use super::{Access, Blob, Kind, Meta, Node, Store};

/// Opens one file of a tree.
pub type Opener = Box<dyn Fn() -> io::Result<Arc<dyn Blob>> + Send + Sync>;

const DIRECTORY: Meta = Meta {
    kind: Kind::Directory,
    size: 0,
    modified: None,
    owner: None,
    identity: None,
    version: None,
};
/// No real bundle nests folders deeper, and each level costs a copy of the path.
const DEEPEST_FOLDER: usize = 64;
/// Roughly what a file or folder takes in memory, beside its path.
const ENTRY_BYTES: u64 = 384;

struct File {
    meta: Meta,
    open: Opener,
}

pub struct Tree {
    /// Stands before each path that is shown.
    prefix: String,
    /// The archive whose files these are.
    archive: Option<Node>,
    depth: u8,
    directories: BTreeMap<PathBuf, BTreeMap<OsString, Meta>>,
    files: BTreeMap<PathBuf, File>,
}

impl Tree {
    fn new(prefix: String) -> Self {
        Self {
            prefix,
            archive: None,
            depth: 0,
            directories: BTreeMap::from([(PathBuf::new(), BTreeMap::new())]),
            files: BTreeMap::new(),
        }
    }

    /// An empty tree for the files of `archive`. See [`Store::depth`].
    pub fn of_archive(archive: &Node, depth: u8) -> Self {
        Self {
            archive: Some(archive.clone()),
            depth,
            ..Self::new(format!("{}!/", archive.show()))
        }
    }

    /// Adds a file, and returns roughly the bytes of memory that this took. Only the plain names
    /// in `path` count, so it cannot lead out of the tree.
    pub fn add(&mut self, path: &Path, meta: Meta, open: Opener) -> u64 {
        let names: Vec<_> = path
            .components()
            .filter(|part| matches!(part, Component::Normal(_)))
            .map(Component::as_os_str)
            .collect();
        let Some((file_name, folders)) = names.split_last() else {
            return 0;
        };
        let mut bytes = 0;
        let mut path = PathBuf::new();
        for folder in folders.iter().take(DEEPEST_FOLDER) {
            bytes += self.add_entry(&path, folder, DIRECTORY);
            path.push(folder);
        }
        bytes += self.add_entry(&path, file_name, meta.clone());
        path.push(file_name);
        self.files.insert(path, File { meta, open });
        bytes
    }

    /// Returns roughly the bytes of memory that the entry took, which is 0 if it was there.
    fn add_entry(&mut self, directory: &Path, name: &OsStr, meta: Meta) -> u64 {
        let entries = self.directories.entry(directory.into()).or_default();
        match entries.insert(name.into(), meta) {
            Some(_) => 0,
            None => ENTRY_BYTES + (directory.as_os_str().len() + 2 * name.len()) as u64,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    pub fn root(self) -> Node {
        Node {
            store: Arc::new(self),
            path: PathBuf::new(),
            meta: DIRECTORY,
        }
    }
}

impl Store for Tree {
    fn stat(&self, path: &Path) -> io::Result<Meta> {
        if let Some(file) = self.files.get(path) {
            Ok(file.meta.clone())
        } else if self.directories.contains_key(path) {
            Ok(DIRECTORY)
        } else {
            Err(io::ErrorKind::NotFound.into())
        }
    }

    fn list(
        &self,
        path: &Path,
        found: &mut dyn FnMut(OsString, io::Result<Meta>) -> bool,
    ) -> io::Result<()> {
        let entries = self.directories.get(path).ok_or(io::ErrorKind::NotFound)?;
        for (name, meta) in entries {
            if !found(name.clone(), Ok(meta.clone())) {
                break;
            }
        }
        Ok(())
    }

    fn open(self: Arc<Self>, path: &Path, _: &Meta, _: Access) -> io::Result<Arc<dyn Blob>> {
        let file = self.files.get(path).ok_or(io::ErrorKind::NotFound)?;
        (file.open)()
    }

    fn show(&self, path: &Path) -> String {
        if path.as_os_str().is_empty() {
            self.prefix.trim_end_matches(['!', '/']).into()
        } else {
            format!("{}{}", self.prefix, path.display())
        }
    }

    fn address(&self, path: &Path) -> Option<Vec<u8>> {
        let mut address = self.archive.as_ref()?.address()?;
        address.push(0);
        address.extend(path.as_os_str().as_encoded_bytes());
        Some(address)
    }

    fn notice(&self, _: &Path, _: &Meta) -> Option<String> {
        self.archive.as_ref()?.notice()
    }

    fn archive(&self) -> Option<&Node> {
        self.archive.as_ref()
    }

    fn depth(&self) -> u8 {
        self.depth
    }
}

/// A pipe, as one file that belongs to no directory.
pub fn pipe(name: &str, pipe: impl io::Read + Send + 'static) -> Node {
    let spool = Arc::new(Spool::of_pipe(pipe));
    let file = File {
        meta: Meta::default(),
        open: Box::new(move || Ok(spool.clone())),
    };
    let mut tree = Tree::new(String::new());
    tree.files.insert(name.into(), file);
    Node {
        store: Arc::new(tree),
        path: name.into(),
        meta: Meta::default(),
    }
}

/// A directory that holds the given files, whose paths are shown after `name`.
pub fn embedded(name: &str, files: &[(&str, &'static [u8])]) -> Node {
    let mut tree = Tree::new(name.into());
    for &(path, bytes) in files {
        let meta = Meta {
            size: bytes.len() as u64,
            ..Meta::default()
        };
        let open: Opener = Box::new(move || Ok(Arc::new(Bytes::from_static(bytes))));
        tree.add(Path::new(path), meta, open);
    }
    tree.root()
}
