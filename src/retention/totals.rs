//! A plan's entries added up: by verdict, by owner and by age.

use std::ops::Index;

use super::{Entry, Plan, Verdict};
use crate::units::{DAY, HOUR, MINUTE, SECOND};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Amount {
    pub entries: u64,
    pub bytes: u64,
}

impl Amount {
    pub(super) fn add(&mut self, entry: &Entry) {
        *self = self.plus(Self {
            entries: 1,
            bytes: entry.size,
        });
    }

    pub fn plus(self, other: Self) -> Self {
        Self {
            entries: self.entries + other.entries,
            bytes: self.bytes.saturating_add(other.bytes),
        }
    }
}

/// An amount for each verdict.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Totals([Amount; Verdict::ALL.len()]);

impl Totals {
    pub(super) fn add(&mut self, entry: &Entry, verdict: Verdict) {
        self.0[verdict as usize].add(entry);
    }

    pub fn all(&self) -> Amount {
        self.0.into_iter().fold(Amount::default(), Amount::plus)
    }
}

impl Index<Verdict> for Totals {
    type Output = Amount;

    fn index(&self, verdict: Verdict) -> &Amount {
        &self.0[verdict as usize]
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AgeBucket {
    /// It holds what is older than this, up to where the next begins. The first also holds all that is younger, and
    /// the last all that is older.
    pub from: i64,
    pub totals: Totals,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Histogram {
    /// From the youngest.
    pub buckets: Vec<AgeBucket>,
    /// The span of each bucket, in milliseconds.
    pub step: i64,
    /// The cutoff lies exactly at the start of this bucket.
    pub cutoff: usize,
}

impl Plan {
    pub fn totals(&self) -> Totals {
        let mut totals = Totals::default();
        self.judged()
            .for_each(|(entry, verdict)| totals.add(entry, verdict));
        totals
    }

    /// Those who have the most bytes first.
    pub fn totals_by_owner(&self) -> Vec<(String, Totals)> {
        let mut owners: Vec<_> = self
            .inventory
            .owners
            .iter()
            .map(|name| (name.clone(), Totals::default()))
            .collect();
        self.judged()
            .for_each(|(entry, verdict)| owners[entry.owner as usize].1.add(entry, verdict));
        owners.retain(|(_, totals)| totals.all().entries > 0);
        owners.sort_by(|a, b| (b.1.all().bytes, &a.0).cmp(&(a.1.all().bytes, &b.0)));
        owners
    }

    /// At most `most` buckets of a round span, but no fewer than two. They reach to three times maxAge at most.
    pub fn histogram(&self, most: usize) -> Histogram {
        const ROUND: [i64; 9] = [
            SECOND,
            10 * SECOND,
            MINUTE,
            10 * MINUTE,
            HOUR,
            3 * HOUR,
            6 * HOUR,
            12 * HOUR,
            DAY,
        ];
        let (most, max_age) = (most.clamp(2, 1 << 16) as i64, self.settings.max_age.max(1));
        let age = |entry: &Entry| self.now.saturating_sub(entry.modified);
        let oldest = self.judged().next().map_or(0, |(entry, _)| age(entry));
        let beyond = oldest.saturating_sub(max_age).clamp(1, 2 * max_age);
        let needed = |span: i64, step: i64| (span + step - 1) / step;
        let mut steps = ROUND
            .into_iter()
            .chain(std::iter::successors(Some(2 * DAY), |step| Some(step * 2)));
        let step = steps
            .find(|step| needed(max_age, *step) + needed(beyond, *step) <= most)
            .unwrap_or(DAY);
        let (cutoff, length) = (
            needed(max_age, step),
            needed(max_age, step) + needed(beyond, step),
        );
        let bucket = |at: i64| AgeBucket {
            from: (max_age + (at - cutoff) * step).max(0),
            totals: Totals::default(),
        };
        let (mut buckets, mut at): (Vec<_>, _) =
            ((0..length).map(bucket).collect(), length as usize - 1);
        for (entry, verdict) in self.judged() {
            while at > 0 && age(entry) <= buckets[at].from {
                at -= 1;
            }
            buckets[at].totals.add(entry, verdict);
        }
        Histogram {
            buckets,
            step,
            cutoff: cutoff as usize,
        }
    }
}
