//! Walks directories and bundles on all cores, looking into each file that may be a log.

use std::sync::{Condvar, Mutex, PoisonError};

use anyhow::{Context, Result};
use rustc_hash::FxHashSet;

use super::peek::{Head, Peeker, Tail};
use super::{Known, Listing};
use crate::ingest::open_segment;
use crate::layout::{self, Form, Log, names};
use crate::source::{self, Access, Attempt, Contents, Node, Unrelated};
use crate::threads::{cores, on_threads};

pub enum Found {
    Log(Box<Listing>),
    /// A file that is no event log, and why not.
    Other(String),
    /// Something that could not be read.
    Problem(String),
}

#[derive(Default)]
pub struct Walk<'a> {
    pub tails: bool,
    /// Spares opening the logs that have not changed.
    pub known: Option<&'a Known>,
    /// Looks only at logs whose names hold this.
    pub named: Option<&'a str>,
}

enum Work {
    Folder(Node),
    /// A log that the walk has come across. A single file may still turn out to be something else.
    Log(Log),
    /// The file that was given as the source.
    Source(Node),
}

#[derive(Default)]
struct Queue {
    work: Vec<Work>,
    busy: usize,
    stopped: bool,
    /// Directories that have been entered, so that a loop of symlinks ends.
    seen: FxHashSet<(u64, u64)>,
}

/// Marks a worker idle again, even if it panics.
struct Busy<'a>(&'a Mutex<Queue>, &'a Condvar);

impl Drop for Busy<'_> {
    fn drop(&mut self) {
        let mut queue = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        queue.busy -= 1;
        queue.stopped |= std::thread::panicking();
        if queue.busy == 0 || queue.work.len() > 1 {
            self.1.notify_all();
        }
    }
}

/// An attempt as a History Server describes it. Its log stands in until [`Log::downloaded`] is called.
fn listed(node: Node, attempt: Attempt) -> Listing {
    let Attempt {
        id,
        name,
        attempt,
        user,
        spark_version,
        started,
        ended,
        updated,
        completed,
    } = attempt;
    let head = Head {
        id: Some(id.as_str().into()),
        attempt: attempt.as_deref().map(Into::into),
        name: Some(name.as_str().into()),
        user: user.as_deref().map(Into::into),
        started,
        spark_version: spark_version
            .as_deref()
            .filter(|version| !version.is_empty())
            .map(Into::into),
    };
    let ended = ended.filter(|_| completed);
    let log = Log {
        in_progress: Some(!completed),
        ..Log::single(node)
    };
    Listing {
        log,
        head,
        tail: Some(Tail {
            ended,
            last_event: ended.or(updated),
        }),
        outcome: None,
    }
}

impl Walk<'_> {
    /// Calls `found`, from several threads and roughly from the newest log to the oldest, until it returns false.
    /// Only a root that cannot be read is an error.
    pub fn run(&self, root: &Node, found: impl Fn(Found) -> bool + Sync) -> Result<()> {
        if let Some(attempts) = root.attempts()? {
            attempts
                .into_iter()
                .all(|(node, attempt)| found(Found::Log(Box::new(listed(node, attempt)))));
            return Ok(());
        }
        let (queue, changed) = (Mutex::new(Queue::default()), Condvar::new());
        let lock = || queue.lock().unwrap_or_else(PoisonError::into_inner);
        let step = |work: Work, peeker: &mut Peeker| -> Result<()> {
            let (mut results, mut more) = (Vec::new(), Vec::new());
            match work {
                Work::Folder(folder) => {
                    let entered = folder
                        .meta
                        .identity
                        .filter(|_| folder.is_live())
                        .is_some_and(|id| !lock().seen.insert(id));
                    if !entered {
                        self.enter(&folder, &mut results, &mut more)?;
                    }
                }
                Work::Log(log) => {
                    let open = source::open_if_related;
                    self.look_into(log, open, peeker, &mut results, &mut more)?
                }
                Work::Source(file) => {
                    let open = |file: &Node| source::open_container(file, Access::Peek);
                    self.look_into(Log::single(file), open, peeker, &mut results, &mut more)?
                }
            }
            let wanted = results.into_iter().all(&found);
            let mut queue = lock();
            queue.stopped |= !wanted;
            queue.work.append(&mut more);
            Ok(())
        };
        let work = || {
            let mut peeker = Peeker::default();
            loop {
                let waits =
                    |queue: &mut Queue| !queue.stopped && queue.work.is_empty() && queue.busy > 0;
                let mut queue_now = changed
                    .wait_while(lock(), waits)
                    .unwrap_or_else(PoisonError::into_inner);
                let Some(next) = queue_now.work.pop().filter(|_| !queue_now.stopped) else {
                    return changed.notify_all();
                };
                queue_now.busy += 1;
                drop(queue_now);
                let _busy = Busy(&queue, &changed);
                // What vanishes during the walk was renamed or cleaned, and is no fault.
                if let Err(error) = step(next, &mut peeker)
                    && !source::is_not_found(&error)
                    && !found(Found::Problem(format!("{error:#}")))
                {
                    lock().stopped = true;
                }
            }
        };
        let first = if root.is_directory() {
            Work::Folder(root.clone())
        } else {
            Work::Source(root.clone())
        };
        step(first, &mut Peeker::default())?;
        // At a server the time goes to waiting, and one folder may hold many more.
        let waiting = lock().work.len();
        on_threads(
            if root.is_remote() && waiting > 0 {
                source::REMOTE_REQUESTS
            } else {
                cores().min(waiting + 1)
            },
            work,
        );
        Ok(())
    }

    fn enter(&self, folder: &Node, results: &mut Vec<Found>, more: &mut Vec<Work>) -> Result<()> {
        let folder = layout::scan(folder)?;
        let wanted = |name: &str| {
            self.named
                .is_none_or(|part| name.to_lowercase().contains(part))
        };
        let folders = folder.folders.into_iter().filter(|folder| {
            folder
                .name()
                .strip_prefix(names::ROLLING_DIRECTORY)
                .is_none_or(wanted)
        });
        let logs = folder
            .logs
            .into_iter()
            .filter(|log| log.form != Form::Single || wanted(&log.root.name()));
        more.extend(folders.map(Work::Folder).chain(logs.map(Work::Log)));
        more.sort_by_key(|work| match work {
            Work::Folder(node) | Work::Source(node) => node.meta.modified,
            Work::Log(log) => log.root.meta.modified,
        });
        results.extend(folder.problems.into_iter().map(Found::Problem));
        Ok(())
    }

    fn look_into(
        &self,
        log: Log,
        open_single_file: fn(&Node) -> Result<Contents>,
        peeker: &mut Peeker,
        results: &mut Vec<Found>,
        more: &mut Vec<Work>,
    ) -> Result<()> {
        let (Some(first), Some(last)) = (log.segments.first(), log.segments.last()) else {
            results.push(Found::Log(Box::new(Listing {
                log,
                head: Head::default(),
                tail: None,
                outcome: None,
            })));
            return Ok(());
        };
        if let Some(listing) = self.known.and_then(|known| known.recall(&log, self.tails)) {
            results.push(Found::Log(Box::new(listing)));
            return Ok(());
        }
        let cannot_read = || format!("cannot read {}", log.show());
        // Its other segments may still be readable, but what is said of the log then must not be remembered.
        let mut unread = None;
        let mut open = |file: &Node| {
            open_segment(file, Access::Peek)
                .map_err(|error| unread = Some(error))
                .ok()
        };
        let blob = match log.form {
            Form::Single => match open_single_file(&first.file) {
                Err(error) if error.is::<Unrelated>() => {
                    results.push(Found::Other(error.to_string()));
                    return Ok(());
                }
                Err(error) => return Err(error),
                Ok(Contents::File(blob)) => Some(blob),
                Ok(Contents::Bundle(root, damage)) => {
                    results.extend(damage.map(Found::Problem));
                    more.push(Work::Folder(root));
                    return Ok(());
                }
            },
            _ if log.segments.len() > 1 => open(&first.file),
            _ => Some(open_segment(&first.file, Access::Peek)?),
        };
        let head = blob
            .as_ref()
            .map(|blob| peeker.head(blob, log.in_progress == Some(true)));
        let head = match head.transpose().with_context(cannot_read)? {
            Some(Err(why)) if log.segments.len() == 1 => {
                results.push(Found::Other(format!(
                    "{} is not a Spark event log: {why}",
                    first.file.show()
                )));
                return Ok(());
            }
            head => head.and_then(Result::ok).unwrap_or_default(),
        };
        let mut tail = None;
        if self.tails {
            let blob = if log.segments.len() == 1 {
                blob
            } else {
                open(&last.file)
            };
            let read = blob.map(|blob| peeker.tail(&blob, log.in_progress != Some(true)));
            tail = read.transpose().with_context(cannot_read)?.flatten();
        }
        let listing = Listing {
            log,
            head,
            tail,
            outcome: None,
        };
        match unread {
            None => drop(
                self.known
                    .inspect(|known| known.remember(&listing, self.tails)),
            ),
            Some(error) if listing.log.root.is_remote() => {
                results.push(Found::Problem(format!("{error:#}")))
            }
            Some(_) => {}
        }
        results.push(Found::Log(Box::new(listing)));
        Ok(())
    }
}
