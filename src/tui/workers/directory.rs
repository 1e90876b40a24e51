//! Opens a source, and keeps the list of its applications fresh.

use std::ffi::OsStr;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use anyhow::Result;
use rustc_hash::FxHashMap;

use super::Reply;
use crate::catalog::{self, Choice, Found, Known, Listing, Opened, Walk};
use crate::source::{Meta, Node};
use crate::threads::lock;
use crate::tui::Settings;
use crate::tui::message::{Answer, Flag};

const REPORT_EVERY: Duration = Duration::from_millis(50);
const SHORTEST_PAUSE: Duration = Duration::from_secs(1);

pub fn open(
    reply: &Reply,
    root: &Node,
    choice: &Choice,
    following: &Flag,
    settings: &Settings,
) -> Result<()> {
    let opened = match choice.is_empty() {
        true => catalog::open(root)?,
        false => Opened::One(Box::new(
            catalog::pick(root, choice, settings.cache.as_ref())?.0,
        )),
    };
    if let Opened::One(log) = opened {
        reply.send(Answer::OneLog(log));
        return Ok(());
    }
    let known = Arc::new(Known::of(root, settings.cache.as_ref()));
    let (mut list, mut earlier_problems) = (List::default(), None);
    while reply.ticket.is_wanted() {
        let began = Instant::now();
        let problems = list.refresh(reply, root, &known)?;
        if reply.ticket.is_wanted() && earlier_problems.as_ref() != Some(&problems) {
            reply.send(Answer::WalkEnded {
                problems: earlier_problems.insert(problems).clone(),
                known: known.clone(),
            });
        }
        if reply.ticket.is_wanted() {
            known.store();
        }
        // A large directory is walked less often, so that watching it takes a tenth of the time at most.
        let Some(poll) = root.poll_interval() else {
            break;
        };
        reply.pause(
            SHORTEST_PAUSE.max(poll).max(began.elapsed() * 10),
            following,
        );
    }
    Ok(())
}

pub fn open_entry(reply: &Reply, directory: &Node, name: &OsStr) -> Result<()> {
    let entry = directory.child(name, Meta::default()).refreshed()?;
    reply.send(Answer::OneLog(Box::new(
        catalog::pick(&entry, &Choice::default(), None)?.0,
    )));
    Ok(())
}

/// A log's place, its listing unless it has gone, and the last walk that saw it.
type Told = (usize, Option<Arc<Listing>>, u64);

/// What the main thread has been told.
#[derive(Default)]
struct List {
    logs: FxHashMap<Vec<u8>, Told>,
    walks: u64,
    untold: Vec<(usize, Option<Arc<Listing>>)>,
}

impl List {
    /// Walks once, tells what has changed, and returns what could not be read.
    fn refresh(&mut self, reply: &Reply, root: &Node, known: &Known) -> Result<Vec<String>> {
        self.walks += 1;
        let shared = Mutex::new((&mut *self, Vec::new(), Instant::now()));
        Walk {
            tails: true,
            known: Some(known),
            ..Walk::default()
        }
        .run(root, |found| {
            let (list, problems, due) = &mut *lock(&shared);
            match found {
                Found::Log(listing) => list.note(*listing),
                Found::Problem(problem) => problems.push(problem),
                Found::Other(_) => {}
            }
            if Instant::now() >= *due && !list.untold.is_empty() {
                *due = Instant::now() + REPORT_EVERY;
                reply.send(Answer::Listed(std::mem::take(&mut list.untold)));
            }
            reply.ticket.is_wanted()
        })?;
        let (_, mut problems, _) = shared.into_inner().unwrap_or_else(PoisonError::into_inner);
        for (place, listing, walk) in self.logs.values_mut() {
            if *walk != self.walks && listing.take().is_some() {
                self.untold.push((*place, None));
            }
        }
        if !self.untold.is_empty() {
            reply.send(Answer::Listed(std::mem::take(&mut self.untold)));
        }
        problems.sort();
        Ok(problems)
    }

    fn note(&mut self, listing: Listing) {
        let outline = |listing: &Listing| {
            (
                listing.log.show(),
                listing.log.size(),
                listing.log.in_progress,
                listing.head.clone(),
                listing.tail,
            )
        };
        let mut key = listing
            .log
            .address()
            .unwrap_or_else(|| format!("{}\0{}", listing.log.show(), listing.log.base).into());
        // A log and a stale copy from before its rename share an address.
        while self
            .logs
            .get(&key)
            .is_some_and(|(.., walk)| *walk == self.walks)
        {
            key.push(0);
        }
        let next = self.logs.len();
        let (place, told, walk) = self.logs.entry(key).or_insert((next, None, 0));
        *walk = self.walks;
        if told.as_deref().map(outline) != Some(outline(&listing)) {
            *told = Some(Arc::new(listing));
            self.untold.push((*place, told.clone()));
        }
    }
}

pub fn outcomes(reply: &Reply, listings: Vec<(usize, Arc<Listing>)>, known: &Known) -> Result<()> {
    let fill = |(place, listing): (usize, Arc<Listing>)| {
        let mut listing = Arc::unwrap_or_clone(listing);
        // One that cannot be read keeps no outcome, and says why when it is opened.
        listing
            .fill_outcome(known, || reply.ticket.is_wanted())
            .ok()
            .map(|_| (place, Arc::new(listing)))
    };
    reply.send(Answer::Outcomes(
        listings
            .into_iter()
            .take_while(|_| reply.ticket.is_wanted())
            .filter_map(fill)
            .collect(),
    ));
    Ok(())
}
