//! Writes many logs to Parquet tables, and keeps those up to date.

mod folder;
mod parquet_file;
mod part;
mod plan;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::{Arc, Mutex};

use anyhow::{Context, Result, anyhow};
use folder::Folder;
use part::{Entry, Part};
use plan::Work;

use crate::catalog::Listing;
use crate::ingest::{Loader, Options, Snapshot};
use crate::layout::Log;
use crate::threads::{cores, lock, on_threads};
use crate::units;

/// Counts of attempts.
#[derive(Clone, Copy, Default)]
pub struct Tally {
    pub total: usize,
    pub added: usize,
    pub replaced: usize,
    pub unchanged: usize,
    pub unreadable: usize,
}

impl Tally {
    pub fn done(&self) -> usize {
        self.added + self.replaced + self.unchanged + self.unreadable
    }
}

struct Export<'a> {
    directory: &'a Path,
    reveal: bool,
    folder: Mutex<Folder>,
    queue: Mutex<std::vec::IntoIter<Work>>,
    tally: Mutex<Tally>,
    watch: &'a (dyn Fn(Tally, &[String]) + Sync),
}

/// Calls `watch` after each attempt, with what was wrong with its log.
pub fn export(
    listings: Vec<Listing>,
    directory: &Path,
    reveal: bool,
    watch: impl Fn(Tally, &[String]) + Sync,
) -> Result<Tally> {
    let run = || -> Result<Tally> {
        let folder = Folder::open(directory)?;
        let (work, unchanged) = plan::plan(listings, &folder, reveal);
        let export = Export {
            directory,
            reveal,
            folder: Mutex::new(folder),
            tally: Mutex::new(Tally {
                total: work.len() + unchanged,
                unchanged,
                ..Tally::default()
            }),
            queue: Mutex::new(work.into_iter()),
            watch: &watch,
        };
        // After a failure to write, the other workers find nothing more to do.
        let work = || {
            export
                .work()
                .inspect_err(|_| *lock(&export.queue) = Default::default())
        };
        on_threads(cores(), work)
            .into_iter()
            .collect::<Result<()>>()?;
        Ok(*lock(&export.tally))
    };
    run().with_context(|| format!("cannot export to {}", directory.display()))
}

impl Export<'_> {
    fn work(&self) -> Result<()> {
        let (mut part, mut is_of_unfinished) = (Part::default(), false);
        let commit = |part: &mut Part| match std::mem::take(part) {
            part if part.entries.is_empty() => Ok(()),
            part => lock(&self.folder).commit(part),
        };
        let next = || lock(&self.queue).next();
        while let Some(work) = next() {
            if part.is_full()
                || std::mem::replace(&mut is_of_unfinished, work.is_unfinished)
                    != work.is_unfinished
            {
                commit(&mut part)?;
            }
            let mut problems = Vec::new();
            let count: fn(&mut Tally) = match self.fullest_copy(&work, &mut problems) {
                None => |tally| tally.unreadable += 1,
                Some(snapshot)
                    if work
                        .earlier
                        .as_ref()
                        .is_some_and(|earlier| outranks(earlier, &snapshot, &work)) =>
                {
                    |tally| tally.unchanged += 1
                }
                Some(snapshot) => {
                    // The findings of a growing log change as it ages, and a failed transfer may succeed.
                    let is_settled = !snapshot.is_growing(units::now())
                        && (problems.is_empty() || !snapshot.log.root.is_remote());
                    let entry = Entry {
                        key: work.key,
                        path: snapshot.log.show(),
                        events: snapshot.events(),
                        signatures: if is_settled {
                            work.signatures
                        } else {
                            Vec::new()
                        },
                        rows: Vec::new(),
                    };
                    let snapshot = Arc::new(snapshot);
                    match survive(&snapshot.log, || Ok(part::tables(&snapshot))) {
                        Ok(tables) => {
                            part.add(self.directory, entry, &tables)?;
                            if work.earlier.is_some() {
                                |tally| tally.replaced += 1
                            } else {
                                |tally| tally.added += 1
                            }
                        }
                        Err(error) => {
                            problems.push(format!("{error:#}"));
                            |tally| tally.unreadable += 1
                        }
                    }
                }
            };
            let mut tally = lock(&self.tally);
            count(&mut tally);
            (self.watch)(*tally, &problems);
        }
        commit(&mut part)
    }

    fn fullest_copy(&self, work: &Work, problems: &mut Vec<String>) -> Option<Snapshot> {
        let mut fullest: Option<Snapshot> = None;
        for log in &work.copies {
            let options = Options {
                reveal: self.reveal,
                ..Options::among_many(log)
            };
            match survive(log, || {
                Loader::new(log.clone().downloaded()?, options, None).load(|_| true)
            }) {
                Err(error) => problems.push(format!("{error:#}")),
                Ok(snapshot) => {
                    let snapshot = snapshot?;
                    let damage = snapshot.problems.iter().find(|problem| problem.is_damage);
                    problems
                        .extend(damage.map(|damage| format!("{}: {}", log.show(), damage.message)));
                    if let Some(other) = fullest.as_ref().filter(|other| {
                        other.app.start.is_some() && other.app.started() != snapshot.app.started()
                    }) {
                        problems.push(format!(
                            "{} and {} are different runs with one id; only the larger is exported",
                            other.log.show(),
                            log.show()
                        ));
                    }
                    if fullest
                        .as_ref()
                        .is_none_or(|fullest| snapshot.events() > fullest.events())
                    {
                        fullest = Some(snapshot);
                    }
                }
            }
        }
        fullest
    }
}

/// A fault of ours on one log must not end a run over a whole fleet.
fn survive<T>(log: &Log, work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work))
        .unwrap_or_else(|_| Err(anyhow!("internal error on {}", log.show())))
}

/// Whether the rows that are there came from a fuller copy: at a path that this run has not been given, or from
/// before the log was damaged, as it is while a cleaner deletes it.
fn outranks(earlier: &Entry, snapshot: &Snapshot, work: &Work) -> bool {
    earlier.events > snapshot.events()
        && (snapshot.is_damaged() || work.copies.iter().all(|copy| copy.show() != earlier.path))
}
