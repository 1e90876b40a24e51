//! Copies one file, without losing a byte of an earlier copy.
//!
//! Spark only appends to a file, and drops `.inprogress` from its name at the end. So a file that
//! is there gives way only to one that begins with all of its bytes, under either name.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, bail};

use super::{LogFile, Progress};
use crate::guard::{Directory, Readers};
use crate::layout::names::IN_PROGRESS;
use crate::source::Blob;

const PIECE_BYTES: usize = 1 << 20;

/// How a file in the destination relates to the one that is being fetched.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Existing {
    Missing,
    /// It is the beginning of the fetched file.
    Shorter,
    Same,
    /// It begins with the fetched file.
    Longer,
    Different,
}

/// Returns the name under which the file's bytes now are.
pub fn save(
    file: &LogFile,
    folder: &Directory,
    on_progress: &mut dyn FnMut(Progress),
) -> Result<OsString> {
    let name = file.node.file_name();
    let blob = file.node.open(file.access)?;
    let compare_with = |name: &OsStr| {
        let path = folder.path().join(name);
        compare(&path, &*blob).with_context(|| {
            format!(
                "cannot compare {} with {}",
                path.display(),
                file.node.show()
            )
        })
    };

    let finished_name = name
        .to_str()
        .and_then(|name| name.strip_suffix(IN_PROGRESS));
    if let Some(finished_name) = finished_name
        && let Existing::Same | Existing::Longer = compare_with(finished_name.as_ref())?
    {
        return Ok(finished_name.into());
    }
    match compare_with(name)? {
        Existing::Same => {}
        Existing::Missing | Existing::Shorter => copy(file, &*blob, folder, on_progress)?,
        Existing::Longer | Existing::Different => bail!(
            "{} exists and differs from {}; move it away",
            folder.path().join(name).display(),
            file.node.show()
        ),
    }

    let mut unfinished_name = name.to_owned();
    unfinished_name.push(IN_PROGRESS);
    if let Existing::Shorter | Existing::Same = compare_with(&unfinished_name)? {
        let path = folder.path().join(&unfinished_name);
        folder
            .remove_file(&unfinished_name)
            .with_context(|| format!("cannot remove {}", path.display()))?;
    }
    Ok(name.into())
}

fn compare(path: &Path, fetched: &dyn Blob) -> io::Result<Existing> {
    use io::ErrorKind::{InvalidFilename, NotFound};
    match path.metadata() {
        Err(error) if matches!(error.kind(), NotFound | InvalidFilename) => {
            return Ok(Existing::Missing);
        }
        // Opening a pipe would block.
        Ok(metadata) if !metadata.is_file() => return Ok(Existing::Different),
        _ => {}
    }
    let existing = File::open(path)?;
    let mut old = Vec::new();
    let mut offset = 0;
    loop {
        let new = fetched.read(offset, PIECE_BYTES)?;
        old.clear();
        (&existing).take(PIECE_BYTES as u64).read_to_end(&mut old)?;
        if new != old {
            return Ok(if new.starts_with(&old) {
                Existing::Shorter
            } else if old.starts_with(&new) {
                Existing::Longer
            } else {
                Existing::Different
            });
        }
        if new.is_empty() {
            fetched.verify()?;
            return Ok(Existing::Same);
        }
        offset += new.len() as u64;
    }
}

fn copy(
    file: &LogFile,
    blob: &dyn Blob,
    folder: &Directory,
    on_progress: &mut dyn FnMut(Progress),
) -> Result<()> {
    let name = file.node.file_name();
    let cannot_read = || format!("cannot read {}", file.node.show());
    let cannot_write = || format!("cannot write {}", folder.path().join(name).display());

    let mut copy = folder.begin_file().with_context(cannot_write)?;
    let mut bytes = 0;
    loop {
        let piece = blob.read(bytes, PIECE_BYTES).with_context(cannot_read)?;
        if piece.is_empty() {
            break;
        }
        copy.write_all(&piece).with_context(cannot_write)?;
        bytes += piece.len() as u64;
        let file = &file.node;
        on_progress(Progress { file, bytes });
    }
    blob.verify().with_context(cannot_read)?;

    // Retention goes by this time.
    if let Some(millis) = file.node.meta.modified
        && let Ok(millis) = u64::try_from(millis)
    {
        let time = SystemTime::UNIX_EPOCH + Duration::from_millis(millis);
        copy.set_modified(time).with_context(cannot_write)?;
    }
    copy.keep(folder, name, Readers::Private)
        .with_context(cannot_write)?;
    Ok(())
}
