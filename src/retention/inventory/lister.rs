//! Lists the log directories. While one thread lists, others look into rolling directories and
//! expired logs.

use std::ffi::{OsStr, OsString};
use std::io;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Mutex, mpsc};

use anyhow::{Result, ensure};
use rayon::iter::{ParallelBridge, ParallelIterator};

use super::builder::InventoryBuilder;
use super::directories::{LogDirectory, has_scheme};
use super::entry::{Entry, Shape};
use super::log_reader::LogReader;
use super::read_many::{Readers, ScanProgress, Watcher};
use super::rolling::RollingFiles;
use super::{Directory, Inventory, MAX_EAGER_READS};
use crate::retention::settings::Settings;
use crate::source::{self, Kind, Meta, Node, Owner};
use crate::threads::lock;

/// Entries listed between two calls of the watcher.
const ENTRIES_PER_REPORT: u64 = 1024;
/// The listing pauses while this many entries wait to be looked into.
const QUEUE_LENGTH: usize = 16 << 10;

/// Lists the directories, and any directory of driver logs. `None` if the watcher has stopped it.
pub fn list(
    log_directories: &[LogDirectory],
    settings: &Settings,
    now: i64,
    readers: &Readers,
    watch: Watcher,
) -> Result<Option<Inventory>> {
    let lister = Lister {
        settings,
        cutoff: settings.cutoff(now),
        readers,
        watch,
        builder: Mutex::default(),
        logs_read: AtomicUsize::new(0),
        stopped: AtomicBool::new(false),
    };
    let mut listed = Vec::<Directory>::new();
    for directory in log_directories {
        let mut nodes = listed.iter().filter_map(|earlier| earlier.node.as_ref());
        if !nodes.any(|node| is_same_directory(node, &directory.node)) {
            listed.push(lister.list(directory, &listed, false)?);
        }
    }
    if let Some(driver_logs) = &settings.driver_logs {
        let directory = LogDirectory::named(driver_logs.directory.as_ref());
        match directory.and_then(|directory| lister.list(&directory, &listed, true)) {
            Ok(directory) => listed.push(directory),
            Err(error) => lister.add_problem(format!("the driver logs are left out: {error:#}")),
        }
    }
    if lister.is_stopped() {
        return Ok(None);
    }
    let builder = std::mem::take(&mut *lock(&lister.builder));
    Ok(Some(builder.finish(listed, 0)))
}

fn is_same_directory(a: &Node, b: &Node) -> bool {
    let has_same_identity = a.meta.identity.is_some() && a.meta.identity == b.meta.identity;
    has_same_identity || a.show() == b.show()
}

struct Lister<'a> {
    settings: &'a Settings,
    cutoff: i64,
    readers: &'a Readers,
    watch: Watcher<'a>,
    builder: Mutex<InventoryBuilder>,
    logs_read: AtomicUsize,
    stopped: AtomicBool,
}

/// The listing of one directory, while it is under way.
struct Pass<'a> {
    node: &'a Node,
    /// The directory's index in the inventory.
    index: u32,
    holds_driver_logs: bool,
    /// Those of the directories before this one, and of this one so far.
    items_before: u64,
    items: u64,
    lacks_mtimes: bool,
}

/// An entry that has to be looked into before it goes into the inventory.
struct Pending {
    entry: Entry,
    owner: Option<Owner>,
}

impl Lister<'_> {
    fn list(
        &self,
        directory: &LogDirectory,
        earlier: &[Directory],
        holds_driver_logs: bool,
    ) -> Result<Directory> {
        let node = &directory.node;
        let mut pass = Pass {
            node,
            index: earlier.len() as u32,
            holds_driver_logs,
            items_before: earlier.iter().map(|directory| directory.items).sum(),
            items: 0,
            lacks_mtimes: false,
        };
        self.run(&mut pass)?;
        let path = node.show();
        ensure!(
            !pass.lacks_mtimes,
            "the files in {path} have no modification times, which the cleaner goes by"
        );
        Ok(Directory {
            prefix: format!("{}/", path.trim_end_matches('/')),
            qualified: qualified_path(node),
            node: Some(node.clone()),
            has_scheme: directory.has_scheme,
            holds_driver_logs,
            items: pass.items,
        })
    }

    /// Lists on this thread, and queues for the readers whatever has to be looked into.
    fn run(&self, pass: &mut Pass) -> Result<()> {
        let node = pass.node;
        let (sender, queue) = mpsc::sync_channel(QUEUE_LENGTH);
        self.readers.pool.in_place_scope(move |scope| {
            scope.spawn(move |_| {
                let look_into = |reader: &mut _, pending| self.look_into(node, reader, pending);
                let pending = queue.into_iter().par_bridge();
                pending.for_each_init(LogReader::default, look_into);
            });
            // The readers end when this closure does, and drops the sender.
            node.list(move |name, meta| {
                self.count_item(pass);
                let is_queue_open = match self.take(pass, name, meta) {
                    Some(pending) => sender.send(pending).is_ok(),
                    None => true,
                };
                is_queue_open && !pass.lacks_mtimes && !self.is_stopped()
            })
        })
    }

    fn count_item(&self, pass: &mut Pass) {
        if pass.items.is_multiple_of(ENTRIES_PER_REPORT) {
            let progress = ScanProgress {
                listed: pass.items_before + pass.items,
                read: self.logs_read.load(Ordering::Relaxed) as u64,
            };
            if !(self.watch)(progress) {
                self.stopped.store(true, Ordering::Relaxed);
            }
        }
        pass.items += 1;
    }

    /// Adds one item of the listing to the inventory, or returns it to be looked into first.
    fn take(&self, pass: &mut Pass, name: OsString, meta: io::Result<Meta>) -> Option<Pending> {
        let meta = match meta {
            Ok(meta) => meta,
            Err(error) => {
                let path = pass.node.child(&name, Meta::default()).show();
                self.add_problem(format!("cannot open {path}: {error}"));
                let entry = Entry::new(pass.index, name, Shape::Unknown, &Meta::default());
                lock(&self.builder).add(entry, None);
                return None;
            }
        };
        if is_checksum(&name, &meta) {
            return None;
        }
        if meta.kind == Kind::File && meta.modified.is_none() {
            pass.lacks_mtimes = true;
            return None;
        }
        let entry = Entry::listed(pass.index, name, &meta, pass.holds_driver_logs);
        let owner = meta.owner;
        if entry.shape == Shape::Unknown || self.is_worth_reading(&entry) {
            return Some(Pending { entry, owner });
        }
        lock(&self.builder).add(entry, owner);
        None
    }

    /// Lists a rolling directory, and reads a log that is worth it.
    fn look_into(&self, directory: &Node, reader: &mut LogReader, pending: Pending) {
        if self.is_stopped() {
            return;
        }
        let Pending { mut entry, owner } = pending;
        if entry.shape == Shape::Unknown {
            match RollingFiles::list(&directory.child(&entry.name, Meta::default())) {
                Ok(files) => entry.set_files(files, |file| file.meta.modified.unwrap_or_default()),
                Err(error) if source::is_not_found(&error) => return,
                Err(error) => self.add_problem(format!("{error:#}")),
            }
        }
        if self.is_worth_reading(&entry) {
            self.logs_read.fetch_add(1, Ordering::Relaxed);
            let contents = reader.read(directory, &entry, self.settings.optimized);
            entry.read = contents.into();
        }
        lock(&self.builder).add(entry, owner);
    }

    /// The first expired logs are read while the listing goes on, as they would be after it.
    fn is_worth_reading(&self, entry: &Entry) -> bool {
        entry.modified <= self.cutoff
            && entry.is_unread()
            && self.logs_read.load(Ordering::Relaxed) < MAX_EAGER_READS
            && !self.settings.servers.all_delete_unread()
    }

    fn add_problem(&self, problem: String) {
        lock(&self.builder).problems.push(problem);
    }

    fn is_stopped(&self) -> bool {
        self.stopped.load(Ordering::Relaxed)
    }
}

/// A directory's path as Hadoop would spell it out: absolute, with a scheme and no last slash.
fn qualified_path(directory: &Node) -> String {
    let mut path = directory.show();
    if !has_scheme(&path)
        && let Ok(absolute) = std::path::absolute(directory.path())
    {
        path = format!("file:{}", absolute.display());
    }
    path.trim_end_matches('/').into()
}

/// Hadoop's local file system hides these, and deletes each along with its file.
fn is_checksum(name: &OsStr, meta: &Meta) -> bool {
    let name = name.as_encoded_bytes();
    meta.kind == Kind::File && name.starts_with(b".") && name.ends_with(b".crc")
}
