//! Counts over the logs of a directory.

use super::Listing;
use crate::analysis::Verdict;

#[derive(Default)]
pub struct ListingTotals {
    pub logs: i64,
    pub failed: i64,
    pub unfinished: i64,
    /// Logs that have not been read for their outcome, and so may yet count as failed.
    pub unread: i64,
    pub bytes: u64,
}

impl ListingTotals {
    pub fn of<'a>(listings: impl IntoIterator<Item = &'a Listing>) -> Self {
        let mut totals = Self::default();
        for listing in listings {
            totals.logs += 1;
            totals.bytes = totals.bytes.saturating_add(listing.log.size());
            if !listing.is_completed() {
                totals.unfinished += 1;
            }
            match &listing.outcome {
                None => totals.unread += 1,
                Some(outcome) if outcome.verdict == Verdict::Failed => totals.failed += 1,
                Some(_) => {}
            }
        }
        totals
    }
}
