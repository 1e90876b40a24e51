//! How the durations of a stage's tasks are distributed.

use crate::event::StageKey;
use crate::model::Application;

/// A histogram of few tasks still has this many buckets.
const MIN_BUCKETS: usize = 12;

/// In milliseconds.
pub struct TaskDurations {
    sorted: Vec<i64>,
}

impl TaskDurations {
    /// Of every attempt, whether it succeeded or not.
    pub fn of_stage(app: &Application, stage: StageKey) -> Self {
        let tasks = app.tasks_of(stage);
        Self::new(tasks.map(|task| task.duration().max(0)).collect())
    }

    fn new(mut durations: Vec<i64>) -> Self {
        durations.sort_unstable();
        Self { sorted: durations }
    }

    /// The upper of two middle values, as Spark takes it. Zero if there are no tasks.
    pub fn median(&self) -> i64 {
        self.sorted.get(self.sorted.len() / 2).copied().unwrap_or(0)
    }

    pub fn longest(&self) -> i64 {
        self.sorted.last().copied().unwrap_or(0)
    }

    /// How many tasks fall in each of some equal buckets from zero to the longest. No bucket is
    /// finer than the clock, and none so narrow that a small stage would be all gaps.
    pub fn histogram(&self, max_buckets: usize) -> Vec<usize> {
        let range = self.longest().saturating_add(1);
        let for_tasks = (self.sorted.len() * 2).max(MIN_BUCKETS);
        let buckets = max_buckets.min(range as usize).min(for_tasks);
        let tasks_before = |bucket: usize| {
            let start = range as f64 * bucket as f64 / buckets as f64;
            self.sorted.partition_point(|time| (*time as f64) < start)
        };
        let tasks_in = |bucket| tasks_before(bucket + 1) - tasks_before(bucket);
        (0..buckets).map(tasks_in).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_task_falls_in_one_bucket() {
        let durations = TaskDurations::new(vec![99, 0, 24, 25, 60, 10]);
        assert_eq!(durations.histogram(4), [3, 1, 1, 1]);
        assert_eq!(durations.median(), 25);
        assert_eq!(durations.longest(), 99);
    }

    #[test]
    fn no_bucket_is_finer_than_a_millisecond() {
        assert_eq!(TaskDurations::new(vec![2, 0, 2]).histogram(80), [1, 0, 2]);
    }
}
