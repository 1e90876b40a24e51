//! What the tasks of one stage come to: by measure, and by executor.

use rustc_hash::FxHashMap;

use super::quantiles::quantiles;
use super::totals;
use crate::event::{Metric, Metrics, StageKey};
use crate::model::{Application, Measure, Stage, Status, Sym, Task, TaskCounts};
use crate::text::natural_order;

/// The distance between the tasks of a [`sample`], which is how many tasks each stands for.
pub(super) fn sample_step(app: &Application, stage: &Stage, most: usize) -> usize {
    app.task_rows(stage.key()).len() / most + 1
}

/// At most `most` of the stage's tasks, evenly spread.
pub(super) fn sample<'a>(
    app: &'a Application,
    stage: &Stage,
    most: usize,
) -> impl Iterator<Item = Task<'a>> + use<'a> {
    let rows = app.task_rows(stage.key()).iter();
    let sampled = rows.step_by(sample_step(app, stage, most));
    sampled.map(|row| app.task(*row))
}

/// A measure of the tasks that succeeded. Of a large stage, an even sample stands for all.
pub fn sampled_values(app: &Application, stage: &Stage, measure: Measure) -> Vec<i64> {
    const TASKS_SAMPLED: usize = 1_000;
    sample(app, stage, TASKS_SAMPLED)
        .filter(|task| task.status() == Status::Succeeded)
        .map(|task| task.measure(measure))
        .collect()
}

/// The bytes that the stage read from files and shuffles, for each task that succeeded.
pub fn mean_bytes_read(stage: &Stage) -> i64 {
    let shuffled = stage.totals.shuffle_read();
    let bytes = shuffled.saturating_add(stage.totals[Metric::InputBytes]);
    bytes / stage.tasks.succeeded.max(1)
}

/// The mean of a measure over the tasks that have ended, if the stage's totals can tell.
pub fn mean(stage: &Stage, measure: Measure) -> Option<i64> {
    let counts = &stage.tasks;
    // A task whose output was lost is counted as succeeded and again as failed.
    let counted_twice = stage.lost_outputs.len() as i64;
    let ended = counts.succeeded + counts.failed + counts.killed - counted_twice;
    Some(measure.total(&stage.totals)? / ended.max(1))
}

/// How one measure is spread over a stage's tasks.
pub struct Spread {
    pub measure: Measure,
    pub quantiles: Vec<i64>,
    pub total: i64,
}

/// The quantiles `at` of each measure over the tasks that succeeded, as on Spark's stage page.
/// Leaves out the measures that add up to zero.
pub fn spreads(app: &Application, key: StageKey, at: &[f64]) -> Vec<Spread> {
    let Some(stage) = app.stage(key) else {
        return Vec::new();
    };
    let succeeded: Vec<_> = app
        .tasks_of(key)
        .filter(|task| task.status() == Status::Succeeded)
        .collect();
    let mut spreads = Vec::new();
    let mut values = Vec::with_capacity(succeeded.len());
    for measure in Measure::all() {
        if measure.total(&stage.totals) == Some(0) {
            continue;
        }
        values.clear();
        values.extend(succeeded.iter().map(|task| task.measure(measure)));
        let total = totals::sum(values.iter().copied());
        if total != 0 {
            spreads.push(Spread {
                measure,
                quantiles: quantiles(&mut values, at),
                total,
            });
        }
    }
    spreads
}

/// The part of a stage that one executor ran.
#[derive(Default)]
pub struct ExecutorShare {
    pub executor: Sym,
    pub host: Sym,
    pub tasks: TaskCounts,
    pub task_time: i64,
    pub totals: Metrics,
}

impl ExecutorShare {
    fn add(&mut self, app: &Application, task: Task, metrics: &[Metric]) {
        match task.failure() {
            _ if !task.is_finished() => self.tasks.active += 1,
            None => self.tasks.succeeded += 1,
            Some(failure) if app.failure(failure).is_kill() => self.tasks.killed += 1,
            Some(_) => self.tasks.failed += 1,
        }
        if task.is_finished() {
            self.task_time = self.task_time.saturating_add(task.duration());
        }
        for &metric in metrics {
            let total = &mut self.totals.0[metric as usize];
            *total = total.saturating_add(task.metric(metric));
        }
    }
}

/// In the order of the executors' ids.
pub fn by_executor(app: &Application, key: StageKey) -> Vec<ExecutorShare> {
    let Some(stage) = app.stage(key) else {
        return Vec::new();
    };
    // Most metrics are zero throughout a stage, and need not be read from each task.
    let mut metrics = Metric::ALL.to_vec();
    metrics.retain(|metric| stage.totals[*metric] != 0);

    let mut shares = FxHashMap::<Sym, ExecutorShare>::default();
    for task in app.tasks_of(key) {
        let share = shares
            .entry(task.executor())
            .or_insert_with(|| ExecutorShare {
                executor: task.executor(),
                host: task.host(),
                ..ExecutorShare::default()
            });
        share.add(app, task, &metrics);
    }
    for executor in &stage.lost_outputs {
        if let Some(share) = shares.get_mut(executor) {
            share.tasks.failed += 1;
        }
    }
    let mut shares: Vec<_> = shares.into_values().collect();
    shares.sort_by(|a, b| natural_order(app.text(a.executor), app.text(b.executor)));
    shares
}
