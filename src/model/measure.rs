//! The numbers that every task has.

use super::Task;
use crate::event::{Metric, Metrics};
use crate::units::Unit;

/// A metric, or a number that Spark's pages derive from metrics.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Measure {
    Duration,
    SchedulerDelay,
    GettingResultTime,
    ShuffleRead,
    ShuffleBlocks,
    Metric(Metric),
}

impl Measure {
    /// In the order in which they are shown: each derived one before the metric that it is
    /// closest to.
    pub fn all() -> impl Iterator<Item = Self> {
        Metric::ALL.iter().flat_map(|&metric| {
            let before: &[Self] = match metric {
                Metric::RunTime => &[Self::Duration],
                Metric::DeserializeTime => &[Self::SchedulerDelay],
                Metric::ResultSize => &[Self::GettingResultTime],
                Metric::ShuffleReadRecords => &[Self::ShuffleRead],
                Metric::RemoteBlocks => &[Self::ShuffleBlocks],
                _ => &[],
            };
            before.iter().copied().chain([Self::Metric(metric)])
        })
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Duration => "duration",
            Self::SchedulerDelay => "scheduler_delay",
            Self::GettingResultTime => "getting_result_time",
            Self::ShuffleRead => "shuffle_read",
            Self::ShuffleBlocks => "shuffle_blocks",
            Self::Metric(metric) => metric.name(),
        }
    }

    pub fn unit(self) -> Unit {
        match self {
            Self::Duration | Self::SchedulerDelay | Self::GettingResultTime => Unit::Millis,
            Self::ShuffleRead => Unit::Bytes,
            Self::ShuffleBlocks => Unit::Count,
            Self::Metric(metric) => metric.unit(),
        }
    }

    /// Its value in a sum of metrics, where that is enough to tell.
    pub fn total(self, totals: &Metrics) -> Option<i64> {
        match self {
            Self::Metric(metric) => Some(totals[metric]),
            Self::ShuffleRead => Some(totals.shuffle_read()),
            Self::ShuffleBlocks => {
                Some(totals[Metric::LocalBlocks].saturating_add(totals[Metric::RemoteBlocks]))
            }
            Self::Duration | Self::SchedulerDelay | Self::GettingResultTime => None,
        }
    }
}

impl Task<'_> {
    pub fn measure(self, measure: Measure) -> i64 {
        match measure {
            Measure::Duration => self.duration(),
            Measure::Metric(metric) => self.metric(metric),
            Measure::ShuffleRead => self.sum(&[Metric::LocalBytes, Metric::RemoteBytes]),
            Measure::ShuffleBlocks => self.sum(&[Metric::LocalBlocks, Metric::RemoteBlocks]),
            Measure::GettingResultTime => self.getting_result_time(),
            Measure::SchedulerDelay => self.scheduler_delay(),
        }
    }

    fn sum(self, metrics: &[Metric]) -> i64 {
        let values = metrics.iter().map(|metric| self.metric(*metric));
        values.fold(0, i64::saturating_add)
    }

    fn getting_result_time(self) -> i64 {
        self.result_fetch_start()
            .map_or(0, |start| self.ended() - start)
    }

    /// The part of its duration that no metric accounts for.
    fn scheduler_delay(self) -> i64 {
        if !self.is_finished() {
            return 0;
        }
        let on_executor = self.sum(&[
            Metric::RunTime,
            Metric::DeserializeTime,
            Metric::ResultSerializationTime,
        ]);
        let until_result = self.duration() - self.getting_result_time();
        until_result.saturating_sub(on_executor).max(0)
    }
}
