//! Loads one log, and follows it.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::Reply;
use crate::ingest::{Loader, Options, Watch};
use crate::layout::Log;
use crate::tui::Settings;
use crate::tui::message::{Answer, Flag};

const FIRST_REPORT: Duration = Duration::from_millis(15);
const REPORT_EVERY: Duration = Duration::from_millis(100);

const STORE_EVERY: Duration = Duration::from_secs(30);

pub fn load(reply: &Reply, log: Log, following: &Flag, settings: &Settings) -> Result<()> {
    let log = log.downloaded()?;
    let poll = log.root.poll_interval();
    let log = log.refreshed().map_or(log.clone(), |now| Log {
        faults: if now.faults.is_empty() {
            log.faults
        } else {
            now.faults.clone()
        },
        ..now
    });
    let mut loader = Loader::new(
        log,
        Options {
            fingerprint: true,
            reveal: settings.reveal,
            ..Options::default()
        },
        settings.cache.clone(),
    );
    let (mut stored, mut failure) = (None::<Instant>, None);
    while reply.ticket.is_wanted() {
        let is_first = stored.is_none();
        let (mut due, mut snapshot_due) = (
            Instant::now()
                + if is_first {
                    FIRST_REPORT
                } else {
                    5 * REPORT_EVERY
                },
            Instant::now(),
        );
        let mut reported = false;
        let watch = |watch: Watch| {
            let now = Instant::now();
            if now >= due {
                let snapshot =
                    (is_first && now >= snapshot_due).then(|| Arc::new(watch.snapshot()));
                // Pages are built from each snapshot, so they come ever less often, to leave the cores to the load.
                snapshot_due = snapshot.as_ref().map_or(snapshot_due, |shown| {
                    now + REPORT_EVERY * (2 + shown.app.tasks.len() as u32 / 50_000)
                });
                (due, reported) = (now + REPORT_EVERY, true);
                reply.send(Answer::Loading(watch.share(), snapshot));
            }
            reply.ticket.is_wanted()
        };
        let may_grow = match loader.follow(watch).map(|snapshot| {
            snapshot.or_else(|| loader.snapshot().filter(|_| reported || failure.is_some()))
        }) {
            Ok(Some(snapshot)) => {
                let may_grow = snapshot.may_grow();
                failure = None;
                reply.send(Answer::Loaded(Arc::new(snapshot))) && may_grow
            }
            Ok(None) => true,
            Err(error) if is_first => return Err(error),
            // A compaction or rename can take a file from under one look, so only a lasting failure is told.
            Err(error) => {
                let message = format!("{error:#}");
                let repeats = failure
                    .take()
                    .filter(|(earlier, _)| *earlier == message)
                    .map_or(0, |(_, repeats)| repeats + 1);
                failure = Some((message.clone(), repeats));
                repeats != 1 || reply.send(Answer::Failed(message))
            }
        };
        if !may_grow || stored.is_none_or(|stored| stored.elapsed() > STORE_EVERY) {
            loader.store();
            stored = Some(Instant::now());
        }
        let Some(poll) = poll.filter(|_| may_grow) else {
            break;
        };
        reply.pause(poll, following);
    }
    Ok(())
}
