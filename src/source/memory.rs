//! A tree whose listing is held in memory: an archive's entries, a pipe, or files built into the program.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use bytes::Bytes;

use super::{Access, Blob, Kind, Meta, Node, Store};

pub type Opener = Box<dyn Fn() -> io::Result<Arc<dyn Blob>> + Send + Sync>;

pub struct Tree {
    /// Stands before each path that is shown.
    prefix: String,
    address: Option<Vec<u8>>,
    depth: u8,
    /// The archive whose entries these are.
    pub outer: Option<Node>,
    directories: BTreeMap<PathBuf, BTreeMap<OsString, Meta>>,
    files: BTreeMap<PathBuf, (Meta, Opener)>,
}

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

impl Tree {
    pub fn new(prefix: String, address: Option<Vec<u8>>, depth: u8) -> Self {
        let directories = BTreeMap::from([(PathBuf::new(), BTreeMap::new())]);
        Self {
            prefix,
            address,
            depth,
            outer: None,
            directories,
            files: BTreeMap::new(),
        }
    }

    /// Adds a file. Only the plain names in `path` count, so it cannot lead out of the tree.
    pub fn add(&mut self, path: &Path, meta: Meta, open: Opener) {
        let names: Vec<_> = path
            .components()
            .filter(|part| matches!(part, Component::Normal(_)))
            .collect();
        let Some((file, folders)) = names.split_last() else {
            return;
        };
        let mut path = PathBuf::new();
        for (name, meta) in folders
            .iter()
            .take(DEEPEST_FOLDER)
            .map(|name| (name, DIRECTORY))
            .chain([(file, meta.clone())])
        {
            self.directories
                .entry(path.clone())
                .or_default()
                .insert(name.as_os_str().into(), meta);
            path.push(name);
        }
        self.files.insert(path, (meta, open));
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
        let directory = || self.directories.contains_key(path).then_some(DIRECTORY);
        self.files
            .get(path)
            .map(|(meta, _)| meta.clone())
            .or_else(directory)
            .ok_or(io::ErrorKind::NotFound.into())
    }

    fn list(
        &self,
        path: &Path,
        found: &mut dyn FnMut(OsString, io::Result<Meta>) -> bool,
    ) -> io::Result<()> {
        let entries = self.directories.get(path).ok_or(io::ErrorKind::NotFound)?;
        entries
            .iter()
            .all(|(name, meta)| found(name.clone(), Ok(meta.clone())));
        Ok(())
    }

    fn open(self: Arc<Self>, path: &Path, _: &Meta, _: Access) -> io::Result<Arc<dyn Blob>> {
        self.files.get(path).ok_or(io::ErrorKind::NotFound)?.1()
    }

    fn show(&self, path: &Path) -> String {
        match path.as_os_str().is_empty() {
            true => self.prefix.trim_end_matches(['!', '/']).into(),
            false => format!("{}{}", self.prefix, path.display()),
        }
    }

    fn address(&self, path: &Path) -> Option<Vec<u8>> {
        Some(
            [
                self.address.as_deref()?,
                b"\0",
                path.as_os_str().as_encoded_bytes(),
            ]
            .concat(),
        )
    }

    fn notice(&self, _: &Path, _: &Meta) -> Option<String> {
        self.outer.as_ref()?.notice()
    }

    fn depth(&self) -> u8 {
        self.depth
    }
}

/// One file that belongs to no directory.
pub fn single(name: &str, blob: Arc<dyn Blob>, meta: Meta, depth: u8) -> Node {
    let mut tree = Tree::new(String::new(), None, depth);
    tree.files.insert(
        name.into(),
        (meta.clone(), Box::new(move || Ok(blob.clone()))),
    );
    Node {
        store: Arc::new(tree),
        path: name.into(),
        meta,
    }
}

/// A directory that holds the given files, whose paths are shown after `name`.
pub fn embedded(name: &str, files: &[(&str, &'static [u8])]) -> Node {
    let mut tree = Tree::new(name.into(), None, 0);
    for &(path, bytes) in files {
        let meta = Meta {
            size: bytes.len() as u64,
            ..Meta::default()
        };
        tree.add(
            Path::new(path),
            meta,
            Box::new(move || Ok(Arc::new(Bytes::from_static(bytes)))),
        );
    }
    tree.root()
}
