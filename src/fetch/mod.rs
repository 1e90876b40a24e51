//! Saves copies of logs as Spark wrote them, and brings earlier copies up to date.

mod file;

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::guard::{Directory, Purpose, Readers};
use crate::layout::{Form, Log, names};
use crate::source::{Access, Node};

/// How far the copy of one file has got.
pub struct Progress<'a> {
    pub file: &'a Node,
    pub bytes: u64,
}

/// A directory that logs are copied into. The copies are private to the user.
pub struct Destination {
    directory: Directory,
    /// The folders that have been created and cleared of what killed runs left.
    prepared: BTreeSet<PathBuf>,
}

/// A file of a log, and how to read it.
struct LogFile {
    node: Node,
    access: Access,
}

impl Destination {
    /// Fails if `path` lies among the logs that are being read.
    pub fn check(path: &Path) -> Result<Self> {
        let directory = Directory::check(path, Purpose::LogCopies)
            .with_context(|| format!("cannot save to {}", path.display()))?;
        Ok(Self {
            directory,
            prepared: BTreeSet::new(),
        })
    }

    /// Copies a log that was found in `source`. Returns where it is, relative to the destination.
    pub fn save(
        &mut self,
        source: &Node,
        log: &Log,
        on_progress: &mut dyn FnMut(Progress),
    ) -> Result<PathBuf> {
        let relative = relative_path(source, log);
        if log.form == Form::Single {
            let folder = self.prepare(relative.parent().unwrap_or(&relative))?;
            let file = LogFile {
                node: log.root.clone(),
                access: log.access(0),
            };
            let name = file::save(&file, &folder, on_progress)?;
            return Ok(relative.with_file_name(name));
        }
        let folder = self.prepare(&relative)?;
        for file in files(log)? {
            file::save(&file, &folder, on_progress)?;
        }
        Ok(relative)
    }

    fn prepare(&mut self, relative: &Path) -> Result<Directory> {
        let cannot_write = || {
            let path = self.directory.path().join(relative);
            format!("cannot write {}", path.display())
        };
        let folder = self
            .directory
            .subdirectory(relative)
            .with_context(cannot_write)?;
        if self.prepared.insert(folder.path().into()) {
            folder.create(Readers::Private).with_context(cannot_write)?;
            folder.remove_abandoned();
        }
        Ok(folder)
    }
}

/// Where a log goes: its path below the source, or below the first wildcard; else its own name.
/// The result never leads out of the destination, whatever a server or an archive calls a file.
fn relative_path(source: &Node, log: &Log) -> PathBuf {
    let source_names = source.names();
    let log_names = log.root.names();
    let shared = std::iter::zip(&source_names, &log_names)
        .take_while(|(above, name)| above == name)
        .count();
    let below: &[&OsStr] = &log_names[shared..];
    if !below.is_empty() && !source.is_history_server() {
        return below.iter().collect();
    }
    // Some directories have no name of their own, such as `.` and the root of a bundle.
    log.root.path().file_name().unwrap_or_default().into()
}

/// The status file comes last, so that a History Server takes no notice of a half-made copy.
fn files(log: &Log) -> Result<Vec<LogFile>> {
    let finished = |node| LogFile {
        node,
        access: Access::Finished,
    };
    let mut files = Vec::new();
    for segment in &log.superseded {
        files.push(finished(segment.file.clone()));
    }
    for (position, segment) in log.segments.iter().enumerate() {
        files.push(LogFile {
            node: segment.file.clone(),
            access: log.access(position),
        });
    }
    log.root.list(|name, meta| {
        if let Ok(meta) = meta
            && is_status_file(&name, log)
        {
            files.push(finished(log.root.child(&name, meta)));
        }
        true
    })?;
    Ok(files)
}

fn is_status_file(name: &OsStr, log: &Log) -> bool {
    let name = name.to_string_lossy();
    name.strip_prefix(names::STATUS_FILE)
        .is_some_and(|rest| log.base.is_empty() || log.base == names::base(rest))
}
