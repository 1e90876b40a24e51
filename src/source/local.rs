//! The local file system.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use bytes::Bytes;

use super::blob::clamp;
use super::{Access, Blob, Kind, Meta, Store};

use crate::guard::{self, Readers};
use crate::threads::lock;

pub struct Local;

/// The path of a `file:` URL as Hadoop reads it, with no percent-decoding; or the source itself.
pub fn path(source: &OsStr) -> PathBuf {
    let url_path = source
        .to_str()
        .and_then(|url| url.strip_prefix("file:"))
        .filter(|path| path.starts_with('/'));
    let without_host = |path: &'_ str| {
        path.strip_prefix("//localhost")
            .or(path.strip_prefix("//"))
            .unwrap_or(path)
            .into()
    };
    url_path.map_or_else(|| source.into(), without_host)
}

impl Store for Local {
    fn stat(&self, path: &Path) -> io::Result<Meta> {
        fs::metadata(path).map(|metadata| meta(&metadata))
    }

    fn list(
        &self,
        path: &Path,
        found: &mut dyn FnMut(OsString, io::Result<Meta>) -> bool,
    ) -> io::Result<()> {
        for entry in fs::read_dir(path)? {
            let entry = entry?;
            let metadata = match entry.metadata() {
                Ok(link) if link.is_symlink() => follow_link(&entry),
                other => other,
            };
            let vanished = metadata
                .as_ref()
                .is_err_and(|error| error.kind() == io::ErrorKind::NotFound);
            if !vanished && !found(entry.file_name(), metadata.map(|metadata| meta(&metadata))) {
                break;
            }
        }
        Ok(())
    }

    fn open(self: Arc<Self>, path: &Path, _: &Meta, access: Access) -> io::Result<Arc<dyn Blob>> {
        let file = File::open(path)?;
        if let Some(mapped) = (access == Access::Finished)
            .then(|| mapped(&file))
            .flatten()
        {
            return Ok(mapped);
        }
        Ok(Arc::new(Positioned {
            size: file.metadata()?.len(),
            file: Mutex::new(file),
        }))
    }

    fn show(&self, path: &Path) -> String {
        path.display().to_string()
    }

    fn address(&self, path: &Path) -> Option<Vec<u8>> {
        Some(
            std::path::absolute(path)
                .ok()?
                .components()
                .as_path()
                .as_os_str()
                .as_encoded_bytes()
                .to_vec(),
        )
    }

    fn readers(&self, path: &Path) -> Readers {
        Readers::of_path(path)
    }

    fn is_live(&self) -> bool {
        true
    }

    fn poll_interval(&self) -> Option<Duration> {
        Some(Duration::from_millis(100))
    }
}

/// What a link in a source leads to is read as part of the source, unless the link is hidden.
fn follow_link(link: &fs::DirEntry) -> io::Result<fs::Metadata> {
    let target = fs::metadata(link.path())?;
    if !link.file_name().as_encoded_bytes().starts_with(b".") {
        guard::protect_link(&link.path())?;
    }
    Ok(target)
}

pub(super) fn mapped(file: &File) -> Option<Arc<dyn Blob>> {
    #[cfg(unix)]
    return Some(Arc::new(super::mapping::Mapped::new(file)?));
    #[cfg(not(unix))]
    None
}

fn meta(metadata: &fs::Metadata) -> Meta {
    let kind = match metadata.file_type() {
        kind if kind.is_file() => Kind::File,
        kind if kind.is_dir() => Kind::Directory,
        _ => Kind::Special,
    };
    let modified = metadata
        .modified()
        .ok()
        .and_then(|time| jiff::Timestamp::try_from(time).ok());
    let modified = modified.map(|time| time.as_millisecond());
    Meta {
        kind,
        size: metadata.len(),
        modified,
        ..stamps(metadata)
    }
}

#[cfg(unix)]
fn stamps(metadata: &fs::Metadata) -> Meta {
    use std::os::unix::fs::MetadataExt;
    let changed = metadata
        .ctime()
        .saturating_mul(1000)
        .saturating_add(metadata.ctime_nsec() / 1_000_000);
    // A second write within one tick of the file system's clock leaves ctime as it was.
    let tick = if metadata.ctime_nsec() == 0 {
        2_000
    } else {
        20
    };
    let settled = crate::units::now().saturating_sub(changed) > tick;
    let version = (metadata.ctime() as u64)
        .wrapping_mul(1_000_000_000)
        .wrapping_add(metadata.ctime_nsec() as u64);
    let (owner, identity) = (
        Some(super::Owner::User(metadata.uid())),
        Some((metadata.dev(), metadata.ino())),
    );
    Meta {
        owner,
        identity,
        version: settled.then_some(version),
        ..Meta::default()
    }
}

#[cfg(not(unix))]
fn stamps(_: &fs::Metadata) -> Meta {
    Meta::default()
}

/// Reads a file up to the size that it had when it was opened, so that a writer cannot keep a reader going.
struct Positioned {
    file: Mutex<File>,
    size: u64,
}

impl Blob for Positioned {
    fn read(&self, at: u64, length: usize) -> io::Result<Bytes> {
        read_range(&lock(&self.file), clamp(at, length, self.size))
    }

    fn size(&self) -> io::Result<u64> {
        Ok(self.size)
    }
}

pub(super) fn shrank() -> io::Error {
    io::Error::other("the file shrank, or its disk failed, while it was being read")
}

/// Reads exactly `range`, moving the file's cursor.
pub(super) fn read_range(mut file: &File, range: std::ops::Range<u64>) -> io::Result<Bytes> {
    if range.is_empty() {
        return Ok(Bytes::new());
    }
    let mut bytes = vec![0; (range.end - range.start) as usize];
    file.seek(SeekFrom::Start(range.start))?;
    match file.read_exact(&mut bytes) {
        Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => Err(shrank()),
        read => read.map(|()| bytes.into()),
    }
}
