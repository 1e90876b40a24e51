//! Sums up each metric of an execution over its tasks, by the History Server's rules.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Execution, Sampled};
use crate::event::{MetricKind, PlanMetric, StageKey};
use crate::model::{Application, Status, Sym};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Reading {
    pub total: i64,
    /// Sums keep only their total. For other kinds, the samples that count, and their least, middle and greatest.
    pub samples: i64,
    pub min: i64,
    pub median: i64,
    pub max: i64,
    /// The task that reported the greatest; `None` where the driver did.
    pub max_at: Option<(StageKey, i64)>,
    pub stages: SmallVec<[StageKey; 2]>,
}

/// By accumulator, as the plan numbers them. Metrics that nothing reported are absent.
pub struct Readings(FxHashMap<i64, Reading>);

impl Readings {
    pub fn of(&self, metric: &PlanMetric<Sym>) -> Option<&Reading> {
        self.0.get(&metric.accumulator)
    }
}

struct Gathered {
    kind: MetricKind,
    known_from: u64,
    reading: Reading,
    values: Vec<i64>,
    zeros: i64,
    /// The value in each slot of the stage at hand.
    slots: Vec<i64>,
}

impl Gathered {
    fn add(&mut self, value: i64) {
        match self.kind {
            MetricKind::Sum | MetricKind::Custom => {
                self.reading.total = self.reading.total.saturating_add(value)
            }
            MetricKind::Average if value <= 0 => {}
            _ if value < 0 => {}
            _ if value == 0 => self.zeros += 1,
            _ => self.values.push(value),
        }
    }

    fn finish(self) -> Reading {
        let Self {
            mut values,
            zeros,
            reading,
            ..
        } = self;
        let (samples, total) = (
            values.len() as i64 + zeros,
            values
                .iter()
                .fold(reading.total, |sum, value| sum.saturating_add(*value)),
        );
        let (min, max) = (
            values.iter().min().filter(|_| zeros == 0).copied(),
            values.iter().max().copied(),
        );
        let rank = usize::try_from(samples / 2 - zeros)
            .ok()
            .filter(|rank| *rank < values.len());
        let median = rank.map_or(0, |rank| *values.select_nth_unstable(rank).1);
        Reading {
            total,
            samples,
            min: min.unwrap_or(0),
            median,
            max: max.unwrap_or(0),
            ..reading
        }
    }
}

impl Application {
    pub fn readings(&self, execution: &Execution) -> Readings {
        self.readings_of(execution, |_| true)
    }

    /// Only of the metrics that are `wanted`, which is quicker.
    pub fn readings_of(
        &self,
        execution: &Execution,
        wanted: impl Fn(&PlanMetric<Sym>) -> bool,
    ) -> Readings {
        let base = execution.plan.map_or(0, |(_, base)| base);
        let gather = |metric: &PlanMetric<Sym>| {
            let (id, reading) = (
                metric.accumulator.wrapping_add(base),
                Reading {
                    max: i64::MIN,
                    ..Reading::default()
                },
            );
            Some((
                id,
                Gathered {
                    kind: metric.kind,
                    known_from: execution.known_from(id)?,
                    reading,
                    values: vec![],
                    zeros: 0,
                    slots: vec![],
                },
            ))
        };
        let metrics = self
            .plan(execution)
            .into_iter()
            .flat_map(|plan| plan.metrics());
        let mut all: FxHashMap<i64, Gathered> = metrics
            .filter(|metric| wanted(metric))
            .filter_map(gather)
            .collect();
        for sampled in execution
            .sampled
            .iter()
            .filter(|_| !all.is_empty())
            .collect::<Vec<_>>()
        {
            self.gather_stage(sampled, execution.end_line.unwrap_or(u64::MAX), &mut all);
        }
        let mut from_driver = rustc_hash::FxHashSet::default();
        for &(id, value) in &execution.driver_updates {
            if let Some(gathered) = all.get_mut(&id) {
                gathered
                    .reading
                    .max_at
                    .take_if(|_| value > gathered.reading.max);
                gathered.add(value);
                from_driver.insert(id);
            }
        }
        let reported = all.into_iter().filter(|(id, gathered)| {
            !gathered.reading.stages.is_empty() || from_driver.contains(id)
        });
        Readings(
            reported
                .map(|(id, gathered)| (id.wrapping_sub(base), gathered.finish()))
                .collect(),
        )
    }

    /// Each task index has one slot, which later attempts overwrite until one succeeds.
    fn gather_stage(&self, sampled: &Sampled, until_line: u64, all: &mut FxHashMap<i64, Gathered>) {
        let (mut slots, mut touched) = (FxHashMap::<i64, (usize, bool)>::default(), Vec::new());
        for task in self
            .tasks_of(sampled.stage)
            .filter(|task| (sampled.from_line..until_line).contains(&task.line()))
        {
            let next = slots.len();
            let (slot, done) = slots.entry(task.index()).or_insert((next, false));
            if std::mem::replace(done, *done || task.status() == Status::Succeeded) {
                continue;
            }
            let line = task.line();
            for (id, value) in task.sql_updates() {
                let Some(gathered) = all
                    .get_mut(&id)
                    .filter(|gathered| gathered.known_from < line)
                else {
                    continue;
                };
                touched.extend(gathered.slots.is_empty().then_some(id));
                gathered
                    .slots
                    .resize(gathered.slots.len().max(*slot + 1), 0);
                gathered.slots[*slot] = value;
                if value > gathered.reading.max {
                    (gathered.reading.max, gathered.reading.max_at) =
                        (value, Some((sampled.stage, task.id())));
                }
            }
        }
        for id in touched {
            let Some(gathered) = all.get_mut(&id) else {
                continue;
            };
            let values = std::mem::take(&mut gathered.slots);
            if !matches!(
                gathered.kind,
                MetricKind::Sum | MetricKind::Custom | MetricKind::Average
            ) {
                gathered.zeros += (sampled.slots - values.len() as i64).max(0);
            }
            values.into_iter().for_each(|value| gathered.add(value));
            gathered.reading.stages.push(sampled.stage);
        }
    }
}
