//! Loads one log, and follows it.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::Reply;
use crate::ingest::{Loader, Options, Watch};
use crate::layout::Log;
use crate::tui::message::Answer;
use crate::tui::settings::Settings;
use crate::tui::ticket::Flag;

/// A reading that ends sooner than this is not reported: the first one, and those that follow.
const QUIET_AT_FIRST: Duration = Duration::from_millis(15);
const QUIET_LATER: Duration = Duration::from_millis(500);
const REPORT_EVERY: Duration = Duration::from_millis(100);
/// How often the index of a growing log is written.
const STORE_EVERY: Duration = Duration::from_secs(30);

pub fn load(reply: &Reply, log: Log, following: &Flag, settings: &Settings) -> Result<()> {
    let log = refreshed(log.downloaded()?);
    let poll = log.root.poll_interval();
    let options = Options {
        fingerprint: true,
        reveal: settings.reveal,
        ..Options::default()
    };
    let mut loader = Loader::new(log, options, settings.cache.clone());
    let mut stored: Option<Instant> = None;
    let mut failure: Option<Failure> = None;
    while reply.ticket.is_wanted() {
        let is_first = stored.is_none();
        let mut progress = Progress::new(is_first);
        let mut read = loader.follow(|watch| progress.report(reply, watch));
        // Only a snapshot ends the progress or the error on the screen, even if nothing is new.
        if matches!(read, Ok(None)) && (progress.has_reported || failure.is_some()) {
            read = Ok(loader.snapshot());
        }
        let goes_on = match read {
            Ok(Some(snapshot)) => {
                failure = None;
                let may_grow = snapshot.may_grow();
                reply.send(Answer::Loaded(Arc::new(snapshot))) && may_grow
            }
            Ok(None) => true,
            Err(error) if is_first => return Err(error),
            Err(error) => note_failure(reply, &mut failure, format!("{error:#}")),
        };
        if !goes_on || stored.is_none_or(|stored| stored.elapsed() > STORE_EVERY) {
            loader.store();
            stored = Some(Instant::now());
        }
        match poll {
            Some(poll) if goes_on => reply.pause(poll, following),
            _ => break,
        }
    }
    Ok(())
}

/// The log as it is now. It keeps the faults that it was listed with, unless it has new ones.
fn refreshed(log: Log) -> Log {
    let Ok(mut now) = log.refreshed() else {
        return log;
    };
    if now.faults.is_empty() {
        now.faults = log.faults;
    }
    now
}

/// An error that the latest readings have all ended in.
struct Failure {
    message: String,
    times: u32,
}

/// A compaction or a rename can take a file from under one reading, so an error is told only when
/// it comes a second time. Returns whether to go on.
fn note_failure(reply: &Reply, failure: &mut Option<Failure>, message: String) -> bool {
    let times = match failure {
        Some(earlier) if earlier.message == message => earlier.times + 1,
        _ => 1,
    };
    *failure = Some(Failure {
        message: message.clone(),
        times,
    });
    times != 2 || reply.send(Answer::Failed(message))
}

/// Tells the main thread how far one reading has come.
struct Progress {
    /// Only the first reading is shown while it is under way.
    sends_snapshots: bool,
    report_due: Instant,
    snapshot_due: Instant,
    has_reported: bool,
}

impl Progress {
    fn new(is_first: bool) -> Self {
        let quiet = if is_first {
            QUIET_AT_FIRST
        } else {
            QUIET_LATER
        };
        Self {
            sends_snapshots: is_first,
            report_due: Instant::now() + quiet,
            snapshot_due: Instant::now(),
            has_reported: false,
        }
    }

    /// Returns whether to go on.
    fn report(&mut self, reply: &Reply, watch: Watch) -> bool {
        let now = Instant::now();
        if now >= self.report_due {
            let is_snapshot_due = self.sends_snapshots && now >= self.snapshot_due;
            let snapshot = is_snapshot_due.then(|| Arc::new(watch.snapshot()));
            if let Some(snapshot) = &snapshot {
                // Pages are built from each snapshot, so as the log grows they come less often, to
                // leave the cores to the reading.
                let tasks = snapshot.app.tasks.len() as u32;
                self.snapshot_due = now + REPORT_EVERY * (2 + tasks / 50_000);
            }
            self.report_due = now + REPORT_EVERY;
            self.has_reported = true;
            reply.send(Answer::Loading(watch.share(), snapshot));
        }
        reply.ticket.is_wanted()
    }
}
