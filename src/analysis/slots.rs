//! A stage's tasks laid out on the cores of their executors, and each task's time split into
//! phases.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::FxHashMap;

use crate::event::{Metric, StageKey};
use crate::model::{Application, Measure, Sym, Task, TaskRow};
use crate::text::natural_order;
use crate::units::NANOS_PER_MILLI;

/// In the order in which a task goes through them, as far as the log can tell: GC and shuffle are
/// really spread out.
pub const PHASES: [&str; 7] = [
    "scheduler_delay",
    "deserialize",
    "shuffle_read",
    "compute",
    "gc",
    "shuffle_write",
    "result",
];

/// Milliseconds in each of [`PHASES`].
pub type PhaseTimes = [i64; PHASES.len()];

/// They add up to the task's duration. Computing is whatever the other phases leave.
pub fn phases(task: Task) -> PhaseTimes {
    let mut left = task.duration().max(0);
    let mut take = |millis: i64| {
        let taken = millis.clamp(0, left);
        left -= taken;
        taken
    };
    // A task that reported no metrics has no known delay.
    let delay = if task.metric(Metric::RunTime) > 0 {
        take(task.measure(Measure::SchedulerDelay))
    } else {
        0
    };
    let deserialize = take(task.metric(Metric::DeserializeTime));
    let read = take(task.metric(Metric::FetchWaitTime));
    let gc = take(task.metric(Metric::GcTime));
    let write = take(task.metric(Metric::ShuffleWriteTime) / NANOS_PER_MILLI);
    let serialize = take(task.metric(Metric::ResultSerializationTime));
    let result = serialize + take(task.measure(Measure::GettingResultTime));
    [delay, deserialize, read, left, gc, write, result]
}

/// One core of an executor, with the tasks that it ran.
pub struct Slot {
    pub executor: Sym,
    /// Counts from 0 within the executor.
    pub number: usize,
    /// In the order of their launch.
    pub rows: Vec<TaskRow>,
}

impl Slot {
    /// The sum of its tasks' phases.
    pub fn phases(&self, app: &Application) -> PhaseTimes {
        let mut sums = PhaseTimes::default();
        for row in &self.rows {
            for (sum, millis) in sums.iter_mut().zip(phases(app.task(*row))) {
                *sum = sum.saturating_add(millis);
            }
        }
        sums
    }
}

/// When a slot can take its next task.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Vacancy {
    from: i64,
    slot: usize,
}

/// The log does not say which core ran a task, so each goes to the one that has been free the
/// longest. The slots come in the order of their executors' ids.
pub fn of_stage(app: &Application, stage: StageKey) -> Vec<Slot> {
    let mut rows = app.task_rows(stage).to_vec();
    rows.sort_by_cached_key(|row| app.task(*row).launched());

    let mut slots = Vec::<Slot>::new();
    let mut by_executor = FxHashMap::<Sym, BinaryHeap<Reverse<Vacancy>>>::default();
    for row in rows {
        let task = app.task(row);
        let vacancies = by_executor.entry(task.executor()).or_default();
        let cores = app.executor(task.executor()).map_or(0, |it| it.slots);
        let has_all_slots = cores > 0 && vacancies.len() as i64 >= cores;
        let slot = match vacancies.peek() {
            Some(&Reverse(earliest)) if has_all_slots || earliest.from <= task.launched() => {
                vacancies.pop();
                earliest.slot
            }
            _ => {
                slots.push(Slot {
                    executor: task.executor(),
                    number: vacancies.len(),
                    rows: Vec::new(),
                });
                slots.len() - 1
            }
        };
        slots[slot].rows.push(row);
        let from = left_its_core(task);
        vacancies.push(Reverse(Vacancy { from, slot }));
    }
    slots.sort_by(|a, b| {
        natural_order(app.text(a.executor), app.text(b.executor)).then(a.number.cmp(&b.number))
    });
    slots
}

/// A core's next task is launched before the driver has recorded the end of the last.
fn left_its_core(task: Task) -> i64 {
    let delay = task.measure(Measure::SchedulerDelay);
    task.ended() - task.measure(Measure::GettingResultTime) - delay.min(task.duration() / 2)
}
