//! Fills in how each run in the list of applications ended, which takes reading its log.
//!
//! Outcomes are asked for in small batches, so that the rows on the screen get their turn soon
//! after a scroll.

use crate::source::Node;
use crate::table::{Target, View};
use crate::tui::message::{Listed, Work};
use crate::tui::state::{PaneState, State};
use crate::tui::ticket::Claim;

const BATCH_LOGS: usize = 32;
const BATCH_BYTES: u64 = 8 << 20;

pub fn request(state: &mut State) {
    let listings = next_batch(state);
    if listings.is_empty() {
        return;
    }
    let indexes = listings.iter().map(|listed| listed.index);
    state.outcomes_asked.extend(indexes);
    let ticket = state.claims.outcomes.insert(Claim::default()).ticket();
    let directory = state.walked.clone();
    state.start_work(
        ticket,
        Work::Outcomes {
            listings,
            directory,
        },
    );
}

pub fn take(state: &mut State, listings: Vec<Listed>) {
    for Listed { index, listing } in listings {
        // A log that has changed since it was asked about is no longer among these.
        if state.outcomes_asked.contains(&index) {
            state.scene.listings[index] = Some(listing);
        }
    }
    state.claims.outcomes = None;
    state.refresh_view(View::Apps);
}

/// Logs on the screen come first, the smallest first. The others follow once the walk has ended.
fn next_batch(state: &State) -> Vec<Listed> {
    let Some(pane) = idle_list(state) else {
        return Vec::new();
    };
    let unread = |index: usize| {
        let listing = state.scene.listing(index)?;
        let is_unread = listing.outcome.is_none() && !state.outcomes_asked.contains(&index);
        is_unread.then(|| Listed {
            index,
            listing: listing.clone(),
        })
    };
    let mut batch: Vec<_> = indexes_on_screen(pane).filter_map(unread).collect();
    batch.sort_by_key(|listed| listed.listing.log.size());
    if state.scene.directory.as_ref().is_some_and(Node::is_remote) {
        // A remote log has to be fetched whole, so that is left to small ones on the screen.
        batch.retain(|listed| (1..BATCH_BYTES).contains(&listed.listing.log.size()));
    } else if batch.is_empty() && state.walked.is_some() {
        let all = 0..state.scene.listings.len();
        batch.extend(all.filter_map(unread).take(BATCH_LOGS));
    }
    cut_to_size(&mut batch);
    batch
}

/// The list of applications, if it is on the screen and this is a time to read logs for it.
fn idle_list(state: &State) -> Option<&PaneState> {
    let frame = state.stack.last()?;
    let is_filling = frame.is_building() && state.walked.is_none();
    if !frame.is(View::Apps) || is_filling || state.claims.outcomes.is_some() {
        return None;
    }
    frame.panes.first().filter(|pane| pane.table().is_some())
}

/// The indexes of the listings in sight, and of those below them up to a batch.
fn indexes_on_screen(pane: &PaneState) -> impl Iterator<Item = usize> {
    let count = pane.page_height().max(BATCH_LOGS);
    let rows = pane.rows().iter().skip(pane.top).take(count);
    rows.filter_map(|row| match pane.table()?.table.target(*row) {
        Some(Target::Log(index)) => Some(index),
        _ => None,
    })
}

/// Keeps the first log whatever its size, and as many more as stay under [`BATCH_BYTES`].
fn cut_to_size(batch: &mut Vec<Listed>) {
    let mut bytes = 0u64;
    let mut fitting = 0;
    for listed in batch.iter() {
        bytes = bytes.saturating_add(listed.listing.log.size().max(1));
        if bytes >= BATCH_BYTES {
            break;
        }
        fitting += 1;
    }
    batch.truncate(fitting.max(1));
}
