//! A stage's tasks laid out on the cores of their executors, with each task's time split into phases.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::Rank::{self, *};
use super::{Column, Link, Of, Table, TaskScope, natural_order};
use crate::event::{Metric, StageKey};
use crate::ingest::Snapshot;
use crate::model::{Application, Measure, Sym, Task};
use crate::units::NANOS_PER_MILLI;
use crate::units::Unit::*;

/// In the order in which a task goes through them, as far as the log can tell: GC and shuffle are really spread out.
pub const PHASES: [&str; 7] = [
    "scheduler_delay",
    "deserialize",
    "shuffle_read",
    "compute",
    "gc",
    "shuffle_write",
    "result",
];

/// Milliseconds in each phase. They add up to the task's duration.
pub fn phases(task: Task) -> [i64; PHASES.len()] {
    let mut left = task.duration().max(0);
    let mut take = |millis: i64| {
        let taken = millis.clamp(0, left);
        left -= taken;
        taken
    };
    // A task that reported no metrics has no known delay.
    let delay = take(if task.metric(Metric::RunTime) > 0 {
        task.measure(Measure::SchedulerDelay)
    } else {
        0
    });
    let [deserialize, read, gc] = [
        Metric::DeserializeTime,
        Metric::FetchWaitTime,
        Metric::GcTime,
    ]
    .map(|metric| take(task.metric(metric)));
    let write = take(task.metric(Metric::ShuffleWriteTime) / NANOS_PER_MILLI);
    let result = take(
        task.metric(Metric::ResultSerializationTime)
            .saturating_add(task.measure(Measure::GettingResultTime)),
    );
    [delay, deserialize, read, left, gc, write, result]
}

/// Tasks that did not overlap, in the order of their launch.
pub struct Slot {
    pub executor: Sym,
    pub number: usize,
    pub rows: Vec<u32>,
}

/// The log does not say which core ran a task, so each goes to the one that has been free the longest.
pub fn of_stage(app: &Application, stage: StageKey) -> Vec<Slot> {
    // The next task is launched before the driver has recorded the end of the last.
    let free_at = |task: Task| {
        task.ended()
            - task.measure(Measure::GettingResultTime)
            - task
                .measure(Measure::SchedulerDelay)
                .min(task.duration() / 2)
    };
    let mut rows = app.task_rows(stage).to_vec();
    rows.sort_by_cached_key(|row| app.task(*row).launched());
    let (mut slots, mut free) = (
        Vec::<Slot>::new(),
        FxHashMap::<Sym, BinaryHeap<Reverse<(i64, usize)>>>::default(),
    );
    for task in rows.into_iter().map(|row| app.task(row)) {
        let (executor, free) = (task.executor(), free.entry(task.executor()).or_default());
        let is_full = app
            .executor(executor)
            .is_some_and(|known| known.slots > 0 && free.len() as i64 >= known.slots);
        let reused = free
            .peek()
            .is_some_and(|Reverse((time, _))| is_full || *time <= task.launched());
        let place = if reused {
            free.pop().map_or(0, |Reverse((_, place))| place)
        } else {
            slots.len()
        };
        slots.extend((!reused).then(|| Slot {
            executor,
            number: free.len(),
            rows: Vec::new(),
        }));
        slots[place].rows.push(task.row);
        free.push(Reverse((free_at(task), place)));
    }
    slots.sort_by(|a, b| {
        natural_order(app.text(a.executor), app.text(b.executor)).then(a.number.cmp(&b.number))
    });
    slots
}

/// `detail` is the rank of the columns that a drawing of the slots makes needless.
pub fn table(snapshot: &Arc<Snapshot>, stage: StageKey, slots: Arc<[Slot]>, detail: Rank) -> Table {
    let sums = |slot: &Slot| {
        let add = |sums: [i64; PHASES.len()], row: &u32| {
            let phases = phases(snapshot.app.task(*row));
            std::array::from_fn(|phase| sums[phase].saturating_add(phases[phase]))
        };
        slot.rows.iter().fold([0; PHASES.len()], add)
    };
    let mut table = Of::rows(
        snapshot,
        slots
            .iter()
            .map(|slot| (slot.executor, slot.number, slot.rows.len(), sums(slot)))
            .collect(),
    );
    table.add(
        Column::text("executor_id", Always).titled("Exec"),
        |app, (executor, ..)| app.text(*executor).into(),
    );
    table.add(Column::number("core", Id, Always), |_, (_, number, ..)| {
        (*number).into()
    });
    table.add(
        Column::number("tasks", Count, Always),
        |_, (_, _, tasks, _)| (*tasks).into(),
    );
    for (phase, name) in PHASES.into_iter().enumerate() {
        table.add(
            Column::number(name, Millis, detail),
            move |_, (.., sums)| sums[phase].into(),
        );
    }
    table.linked(move |app, (executor, ..)| {
        Some(Link::Tasks(
            TaskScope {
                executor: Some(app.text(*executor).into()),
                ..TaskScope::stage(stage)
            },
            None,
        ))
    })
}
