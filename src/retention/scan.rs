//! Lists the log directories. One thread lists each; others look into rolling directories and expired logs meanwhile.

use std::ffi::OsStr;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError, mpsc};

use anyhow::{Result, ensure};

use super::contents::Reader;
use super::inventory::{Directory, Gathered};
use super::place::has_scheme;
use super::reading::{FEW, readers, refine};
use super::rolling::Files;
use super::{Entry, Place, Plan, Settings, Shape};
use crate::source::{self, Kind, Meta, Node, Owner};
use crate::threads::lock;

/// Entries listed between two calls of the watcher.
const STRIDE: u64 = 1024;

/// How far a scan has come.
#[derive(Clone, Copy, Debug, Default)]
pub struct Watch {
    pub listed: u64,
    pub read: u64,
}

/// Lists the places and any directory of driver logs, and reads the logs that can change the plan.
/// `watch` is called now and then; if it returns false the scan stops, and gives `None`.
pub fn scan(
    places: &[Place],
    settings: &Settings,
    now: i64,
    watch: &(dyn Fn(Watch) -> bool + Sync),
) -> Result<Option<Plan>> {
    let lister = Lister {
        settings,
        cutoff: now.saturating_sub(settings.max_age),
        watch,
        gathered: Mutex::default(),
        read: AtomicUsize::new(0),
        stopped: AtomicBool::new(false),
    };
    let mut directories = Vec::<Directory>::new();
    for place in places {
        let is_same = |other: &Node| {
            other.show() == place.node.show()
                || other
                    .meta
                    .identity
                    .is_some_and(|id| Some(id) == place.node.meta.identity)
        };
        if !directories
            .iter()
            .filter_map(|directory| directory.node.as_ref())
            .any(is_same)
        {
            directories.push(lister.list(place, &directories, false)?);
        }
    }
    if let Some(driver_logs) = &settings.driver_logs {
        match Place::named(driver_logs.directory.as_ref())
            .and_then(|place| lister.list(&place, &directories, true))
        {
            Ok(directory) => directories.push(directory),
            Err(error) => lister
                .gathered()
                .problems
                .push(format!("the driver logs are left out: {error:#}")),
        }
    }
    if lister.stopped.into_inner() {
        return Ok(None);
    }
    let gathered = lister
        .gathered
        .into_inner()
        .unwrap_or_else(PoisonError::into_inner);
    let inventory = gathered.finish(directories, 0);
    Ok(refine(&Arc::new(inventory), settings, now, watch))
}

struct Lister<'a> {
    settings: &'a Settings,
    cutoff: i64,
    watch: &'a (dyn Fn(Watch) -> bool + Sync),
    gathered: Mutex<Gathered>,
    read: AtomicUsize,
    stopped: AtomicBool,
}

impl Lister<'_> {
    fn gathered(&self) -> std::sync::MutexGuard<'_, Gathered> {
        lock(&self.gathered)
    }

    fn list(
        &self,
        place: &Place,
        before: &[Directory],
        holds_driver_logs: bool,
    ) -> Result<Directory> {
        let (node, number) = (&place.node, before.len() as u32);
        let listed_before: u64 = before.iter().map(|directory| directory.items).sum();
        let (mut items, mut timeless) = (0, false);
        let (queue, jobs) = mpsc::sync_channel(16 * STRIDE as usize);
        let jobs = Mutex::new(jobs);
        std::thread::scope(|scope| {
            for _ in 0..readers() {
                scope.spawn(|| self.work(node, &jobs));
            }
            let queue = queue;
            node.list(|name, meta| {
                if items % STRIDE == 0 {
                    let read = self.read.load(Ordering::Relaxed) as u64;
                    self.stopped.fetch_or(
                        !(self.watch)(Watch {
                            listed: listed_before + items,
                            read,
                        }),
                        Ordering::Relaxed,
                    );
                }
                items += 1;
                match meta {
                    Ok(meta) if is_checksum(&name, &meta) => {}
                    Ok(meta) if meta.kind == Kind::File && meta.modified.is_none() => {
                        timeless = true
                    }
                    Ok(meta) => match Entry::listed(number, name, &meta, holds_driver_logs) {
                        entry if entry.shape == Shape::Unknown || self.is_worth_reading(&entry) => {
                            drop(queue.send((entry, meta.owner)))
                        }
                        entry => self.gathered().add(entry, meta.owner),
                    },
                    Err(error) => {
                        let (path, mut gathered) =
                            (node.child(&name, Meta::default()).show(), self.gathered());
                        gathered
                            .problems
                            .push(format!("cannot open {path}: {error}"));
                        gathered.add(
                            Entry::new(number, name, Shape::Unknown, &Meta::default()),
                            None,
                        );
                    }
                }
                !timeless && !self.stopped.load(Ordering::Relaxed)
            })
        })?;
        let shown = node.show();
        ensure!(
            !timeless,
            "the files in {shown} have no modification times, which the cleaner goes by"
        );
        let qualified = match std::path::absolute(node.path()) {
            Ok(path) if !has_scheme(&shown) => format!("file:{}", path.display()),
            _ => shown.clone(),
        };
        Ok(Directory {
            prefix: format!("{}/", shown.trim_end_matches('/')),
            qualified: qualified.trim_end_matches('/').into(),
            node: Some(node.clone()),
            has_scheme: place.has_scheme,
            holds_driver_logs,
            items,
        })
    }

    /// The first expired logs are read while the listing goes on, as they would be after it.
    fn is_worth_reading(&self, entry: &Entry) -> bool {
        entry.modified <= self.cutoff
            && entry.is_unread()
            && self.read.load(Ordering::Relaxed) < FEW
            && self
                .settings
                .servers
                .models()
                .any(|(_, model)| !model.deletes_unread())
    }

    fn work(&self, directory: &Node, jobs: &Mutex<mpsc::Receiver<(Entry, Option<Owner>)>>) {
        let mut reader = Reader::default();
        let next = || lock(jobs).recv().ok();
        while let Some((mut entry, owner)) = next() {
            if self.stopped.load(Ordering::Relaxed) {
                continue;
            }
            if entry.shape == Shape::Unknown {
                match Files::of(&directory.child(&entry.name, Meta::default()), "") {
                    Ok(files) => entry.settle(files, |file| file.meta.modified.unwrap_or_default()),
                    Err(error) if source::is_not_found(&error) => continue,
                    Err(error) => self.gathered().problems.push(format!("{error:#}")),
                }
            }
            if self.is_worth_reading(&entry) {
                self.read.fetch_add(1, Ordering::Relaxed);
                entry.read = reader
                    .read(directory, &entry, self.settings.optimized)
                    .into();
            }
            self.gathered().add(entry, owner);
        }
    }
}

/// Hadoop's local file system hides these, and deletes each along with its file.
fn is_checksum(name: &OsStr, meta: &Meta) -> bool {
    meta.kind == Kind::File
        && name.as_encoded_bytes().starts_with(b".")
        && name.as_encoded_bytes().ends_with(b".crc")
}
