//! The private directory of things that can be made again. Nothing here is ever needed: any failure is a miss.

mod record;

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result};
use tempfile::NamedTempFile;
use twox_hash::XxHash3_64;

use crate::units::{Unit, Zone};

const DEFAULT_BYTES: u64 = 4 << 30;
/// Eviction lists the directory, which has to stay quick.
const MOST_ENTRIES: usize = 2_000;
/// Entries have a folder of their own, since the user's directory may hold other things.
const FOLDER: &str = "entries";
const TEMPORARY: &str = "emberlog-partial-";
/// A temporary file this old was left by a process that was killed.
const ABANDONED_AFTER: Duration = Duration::from_secs(3600);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// The model of one log.
    Index,
    /// The heads, tails and outcomes of one directory's logs.
    Listing,
    /// Bytes of a remote file.
    Fetched,
    /// What is known of remote files without asking their server.
    Remote,
    /// Sources that were opened lately.
    Recent,
}

impl Kind {
    pub const ALL: [Self; 5] = [
        Self::Index,
        Self::Listing,
        Self::Fetched,
        Self::Remote,
        Self::Recent,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Index => "index",
            Self::Listing => "listing",
            Self::Fetched => "fetched",
            Self::Remote => "remote",
            Self::Recent => "recent",
        }
    }
}

#[derive(Clone, Debug)]
pub struct Cache {
    pub directory: PathBuf,
    pub capacity: u64,
}

pub struct Entry {
    path: PathBuf,
    /// `None` for a file that is still being written, or was abandoned.
    pub kind: Option<Kind>,
    pub size: u64,
    used: SystemTime,
}

impl Cache {
    /// `EMBERLOG_CACHE_DIR` or the user's cache directory, capped by `EMBERLOG_CACHE_SIZE`. `None` without a home.
    pub fn from_environment() -> Result<Option<Self>> {
        let variable = |name| std::env::var_os(name).filter(|value| !value.is_empty());
        let parse = |text: std::ffi::OsString| {
            let size = Unit::Bytes
                .parse(&text.to_string_lossy(), &Zone::UTC)
                .and_then(|size| u64::try_from(size).ok());
            size.with_context(|| {
                format!(
                    "EMBERLOG_CACHE_SIZE is {text:?}, but takes {}",
                    Unit::Bytes.examples()
                )
            })
        };
        let capacity = variable("EMBERLOG_CACHE_SIZE").map_or(Ok(DEFAULT_BYTES), parse)?;
        let directory = variable("EMBERLOG_CACHE_DIR")
            .map(PathBuf::from)
            .or_else(|| Some(dirs::cache_dir()?.join("emberlog")));
        Ok(directory.map(|directory| Self {
            directory,
            capacity,
        }))
    }

    /// The folder of entries, made if `create` is set. It is refused if anyone else could read or replace them.
    fn folder(&self, create: bool) -> io::Result<PathBuf> {
        let folder = self.directory.join(FOLDER);
        let mut builder = fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        if create {
            builder.recursive(true).create(&folder)?;
        }
        #[cfg(unix)]
        {
            use std::os::unix::fs::MetadataExt;
            let metadata = fs::symlink_metadata(&folder)?;
            // SAFETY: geteuid has no preconditions and cannot fail.
            if !metadata.is_dir()
                || metadata.uid() != unsafe { libc::geteuid() }
                || metadata.mode() & 0o077 != 0
            {
                return Err(io::Error::other(format!(
                    "{} is not a directory private to this user",
                    folder.display()
                )));
            }
        }
        Ok(folder)
    }

    /// Where the entry for a key is kept. The name gives nothing of the key away.
    pub fn path(&self, kind: Kind, key: &[u8], create_folder: bool) -> io::Result<PathBuf> {
        let [high, low] = [1, 2].map(|seed| XxHash3_64::oneshot_with_seed(seed, key));
        Ok(self
            .folder(create_folder)?
            .join(format!("{high:016x}{low:016x}.{}", kind.name())))
    }

    /// Opens an entry for reading, and marks it as used.
    pub fn open(&self, kind: Kind, key: &[u8]) -> io::Result<File> {
        self.open_with(File::options().read(true), kind, key)
    }

    /// For fetched bytes, the one kind of entry that grows in place.
    pub fn open_to_extend(&self, kind: Kind, key: &[u8]) -> io::Result<File> {
        self.open_with(File::options().read(true).write(true), kind, key)
    }

    fn open_with(&self, options: &fs::OpenOptions, kind: Kind, key: &[u8]) -> io::Result<File> {
        let file = options.open(self.path(kind, key, false)?)?;
        // A read-only cache is still worth reading.
        let _ = file.set_modified(SystemTime::now());
        Ok(file)
    }

    /// A private file that [`Cache::keep`] can turn into an entry in one step, so that no reader sees half of one.
    pub fn begin(&self) -> io::Result<NamedTempFile> {
        tempfile::Builder::new()
            .prefix(TEMPORARY)
            .tempfile_in(self.folder(true)?)
    }

    pub fn keep(&self, file: NamedTempFile, kind: Kind, key: &[u8]) -> io::Result<()> {
        if file.as_file().metadata()?.len() > self.capacity {
            return Err(io::Error::other("it is larger than the cache"));
        }
        let path = self.path(kind, key, true)?;
        // ext4 writes a file out at once when it is renamed over another, which a cache has no need to wait for.
        let _ = fs::remove_file(&path);
        file.persist(path)?;
        self.evict()
    }

    /// What cannot be removed now is evicted in its turn.
    pub fn remove(&self, kind: Kind, key: &[u8]) {
        let _ = self.path(kind, key, false).and_then(fs::remove_file);
    }

    /// Only files that have the names of entries: others in the folder are not ours.
    pub fn entries(&self) -> io::Result<Vec<Entry>> {
        let listing = match self.folder(false).and_then(fs::read_dir) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
            listing => listing?,
        };
        let entry = |file: fs::DirEntry| {
            let kind = kind_of(file.file_name().to_str()?)?;
            let metadata = file.metadata().ok().filter(fs::Metadata::is_file)?;
            Some(Entry {
                path: file.path(),
                kind,
                size: metadata.len(),
                used: metadata.modified().ok()?,
            })
        };
        Ok(listing.filter_map(|file| entry(file.ok()?)).collect())
    }

    /// Removes the least recently used entries until the rest fit.
    pub fn evict(&self) -> io::Result<()> {
        let mut entries = self.entries()?;
        entries.sort_by_key(|entry| std::cmp::Reverse(entry.used));
        let mut total = 0;
        for (place, entry) in entries.iter().enumerate() {
            // One that could never fit does not push the others out.
            total += if entry.size > self.capacity {
                0
            } else {
                entry.size
            };
            let unwanted = match entry.kind {
                Some(_) => total.max(entry.size) > self.capacity || place >= MOST_ENTRIES,
                None => entry.used.elapsed().is_ok_and(|age| age > ABANDONED_AFTER),
            };
            if unwanted {
                remove(&entry.path)?;
            }
        }
        Ok(())
    }

    /// Removes every entry, and returns them.
    pub fn clear(&self) -> io::Result<Vec<Entry>> {
        let entries = self.entries()?;
        entries.iter().try_for_each(|entry| remove(&entry.path))?;
        // This fails, as it should, where the folder holds anything else.
        let _ = fs::remove_dir(self.directory.join(FOLDER));
        Ok(entries)
    }
}

fn kind_of(name: &str) -> Option<Option<Kind>> {
    let is_hash =
        |stem: &str| stem.len() == 32 && stem.bytes().all(|byte| byte.is_ascii_hexdigit());
    match name.split_once('.') {
        Some((stem, suffix)) if is_hash(stem) => Kind::ALL
            .into_iter()
            .find(|kind| kind.name() == suffix)
            .map(Some),
        _ => name.starts_with(TEMPORARY).then_some(None),
    }
}

/// Another process may have been quicker.
fn remove(path: &Path) -> io::Result<()> {
    fs::remove_file(path).or_else(|error| {
        if error.kind() == io::ErrorKind::NotFound {
            Ok(())
        } else {
            Err(error)
        }
    })
}
