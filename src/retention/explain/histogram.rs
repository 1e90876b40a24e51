//! A plan's entries added up by age.

use super::totals::Totals;
use crate::retention::cleaner::Plan;
use crate::units::{DAY, HOUR, MINUTE, SECOND};

/// The spans that a bucket may have, up to a day. Longer ones double.
const ROUND_SPANS: [i64; 8] = [
    SECOND,
    10 * SECOND,
    MINUTE,
    10 * MINUTE,
    HOUR,
    3 * HOUR,
    6 * HOUR,
    12 * HOUR,
];
const MAX_BUCKETS: usize = 1 << 16;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Histogram {
    /// From the youngest.
    pub buckets: Vec<AgeBucket>,
    /// The span of each bucket, in milliseconds.
    pub step: i64,
    /// The cutoff lies exactly at the start of this bucket.
    pub cutoff: usize,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AgeBucket {
    /// It holds what is older than this, up to where the next begins. The first also holds all that
    /// is younger, and the last all that is older.
    pub from: i64,
    pub totals: Totals,
}

impl Plan {
    /// No more than `max_buckets` buckets of a round span, but at least two. They reach to three
    /// times maxAge at most.
    pub fn histogram(&self, max_buckets: usize) -> Histogram {
        let max_age = self.settings.max_age.max(1);
        let oldest = self.judged().next();
        let oldest_age = oldest.map_or(0, |(entry, _)| self.age_of(entry));
        let past_cutoff = oldest_age.saturating_sub(max_age).clamp(1, 2 * max_age);
        let mut histogram = empty_histogram(max_age, past_cutoff, max_buckets);

        // Entries come from the oldest, so the buckets fill from the last.
        let buckets = &mut histogram.buckets;
        let mut current = buckets.len() - 1;
        for (entry, verdict) in self.judged() {
            while current > 0 && self.age_of(entry) <= buckets[current].from {
                current -= 1;
            }
            buckets[current].totals.add(entry, verdict);
        }
        histogram
    }
}

/// The finest buckets that cover the ages up to `max_age`, and `past_cutoff` more.
fn empty_histogram(max_age: i64, past_cutoff: i64, max_buckets: usize) -> Histogram {
    let max_buckets = max_buckets.clamp(2, MAX_BUCKETS) as i64;
    let buckets_for = |span: i64, step: i64| (span + step - 1) / step;
    let count_with = |step: i64| buckets_for(max_age, step) + buckets_for(past_cutoff, step);
    let days = std::iter::successors(Some(DAY), |step| Some(step * 2));
    let mut steps = ROUND_SPANS.into_iter().chain(days);
    let step = steps
        .find(|step| count_with(*step) <= max_buckets)
        .unwrap_or(DAY);

    let cutoff = buckets_for(max_age, step);
    let bucket = |index: i64| AgeBucket {
        from: (max_age + (index - cutoff) * step).max(0),
        totals: Totals::default(),
    };
    Histogram {
        buckets: (0..count_with(step)).map(bucket).collect(),
        step,
        cutoff: cutoff as usize,
    }
}
